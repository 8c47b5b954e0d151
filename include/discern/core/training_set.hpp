#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// What a trainer receives from `fit`: at least one row and one feature, all finite.
///
/// For a classifier, every weight is positive and every class has a row. Without labels `y` is empty, and rows of
/// weight 0 stay, so that a clustering can assign them. Only a `SemiSupervisedTrainer` gets rows whose class is
/// `unlabelled`, which `class_weights` and `rows_by_class` do not take.
template <Real Scalar, class Kind = Samples<Scalar>>
struct TrainingSet {
  Kind X;
  std::vector<int> y{};  ///< Each row's class, as a position in the model's `classes()`.
  int classes = 0;
  std::vector<double> weights{};     ///< Empty if all are 1.
  std::vector<Index> source_rows{};  ///< Each row's number in the user's data. Empty if none was left out.
  Monitor monitor{};

  Index rows() const { return X.rows(); }
  Index features() const { return X.cols(); }
  double weight(Index row) const { return weights.empty() ? 1.0 : weights[row]; }
  Index source_row(Index row) const { return source_rows.empty() ? row : source_rows[row]; }

  /// The total weight of each class.
  std::vector<double> class_weights() const {
    std::vector<double> totals(classes);
    for (Index row = 0; row < std::ssize(y); ++row) {
      totals[y[row]] += weight(row);
    }
    return totals;
  }

  /// The rows of each class, in ascending order.
  std::vector<std::vector<Index>> rows_by_class() const {
    std::vector<std::vector<Index>> members(classes);
    for (Index row = 0; row < std::ssize(y); ++row) {
      members[y[row]].push_back(row);
    }
    return members;
  }

  void require_two_classes(std::string_view method) const {
    detail::require(classes >= 2, method, ": two classes are needed, but all training rows have the same label");
  }

  /// A copy of the listed rows, with a silent monitor. Classes keep their numbers; see `drop_absent_classes`.
  TrainingSet subset(std::span<const Index> rows) const {
    const auto of_rows = [&]<class T>(const std::vector<T>& all) {
      return all.empty() ? all : detail::pick(all, rows);
    };
    return {X.subset(rows),
            of_rows(y),
            classes,
            of_rows(weights),
            source_rows.empty() ? std::vector<Index>(rows.begin(), rows.end()) : of_rows(source_rows),
            monitor.silent()};
  }

  /// Numbers the classes that have rows from 0, in the same order, and returns their former numbers.
  std::vector<int> drop_absent_classes() {
    auto [present, codes] = detail::encode_labels(y);
    y = std::move(codes);
    if (!present.empty() && present.front() == unlabelled) {
      present.erase(present.begin());
      std::ranges::for_each(y, [](int& code) { --code; });
    }
    classes = static_cast<int>(present.size());
    return std::move(present);
  }

  /// The same rows described by other features.
  template <class Other>
  TrainingSet<Scalar, Other> with_features(Other features) const {
    return {std::move(features), y, classes, weights, source_rows, monitor};
  }
};

namespace detail {

/// The same training set, with a copy of the rows unless they already lie one after another.
template <Real T>
TrainingSet<T> with_contiguous_rows(const TrainingSet<T>& data) {
  if (data.X.is_contiguous()) {
    return data;
  }
  return data.with_features(Samples<T>::filled(data.rows(), data.features(), [&](OutputRows<T> out) {
    parallel_blocks(data.rows(), cache_block_rows(data.features()),
                    [&](Index first, Index count) { data.X.copy_rows(first, count, &out(first, 0)); });
  }));
}

}  // namespace detail

/// Consecutive rows of a training set.
template <Real Scalar>
struct Batch {
  Rows<Scalar> X;
  std::span<const int> y;           ///< Empty without labels.
  std::span<const double> weights;  ///< Empty if all are 1.
  Index first;                      ///< The number of its first row in the training set.

  double weight(Index row) const { return weights.empty() ? 1.0 : weights[row]; }
};

/// One pass over the rows: `add(sum, batch)` adds each batch to a copy of `zero`, and `+=` joins the copies.
///
/// The batches and the order of joining depend on the data's shape alone, so the bits do not depend on the threads.
/// A copy serves at least `rows_per_copy` rows: raise that where copying and joining are dear.
template <Real Scalar, class Sum, class Add>
Sum sum_over_rows(const TrainingSet<Scalar>& data, const Sum& zero, const Add& add, Index rows_per_copy = 512) {
  constexpr Index most_parts = 64;
  const Index batch_rows = detail::cache_block_rows(data.features());
  const auto parts = static_cast<Index>(
      std::bit_floor(static_cast<std::size_t>(std::clamp<Index>(data.rows() / rows_per_copy, 1, most_parts))));
  const auto slice = [](const auto& all, Index first, Index count) {
    return all.empty() ? std::span(all) : std::span(all).subspan(first, count);
  };
  const auto sum_part = [&](Index part) {
    Sum sum = zero;
    const Index end = data.rows() * (part + 1) / parts;
    for (Index first = data.rows() * part / parts; first < end; first += batch_rows) {
      data.monitor.check_stop();
      const Index count = std::min(batch_rows, end - first);
      data.X.with_rows(first, count, [&](Rows<Scalar> X) {
        add(sum, Batch<Scalar>{X, slice(data.y, first, count), slice(data.weights, first, count), first});
      });
    }
    return sum;
  };
  Sum total = zero;
  detail::parallel_reduce(parts, sum_part, [&](const Sum& sum) { total += sum; });
  return total;
}

}  // namespace discern
