#pragma once

#include <algorithm>
#include <discern/simd/panels.hpp>
#include <discern/simd/vector.hpp>
#include <span>

/// \file
/// Packs scattered rows into panels a vector at a time, for kernels that use each panel only briefly.

namespace discern::detail {

/// Consecutive row numbers, in the manner of a list.
struct RowsFrom {
  Index first;
  Index operator[](Index position) const { return first + position; }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/simd/gather.inl"
#include <discern/simd/for_each_target.hpp>
