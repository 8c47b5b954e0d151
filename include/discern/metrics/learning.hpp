#pragma once

#include <discern/core/parallel.hpp>
#include <discern/core/row_source.hpp>
#include <discern/metrics/pair.hpp>

/// \file
/// What a metric has to say about training rows: whether it takes them, and what it learns from them.

namespace discern::detail {

/// Throws, naming the first training row that the metric cannot take.
template <class M, class Data>
  requires requires(const Data& data) { data.resident(); }
void check_domain([[maybe_unused]] const M& metric, [[maybe_unused]] const Data& data) {
  using T = typename Data::Scalar;
  if constexpr (requires(const Row<T>& x) { metric.objection(x); }) {
    data.ignoring_labels().for_each_part([&](const auto& part, Index offset) {
      parallel_blocks(part.rows(), cache_block_rows(part.features()), [&](Index first, Index count) {
        part.X.with_rows(first, count, [&](const Rows<T>& block) {
          for (Index row = 0; row < count; ++row) {
            check_domain(metric, row_of(block, row), "row ", offset + part.source_row(first + row));
          }
        });
      });
    });
  }
}

/// The metric after it has learned from the data, if it is one that learns.
template <class M, class Data>
M learn_metric(const M& metric, const Data& data) {
  using InMemory = TrainingSet<typename Data::Scalar>;
  check_domain(metric, data);
  if constexpr (requires { metric.learn(data); }) {
    return metric.learn(data);
  } else {
    static_assert(
        !RowSource<Data> || !requires(const InMemory& rows) { metric.learn(rows); },
        "this metric learns from rows in memory, and not from a stream");
    return metric;
  }
}

}  // namespace discern::detail
