#pragma once

#include <algorithm>
#include <discern/simd/vector.hpp>
#include <functional>
#include <numeric>
#include <span>

#define DISCERN_KERNELS "discern/linear/dense_row.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

template <class T>
double squared_norm_of(std::span<T> values) {
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus{}, [](double x) { return x * x; });
}

/// Asks for the start of a row that the processor cannot foresee.
template <DenseMatrix Sample>
DISCERN_INLINE void prefetch_row(const Sample& x) {
  for (Index j = 0; j < std::min<Index>(x.size(), 512); j += 64 / sizeof(x(0))) {
    baseline::prefetch(x.data() + j);
  }
}

}  // namespace discern::detail
