#pragma once

#include <array>
#include <bit>
#include <discern/simd/gather.hpp>
#include <discern/simd/tile.hpp>
#include <discern/svm/kernels.hpp>
#include <discern/svm/row_store.hpp>
#include <numbers>
#include <numeric>
#include <span>

namespace discern::detail {

/// The coefficients (ln 2)^n / n! of 2^x.
inline constexpr auto power_of_two_series = [] {
  std::array<double, 13> series{1};
  for (int n = 1; n < std::ssize(series); ++n) {
    series[n] = series[n - 1] * std::numbers::ln2 / n;
  }
  return series;
}();

/// The arguments of a kernel's outer function for one row: slope * sums + shift, and for RBF + shifts.
template <Real T>
struct KernelArguments {
  const T* sums;
  T slope;
  T shift;
  const T* shifts;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/svm/kernel_values.inl"
#include <discern/simd/for_each_target.hpp>
