#pragma once

#include <algorithm>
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

}  // namespace discern::detail
