#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/archive.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/simd/moments.hpp>
#include <discern/simd/whitening.hpp>
#include <functional>
#include <numeric>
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
template <Real T>
struct Gaussians {
  Covariance form{};
  Vector<T> weights{};
  RowMatrix<T> means{};
  /// One over each feature's deviation given the earlier ones, or 0 for a feature that is ignored.
  RowMatrix<T> scales{};
  /// One for each Gaussian, one for all, or none. Their diagonals are the scales.
  std::vector<RowMatrix<T>> whitenings{};

  Index count() const { return means.rows(); }
  Index features() const { return means.cols(); }

  void write_to(Writer& out) const {
    out.put(form, weights, means);
    if (!has_matrices(form)) {
      out.put(scales);
    }
    for (const RowMatrix<T>& W : whitenings) {
      out.put(W);
    }
  }

  /// At least one Gaussian, and one of positive weight.
  static Gaussians read_from(Reader& in, Shape shape) {
    Gaussians read{.form = in.between(Covariance::full, Covariance::spherical, "the form of the covariances")};
    read.weights = in.matrix<Vector<T>>(Reader::any, 1, "the weight of a Gaussian");
    in.expect(read.weights.minCoeff() >= 0 && read.weights.maxCoeff() > 0, "the weight of a Gaussian is out of range");
    const Index count = read.weights.size();
    read.means = in.matrix<RowMatrix<T>>(count, shape.features, "the mean of a Gaussian");
    if (has_matrices(read.form)) {
      while (std::ssize(read.whitenings) < (read.form == Covariance::tied ? 1 : count)) {
        read.whitenings.push_back(in.matrix<RowMatrix<T>>(shape.features, shape.features, "a whitening"));
        in.expect(read.whitenings.back().isLowerTriangular(0), "a whitening is not triangular");
      }
      read.take_scales_from_whitenings();
    } else {
      read.scales = in.matrix<RowMatrix<T>>(count, shape.features, "the scale of a Gaussian");
    }
    in.expect(read.scales.minCoeff() >= 0, "the scale of a Gaussian is negative");
    return read;
  }

  void take_scales_from_whitenings() {
    scales.resize(count(), features());
    for (Index i = 0; i < count(); ++i) {
      for (Index j = 0; j < features(); ++j) {
        scales(i, j) = whitenings[i % whitenings.size()](j, j);
      }
    }
  }
};

/// The features that count: those with a positive floor or variance.
template <Real T>
double features_in_use(const RowVector<T>& floors) {
  return static_cast<double>(floors.size() - std::count(floors.data(), floors.data() + floors.size(), 0.0));
}

/// The variance of row j of a whitening times independent features that have these variances.
template <Real T>
double whitened_variance(const RowMatrix<T>& W, Index j, const RowVector<T>& variances) {
  return std::transform_reduce(&W(j, 0), &W(j, j) + 1, variances.data(), 0.0, std::plus{},
                               [](double factor, double variance) { return factor * factor * variance; });
}

/// For each feature, the variance that floors are relative to: the one within the groups, or else the one between
/// their means. It is 0 only for a constant feature.
template <Real T>
RowVector<T> typical_variances(const BasicMoments<T>& moments, double share_of_between) {
  RowVector<T> typical = pooled_variances(moments);
  for (Index j = 0; j < typical.size(); ++j) {
    if (typical(j) == 0) {
      typical(j) = share_of_between * variance_of_means(moments, j);
    }
  }
  return typical;
}

/// Replaces each row by its mean, over the features that are not ignored.
template <Real T>
void average_features(RowMatrix<T>& variances, const RowVector<T>& floors) {
  const double used = std::max(features_in_use(floors), 1.0);
  for (Index row = 0; row < variances.rows(); ++row) {
    double sum = 0;
    for (Index j = 0; j < floors.size(); ++j) {
      sum += floors(j) > 0 ? variances(row, j) : 0;
    }
    std::fill_n(&variances(row, 0), floors.size(), sum / used);
  }
}

/// The whitening of a covariance, with each feature's variance given the earlier ones raised to its floor. That is
/// the likeliest Gaussian that respects the floors. A floor of 0 leaves its feature out.
template <Real T>
RowMatrix<T> floored_whitening(Matrix<T> covariance, const RowVector<T>& floors, double noise) {
  RowVector<T> ridge(floors.size());
  for (Index j = 0; j < floors.size(); ++j) {
    for (Index i = 0; floors(j) == 0 && i < floors.size(); ++i) {
      covariance(i, j) = covariance(j, i) = i == j ? 1 : 0;
    }
    ridge(j) = noise * std::max(covariance(j, j), floors(j));
  }
  RowMatrix<T> W = whitening_of(covariance, ridge);
  for (Index j = 0; j < floors.size(); ++j) {
    // A regression on nearly collinear features multiplies their rounding, which must not pass for variance.
    const double shortfall = std::max(W(j, j) * W(j, j) * floors(j), noise_margin * whitened_variance(W, j, ridge));
    if (floors(j) == 0 || shortfall > 1) {
      W.row(j) *= floors(j) == 0 ? 0 : 1 / std::sqrt(shortfall);
    }
  }
  return W;
}

/// The Gaussians with these moments, and no variance below its feature's floor. A floor of 0 leaves its feature out.
template <Real T>
Gaussians<T> floored_gaussians(Covariance form, const BasicMoments<T>& moments, const RowVector<T>& floors,
                               double noise) {
  Gaussians<T> gaussians{form, moments.weights / moments.weights.sum(), moments.means, moments.variances};
  if (has_matrices(form)) {
    auto& whitenings = gaussians.whitenings;
    whitenings.resize(moments.covariances.size());
    parallel_for(std::ssize(whitenings), whitening_work(floors.size()),
                 [&](Index i) { whitenings[i] = floored_whitening(moments.covariances[i], floors, noise); });
    gaussians.take_scales_from_whitenings();
    return gaussians;
  }
  RowMatrix<T> least = floors;
  if (form == Covariance::spherical) {
    average_features(gaussians.scales, floors);
    average_features(least, floors);
  }
  for (Index i = 0; i < gaussians.count(); ++i) {
    for (Index j = 0; j < floors.size(); ++j) {
      gaussians.scales(i, j) = floors(j) > 0 ? std::max(gaussians.scales(i, j), least(j)) : 0;
    }
  }
  gaussians.scales = inverse_roots(gaussians.scales);
  return gaussians;
}

}  // namespace detail
}  // namespace discern
