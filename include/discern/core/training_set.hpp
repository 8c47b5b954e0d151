#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <discern/core/team.hpp>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

inline void require_two_classes(Index classes, std::string_view method) {
  require(classes >= 2, method, ": two classes are needed, but all training rows have the same label");
}

/// The largest of a training set's `weights`.
inline double heaviest_weight(const std::vector<double>& weights) {
  return weights.empty() ? 1 : *std::max_element(weights.begin(), weights.end());
}

}  // namespace detail

/// What a trainer receives from `fit`: at least one row and one feature, all finite.
///
/// For a classifier, every weight is positive and every class has a row. Without labels `y` is empty, and rows of
/// weight 0 stay, so that a clustering can assign them. Only a `SemiSupervisedTrainer` gets rows whose class is
/// `unlabelled`, which `class_weights` and `rows_by_class` do not take.
template <Real T, class Kind = Samples<T>>
struct TrainingSet {
  using Scalar = T;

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

  double total_weight() const {
    return weights.empty() ? static_cast<double>(rows()) : std::accumulate(weights.begin(), weights.end(), 0.0);
  }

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

  void require_two_classes(std::string_view method) const { detail::require_two_classes(classes, method); }

  /// A copy of the listed rows, with a silent monitor. Classes keep their numbers; see `drop_absent_classes`.
  TrainingSet subset(std::span<const Index> rows) const {
    const auto of_rows = [&]<class Value>(const std::vector<Value>& all) {
      return all.empty() ? all : detail::pick(all, rows);
    };
    return {X.subset(rows),
            of_rows(y),
            classes,
            of_rows(weights),
            source_rows.empty() ? std::vector<Index>(rows.begin(), rows.end()) : of_rows(source_rows),
            monitor.silent()};
  }

  /// The dense rows from `first` up to `end`, whose values it borrows.
  TrainingSet slice(Index first, Index end) const {
    const auto of_rows = [&]<class Value>(const std::vector<Value>& all) {
      return all.empty() ? all : std::vector<Value>(all.begin() + first, all.begin() + end);
    };
    return {
        Kind(X.matrix().middleRows(first, end - first)), of_rows(y), classes, of_rows(weights), {}, monitor.silent()};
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

  // Seen as a `TrainingStream`, it is one part that stays in memory, in a team of one.
  static Team team() { return {}; }
  const TrainingSet* resident() const { return this; }
  const TrainingSet& ignoring_labels() const { return *this; }
  void for_each_part(const auto& visit) const { visit(*this, Index{0}); }
  std::vector<int> discover_classes(const auto& visit) const {
    for_each_part(visit);
    return detail::positions(classes);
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
    parallel_blocks(data.rows(), light_blocks(data.features()),
                    [&](Index first, Index count) { data.X.copy_rows(first, count, &out(first, 0)); });
  }));
}

}  // namespace detail

}  // namespace discern
