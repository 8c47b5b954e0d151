#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/row_source.hpp>
#include <discern/features/eigenpairs.hpp>
#include <discern/features/lanczos.hpp>
#include <discern/simd/moments.hpp>
#include <optional>
#include <utility>

/// \file
/// Three ways to the directions of most variance, and the choice of the cheapest. With Z the centred and weighted rows,
/// they are the eigenvectors of the covariance Z'Z.

namespace discern::detail {

struct AxesWanted {
  std::optional<Index> count;
  double share;  ///< Of the variance, which decides without a count.
};

template <Real T>
struct PrincipalAxes {
  RowVector<T> mean;
  LeadingPairs<T> pairs;  ///< The vectors have any length and sign.
  T total_variance;
};

template <Real T>
T checked_total(T variance) {
  require(std::isfinite(variance), "the spread of the data overflows: scale it down");
  return variance;
}

/// Each row less `center`, times `factor(row)`, and padded to `block_width`.
template <Real As, Real T>
Samples<As> padded_offsets(const Samples<T>& X, const RowVector<Precise<T>>& center,
                           FunctionRef<double(Index)> factor) {
  return Samples<As>::filled(X.rows(), block_width(X.cols()), [&](OutputRows<As> out) {
    parallel_blocks(X.rows(), light_blocks(X.cols()), [&](Index first, Index count) {
      X.with_rows(first, count, [&](const Rows<T>& rows) {
        for (Index i = 0; i < count; ++i) {
          const auto offset = [scale = factor(first + i)](T x, double c) { return static_cast<As>((x - c) * scale); };
          const T* row = row_of(rows, i).data();
          As* end = std::transform(row, row + X.cols(), center.data(), &out(first + i, 0), offset);
          std::fill_n(end, out.cols() - X.cols(), As{0});
        }
      });
    });
  });
}

/// Z, scaled to a total variance of 1.
template <Real As, Real T>
Samples<As> unit_offsets(const TrainingSet<T>& data, const BasicMoments<Precise<T>>& moments, double total) {
  const double unit = total > 0 ? std::sqrt(total) : 1;
  return padded_offsets<As>(data.X, moments.means,
                            [&](Index row) { return std::sqrt(data.weight(row) / moments.weights(0)) / unit; });
}

template <Real T>
Rows<T> all_rows(const Samples<T>& contiguous) {
  return {contiguous.matrix().data(), contiguous.rows(), contiguous.cols()};
}

template <Real T>
std::optional<LeadingPairs<T>> pairs_by_lanczos(const Matrix<T>& products, Index count, T precision,
                                                const Monitor& monitor) {
  const Index size = products.rows();
  const T trace = products.trace();
  if (!suits_lanczos(size, count) || !std::isnormal(trace)) {
    return std::nullopt;
  }
  const Samples<T> rows(Rows<T>(products.data(), size, size));
  const Samples<T> unit = padded_offsets<T>(rows, RowVector<T>::Zero(size), [&](Index /*row*/) { return 1 / trace; });
  const auto multiply = [&](const RowMatrix<T>& block) {
    RowMatrix<T> product = RowMatrix<T>::Zero(block.rows(), block.cols());
    product.leftCols(size) = dots_with_block(all_rows(unit), block).transpose();
    return product;
  };
  auto pairs = Lanczos<T>(size, size, precision).find(count, multiply, monitor);
  if (pairs) {
    pairs->values *= trace;
  }
  return pairs;
}

/// The wanted eigenpairs of a symmetric matrix of dot products. A value that is lost in rounding is 0.
template <Real T>
LeadingPairs<T> wanted_pairs(Matrix<T> products, AxesWanted wanted, T precision, const Monitor& monitor) {
  const auto without_rounding = [](Vector<T> values) {
    const T rounding = 16 * epsilon<T> * values(0);
    std::replace_if(values.data(), values.data() + values.size(), [&](T value) { return value <= rounding; }, 0);
    return values;
  };
  if (wanted.count) {
    if (auto pairs = pairs_by_lanczos(products, *wanted.count, precision, monitor)) {
      return {without_rounding(pairs->values), std::move(pairs->vectors)};
    }
  }
  const T total = products.trace();
  const Eigenpairs<T> all(std::move(products), monitor);
  const Vector<T> values = without_rounding(all.values());
  Index count = 1;
  for (T missing = wanted.share * total - values(0); count < values.size() && values(count) > 0 && missing > 0;) {
    missing -= values(count++);
  }
  count = std::min(wanted.count.value_or(count), values.size());
  return {values.head(count), all.vectors(count)};
}

template <RowSource Data, Real T = Precise<Data>>
PrincipalAxes<T> axes_from_covariance(const Data& data, AxesWanted wanted) {
  constexpr T precision = epsilon<typename Data::Scalar>;
  BasicMoments<T> moments = overall_moments(data, Spread::full);
  const T total = checked_total(moments.covariances[0].trace());
  LeadingPairs<T> pairs = wanted_pairs(std::move(moments.covariances[0]), wanted, precision, data.monitor);
  // The products were rounded to the rows' scalar, each in proportion to the deviations of its two features.
  for (Index i = 0; i < pairs.values.size(); ++i) {
    if (pairs.values(i) <= 16 * precision * pairs.vectors.row(i).cwiseAbs2().dot(moments.variances.row(0))) {
      pairs.values(i) = 0;
    }
  }
  return {moments.means, std::move(pairs), total};
}

/// Z Z' has the eigenvalues of the larger Z'Z, and its vector u gives Z'u. That finds no direction without variance, so
/// these stay zero.
template <Real Scalar, Real T = Precise<Scalar>>
PrincipalAxes<T> axes_from_row_products(const TrainingSet<Scalar>& data, AxesWanted wanted) {
  const BasicMoments<T> moments = overall_moments(data, Spread::diagonal);
  const T total = checked_total(moments.variances.sum());
  const Samples<T> offsets = unit_offsets<T>(data, moments, total);
  const Rows<T> Z = all_rows(offsets);
  Matrix<T> products = products_with_points(row_operand(Z), Panels<T>(Z).operand(), Z.rows());
  LeadingPairs<T> pairs = wanted_pairs<T>(std::move(products), wanted, epsilon<Scalar>, data.monitor);
  for (Index i = 0; i < pairs.values.size(); ++i) {
    pairs.vectors.row(i) *= pairs.values(i) > 0 ? 1 : 0;
  }
  return {moments.means, {pairs.values * total, combined_rows(pairs.vectors, Z, data.features())}, total};
}

/// Lanczos's method can multiply by Z and Z' in turn, and so needs neither square matrix. These products are rounded in
/// proportion to the largest variance, so it gives up if one that is wanted is far smaller.
template <Real Scalar, Real T = Precise<Scalar>>
std::optional<PrincipalAxes<T>> axes_from_rows(const TrainingSet<Scalar>& data, Index count) {
  const BasicMoments<T> moments = overall_moments(data, Spread::diagonal);
  const T total = checked_total(moments.variances.sum());
  const Samples<Scalar> Z = unit_offsets<Scalar>(data, moments, total);
  const auto multiply = [&](const RowMatrix<T>& block) { return block_through_rows(all_rows(Z), block); };
  auto pairs = Lanczos<T>(data.features(), std::min(data.rows(), data.features()), epsilon<Scalar>)
                   .find(count, multiply, data.monitor);
  if (!pairs || pairs->values(count - 1) <= 1e4 * epsilon<Scalar> * pairs->values(0)) {
    return std::nullopt;
  }
  pairs->values *= total;
  return PrincipalAxes<T>{moments.means, *std::move(pairs), total};
}

/// Whether `axes_from_rows` takes less work than forming the smaller square matrix and multiplying by that.
constexpr bool rows_beat_square(Index rows, Index features, Index count) {
  const Index side = std::min(rows, features);
  const Index vectors = lanczos_vectors(count);
  const Index forming = rows * features * (rows < features ? 2 * side : side / 2);
  return suits_lanczos(side, count) && 3 * vectors * rows * features < forming + 4 * vectors * side * side;
}

/// Whether there are known to be fewer rows than features. Counting a stream's rows costs a pass, which only many
/// features can repay.
bool has_fewer_rows(const RowSource auto& data) {
  return (data.resident() != nullptr || data.features() > 1024) && data.rows() < data.features();
}

template <Real Scalar>
PrincipalAxes<Precise<Scalar>> principal_axes(const TrainingSet<Scalar>& data, AxesWanted wanted) {
  if (wanted.count && rows_beat_square(data.rows(), data.features(), *wanted.count)) {
    if (auto axes = axes_from_rows(data, *wanted.count)) {
      return *std::move(axes);
    }
  }
  return has_fewer_rows(data) ? axes_from_row_products(data, wanted) : axes_from_covariance(data, wanted);
}
template <Real Scalar>
PrincipalAxes<Precise<Scalar>> principal_axes(const TrainingStream<Scalar>& data, AxesWanted wanted) {
  return has_fewer_rows(data) ? principal_axes(pick_rows(data, positions(data.rows())), wanted)
                              : axes_from_covariance(data, wanted);
}

}  // namespace discern::detail
