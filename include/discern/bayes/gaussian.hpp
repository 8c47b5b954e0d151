#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/gaussians.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/core/training_set.hpp>
#include <discern/simd/moments.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// The rows that stand behind each class: its weight, or its number of rows if the weights are shares of a row.
template <Real T, class Kind>
Eigen::VectorXd class_support(const TrainingSet<T, Kind>& data) {
  Eigen::VectorXd support = Eigen::VectorXd::Zero(data.classes);
  for (const int label : data.y) {
    ++support(label);
  }
  const std::vector<double> weights = data.class_weights();
  return support.cwiseMax(Eigen::VectorXd::Map(weights.data(), data.classes));
}

/// A copy of the listed rows, without labels.
template <Real T>
TrainingSet<T> rows_alone(const TrainingSet<T>& data, std::span<const Index> rows) {
  TrainingSet<T> alone = data.subset(rows);
  alone.y.clear();
  alone.classes = 0;
  return alone;
}

/// Turns the moments of groups of rows into Gaussians that the rows can support.
class GaussianEstimate {
 public:
  /// `support` is the number of rows behind each group, and `noise` the relative error of the covariances.
  GaussianEstimate(Covariance form, Moments moments, Eigen::VectorXd support, double noise)
      : form_(form),
        moments_(std::move(moments)),
        support_(std::move(support)),
        noise_(noise),
        typical_(typical_variances(moments_, 1 / support_.sum())),
        floors_(1e-12 * typical_) {}

  /// Shrinks each covariance matrix by the given amount, or else by its own estimate.
  Gaussians finish(std::optional<double> shrinkage) && {
    if (form_ == Covariance::full && shrinkage.value_or(0) == 0) {
      ignore_redundant_features();
    }
    widen_constant_features();
    parallel_for(std::ssize(moments_.covariances), [&](Index i) {
      Eigen::MatrixXd& covariance = moments_.covariances[i];
      const double rows = form_ == Covariance::tied ? support_.sum() : support_(i);
      shrink(covariance, shrinkage ? *shrinkage : estimated_shrinkage(covariance, rows));
    });
    return floored_gaussians(form_, moments_, floors_, noise_);
  }

 private:
  static void shrink(Eigen::MatrixXd& covariance, double amount) {
    const Eigen::VectorXd variances = covariance.diagonal();
    covariance *= 1 - amount;
    covariance.diagonal() = variances;
  }

  /// A feature that the earlier ones determine in all rows says nothing new. Left in, it would favour whichever group
  /// is narrowest in it. Few rows are collinear by their number alone, so they prove nothing.
  void ignore_redundant_features() {
    const Eigen::VectorXd shares = moments_.weights / moments_.weights.sum();
    const Eigen::RowVectorXd mean = (moments_.means.array().colwise() * shares.array()).colwise().sum();
    Eigen::MatrixXd total = Eigen::MatrixXd::Zero(mean.size(), mean.size());
    for (Index group = 0; group < shares.size(); ++group) {
      const Eigen::RowVectorXd offset = moments_.means.row(group) - mean;
      for (Index j = 0; j < mean.size(); ++j) {
        total.col(j) += shares(group) * (moments_.covariances[group].col(j) + offset(j) * offset.transpose());
      }
    }
    const Eigen::RowVectorXd rounding = noise_ * typical_ + 1e-14 * total.diagonal().transpose();
    const RowMatrix<double> W = whitening_of(total, (typical_.array() > 0).select(rounding, 1.0));
    Eigen::RowVectorXd kept = floors_;
    for (Index j = 0; j < mean.size(); ++j) {
      // The share of feature j's conditional variance that the rounding of the features in its regression explains.
      if (W.row(j).cwiseAbs2().dot(rounding) > 1 / noise_margin) {
        kept(j) = 0;
      }
    }
    if (support_.sum() >= 2 * kept.cwiseSign().sum() + 2) {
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
        variances = (variances.array() > 0).select(variances, typical_ / support_(group));
      }
      if (form_ == Covariance::full) {
        moments_.covariances[group].diagonal() = variances;
      }
    }
  }

  /// With d features and n rows, sampling blurs every direction's variance by d / n or more. The amount adds that
  /// share to the average direction of the whitened data: d / (d + n t), where t is the mean of the diagonal of the
  /// inverse correlation matrix. Strong correlations make t large, and so are kept. A first shrinkage with t = 1 makes
  /// the inverse exist.
  double estimated_shrinkage(Eigen::MatrixXd covariance, double rows) const {
    const double features = floors_.cwiseSign().sum();
    if (features <= 1) {
      return 0;
    }
    const Eigen::RowVectorXd variances = covariance.diagonal();
    shrink(covariance, features / (features + rows));
    const RowMatrix<double> W = floored_whitening(std::move(covariance), floors_, noise_);
    double trace = 0;
    for (Index j = 0; j < W.rows(); ++j) {
      trace += W.row(j).cwiseAbs2().dot(variances);
    }
    return features / (features + rows * trace / features);
  }

  Covariance form_;
  Moments moments_;
  Eigen::VectorXd support_;
  double noise_;
  Eigen::RowVectorXd typical_;
  Eigen::RowVectorXd floors_;
};

