#pragma once

#include <algorithm>
#include <array>
#include <discern/core/matrix.hpp>
#include <functional>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

namespace discern::detail {

/// Something about a row, and the row's weight.
template <Real Scalar>
struct WeightedValue {
  Scalar value;
  double weight;

  static auto fields(auto& self) { return std::tie(self.value, self.weight); }
};

/// The least of the values that at most `share` of the total weight exceeds, in O(n). There must be one.
template <Real Scalar>
Scalar least_exceeded_by(double share, std::vector<WeightedValue<Scalar>> values) {
  using Values = std::span<WeightedValue<Scalar>>;
  const auto weight_of = [](Values some) {
    return std::accumulate(some.begin(), some.end(), 0.0, [](double sum, auto each) { return sum + each.weight; });
  };
  Values left = values;
  double allowance = share * weight_of(left) * (1 + 1e-9);  // A share of exactly k rows must not round down to k - 1.
  while (left.size() > 1) {
    const Index half = std::ssize(left) / 2;
    std::ranges::nth_element(left, left.begin() + half, std::greater{}, &WeightedValue<Scalar>::value);
    if (const double larger = weight_of(left.first(half)); larger > allowance) {
      left = left.first(half);
    } else {
      allowance -= larger;
      left = left.subspan(half);
    }
  }
  return left.front().value;
}

/// Midway between the two middle values, if there are two.
template <Real Scalar>
Scalar weighted_median(const std::vector<WeightedValue<Scalar>>& values) {
  const Scalar lower = least_exceeded_by(0.5, values);
  Scalar next = infinity<Scalar>;
  double total = 0;
  double above = 0;
  for (const auto& [value, weight] : values) {
    const std::array<Scalar, 2> candidates{next, value};  // A branch here would be the toss of a coin.
    next = std::min(next, candidates[value > lower]);
    above += weight * static_cast<double>(value > lower);
    total += weight;
  }
  return above > (0.5 - 1e-9) * total ? std::midpoint(lower, next) : lower;
}

}  // namespace discern::detail
