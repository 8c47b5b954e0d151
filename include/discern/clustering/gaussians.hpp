#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/archive.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/simd/moments.hpp>
#include <discern/simd/whitening.hpp>
#include <vector>

namespace discern {

/// The shapes that a set of Gaussians may take.
enum class Covariance {
  full,       ///< Each has its own covariance matrix.
  tied,       ///< All share one covariance matrix.
  diagonal,   ///< Each has its own variances, and independent features.
  spherical,  ///< Each has one variance for all features.
};

namespace detail {

constexpr bool has_matrices(Covariance form) { return form == Covariance::full || form == Covariance::tied; }

constexpr Spread spread_of(Covariance form) {
  if (!has_matrices(form)) {
    return Spread::diagonal;
  }
  return form == Covariance::full ? Spread::full : Spread::pooled;
}

/// The typical relative error of a covariance matrix that was summed and factored from rows of T.
template <Real T>
inline constexpr double covariance_noise = std::max(epsilon<T> / 4.0, 1e-12);
/// A conditional variance within this many times the noise is taken for rounding.
inline constexpr double noise_margin = 32;

/// Weighted Gaussians, with one row for each.
struct Gaussians {
  Covariance form{};
  Eigen::VectorXd weights{};
  RowMatrix<double> means{};
  /// One over each feature's deviation given the earlier ones, or 0 for a feature that is ignored.
  RowMatrix<double> scales{};
  /// One for each Gaussian, one for all, or none. Their diagonals are the scales.
  std::vector<RowMatrix<double>> whitenings{};

  Index count() const { return means.rows(); }
  Index features() const { return means.cols(); }

  void write_to(Writer& out) const {
    out.put(form, weights, means);
    if (!has_matrices(form)) {
      out.put(scales);
    }
    for (const RowMatrix<double>& W : whitenings) {
      out.put(W);
    }
  }

  /// At least one Gaussian, and one of positive weight.
  template <class = void>
  static Gaussians read_from(Reader& in, Shape shape) {
    Gaussians read{.form = in.between(Covariance::full, Covariance::spherical, "the form of the covariances")};
    read.weights = in.matrix<Eigen::VectorXd>(Reader::any, 1, "the weight of a Gaussian");
    in.expect(read.weights.minCoeff() >= 0 && read.weights.maxCoeff() > 0, "the weight of a Gaussian is out of range");
    const Index count = read.weights.size();
    read.means = in.matrix<RowMatrix<double>>(count, shape.features, "the mean of a Gaussian");
    if (has_matrices(read.form)) {
      while (std::ssize(read.whitenings) < (read.form == Covariance::tied ? 1 : count)) {
        read.whitenings.push_back(in.matrix<RowMatrix<double>>(shape.features, shape.features, "a whitening"));
        in.expect(read.whitenings.back().isLowerTriangular(0), "a whitening is not triangular");
      }
      read.take_scales_from_whitenings();
    } else {
      read.scales = in.matrix<RowMatrix<double>>(count, shape.features, "the scale of a Gaussian");
    }
    in.expect(read.scales.minCoeff() >= 0, "the scale of a Gaussian is negative");
    return read;
  }

  void take_scales_from_whitenings() {
    scales.resize(count(), features());
    for (Index i = 0; i < count(); ++i) {
      scales.row(i) = whitenings[i % whitenings.size()].diagonal();
    }
  }
};

/// For each feature, the variance that floors are relative to: the one within the groups, or else the one between
/// their means. It is 0 only for a constant feature.
template <class = void>
Eigen::RowVectorXd typical_variances(const Moments& moments, double share_of_between) {
  Eigen::RowVectorXd typical = pooled_variances(moments);
  const Eigen::ArrayXd shares = moments.weights / moments.weights.sum();
  for (Index j = 0; j < typical.size(); ++j) {
    if (typical(j) == 0) {
      const Eigen::ArrayXd offsets = moments.means.col(j).array() - moments.means(0, j);
      typical(j) = share_of_between * (shares * (offsets - (shares * offsets).sum()).square()).sum();
    }
  }
  return typical;
}

/// Replaces each row by its mean, over the features that are not ignored.
template <class = void>
void average_features(RowMatrix<double>& variances, const Eigen::RowVectorXd& floors) {
  const Eigen::RowVectorXd used = floors.cwiseSign();
  for (Index row = 0; row < variances.rows(); ++row) {
    variances.row(row) = variances.row(row).dot(used) / std::max(used.sum(), 1.0) * used;
  }
}

/// The whitening of a covariance, with each feature's variance given the earlier ones raised to its floor. That is
/// the likeliest Gaussian that respects the floors. A floor of 0 leaves its feature out.
template <class = void>
RowMatrix<double> floored_whitening(Eigen::MatrixXd covariance, const Eigen::RowVectorXd& floors, double noise) {
  for (Index j = 0; j < floors.size(); ++j) {
    if (floors(j) == 0) {
      covariance.row(j).setZero();
      covariance.col(j).setZero();
      covariance(j, j) = 1;
    }
  }
  const Eigen::RowVectorXd ridge = noise * covariance.diagonal().transpose().cwiseMax(floors);
  RowMatrix<double> W = whitening_of(covariance, ridge);
  for (Index j = 0; j < floors.size(); ++j) {
    // A regression on nearly collinear features multiplies their rounding, which must not pass for variance.
    const double shortfall = std::max(W(j, j) * W(j, j) * floors(j), noise_margin * W.row(j).cwiseAbs2().dot(ridge));
    W.row(j).head(j + 1) *= floors(j) == 0 ? 0 : 1 / std::sqrt(std::max(shortfall, 1.0));
  }
  return W;
}

/// The Gaussians with these moments, and no variance below its feature's floor. A floor of 0 leaves its feature out.
template <class = void>
Gaussians floored_gaussians(Covariance form, const Moments& moments, const Eigen::RowVectorXd& floors, double noise) {
  Gaussians gaussians{form, moments.weights / moments.weights.sum(), moments.means, moments.variances};
  if (has_matrices(form)) {
    auto& whitenings = gaussians.whitenings;
    whitenings.resize(moments.covariances.size());
    parallel_for(std::ssize(whitenings),
                 [&](Index i) { whitenings[i] = floored_whitening(moments.covariances[i], floors, noise); });
    gaussians.take_scales_from_whitenings();
    return gaussians;
  }
  RowMatrix<double> least = floors;
  if (form == Covariance::spherical) {
    average_features(gaussians.scales, floors);
    average_features(least, floors);
  }
  for (Index i = 0; i < gaussians.count(); ++i) {
    gaussians.scales.row(i) = gaussians.scales.row(i).cwiseMax(least).cwiseProduct(floors.cwiseSign());
  }
  gaussians.scales = inverse_roots(gaussians.scales);
  return gaussians;
}

}  // namespace detail
}  // namespace discern
