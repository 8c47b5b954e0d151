#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <discern/core/parallel.hpp>
#include <discern/core/training_set.hpp>
#include <discern/core/training_stream.hpp>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

/// \file
/// Passes over rows. A method that is written with these runs on a matrix, on a file and on an MPI job alike.

namespace discern {

/// A dense `TrainingSet`, or a `TrainingStream`. Both have `rows()`, `features()`, `class_weights()`,
/// `require_two_classes`, `monitor`, `team()`, `resident()`, `ignoring_labels()`, and the passes
/// `for_each_part` and `discover_classes`.
template <class Data>
concept RowSource =
    std::same_as<Data, TrainingSet<typename Data::Scalar>> || std::same_as<Data, TrainingStream<typename Data::Scalar>>;

template <Real Scalar, class Kind>
Index class_count(const TrainingSet<Scalar, Kind>& data) {
  return data.classes;
}
template <Real Scalar>
Index class_count(const TrainingStream<Scalar>& data) {
  return std::ssize(data.class_weights());
}

/// Replaces this process's `sum` by that of its whole team: see `Team::merge`. A set in memory has no one to ask, so
/// its sums need no `fields`.
template <Real Scalar, class Kind, class Sum>
void merge_over_team(const TrainingSet<Scalar, Kind>& /*data*/, Sum& /*sum*/) {}
template <Real Scalar, class Sum>
void merge_over_team(const TrainingStream<Scalar>& data, Sum& sum) {
  data.team().merge(sum);
}

/// Consecutive rows of a part.
template <Real Scalar>
struct Batch {
  Rows<Scalar> X;
  std::span<const int> y;           ///< Empty without labels.
  std::span<const double> weights;  ///< Empty if all are 1.
  Index first;                      ///< The number of its first row in the part, and so in `resident()`.

  double weight(Index row) const { return weights.empty() ? 1.0 : weights[row]; }
};

namespace detail {

/// Adds a part's rows to `total`, on all threads.
template <Real Scalar, class Sum, class Add>
void add_part(Sum& total, const TrainingSet<Scalar>& part, const Sum& zero, const Add& add, Index rows_per_copy) {
  constexpr Index most_copies = 64;
  const Index batch_rows = cache_block_rows(part.features());
  const auto copies = static_cast<Index>(
      std::bit_floor(static_cast<std::size_t>(std::clamp<Index>(part.rows() / rows_per_copy, 1, most_copies))));
  const auto slice = [](const auto& all, Index first, Index count) {
    return all.empty() ? std::span(all) : std::span(all).subspan(first, count);
  };
  const auto fill_copy = [&](Index copy) {
    Sum sum = zero;
    const Index end = part.rows() * (copy + 1) / copies;
    for (Index first = part.rows() * copy / copies; first < end; first += batch_rows) {
      part.monitor.check_stop();
      const Index count = std::min(batch_rows, end - first);
      part.X.with_rows(first, count, [&](Rows<Scalar> X) {
        add(sum, Batch<Scalar>{X, slice(part.y, first, count), slice(part.weights, first, count), first});
      });
    }
    return sum;
  };
  parallel_reduce(copies, fill_copy, [&](const Sum& sum) { total += sum; });
}

}  // namespace detail

/// One pass over the rows: `add(sum, batch)` adds each batch to a copy of `zero`, and `+=` joins the copies, those of
/// other processes too.
///
/// The batches and the order of joining depend on the data's shape alone, so the bits do not depend on the threads.
/// A copy serves at least `rows_per_copy` rows: raise that where copying and joining are dear.
template <RowSource Data, class Sum, class Add>
Sum sum_over_rows(const Data& data, const Sum& zero, const Add& add, Index rows_per_copy = 512) {
  Sum total = zero;
  data.for_each_part(
      [&](const auto& part, Index /*first*/) { detail::add_part(total, part, zero, add, rows_per_copy); });
  merge_over_team(data, total);
  return total;
}

/// A copy in memory of the listed rows, which ascend. A stream takes one pass, and gives its whole team the same copy.
template <Real Scalar>
TrainingSet<Scalar> pick_rows(const TrainingSet<Scalar>& data, std::span<const Index> rows) {
  return data.subset(rows);
}

namespace detail {

template <Real Scalar>
struct PickedRows {
  std::vector<Scalar> values;
  std::vector<int> y;
  std::vector<double> weights;

  static auto fields(auto& self) { return std::tie(self.values, self.y, self.weights); }

  PickedRows& operator+=(const PickedRows& later) {
    values.insert(values.end(), later.values.begin(), later.values.end());
    y.insert(y.end(), later.y.begin(), later.y.end());
    weights.insert(weights.end(), later.weights.begin(), later.weights.end());
    return *this;
  }
};

}  // namespace detail

template <Real Scalar>
TrainingSet<Scalar> pick_rows(const TrainingStream<Scalar>& data, std::span<const Index> rows) {
  detail::PickedRows<Scalar> picked;
  data.for_each_part([&](const TrainingSet<Scalar>& part, Index first) {
    for (auto row = std::ranges::lower_bound(rows, first); row != rows.end() && *row < first + part.rows(); ++row) {
      picked.values.resize(picked.values.size() + part.features());
      part.X.copy_rows(*row - first, 1, &*(picked.values.end() - part.features()));
      picked.weights.push_back(part.weight(*row - first));
      if (!part.y.empty()) {
        picked.y.push_back(part.y[*row - first]);
      }
    }
  });
  data.team().merge(picked);
  if (std::ranges::count(picked.weights, 1.0) == std::ssize(picked.weights)) {
    picked.weights.clear();
  }
  const auto fill = [&](OutputRows<Scalar> out) { std::ranges::copy(picked.values, out.data()); };
  return {Samples<Scalar>::filled(std::ssize(rows), data.features(), fill),
          std::move(picked.y),
          static_cast<int>(class_count(data)),
          std::move(picked.weights),
          {rows.begin(), rows.end()},
          data.monitor.silent()};
}

}  // namespace discern
