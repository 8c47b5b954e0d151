#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/random.hpp>
#include <discern/simd/tile.hpp>
#include <utility>

namespace discern::detail {

/// With pivots above this, a Gram matrix summed in T leaves more than half of T's digits in a solution.
template <Real T>
inline constexpr double least_gram_pivot = std::same_as<T, float> ? 1.7e-3 : 5.5e-7;

struct LineRange {
  Index first;
  Index end;

  Index size() const { return end - first; }
};

/// Adds `sign` times the dot products of the `points`, over some `features`, to some `columns` of a lower triangle,
/// which has a point for each row.
template <Real T>
void add_point_products(const Panels<T>& points, LineRange features, T sign, LineRange columns, Panels<T>& lower) {
  constexpr Index band = 6 * panel_width;
  const Index depth = std::min<Index>(1536 / sizeof(T), features.size());  // Of a panel in the first cache.
  const Index work = band * features.size() * (points.points() - columns.first);
  parallel_for(divide_up(columns.size(), band), work, [&](Index number) {
    const Index left = columns.first + number * band;
    const Index width = std::min(band, columns.end - left);
    const ScratchRows<T> own(width, depth + panel_width);
    for (Index first = features.first; first < features.end; first += depth) {
      const Index count = std::min(depth, features.end - first);
      for (Index i = 0; i < width; ++i) {
        const T* const from = points.lane(left + i) + first * panel_width;
        for (Index j = 0; j < count; ++j) {
          own.row(i)[j] = sign * from[j * panel_width];
        }
      }
      for (Index top = left; top < points.points(); top += panel_width) {
        const Index needed = std::min(width, round_up(top + panel_width - left, 6));  // In whole tiles.
        fill_tiles(Dot{}, row_operand(own.input()).slice(0, needed),
                   {points.lane(top) + first * panel_width, 1, count, 0},
                   {lower.panel(top / panel_width) + left * panel_width, panel_width, Start::output});
      }
    }
  });
}

/// L with L L' = a symmetric matrix. Its products run on the tiles, several times as fast as `Eigen::LLT` at plain -O2.
template <Real T = double>
class CholeskyFactor {
 public:
  /// Reads the lower triangle. Returns whether the matrix is positive definite; if not, the factor is of no use.
  bool compute(const RowMatrix<T>& matrix) {
    rows_.resize(matrix.rows(), matrix.rows());
    for (Index i = 0; i < matrix.rows(); ++i) {
      rows_.set(i, &matrix(i, 0));
    }
    return factorize();
  }
  bool compute(Panels<T> matrix) {
    rows_ = std::move(matrix);
    return factorize();
  }

  /// Of L, for j up to i.
  T entry(Index i, Index j) const { return rows_.lane(i)[j * panel_width]; }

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

  /// Column j of the panel of rows that starts at `top`.
  auto column(Index top, Index j) const { return Lanes::Map(rows_.lane(top) + j * panel_width); }

  bool factorize() {
    diagonal_.resize(rows_.points());
    for (Index j = 0; j < rows_.points(); ++j) {
      diagonal_(j) = entry(j, j);
    }
    least_pivot_ = 1;
    return factorize(0, rows_.points());
  }

  /// Finishes columns from which all earlier ones have been taken off. Halving leaves most work to large products.
  bool factorize(Index first, Index end) {
    if (const Index middle = first + round_up(divide_up(end - first, 2), panel_width); middle < end) {
      if (!factorize(first, middle)) {
        return false;
      }
      add_point_products(rows_, {first, middle}, T{-1}, {middle, end}, rows_);
      return factorize(middle, end);
    }
    for (Index top = first; top < rows_.points(); top += panel_width) {
      for (Index j = first; j < end; ++j) {
        if (!finish_column(top, j)) {
          return false;
        }
      }
    }
    return true;
  }

  bool finish_column(Index top, Index j) {
    Lanes rest = column(top, j);
    for (Index k = j - j % panel_width; k < j; ++k) {
      rest -= entry(j, k) * column(top, k);
    }
    if (top <= j) {
      least_pivot_ = std::min(rest(j - top) / diagonal_(j), least_pivot_);
      std::fill_n(rest.data(), j - top, T{0});
    }
    const T root = top <= j ? std::sqrt(rest(j - top)) : entry(j, j);
    Lanes::Map(rows_.panel(top / panel_width) + j * panel_width) = rest * (1 / root);
    return root > 0;
  }

  Panels<T> rows_;      ///< Of L. Only the panels' columns up to the diagonal are set.
  Vector<T> diagonal_;  ///< Of the matrix.
  T least_pivot_ = 1;
};

}  // namespace discern::detail
