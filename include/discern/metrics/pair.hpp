#pragma once

#include <discern/core/error.hpp>
#include <discern/core/input.hpp>
#include <discern/core/labels.hpp>
#include <type_traits>

/// \file
/// How a metric is applied to a pair of vectors.
///
/// Beside its call operator, a metric may have `distance(Row, Row)`, the same without checks, and `objection(Row)`,
/// which says why it cannot take a vector.

namespace discern::detail {

/// Throws if the metric cannot take `x`, which the message calls `name`.
template <class M, Real T, Printable... Name>
void check_domain([[maybe_unused]] const M& metric, [[maybe_unused]] const Row<T>& x,
                  [[maybe_unused]] const Name&... name) {
  if constexpr (requires { metric.objection(x); }) {
    if (const char* objection = metric.objection(x)) {
      fail(objection, " (", name..., ")");
    }
  }
}

/// The distance between two checked rows.
template <class M, Real T>
T distance_between(const M& metric, const Row<T>& query, const Row<T>& reference) {
  if constexpr (requires { metric.distance(query, reference); }) {
    return metric.distance(query, reference);
  } else {
    const auto distance = static_cast<T>(metric(query, reference));
    require(!std::isnan(distance), "the metric returned NaN");
    return distance;
  }
}

/// The distance between two vectors of any form, checked and in their common scalar.
template <class M, SampleVector A, SampleVector B>
auto measure_pair(const M& metric, const A& a, const B& b) {
  using Scalar = std::common_type_t<LabelOf<A>, LabelOf<B>>;
  const OneRow<Scalar> first(a);
  const OneRow<Scalar> second(b);
  require(first.size() == second.size(), "the vectors have ", first.size(), " and ", second.size(), " entries");
  check_domain(metric, first.row(), "the first vector");
  check_domain(metric, second.row(), "the second vector");
  return metric.distance(first.row(), second.row());
}

}  // namespace discern::detail
