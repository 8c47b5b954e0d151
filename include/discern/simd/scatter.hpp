#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/memory.hpp>
#include <discern/simd/tile.hpp>
#include <span>
#include <tuple>

/// \file
/// Sums of outer products of rows: what covariances and the M-step of a mixture are made of.

namespace discern::detail {

/// One over the root of each variance, and 0 where the variance is 0.
template <DenseMatrix Variances>
RowMatrix<Precise<Variances>> inverse_roots(const Variances& variances) {
  RowMatrix<Precise<Variances>> roots = variances;
  for (double& value : std::span(roots.data(), roots.size())) {
    value = value > 0 ? 1 / std::sqrt(value) : 0;
  }
  return roots;
}

/// For each group, the map from x to (x - mean) scale, computed as (x - center) scale + bias.
///
/// The centre is the mean rounded to T, and the bias makes up for the rounding. So the map keeps the digits of data
/// far from the origin, and products of its results neither overflow nor vanish in float.
template <Real T>
struct Standardizers {
  Index features = 0;
  // One row for each group, with zeros up to a whole number of vectors.
  RowMatrix<T> centers;
  RowMatrix<T> scales;
  RowMatrix<T> biases;

  Standardizers() = default;
  /// `factors` has the scales: a row for each group, or one for all.
  Standardizers(const RowMatrix<Precise<T>>& means, const RowMatrix<Precise<T>>& factors)
      : features(means.cols()),
        centers(RowMatrix<T>::Zero(means.rows(), round_up(features, panel_width))),
        scales(centers),
        biases(centers) {
    for (Index group = 0; group < means.rows(); ++group) {
      const double* own_factors = &factors(group % factors.rows(), 0);
      for (Index j = 0; j < features; ++j) {
        centers(group, j) = static_cast<T>(means(group, j));
        scales(group, j) = static_cast<T>(own_factors[j]);
        biases(group, j) = static_cast<T>((centers(group, j) - means(group, j)) * scales(group, j));
      }
    }
  }

  /// What undoes a group's scales.
  RowVector<Precise<T>> deviations(Index group) const {
    RowVector<Precise<T>> inverses(features);
    for (Index j = 0; j < features; ++j) {
      inverses(j) = scales(group, j) > 0 ? 1.0 / scales(group, j) : 0;
    }
    return inverses;
  }
};

template <Real T>
struct WeightedRow {
  const T* x;
  int group;  ///< Whose standardizer applies.
  T weight;
};

/// A strip holds values side by side, three vectors wide. Tiles of four rows against one strip follow a triangle more
/// closely than the usual shape. This many values make whole strips on every target.
inline constexpr Index strip_multiple = 48;
inline constexpr Index strip_tile_rows = 4;

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/simd/scatter.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The weighted sums of 1, z and z z' over standardized rows z. Tiles sum a block in the rows' scalar, and the blocks
/// add up in double.
template <Real Sum = double>
class Scatter {
 public:
  /// The most rows in a block: two strips of them fit the first-level cache.
  static constexpr Index block_rows = 160;

  Scatter() = default;
  explicit Scatter(Index features)
      : features_(features),
        lower_(RowMatrix<Sum>::Zero(round_up(features + 1, strip_tile_rows), round_up(features + 1, panel_width))) {}

  template <Real T>
  void add(const WeightedRow<T>* rows, Index count, const Standardizers<T>& units) {
    for (Index first = 0; first < count; first += block_rows) {
      dispatch([&](auto target) {
        add_outer_products(target, rows + first, std::min(block_rows, count - first), units, lower_.data(),
                           lower_.cols());
      });
    }
  }

  /// Adds to the sum of z(i) z(j), for j up to i. After its features, z has a 1.
  void add_product(Index i, Index j, double sum) { lower_(i, j) += sum; }

  Scatter& operator+=(const Scatter& other) {
    lower_ += other.lower_;
    return *this;
  }
  static auto fields(auto& self) { return std::tie(self.features_, self.lower_); }

  double weight() const { return lower_(features_, features_); }
  RowVector<Sum> mean() const { return lower_.row(features_).head(features_) / weight(); }

  /// The sum of z(i) z(j), for j up to i.
  double product(Index i, Index j) const { return lower_(i, j); }

  /// The covariance of z, with each feature multiplied by its deviation.
  Matrix<Sum> covariance(const RowVector<Sum>& deviations) const {
    const double share = 1 / weight();
    const double* sums = &lower_(features_, 0);
    Matrix<Sum> result(features_, features_);
    for (Index i = 0; i < features_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const double spread = (lower_(i, j) - sums[i] * share * sums[j]) * share;
        result(i, j) = result(j, i) = spread * deviations(i) * deviations(j);
      }
    }
    return result;
  }

 private:
  Index features_ = 0;
  RowMatrix<Sum> lower_;  ///< The lower triangle of the sums for z with a 1 appended.
};

}  // namespace discern::detail
