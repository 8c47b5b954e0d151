#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/simd/tile.hpp>
#include <numeric>

/// \file
/// The whitening of a covariance S: the lower-triangular W with W S W' = I, which is the inverse of its Cholesky
/// factor.
///
/// Row i of W gives what is left of feature i after its regression on the earlier ones, over the deviation of that
/// rest. So 1 / W(i, i)^2 is the variance of feature i given the earlier ones.

namespace discern::detail {

/// Replaces a small symmetric matrix by its whitening, a row at a time. Fails if a conditional variance is not above
/// half its `ridge`, which then is too small to cover the rounding.
template <Real T>
bool whiten_corner(OutputRows<T> corner, Index size, const double* ridge) {
  const Scratch<T> factor(size);
  for (Index i = 0; i < size; ++i) {
    double* row = &corner(i, 0);
    double variance = row[i] + ridge[i];
    for (Index j = 0; j < i; ++j) {
      factor[j] = std::inner_product(row, row + j + 1, &corner(j, 0), 0.0);
      variance -= factor[j] * factor[j];
    }
    if (!(variance > ridge[i] / 2)) {
      return false;
    }
    std::fill(row + i, row + corner.cols(), 0.0);
    row[i] = 1 / std::sqrt(variance);
    for (Index column = 0; column < i; ++column) {
      double sum = 0;
      for (Index j = column; j < i; ++j) {
        sum += factor[j] * corner(j, column);
      }
      row[column] = -sum * row[i];
    }
  }
  return true;
}

/// Replaces a symmetric matrix, padded with zeros to whole panels, by the whitening of itself plus diag(`ridge`).
///
/// Each band of rows borders the W found so far. With B the band's covariances with the earlier features and L = W B',
/// the whitening V of the band's own block less L'L lies on the diagonal, and -V L' W lies before it.
template <Real T>
bool whiten_in_place(RowMatrix<T>& W, Index size, const double* ridge) {
  // Wide bands read W less often, and narrow ones leave less to the slower corner.
  const Index band = size > 8 * panel_width ? 3 * panel_width : panel_width;
  const Index stride = W.cols();
  const ScratchRows<T> border(size, band);  // B'
  const ScratchRows<T> factor(size, band);  // L
  const ScratchRows<T> corner(band, band);
  const ScratchRows<T> regression(band, stride);  // L' W
  const auto columns = [](const T* corner_value, Index count, Index depth, Index row_stride) {
    return PanelOperand<T>{corner_value, divide_up(count, panel_width), depth, panel_width, row_stride};
  };
  for (Index top = 0; top < size; top += band) {
    const Index rows = std::min(band, size - top);
    const Index padded = round_up(rows, panel_width);
    border.output().topLeftCorner(top, padded) = W.block(0, top, top, padded);
    W.block(0, top, top, padded).setZero();
    for (Index first = 0; first < top; first += band) {
      fill_tiles(Dot{}, {&W(first, 0), band, stride}, columns(border.data(), rows, first + band, band),
                 {factor.row(first), band});
    }
    const RowOperand<T> transposed{factor.data(), rows, 1, band};
    fill_tiles(Dot{}, transposed, columns(factor.data(), rows, top, band), {corner.data(), band});
    auto own = corner.output().topLeftCorner(rows, rows);
    own = W.block(top, top, rows, rows) - own;
    if (!whiten_corner(corner.output(), rows, ridge + top)) {
      return false;
    }
    W.block(top, top, rows, rows) = own;
    own *= -1;
    for (Index first = 0; first < top; first += band) {
      fill_tiles(Dot{}, {factor.row(first), rows, 1, band}, columns(&W(first, first), band, top - first, stride),
                 {regression.data() + first, stride});
    }
    fill_tiles(Dot{}, {corner.data(), rows, band}, columns(regression.data(), top, rows, stride), {&W(top, 0), stride});
  }
  return true;
}

/// As many multiply-adds as take the time of one whitening.
constexpr Index whitening_work(Index size) { return size * size * (size + 128); }

/// The whitening of `covariance` + diag(`ridge`), in O(d^3) on the calling thread. The ridge is positive, and grows
/// until it covers the rounding that can make a singular covariance indefinite.
template <Real T>
RowMatrix<T> whitening_of(const Matrix<T>& covariance, RowVector<Precise<T>> ridge) {
  const Index size = covariance.rows();
  RowMatrix<T> W(size, round_up(size, panel_width));
  for (int attempt = 0; attempt < 32; ++attempt, ridge *= 8) {
    W.leftCols(size) = covariance.transpose();
    W.rightCols(W.cols() - size).setZero();
    if (whiten_in_place(W, size, ridge.data())) {
      return W.leftCols(size);
    }
  }
  fail("the spread of the data is too large or too small to compute with: scale it");
}

}  // namespace discern::detail
