#pragma once

#include <discern/core/error.hpp>
#include <discern/core/input.hpp>
#include <discern/core/labels.hpp>
#include <type_traits>

/// \file
/// How a metric is applied to a pair of vectors.
///
/// Beside its call operator, a metric may have `distance(Row, Row)`, the same without checks, and `objection(Row)`,
/// which says why it cannot take a vector. `fill_distances(Rows, Rows, OutputRows)` is `distance` for many pairs, to
/// the bit.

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

/// Throws for the first query that the metric cannot take.
template <class M, Real T>
void check_queries([[maybe_unused]] const M& metric, [[maybe_unused]] const Rows<T>& queries) {
  if constexpr (requires { metric.objection(row_of(queries, 0)); }) {
    for (Index query = 0; query < queries.rows(); ++query) {
      if (const char* objection = metric.objection(row_of(queries, query))) {
        throw QueryError(objection, query);
      }
    }
  }
}

/// Throws if even the nearest is infinitely far away, as the order of the rows would then choose the label.
inline void check_within_reach(double nearest, Index query) {
  if (nearest == infinity<double>) [[unlikely]] {
    throw QueryError(
        "a query is infinitely far from all that the model knows. Under KullbackLeibler, add a little to the empty "
        "bins of the training rows",
        query);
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

/// Writes the distance from each query to each reference, with a row for each query. Both are checked.
template <class M, Real T>
void fill_distances(const M& metric, const Rows<T>& queries, const Rows<T>& references, OutputRows<T> out) {
  if constexpr (requires { metric.fill_distances(queries, references, out); }) {
    metric.fill_distances(queries, references, out);
  } else {
    for (Index query = 0; query < queries.rows(); ++query) {
      for (Index row = 0; row < references.rows(); ++row) {
        out(query, row) = distance_between(metric, row_of(queries, query), row_of(references, row));
      }
    }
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
