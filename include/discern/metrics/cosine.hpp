#pragma once

#include <cmath>
#include <discern/core/error.hpp>
#include <discern/metrics/norms.hpp>
#include <string_view>

namespace discern::detail {

/// The step of the squared distance between two vectors that are each divided by their length.
struct DirectionDifference {
  double first_length;
  double second_length;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/metrics/cosine.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {

/// 1 minus the cosine of the angle between two vectors: 0 for the same direction, and 2 for opposite ones.
///
/// It is computed as half the squared distance between the unit vectors, so small angles keep their digits.
struct Cosine {
  static std::string_view kind() { return "cosine"; }

  /// Why the metric cannot take a vector, or null if it can.
  template <Real T>
  static const char* objection(const Row<T>& x) {
    return x.isZero(0) ? "Cosine: a vector of zeros has no direction" : nullptr;
  }

  template <Real T>
  T distance(const Row<T>& a, const Row<T>& b) const {
    const detail::DirectionDifference step{detail::length_of(a), detail::length_of(b)};
    const auto sum = [&](auto target) { return sum_steps(target, step, a.data(), b.data(), a.size()); };
    return static_cast<T>(detail::dispatch(sum) / 2);
  }

  /// Each row is divided by its length once, and not once for each pair.
  template <Real T>
  void fill_distances(const Rows<T>& queries, const Rows<T>& references, OutputRows<T> out) const {
    const Index features = queries.cols();
    const detail::ScratchRows<detail::Precise<T>> units(references.rows() + 1, features);
    const auto normalize = [&](const Row<T>& x, Index place) {
      units.output().row(place) = x.template cast<double>() / detail::length_of(x);
      return units.row(place);
    };
    for (Index row = 0; row < references.rows(); ++row) {
      normalize(detail::row_of(references, row), row);
    }
    for (Index query = 0; query < queries.rows(); ++query) {
      const double* unit = normalize(detail::row_of(queries, query), references.rows());
      detail::dispatch([&](auto target) {
        for (Index row = 0; row < references.rows(); ++row) {
          out(query, row) =
              static_cast<T>(sum_steps(target, detail::SquaredDifference{}, unit, units.row(row), features) / 2);
        }
      });
    }
  }

  template <SampleVector A, SampleVector B>
  auto operator()(const A& a, const B& b) const {
    return detail::measure_pair(*this, a, b);
  }
};

}  // namespace discern
