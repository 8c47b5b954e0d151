#pragma once

#include <array>
#include <discern/simd/vector.hpp>
#include <numbers>

namespace discern::detail {

/// The coefficients (ln 2)^n / n! of 2^x.
inline constexpr auto power_of_two_series = [] {
  std::array<double, 13> series{1};
  for (int n = 1; n < std::ssize(series); ++n) {
    series[n] = series[n - 1] * std::numbers::ln2 / n;
  }
  return series;
}();

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/simd/powers_of_two.inl"
#include <discern/simd/for_each_target.hpp>
