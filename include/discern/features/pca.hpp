#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/features/eigenpairs.hpp>
#include <discern/features/principal_components.hpp>
#include <discern/features/transform.hpp>
#include <discern/simd/moments.hpp>
#include <discern/simd/tile.hpp>
#include <optional>
#include <utility>

namespace discern {
namespace detail {

/// The dot product of each row of `left` with each row of `right`.
template <class = void>
RowMatrix<double> row_products(const RowMatrix<double>& left, const Panels<double>& right) {
  RowMatrix<double> padded(left.rows(), right.padded_points());
  parallel_blocks(
      left.rows(), {cache_block_rows(left.cols()), 2 * right.points() * left.cols()}, [&](Index first, Index count) {
        fill_tiles(Dot{}, {&left(first, 0), count, left.cols()}, right.operand(), {&padded(first, 0), padded.cols()});
      });
  return padded.leftCols(right.points());
}

/// Gives a direction unit length and a positive largest entry. Rounding must not choose between entries that tie, as
/// those of two standardised features do, so the first that comes close decides.
template <class = void>
void orient_direction(Eigen::Map<Eigen::RowVectorXd> direction) {
  if (const double largest = direction.cwiseAbs().maxCoeff(); largest > 0) {
    direction /= *std::ranges::find_if(direction, [&](double entry) { return std::abs(entry) >= 0.999 * largest; });
    direction.normalize();
  }
}

}  // namespace detail

/// Principal component analysis: describes a sample by its offsets along the directions of most variance.
///
/// It centres the features but does not scale them, so put `Standardize` first unless they share a unit. With n rows,
/// d features and m the smaller of these, it takes O(n d m). A stream is read once, or up to three times if it has
/// more than 1024 features.
struct Pca {
  std::optional<Index> components{};  ///< How many directions to keep.
  /// Or keep the fewest that hold this share of the variance. With neither option, 0.95.
  std::optional<double> variance_share{};
  bool whiten = false;  ///< Gives each output variance 1. One without variance becomes 0.

  /// The most that the smaller of rows and features may be.
  static constexpr Index largest_size = 8192;

  bool operator==(const Pca&) const = default;

  template <RowSource Data, class Scalar = typename Data::Scalar>
  TransformModel<PrincipalComponents<Scalar>> learn(const Data& data) const {
    using detail::require;
    const Index features = data.features();
    check_options(features);
    // Counting a stream's rows costs a pass, which only many features can repay.
    const bool wide = (data.resident() != nullptr || features > 1024) && data.rows() < features;
    require((wide ? data.rows() : features) <= largest_size, "Pca: the rows and the ", features,
            " features both number more than ", largest_size, ". Put SelectFeatures first, or use fewer rows");
    Analysis found = wide ? from_rows(pick_rows(data, detail::positions(data.rows()))) : from_covariance(data);
    require(components.value_or(1) <= data.rows(), "Pca: components = ", components.value_or(1),
            ", but there are only ", data.rows(), " training rows");
    for (Index i = 0; i < found.directions.rows(); ++i) {
      detail::orient_direction({&found.directions(i, 0), features});
    }
    return {{std::move(found.mean), std::move(found.directions), std::move(found.variances), found.total, whiten},
            features};
  }

 private:
  struct Analysis {
    Eigen::RowVectorXd mean;
    RowMatrix<double> directions;
    Eigen::VectorXd variances;
    double total;
  };

  void check_options(Index features) const {
    using detail::require;
    require(!components || !variance_share, "Pca: set components or variance_share, but not both");
    const Index count = components.value_or(1);
    require(count >= 1 && count <= features, "Pca: components = ", count, ", but it must be from 1 to the ", features,
            " features");
    const double share = variance_share.value_or(1);
    require(share > 0 && share <= 1, "Pca: variance_share = ", share, ", but it must be above 0 and at most 1");
  }

  template <RowSource Data>
  Analysis from_covariance(const Data& data) const {
    Moments moments = overall_moments(data, Spread::full);
    Analysis found = leading(moments.means, std::move(moments.covariances[0]), data.monitor);
    // The products were rounded to the rows' scalar, each in proportion to the deviations of its two features.
    for (Index i = 0; i < found.variances.size(); ++i) {
      const double summed = found.directions.row(i).cwiseAbs2().dot(moments.variances.row(0));
      if (found.variances(i) <= 16 * detail::epsilon<typename Data::Scalar> * summed) {
        found.variances(i) = 0;
      }
    }
    return found;
  }

  /// With Z the centred and weighted rows, Z Z' has the eigenvalues of the larger Z'Z, and its vector u gives Z'u.
  /// That finds no direction without variance, so these stay zero.
  template <Real Scalar>
  Analysis from_rows(const TrainingSet<Scalar>& data) const {
    const Moments moments = overall_moments(data, Spread::diagonal);
    RowMatrix<double> Z(data.rows(), data.features());
    data.X.copy_rows(0, data.rows(), Z.data());
    for (Index row = 0; row < Z.rows(); ++row) {
      Z.row(row) = std::sqrt(data.weight(row) / moments.weights(0)) * (Z.row(row) - moments.means.row(0));
    }
    Analysis found = leading(moments.means, detail::row_products(Z, detail::Panels<double>(Z)), data.monitor);
    for (Index i = 0; i < found.variances.size(); ++i) {
      found.directions.row(i) *= found.variances(i) > 0 ? 1 : 0;
    }
    found.directions = detail::row_products(found.directions, detail::Panels<double>(Z.transpose()));
    return found;
  }

  /// The eigenpairs to keep.
  template <class = void>
  Analysis leading(Eigen::RowVectorXd mean, Eigen::MatrixXd products, const Monitor& monitor) const {
    const double total = products.trace();
    detail::require(std::isfinite(total), "the spread of the data overflows: scale it down");
    const detail::Eigenpairs<> pairs(std::move(products), monitor);
    Eigen::VectorXd values = pairs.values();
    const double rounding = 16 * detail::epsilon<double> * values(0);
    std::ranges::replace_if(values, [&](double value) { return value <= rounding; }, 0);
    Index count = 1;
    for (double missing = variance_share.value_or(0.95) * total - values(0);
         count < values.size() && values(count) > 0 && missing > 0; ++count) {
      missing -= values(count);
    }
    count = std::min(components.value_or(count), values.size());
    return {std::move(mean), pairs.vectors(count), values.head(count), total};
  }
};

}  // namespace discern