/// The whitening of tied Gaussians, cut down to the directions in which their means differ. The others add the same
/// to every log density, so a prediction costs O(classes d) and not O(d^2).
inline RowMatrix<double> discriminant_directions(const Gaussians& gaussians) {
  const RowMatrix<double>& W = gaussians.whitenings[0];
  RowMatrix<double> basis(std::min(gaussians.count(), W.rows()), W.cols());
  Index rank = 0;
  for (Index i = 1; i < gaussians.count() && rank < basis.rows(); ++i) {
    Eigen::RowVectorXd direction = (gaussians.means.row(i) - gaussians.means.row(0)).lazyProduct(W.transpose());
    const double length = direction.norm();
    for (Index step = 0; step < 2 * rank; ++step) {  // Gram-Schmidt, twice over for orthogonality.
      direction -= direction.dot(basis.row(step % rank)) * basis.row(step % rank);
    }
    if (direction.norm() > 1e-13 * length) {
      basis.row(rank++) = direction.normalized();
    }
  }
  RowMatrix<double> projection = RowMatrix<double>::Zero(std::max<Index>(rank, 1), W.cols());
  for (Index j = 0; j < W.rows(); ++j) {
    for (Index i = 0; i < rank; ++i) {
      projection.row(i) += basis(i, j) * W.row(j);
    }
  }
  return projection;
}

template <Real T>
class GaussianLikelihoods {
 public:
  using Scalar = T;

  explicit GaussianLikelihoods(const Gaussians& gaussians) : densities_(gaussians) {
    if (gaussians.form == Covariance::tied) {
      densities_.project(gaussians, discriminant_directions(gaussians));
    }
  }

  Index block_rows() const { return 4 * strip_multiple; }
  void log_likelihood_block(Rows<T> rows, OutputRows<T> out) const { densities_.by_sample(rows, out); }

 private:
  LogDensities<T> densities_;
};

}  // namespace detail

/// A class density for `Bayes`: one Gaussian. Full covariances make quadratic discriminant analysis, a tied one linear
/// discriminant analysis, and diagonal ones naive Bayes.
struct Gaussian {
  Covariance covariance = Covariance::full;  ///< Fewer parameters need fewer rows, and less time.
  /// From 0 to 1: the share by which a full or tied covariance moves towards its diagonal. By default it is estimated,
  /// and is near 0 where rows are plenty.
  std::optional<double> shrinkage{};

  template <Real T>
  detail::GaussianLikelihoods<T> learn_classes(const TrainingSet<T>& data) const {
    const double amount = shrinkage.value_or(0);
    detail::require(amount >= 0 && amount <= 1, "Gaussian: shrinkage = ", amount, ", but it must lie between 0 and 1");
    detail::Gaussians gaussians =
        detail::GaussianEstimate(covariance, class_moments(data, detail::spread_of(covariance)),
                                 detail::class_support(data), detail::covariance_noise<T>)
            .finish(shrinkage);
    gaussians.weights.setConstant(1.0 / data.classes);  // Bayes adds the priors.
    return detail::GaussianLikelihoods<T>(gaussians);
  }
};

}  // namespace discern
