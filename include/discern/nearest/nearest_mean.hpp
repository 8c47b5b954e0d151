#pragma once

#include <discern/core/fit.hpp>
#include <discern/indexes/brute_force.hpp>
#include <discern/metrics/mahalanobis.hpp>
#include <discern/simd/moments.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discern {

/// One mean for each class, under one metric. A class's score is minus the distance to its mean.
template <Real T, class M>
class ClassMeans {
 public:
  using Scalar = T;

  ClassMeans(RowMatrix<T> means, const M& metric) : means_(std::move(means)), index_(index_of(means_, metric)) {}

  /// One row for each class.
  const RowMatrix<T>& means() const { return means_; }

  void score_block(const Rows<T>& rows, OutputRows<T> scores) const {
    detail::check_queries(index_.metric(), rows);
    detail::fill_distances(index_.metric(), rows, Rows<T>(means_.data(), means_.rows(), means_.cols()), scores);
    scores = -scores;
  }

  void predict_block(const Rows<T>& rows, std::span<int> winners) const {
    index_.for_each_nearest(rows, 1, [&](Index query, std::span<const Neighbor<T>> nearest) {
      detail::check_within_reach(nearest[0].distance, query);
      winners[query] = static_cast<int>(nearest[0].row);
    });
  }

  static std::string kind() { return "nearest mean: " + MeanIndex::space(); }
  void write_to(Writer& out) const
    requires SavablePolicy<M>
  {
    out.put(means_, index_.metric());
  }
  static ClassMeans read_from(Reader& in, Shape shape) {
    return {in.matrix<RowMatrix<T>>(shape.classes, shape.features, "a mean"), in.policy<M>(shape)};
  }

 private:
  using MeanIndex = NeighborIndex<T, M, BruteForce>;

  static MeanIndex index_of(const RowMatrix<T>& means, const M& metric) {
    for (Index label = 0; label < means.rows(); ++label) {
      detail::check_domain(metric, Row<T>(&means(label, 0), means.cols()), "the mean of class ", label);
    }
    return detail::build_index(BruteForce{}, Samples<T>(means), metric);
  }

  RowMatrix<T> means_;
  MeanIndex index_;
};

/// The same where each class has a covariance of its own.
template <Real T>
class ClassMeans<T, Mahalanobis> {
 public:
  using Scalar = T;

  ClassMeans(RowMatrix<T> means, std::vector<Mahalanobis> metrics)
      : means_(std::move(means)), metrics_(std::move(metrics)) {}

  const RowMatrix<T>& means() const { return means_; }

  void score_block(const Rows<T>& rows, OutputRows<T> scores) const {
    for (Index label = 0; label < means_.rows(); ++label) {
      metrics_[label].distances(rows, Row<T>(&means_(label, 0), means_.cols()), scores.data() + label, scores.cols());
    }
    scores = -scores;
  }

  static std::string kind() { return "nearest mean: mahalanobis"; }
  void write_to(Writer& out) const {
    out.put(means_);
    for (const Mahalanobis& metric : metrics_) {
      out.put(metric);
    }
  }
  static ClassMeans read_from(Reader& in, Shape shape) {
    auto means = in.matrix<RowMatrix<T>>(shape.classes, shape.features, "a mean");
    std::vector<Mahalanobis> metrics(shape.classes);
    for (Mahalanobis& metric : metrics) {
      metric = Mahalanobis::read_from(in, shape);
    }
    return {std::move(means), std::move(metrics)};
  }

 private:
  RowMatrix<T> means_;
  std::vector<Mahalanobis> metrics_;
};

/// Labels a sample by the closest class mean.
///
/// Suits compact classes with one mode each; see KNearestMeans for more. Fitting takes O(n d), and a prediction
/// O(classes d).
template <class M = Euclidean>
struct NearestMean {
  M metric{};  ///< Mahalanobis{} learns a covariance for each class, so that wide classes reach further.

  template <RowSource Data, class Scalar = typename Data::Scalar>
    requires Metric<M, Scalar>
  ClassMeans<Scalar, M> train(const Data& data) const {
    if constexpr (std::same_as<M, Mahalanobis>) {
      const auto moments = class_moments(data, metric.class_spread());
      return {moments.means.template cast<Scalar>(), metric.template learn_each_class<Scalar>(moments)};
    } else {
      return {class_moments(data, Spread::none).means.template cast<Scalar>(), detail::learn_metric(metric, data)};
    }
  }
};

}  // namespace discern
