#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <discern/simd/dispatch.hpp>
#include <discern/simd/vector.hpp>
#include <span>

/// \file
/// Lists of the positions at which comparisons hold.

#define DISCERN_KERNELS "discern/clustering/set_bits.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The positions of the values that reach `least`, written to `list`. It reads whole panels of values.
template <Real T>
std::span<const int> list_at_least(const T* values, Index size, T least, int* list) {
  return {list, dispatch([&](auto target) { return append_at_least(target, values, size, least, list); })};
}

}  // namespace discern::detail
