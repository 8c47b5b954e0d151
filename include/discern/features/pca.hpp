#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/features/principal_axes.hpp>
#include <discern/features/principal_components.hpp>
#include <discern/features/transform.hpp>
#include <optional>
#include <utility>

namespace discern {
namespace detail {

/// Gives a direction unit length and a positive largest entry. Rounding must not choose between entries that tie, as
/// those of two standardised features do, so the first that comes close decides.
template <Real T>
void orient_direction(Eigen::Map<RowVector<T>> direction) {
  if (const double largest = direction.cwiseAbs().maxCoeff(); largest > 0) {
    direction /= *std::ranges::find_if(direction, [&](double entry) { return std::abs(entry) >= 0.999 * largest; });
    direction.normalize();
  }
}

}  // namespace detail

/// Principal component analysis: describes a sample by its offsets along the directions of most variance.
///
/// It centres the features but does not scale them, so put `Standardize` first unless they share a unit. With n rows,
/// d features and m the smaller of these, it takes O(n d m), or less for a few `components`. A stream is read once, or
/// up to three times if it has more than 1024 features.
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
    require((detail::has_fewer_rows(data) ? data.rows() : features) <= largest_size, "Pca: the rows and the ", features,
            " features both number more than ", largest_size, ". Put SelectFeatures first, or use fewer rows");
    auto [mean, pairs, total] = detail::principal_axes(data, {components, variance_share.value_or(0.95)});
    require(components.value_or(1) <= data.rows(), "Pca: components = ", components.value_or(1),
            ", but there are only ", data.rows(), " training rows");
    for (Index i = 0; i < pairs.vectors.rows(); ++i) {
      detail::orient_direction<double>({&pairs.vectors(i, 0), features});
    }
    return {{std::move(mean), std::move(pairs.vectors), std::move(pairs.values), total, whiten}, features};
  }

 private:
  void check_options(Index features) const {
    using detail::require;
    require(!components || !variance_share, "Pca: set components or variance_share, but not both");
    const Index count = components.value_or(1);
    require(count >= 1 && count <= features, "Pca: components = ", count, ", but it must be from 1 to the ", features,
            " features");
    const double share = variance_share.value_or(1);
    require(share > 0 && share <= 1, "Pca: variance_share = ", share, ", but it must be above 0 and at most 1");
  }
};

}  // namespace discern
