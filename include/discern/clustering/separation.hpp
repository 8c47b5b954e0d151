#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/center_distances.hpp>
#include <discern/core/row_source.hpp>
#include <numeric>
#include <span>
#include <vector>

/// \file
/// Whether k-means has found groups that are there, or has only cut a blob into pieces.
///
/// Each pair of clusters is judged on the line through their centres, where the other dimensions add no noise. Their
/// gap is the distance between their means over the sum of their deviations. It is 1.33 for the halves of a Gaussian
/// and 1.73 for those of a uniform spread. Among k pieces it grows slowly with k, as the others take the rows between.

namespace discern::detail {

/// One cluster's rows on the line to another cluster, where its own centre is at 0 and the other at 1.
struct LineProfile {
  double weight = 0;
  double sum = 0;
  double sum_of_squares = 0;
  double at_center = 0;  ///< The weight within 1/6 of 0.
  double midway = 0;     ///< The weight within 1/6 of 1/2.

  void add(double position, double row_weight) {
    weight += row_weight;
    sum += row_weight * position;
    sum_of_squares += row_weight * position * position;
    at_center += row_weight * static_cast<double>(std::abs(position) < 1.0 / 6);
    midway += row_weight * static_cast<double>(std::abs(position - 0.5) < 1.0 / 6);
  }
  double mean() const { return sum / weight; }
  double deviation() const { return std::sqrt(std::max(0.0, sum_of_squares / weight - mean() * mean())); }
};

/// The profile of cluster a towards cluster b is at a k + b.
struct LineProfiles {
  std::vector<LineProfile> all;

  LineProfiles& operator+=(const LineProfiles& other) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const LineProfile& more = other.all[i];
      all[i] = {all[i].weight + more.weight, all[i].sum + more.sum, all[i].sum_of_squares + more.sum_of_squares,
                all[i].at_center + more.at_center, all[i].midway + more.midway};
    }
    return *this;
  }
};

enum class Apart {
  no,
  perhaps,  ///< More than the halves of a blob are, but no more than many pieces of one can be.
  clearly,
};

template <Real T>
class Separation {
 public:
  /// `data` is contiguous.
  Separation(const TrainingSet<T>& data, const RowMatrix<T>& centers, const std::vector<int>& labels, double inertia)
      : k_(centers.rows()), rows_(k_), weights_(k_), between_(k_, k_) {
    for (Index row = 0; row < data.rows(); ++row) {
      rows_[labels[row]] += data.weight(row) > 0 ? 1 : 0;
      weights_[labels[row]] += data.weight(row);
    }
    for (Index a = 0; a < k_; ++a) {
      between_.row(a) = (centers.rowwise() - centers.row(a)).template cast<double>().rowwise().squaredNorm();
    }
    all_rows_ = std::reduce(rows_.begin(), rows_.end());
    mean_square_ = inertia / std::reduce(weights_.begin(), weights_.end());
    profiles_ = sum_over_rows(data, LineProfiles{std::vector<LineProfile>(k_ * k_)}, [&](auto& sum, const auto& batch) {
      add_batch(batch, centers, &labels[batch.first], sum);
    });
  }

  /// How far apart the closest two clusters are. With fewer than two rows to a cluster, any would seem to be.
  Apart verdict() const {
    Apart least = all_rows_ >= 2 * static_cast<double>(k_) ? Apart::clearly : Apart::no;
    for (Index a = 0; a < k_; ++a) {
      for (Index b = 0; b < a; ++b) {
        least = std::min(least, judge(a, b));
      }
    }
    return least;
  }

 private:
  void add_batch(const Batch<T>& batch, const RowMatrix<T>& centers, const int* labels, LineProfiles& sum) const {
    const ScratchRows<T> squared(k_, chunk_rows);
    for_each_chunk(0, batch.X.rows(), [&](std::span<const Index> rows) {
      dispatch([&](auto target) { fill_center_distances(target, batch.X, rows, all_rows(centers), squared.data()); });
      for (Index i = 0; i < std::ssize(rows); ++i) {
        const Index a = labels[rows[i]];
        const double weight = batch.weight(rows[i]);
        // Each row is placed as if its centre were the mean of the others. With many features and few rows, its own
        // pull on the centre would otherwise make any split look clean.
        const double pull = weight / (weights_[a] - weight);
        const double own = squared.row(a)[i];
        for (Index b = 0; b < k_ && weight > 0 && std::isfinite(pull); ++b) {
          const double along = (own - squared.row(b)[i] + between_(a, b)) / 2;
          const double length = between_(a, b) + pull * (2 * along + pull * own);
          sum.all[a * k_ + b].add(length > 0 ? (1 + pull) * (along + pull * own) / length : 0, weight);
        }
      }
    });
  }

  Apart judge(Index a, Index b) const {
    const LineProfile& first = profiles_.all[a * k_ + b];
    const LineProfile& second = profiles_.all[b * k_ + a];
    const auto k = static_cast<double>(k_);
    if (first.weight == 0 || second.weight == 0) {
      // A lone row has no spread to judge by. It must lie many times as far out as rows lie from their centres.
      const double radius = std::sqrt(mean_square_ * all_rows_ / (all_rows_ - k));
      return std::sqrt(between_(a, b)) > (5 + 30 / (all_rows_ - k)) * radius ? Apart::clearly : Apart::no;
    }
    const double rows = rows_[a] + rows_[b];
    const double gap = (1 - first.mean() - second.mean()) / (first.deviation() + second.deviation());
    // Few rows leave wide gaps by chance, though seldom between all of many clusters.
    const double chance = 1 / std::sqrt(rows) + 16 / rows;
    if (gap > 1.8 + 0.3 * std::log(k) + chance) {
      return Apart::clearly;
    }
    // Overlapping clusters show a valley: fewer rows between them, by more than chance and by a tenth.
    const double rows_per_weight = rows / (first.weight + second.weight);
    const double peak = std::min(first.at_center, second.at_center) * rows_per_weight;
    const double valley = (first.midway + second.midway) * rows_per_weight;
    const bool dips = peak - valley > std::max(2 * std::sqrt((peak + valley) / (k - 1)), peak / 10);
    return dips || gap > 1.8 + chance / (k - 1) ? Apart::perhaps : Apart::no;
  }

  Index k_;
  std::vector<double> rows_;       ///< Of positive weight, in each cluster.
  std::vector<double> weights_;    ///< Of each cluster.
  RowMatrix<Precise<T>> between_;  ///< The squared distances between the centres.
  double all_rows_;
  double mean_square_;  ///< From a row to its centre.
  LineProfiles profiles_;
};

}  // namespace discern::detail
