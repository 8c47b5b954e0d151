#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/gaussians.hpp>
#include <discern/simd/moments.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace discern::detail {

/// Turns the moments of groups of rows into Gaussians that the rows can support.
template <Real T>
class GaussianEstimate {
 public:
  /// `noise` is the relative error of the covariances.
  GaussianEstimate(Covariance form, BasicMoments<T> moments, double noise)
      : form_(form),
        moments_(std::move(moments)),
        support_(moments_.support()),
        noise_(noise),
        typical_(typical_variances(moments_, 1 / support_.sum())),
        floors_(1e-12 * typical_) {}

  /// A variance that rests on a few stray rows is likely far too small, and a full covariance multiplies the harm. It
  /// moves towards the other groups' variance, in ratio, by the share of it that one such row holds. A kurtosis up to
  /// that of an exponential distribution is left alone, and so is an indicator, which has no further values to surprise
  /// with.
  void widen_heavy_tails() {
    constexpr double ordinary_kurtosis = 9;
    const RowVector<T> within = pooled_variances(moments_);
    for (Index j = 0; j < typical_.size(); ++j) {
      if (is_indicator(j, within(j))) {
        continue;
      }
      for (Index group = 0; group < support_.size(); ++group) {
        double& variance = moments_.variances(group, j);
        const double share = std::min((moments_.kurtoses(group, j) - ordinary_kurtosis) / support_(group), 1.0);
        if (share > 0 && variance < typical_(j)) {
          variance *= std::pow(typical_(j) / variance, share);
        }
      }
    }
  }

  /// Shrinks each covariance matrix by the given amount, or else by its own estimate.
  Gaussians<T> finish(std::optional<double> shrinkage) && {
    if (form_ == Covariance::full && shrinkage.value_or(0) == 0) {
      ignore_redundant_features();
    }
    widen_constant_features();
    parallel_for(std::ssize(moments_.covariances), whitening_work(floors_.size()), [&](Index i) {
      Matrix<T>& covariance = moments_.covariances[i];
      const double rows = form_ == Covariance::tied ? support_.sum() : support_(i);
      shrink(covariance, shrinkage ? *shrinkage : estimated_shrinkage(covariance, rows));
    });
    return floored_gaussians(form_, moments_, floors_, noise_);
  }

 private:
  /// Whether feature j takes at most two values in all rows. Only then is its kurtosis as low as 1 + skew^2 (Pearson).
  bool is_indicator(Index j, double within) const {
    const std::vector<double> gaps = mean_offsets(moments_, j);
    const double variance = within + variance_of_means(moments_, j);
    const double total = moments_.weights.sum();
    Tails all;
    for (Index group = 0; variance > 0 && group < std::ssize(gaps); ++group) {
      all.add({moments_.skews(group, j), moments_.kurtoses(group, j)}, moments_.weights(group) / total,
              std::sqrt(moments_.variances(group, j) / variance), gaps[group] / std::sqrt(variance));
    }
    return all.kurtosis <= (1 + all.skew * all.skew) * (1 + 1e-9);
  }

  static void shrink(Matrix<T>& covariance, double amount) {
    const Vector<T> variances = covariance.diagonal();
    covariance *= 1 - amount;
    covariance.diagonal() = variances;
  }

  /// A feature that the earlier ones determine in all rows says nothing new. Left in, it would favour whichever group
  /// is narrowest in it. Few rows are collinear by their number alone, so they prove nothing.
  void ignore_redundant_features() {
    const Index features = typical_.size();
    const double weight = moments_.weights.sum();
    Matrix<T> offsets(features, support_.size());
    for (Index j = 0; j < features; ++j) {
      offsets.row(j) = Row<T>(mean_offsets(moments_, j).data(), offsets.cols());
    }
    Matrix<T> total = Matrix<T>::Zero(features, features);
    for (Index group = 0; group < offsets.cols(); ++group) {
      for (Index j = 0; j < features; ++j) {
        total.col(j) += moments_.weights(group) / weight *
                        (moments_.covariances[group].col(j) + offsets(j, group) * offsets.col(group));
      }
    }
    RowVector<T> rounding(features);
    RowVector<T> ridge(features);
    for (Index j = 0; j < features; ++j) {
      rounding(j) = 8 * noise_ * typical_(j) + 1e-14 * total(j, j);
      ridge(j) = typical_(j) > 0 ? rounding(j) : 1;
    }
    const RowMatrix<T> W = whitening_of(total, ridge);
    RowVector<T> kept = floors_;
    for (Index j = 0; j < features; ++j) {
      // The share of feature j's conditional variance that the rounding of the features in its regression explains.
      if (whitened_variance(W, j, rounding) > 1 / noise_margin) {
        kept(j) = 0;
      }
    }
    if (support_.sum() >= 2 * features_in_use(kept) + 2) {
      floors_ = kept;
    }
  }

  /// A feature that did not vary in n rows may vary in the next. It gets 1 / n of its variance in the other groups, so
  /// a group of one row is as wide as they are.
  void widen_constant_features() {
    if (form_ == Covariance::tied) {
      moments_.covariances[0].diagonal() = typical_;
      return;
    }
    for (Index group = 0; group < support_.size(); ++group) {
      auto variances = moments_.variances.row(group);
      if (form_ != Covariance::spherical || variances.isZero(0)) {
        for (Index j = 0; j < variances.size(); ++j) {
          variances(j) = variances(j) > 0 ? variances(j) : typical_(j) / support_(group);
        }
      }
      if (form_ == Covariance::full) {
        moments_.covariances[group].diagonal() = variances;
      }
    }
  }

  /// With d features and n rows, the amount d / (d + n t) adds a share of about d / n to the average direction of the
  /// whitened data. Here t is the mean of the diagonal of the inverse correlation matrix: strong correlations make it
  /// large, and so are kept. A first shrinkage with t = 1 makes the inverse exist. Beyond three rows for each feature
  /// the amount fades further, so that it falls as 1 / n^2.
  double estimated_shrinkage(Matrix<T> covariance, double rows) const {
    const double features = features_in_use(floors_);
    if (features <= 1) {
      return 0;
    }
    const RowVector<T> variances = covariance.diagonal();
    const double first = features / (features + rows);
    shrink(covariance, first);
    const RowMatrix<T> W = floored_whitening(std::move(covariance), floors_, noise_);
    double trace = 0;
    for (Index j = 0; j < W.rows(); ++j) {
      trace += whitened_variance(W, j, variances);
    }
    return features / (features + rows * trace / features) * std::min(1.0, 4 * first);
  }

  Covariance form_;
  BasicMoments<T> moments_;
  Vector<T> support_;
  double noise_;
  RowVector<T> typical_;
  RowVector<T> floors_;
};

}  // namespace discern::detail
