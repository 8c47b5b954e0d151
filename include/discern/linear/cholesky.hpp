#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/random.hpp>
#include <discern/simd/tile.hpp>

namespace discern::detail {

/// L with L L' = a symmetric matrix. Its products run on the tiles, several times as fast as `Eigen::LLT` at plain -O2.
template <Real T = double>
class CholeskyFactor {
 public:
  /// Reads the lower triangle. Returns whether the matrix is positive definite; if not, the factor is of no use.
  bool compute(const RowMatrix<T>& matrix) {
    const Index size = matrix.rows();
    rows_.resize(size, size);
    least_pivot_ = 1;
    const ScratchRows<T> known(panel_width, rows_.padded_points());
    for (Index first = 0; first < size; first += panel_width) {
      const Index count = std::min(panel_width, size - first);
      PanelOperand<T> below = rows_.operand().slice(first / panel_width, divide_up(size - first, panel_width));
      below.features = first;
      fill_tiles(Dot{}, RowOperand<T>{below.data, count, 1, panel_width}, below,
                 TileOutput<T>{known.data() + first, rows_.padded_points()});
      for (Index top = first; top < size; top += panel_width) {
        for (Index j = first; j < first + count; ++j) {
          if (!finish_column(matrix, top, j, known.row(j - first) + top)) {
            return false;
          }
        }
      }
    }
    return true;
  }

  /// The least share of a diagonal entry that the columns before it left unexplained.
  T least_pivot() const { return least_pivot_; }

  /// An estimate from above, by inverse iteration. Unlike the pivots, it does not depend on the order of the rows.
  T least_eigenvalue() const {
    Random random(1);
    Vector<T> probe(rows_.points());
    std::generate_n(probe.data(), probe.size(), [&] { return static_cast<T>(random.uniform() - 0.5); });
    return 1 / solve(solve(probe).normalized()).norm();
  }

  /// The x with L L' x = `right`.
  Vector<T> solve(const Vector<T>& right) const {
    const Index size = right.size();
    Vector<T> x = Vector<T>::Zero(rows_.padded_points());
    x.head(size) = right;
    for (Index top = 0; top < size; top += panel_width) {
      Lanes rest = Lanes::Map(&x(top));
      for (Index j = 0; j < top; ++j) {
        rest -= x(j) * column(top, j);
      }
      for (Index j = top; j < std::min(top + panel_width, size); ++j) {
        x(j) = rest(j - top) / entry(j, j);
        rest -= x(j) * column(top, j);
      }
    }
    for (Index top = x.size() - panel_width; top >= 0; top -= panel_width) {
      Lanes solved = Lanes::Zero();
      for (Index j = std::min(top + panel_width, size) - 1; j >= top; --j) {
        solved(j - top) = x(j) = (x(j) - solved.dot(column(top, j))) / entry(j, j);
      }
      for (Index j = 0; j < top; ++j) {
        x(j) -= solved.dot(column(top, j));
      }
    }
    return x.head(size);
  }

 private:
  using Lanes = Eigen::Matrix<T, panel_width, 1>;

  T entry(Index i, Index j) const { return rows_.lane(i)[j * panel_width]; }
  /// Column j of the panel of rows that starts at `top`.
  auto column(Index top, Index j) const { return Lanes::Map(rows_.lane(top) + j * panel_width); }

  /// `known` is what the columns before j's own panel explain.
  bool finish_column(const RowMatrix<T>& matrix, Index top, Index j, const T* known) {
    Lanes rest = -Lanes::Map(known);
    for (Index i = std::max(top, j); i < std::min(top + panel_width, matrix.rows()); ++i) {
      rest(i - top) += matrix(i, j);
    }
    for (Index k = j - j % panel_width; k < j; ++k) {
      rest -= entry(j, k) * column(top, k);
    }
    if (top <= j) {
      least_pivot_ = std::min(rest(j - top) / matrix(j, j), least_pivot_);
      std::fill_n(rest.data(), j - top, T{0});
    }
    const T root = top <= j ? std::sqrt(rest(j - top)) : entry(j, j);
    Lanes::Map(rows_.panel(top / panel_width) + j * panel_width) = rest * (1 / root);
    return root > 0;
  }

  Panels<T> rows_;  ///< Of L. Only the panels' columns up to the diagonal are set.
  T least_pivot_ = 1;
};

}  // namespace discern::detail
