#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <discern/clustering/elbow.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/core/fit.hpp>
#include <discern/indexes/auto.hpp>
#include <discern/indexes/index.hpp>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discern {

/// Several means for each class. A class's score is minus the distance to the nearest of its means.
template <class SearchIndex>
class ModeMeans {
 public:
  using Scalar = typename SearchIndex::Scalar;

  ModeMeans(SearchIndex index, RowMatrix<Scalar> means, std::vector<int> classes)
      : index_(std::move(index)), means_(std::move(means)), mean_classes_(std::move(classes)) {}

  /// One row for each mode, class after class.
  const RowMatrix<Scalar>& means() const { return means_; }
  /// The class of each mean, as a position in `classes()`.
  const std::vector<int>& mean_classes() const { return mean_classes_; }

  void score_block(const Rows<Scalar>& rows, OutputRows<Scalar> scores) const {
    scores.setConstant(-detail::infinity<Scalar>);
    detail::check_queries(index_.metric(), rows);
    constexpr Index group = 32;
    for (Index first = 0; first < rows.rows(); first += group) {
      const Rows<Scalar> queries(detail::row_of(rows, first).data(), std::min(group, rows.rows() - first), rows.cols());
      const detail::ScratchRows<Scalar> distances(queries.rows(), means_.rows());
      detail::fill_distances(index_.metric(), queries, detail::all_rows(means_), distances.output());
      for (Index row = 0; row < queries.rows(); ++row) {
        for (Index mode = 0; mode < means_.rows(); ++mode) {
          Scalar& score = scores(first + row, mean_classes_[mode]);
          score = std::max(score, -distances.row(row)[mode]);
        }
      }
    }
  }

  void predict_block(const Rows<Scalar>& rows, std::span<int> winners) const {
    index_.for_each_nearest(rows, 1, [&](Index query, std::span<const Neighbor<Scalar>> nearest) {
      detail::check_within_reach(nearest[0].distance, query);
      winners[query] = mean_classes_[nearest[0].row];
    });
  }

  static std::string kind() { return "k nearest means: " + SearchIndex::space(); }
  void write_to(Writer& out) const
    requires Savable<SearchIndex>
  {
    out.put(index_, mean_classes_);
  }
  static ModeMeans read_from(Reader& in, Shape shape) {
    auto index = SearchIndex::read_from(in, shape);
    auto classes = in.list(index.rows(), 0, static_cast<int>(shape.classes) - 1, "a mean's class");
    RowMatrix<Scalar> means = index.points().matrix();
    return {std::move(index), std::move(means), std::move(classes)};
  }

 private:
  SearchIndex index_;
  RowMatrix<Scalar> means_;
  std::vector<int> mean_classes_;
};

/// A count for all classes, such as `2`, or one for each class in the order of `classes()`, such as `{2, 1}`.
class ClassCounts : public std::vector<Index> {
 public:
  ClassCounts() = default;
  ClassCounts(std::integral auto count) : vector{static_cast<Index>(count)} {}
  ClassCounts(std::initializer_list<Index> counts) : vector(counts) {}
  template <std::integral Count>
  ClassCounts(const std::vector<Count>& counts) : vector(counts.begin(), counts.end()) {}
};

namespace detail {

template <Real T>
struct Modes {
  RowMatrix<T> means;
  std::vector<int> classes;      ///< Of each mean.
  std::vector<int> mode_of_row;  ///< For each training row.
};

/// Clusters each class on its own. Without `counts`, the elbow chooses among the counts up to `most`.
template <Real T>
Modes<T> find_modes(const TrainingSet<T>& data, const ClassCounts& counts, Index most, std::uint64_t seed) {
  require(std::ssize(counts) <= 1 || std::ssize(counts) == data.classes, "KNearestMeans: means has ", counts.size(),
          " counts, but there are ", data.classes, " classes");
  for (const Index count : counts) {
    require(count >= 1, "KNearestMeans: means = ", count, ", but it must be at least 1");
  }
  require(most >= 1, "KNearestMeans: max_means = ", most, ", but it must be at least 1");
  const auto members = data.rows_by_class();
  const auto cluster = [&](Index label) {
    data.monitor.update({.stage = "classes", .done = label, .total = data.classes});
    const TrainingSet<T> rows = data.subset(members[label]);
    if (counts.empty()) {
      return find_elbow(KMeans{.tolerance = 1e-3, .seed = seed}, rows, most).model;
    }
    return KMeans{.k = count_distinct_rows(rows, counts[counts.size() == 1 ? 0 : label]), .seed = seed}.learn(rows);
  };
  Modes<T> modes{RowMatrix<T>(0, data.features()), {}, std::vector<int>(data.rows())};
  int label = 0;
  parallel_reduce(data.classes, cluster, [&](const KMeansModel<T>& clusters) {
    const Index first = modes.means.rows();
    modes.means.conservativeResize(first + clusters.centers().rows(), Eigen::NoChange);
    modes.means.bottomRows(clusters.centers().rows()) = clusters.centers();
    modes.classes.resize(modes.means.rows(), label);
    for (std::size_t i = 0; i < members[label].size(); ++i) {
      modes.mode_of_row[members[label][i]] = static_cast<int>(first) + clusters.assignments()[i];
    }
    ++label;
  });
  return modes;
}

}  // namespace detail

/// Represents each class by the means of its modes, and labels a sample by the closest of them.
///
/// It lies between the nearest mean, which a class with several modes defeats, and k-NN, which keeps every row. The
/// modes come from k-means, so they are Euclidean under any metric. A prediction is one search among the means.
template <class M = Euclidean, IndexPolicyFor<M> I = Auto>
struct KNearestMeans {
  /// The means of each class; one with fewer distinct rows gets those rows. By default `elbow` finds each number.
  ClassCounts means{};
  M metric{};              ///< Mahalanobis{} learns the covariance within the modes.
  I index{};               ///< It changes the speed, never the answer.
  Index max_means = 10;    ///< The most that `elbow` tries for a class.
  std::uint64_t seed = 0;  ///< For the starts of k-means.

  template <Real Scalar>
    requires IndexFor<I, M, Scalar>
  auto train(const TrainingSet<Scalar>& data) const {
    detail::Modes<Scalar> modes = detail::find_modes(data, means, max_means, seed);
    TrainingSet<Scalar> by_mode = data;
    by_mode.y = std::move(modes.mode_of_row);
    by_mode.classes = static_cast<int>(modes.means.rows());
    const M learned = detail::learn_metric(metric, by_mode);
    for (Index mode = 0; mode < modes.means.rows(); ++mode) {
      detail::check_domain(learned, detail::row_of(detail::all_rows(modes.means), mode), "a mean of class ",
                           modes.classes[mode]);
    }
    auto search = detail::build_index(index, Samples<Scalar>(modes.means), learned, data.monitor);
    return ModeMeans(std::move(search), std::move(modes.means), std::move(modes.classes));
  }
};

}  // namespace discern
