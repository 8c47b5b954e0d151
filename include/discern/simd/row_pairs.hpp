#pragma once

#include <discern/simd/tile.hpp>

#define DISCERN_KERNELS "discern/simd/row_pairs.inl"
#include <discern/simd/for_each_target.hpp>
