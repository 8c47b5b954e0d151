#pragma once

#include <algorithm>
#include <discern/simd/panels.hpp>
#include <discern/simd/vector.hpp>
#include <span>

/// \file
/// Packs scattered rows into panels a vector at a time, for kernels that use each panel only briefly.

#define DISCERN_KERNELS "discern/simd/gather.inl"
#include <discern/simd/for_each_target.hpp>
