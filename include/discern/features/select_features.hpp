#pragma once

#include <algorithm>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/core/sort.hpp>
#include <discern/features/transform.hpp>
#include <discern/simd/moments.hpp>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// A fitted `SelectFeatures`: passes on some columns as they are.
template <Real T>
class FeatureSelection {
 public:
  using Scalar = T;

  FeatureSelection(std::vector<Index> columns, std::vector<double> scores)
      : columns_(std::move(columns)), scores_(std::move(scores)) {}

  /// The chosen columns, in ascending order.
  const std::vector<Index>& columns() const { return columns_; }
  /// The Fisher score of every column.
  const std::vector<double>& scores() const { return scores_; }

  Index outputs() const { return std::ssize(columns_); }

  Index row_work() const { return 8 * outputs(); }

  void transform_block(const Rows<T>& rows, OutputRows<T> out) const {
    for (Index row = 0; row < rows.rows(); ++row) {
      std::ranges::transform(columns_, &out(row, 0), [&](Index column) { return rows(row, column); });
    }
  }

  static std::string_view kind() { return "select features"; }
  void write_to(Writer& out) const { out.put(columns_, scores_); }
  static FeatureSelection read_from(Reader& in, Shape shape) {
    auto columns = in.list<Index>(Reader::any, 0, shape.features - 1, "a chosen column");
    in.expect(std::adjacent_find(columns.begin(), columns.end(), std::greater_equal{}) == columns.end(),
              "the chosen columns do not ascend");
    return {std::move(columns), in.list(shape.features, 0.0, detail::infinity<double>, "a Fisher score")};
  }

 private:
  std::vector<Index> columns_;
  std::vector<double> scores_;
};

namespace detail {

/// For each feature, the variance of the classes' means over the variance within the classes.
template <Real T>
std::vector<double> fisher_scores(const BasicMoments<T>& moments) {
  const RowVector<T> within = pooled_variances(moments);
  std::vector<double> scores(within.size());
  for (Index column = 0; column < within.size(); ++column) {
    const double between = variance_of_means(moments, column);
    scores[column] = between > 0 ? between / within(column) : 0;
  }
  return scores;
}

/// The moments of the classes, without the unlabelled rows of a semi-supervised pipeline.
template <Real Scalar>
Moments labelled_moments(const TrainingSet<Scalar>& data) {
  std::vector<Index> labelled = positions(std::ssize(data.y));
  if (std::erase_if(labelled, [&](Index row) { return data.y[row] == unlabelled; }) == 0) {
    return class_moments(data, Spread::diagonal);
  }
  require(!labelled.empty(), "SelectFeatures: no row has a label");
  return class_moments(data.subset(labelled), Spread::diagonal);
}
template <Real Scalar>
Moments labelled_moments(const TrainingStream<Scalar>& data) {
  return class_moments(data, Spread::diagonal);
}

}  // namespace detail

/// Keeps the features with the best Fisher scores, and the earlier of those that tie. It needs labels, so it stands in
/// a pipeline before a classifier. A stream is read once.
///
/// A feature is judged alone: one that helps only together with another scores low, and copies of a good one all score
/// high. The score is 0 for a constant feature, and infinite for one that varies only between the classes.
struct SelectFeatures {
  Index count = 10;  ///< How many to keep. If there are no more than that, all stay.

  bool operator==(const SelectFeatures&) const = default;

  template <RowSource Data, class Scalar = typename Data::Scalar>
  TransformModel<FeatureSelection<Scalar>> learn(const Data& data) const {
    detail::require(count >= 1, "SelectFeatures: count = ", count, ", but it must be at least 1");
    const auto moments = detail::labelled_moments(data);
    detail::require(moments.weights.size() >= 2,
                    "SelectFeatures: the rows need labels of two classes. Put it in a Pipeline before a classifier");
    std::vector<double> scores = detail::fisher_scores(moments);
    std::vector<Index> columns = detail::positions(data.features());
    detail::sort_stably(columns, std::greater{}, [&](Index column) { return scores[column]; });
    columns.resize(std::min(count, data.features()));
    std::sort(columns.begin(), columns.end());
    return {{std::move(columns), std::move(scores)}, data.features()};
  }
};

}  // namespace discern
