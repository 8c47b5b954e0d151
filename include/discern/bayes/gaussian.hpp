#pragma once

#include <algorithm>
#include <cmath>
#include <discern/bayes/gaussian_estimate.hpp>
#include <discern/clustering/gaussians.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/core/row_source.hpp>
#include <discern/simd/moments.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// The whitening of tied Gaussians, cut down to the directions in which their means differ. The others add the same
/// to every log density, so a prediction costs O(classes d) and not O(d^2).
template <Real T>
RowMatrix<T> discriminant_directions(const Gaussians<T>& gaussians) {
  const RowMatrix<T>& W = gaussians.whitenings[0];
  RowMatrix<T> basis(std::min(gaussians.count(), W.rows()), W.cols());
  Index rank = 0;
  for (Index i = 1; i < gaussians.count() && rank < basis.rows(); ++i) {
    RowVector<T> direction = (gaussians.means.row(i) - gaussians.means.row(0)).lazyProduct(W.transpose());
    const double length = direction.norm();
    for (Index step = 0; step < 2 * rank; ++step) {  // Gram-Schmidt, twice over for orthogonality.
      direction -= direction.dot(basis.row(step % rank)) * basis.row(step % rank);
    }
    if (direction.norm() > 1e-13 * length) {
      basis.row(rank++) = direction.normalized();
    }
  }
  RowMatrix<T> projection = RowMatrix<T>::Zero(std::max<Index>(rank, 1), W.cols());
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

  explicit GaussianLikelihoods(Gaussians<Precise<T>> gaussians)
      : gaussians_(std::move(gaussians)), densities_(gaussians_) {
    if (gaussians_.form == Covariance::tied) {
      densities_.project(gaussians_, discriminant_directions(gaussians_));
    }
  }

  Index block_rows() const { return 4 * strip_multiple; }
  Index row_work() const { return densities_.row_work(); }
  void log_likelihood_block(Rows<T> rows, OutputRows<T> out) const { densities_.by_sample(rows, out); }

  static std::string_view kind() { return "gaussian"; }
  void write_to(Writer& out) const { out.put(gaussians_); }
  static GaussianLikelihoods read_from(Reader& in, Shape shape) {
    auto gaussians = Gaussians<Precise<T>>::read_from(in, shape);
    in.expect(gaussians.count() == shape.classes, "it does not have one Gaussian for each class");
    return GaussianLikelihoods(std::move(gaussians));
  }

 private:
  Gaussians<Precise<T>> gaussians_;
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

  template <RowSource Data, class T = typename Data::Scalar>
  detail::GaussianLikelihoods<T> learn_classes(const Data& data) const {
    const double amount = shrinkage.value_or(0);
    detail::require(amount >= 0 && amount <= 1, "Gaussian: shrinkage = ", amount, ", but it must lie between 0 and 1");
    const bool with_tails = covariance == Covariance::full && !shrinkage;
    const Spread spread = with_tails ? Spread::tails : detail::spread_of(covariance);
    detail::GaussianEstimate estimate(covariance, class_moments(data, spread), detail::covariance_noise<T>);
    if (with_tails) {
      estimate.widen_heavy_tails();
    }
    auto gaussians = std::move(estimate).finish(shrinkage);
    gaussians.weights.setConstant(1 / static_cast<double>(gaussians.count()));  // Bayes adds the priors.
    return detail::GaussianLikelihoods<T>(std::move(gaussians));
  }
};

}  // namespace discern
