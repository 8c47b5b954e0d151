#pragma once

#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/metrics/pair.hpp>
#include <discern/simd/tile.hpp>
#include <string_view>
#include <tuple>

/// \file
/// The L-norm distances. Each is summed in double from differences and rounded once, so it stays exact far from the
/// origin and neither overflows nor vanishes while the result can be represented.

namespace discern::detail {

/// The step of Minkowski's distance: |a - b|^p, or the largest difference if p is infinite.
struct PowerOfDifference {
  double p;
  int whole;  ///< p if it is a small integer, which multiplication reaches sooner than exp and log; else 0.
};

// A step's sum is a power of the distance. `power_of` and `root_of` go from one to the other.
constexpr double power_of(SquaredDifference /*step*/, double distance) { return distance * distance; }
constexpr double power_of(AbsoluteDifference /*step*/, double distance) { return distance; }
constexpr double power_of(LargestDifference /*step*/, double distance) { return distance; }
inline double power_of(PowerOfDifference step, double distance) {
  return std::isinf(step.p) ? distance : std::pow(distance, step.p);
}

inline double root_of(SquaredDifference /*step*/, double sum) { return std::sqrt(sum); }
constexpr double root_of(AbsoluteDifference /*step*/, double sum) { return sum; }
constexpr double root_of(LargestDifference /*step*/, double sum) { return sum; }
inline double root_of(PowerOfDifference step, double sum) {
  if (step.whole == 2) {
    return std::sqrt(sum);
  }
  return std::isinf(step.p) ? sum : std::pow(sum, 1 / step.p);
}

/// Whether a step keeps the largest term instead of adding the terms up.
template <class Step>
constexpr bool keeps_largest([[maybe_unused]] Step step) {
  if constexpr (std::same_as<Step, PowerOfDifference>) {
    return std::isinf(step.p);
  } else {
    return std::same_as<Step, LargestDifference>;
  }
}

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/metrics/norms.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {
namespace detail {

template <class Step, Real T>
T norm_between(Step step, const Row<T>& a, const Row<T>& b) {
  return dispatch([&](auto target) { return norm_distance(target, step, a.data(), b.data(), a.size()); });
}

/// The Euclidean length of a vector, at any scale.
template <Real T>
double length_of(const Row<T>& x) {
  const double square = dispatch([&](auto target) { return sum_steps(target, Dot{}, x.data(), x.data(), x.size()); });
  if (square > 1e-280 && square < 1e300) {
    return std::sqrt(square);
  }
  const T zero = 0;
  return dispatch(
      [&](auto target) { return rescaled_distance(target, SquaredDifference{}, x.data(), &zero, 0, x.size()); });
}

/// What the norms with no parameter have in common.
template <class Step>
struct FixedNorm {
  static constexpr Step step() { return {}; }

  template <Real T>
  T distance(const Row<T>& a, const Row<T>& b) const {
    return norm_between(step(), a, b);
  }

  template <Real T>
  void fill_distances(const Rows<T>& queries, const Rows<T>& references, OutputRows<T> out) const {
    dispatch([&](auto target) { fill_norm_distances(target, step(), queries, references, out.data()); });
  }

  template <SampleVector A, SampleVector B>
  auto operator()(const A& a, const B& b) const {
    return measure_pair(*this, a, b);
  }
};

}  // namespace detail

/// The straight-line distance: the root of the summed squared differences.
struct Euclidean : detail::FixedNorm<detail::SquaredDifference> {
  static std::string_view kind() { return "euclidean"; }
};
/// The sum of the absolute differences.
struct Manhattan : detail::FixedNorm<detail::AbsoluteDifference> {
  static std::string_view kind() { return "manhattan"; }
};
/// The largest absolute difference.
struct Chebyshev : detail::FixedNorm<detail::LargestDifference> {
  static std::string_view kind() { return "chebyshev"; }
};

/// The p-th root of the summed p-th powers of the absolute differences.
struct Minkowski {
  double p = 2;  ///< Any positive number. 1, 2 and infinity give Manhattan, Euclidean and Chebyshev, which are faster.

  static std::string_view kind() { return "minkowski"; }
  static auto fields(auto& self) { return std::tie(self.p); }

  detail::PowerOfDifference step() const {
    detail::require(p > 0, "Minkowski: p = ", p, ", but it must be positive");
    return {p, p <= 16 && p == std::floor(p) ? static_cast<int>(p) : 0};
  }

  template <Real T>
  T distance(const Row<T>& a, const Row<T>& b) const {
    return detail::norm_between(step(), a, b);
  }

  template <SampleVector A, SampleVector B>
  auto operator()(const A& a, const B& b) const {
    return detail::measure_pair(*this, a, b);
  }
};

/// One of the four norms above: a distance that tiles compute on the features as they are.
template <class M>
concept NormMetric = std::same_as<M, Euclidean> || std::same_as<M, Manhattan> || std::same_as<M, Chebyshev> ||
                     std::same_as<M, Minkowski>;

}  // namespace discern
