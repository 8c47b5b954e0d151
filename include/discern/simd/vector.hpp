#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <discern/core/matrix.hpp>
#include <discern/simd/dispatch.hpp>
#include <discern/simd/vector_type.hpp>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

/// \file
/// The vocabulary of kernels: `Vec<T>`, loads and stores, reductions, and elementary functions.

#define DISCERN_KERNELS "discern/simd/vector.inl"
#include <discern/simd/for_each_target.hpp>

#define DISCERN_KERNELS "discern/simd/elementary.inl"
#include <discern/simd/for_each_target.hpp>
