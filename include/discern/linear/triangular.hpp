#pragma once

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <discern/core/labels.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/progress.hpp>
#include <discern/linear/cholesky.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace discern::detail {

/// A least-squares problem |A x - B|^2 reduced to |upper x(order) - right|^2, with one row for each independent column.
template <Real T>
struct TriangularSystem {
  std::vector<Index> order;  ///< The columns of A: the independent ones, and then those that depend on them.
  Matrix<T> upper;
  Matrix<T> right;

  Index rank() const { return upper.rows(); }
  Index dependent() const { return upper.cols() - rank(); }

  /// From A'B and the lower triangle of A'A, whose diagonal is at most 1, by Cholesky's method. Unless the columns are
  /// clearly independent it pivots, and ends at the first pivot that is not above `least_pivot`.
  static TriangularSystem from_gram(const RowMatrix<T>& gram, const Matrix<T>& products, T least_pivot,
                                    const Monitor& monitor) {
    constexpr T least_clear_eigenvalue = 3e-3;
    TriangularSystem system{positions(gram.rows()), Matrix<T>::Zero(gram.rows(), gram.rows()), {}};
    if (CholeskyFactor<T> factor; factor.compute(gram) && factor.least_eigenvalue() > least_clear_eigenvalue) {
      for (Index i = 0; i < gram.rows(); ++i) {
        for (Index j = 0; j <= i; ++j) {
          system.upper(j, i) = factor.entry(i, j);
        }
      }
    } else {
      system.factorize_with_pivots(gram, least_pivot, monitor);
    }
    system.right = system.forward_substitute(products);
    return system;
  }

  /// From A and B, by Householder's method with pivoting. It ends at the first pivot that is not above `least_pivot`.
  static TriangularSystem from_rows(const Matrix<T>& A, Matrix<T> B, T least_pivot) {
    const Eigen::ColPivHouseholderQR<Matrix<T>> qr(A);
    Index rank = 0;
    for (; rank < std::min(A.rows(), A.cols()) && std::abs(qr.matrixQR()(rank, rank)) > least_pivot; ++rank) {
      reflect(qr, rank, B);
    }
    const auto& order = qr.colsPermutation().indices();
    return {{order.begin(), order.end()},
            qr.matrixQR().topRows(rank).template triangularView<Eigen::Upper>(),
            B.topRows(rank)};
  }

  /// `upper` with its columns in the order of A.
  Matrix<T> unpermuted() const {
    Matrix<T> rows(upper.rows(), upper.cols());
    for (Index j = 0; j < upper.cols(); ++j) {
      rows.col(order[j]) = upper.col(j);
    }
    return rows;
  }

  /// The `right` that goes with the products A'B.
  Matrix<T> forward_substitute(const Matrix<T>& products) const {
    Matrix<T> values(rank(), products.cols());
    for (Index i = 0; i < rank(); ++i) {
      values.row(i) =
          (products.row(order[i]) - upper.col(i).head(i).transpose().lazyProduct(values.topRows(i))) / upper(i, i);
    }
    return values;
  }

  /// Solves with the independent columns of `upper`.
  Matrix<T> back_substitute(Matrix<T> values) const {
    for (auto column : values.colwise()) {
      upper.leftCols(rank()).template triangularView<Eigen::Upper>().solveInPlace(column);
    }
    return values;
  }

  /// With x = scales * w, the w that minimises the residual plus ridge |w|^2, and the shortest w of those that do.
  ///
  /// A dependent column's coefficients below `noise` count as 0. Otherwise columns of very different scales would
  /// trade weight along rounding errors.
  Matrix<T> shortest_solution(const Vector<T>& scales, T ridge, T noise) const {
    const Matrix<T> basic = back_substitute(right);
    Matrix<T> coefficients = back_substitute(upper.rightCols(dependent()));
    coefficients = (coefficients.array().abs() > noise).select(coefficients, T{0});
    Matrix<T> w = Matrix<T>::Zero(upper.cols(), right.cols());
    // An equation with one unknown is solved at once. The others are tied together.
    std::vector<Index> tied;
    for (Index i = 0; i < rank(); ++i) {
      if (ridge > 0 || (dependent() > 0 && !coefficients.row(i).isZero(0))) {
        tied.push_back(i);
      } else {
        w.row(order[i]) = basic.row(i) / scales(order[i]);
      }
    }
    if (tied.empty()) {
      return w;
    }
    // Each column is an equation. A ridge is one more unknown for each, which takes up its residual.
    const Index count = std::ssize(tied);
    Matrix<T> equations = Matrix<T>::Zero(w.rows() + (ridge > 0 ? count : 0), count);
    Matrix<T> values(count, right.cols());
    for (Index e = 0; e < count; ++e) {
      values.row(e) = basic.row(tied[e]);
      equations(order[tied[e]], e) = scales(order[tied[e]]);
      for (Index j = 0; j < dependent(); ++j) {
        equations(order[rank() + j], e) = coefficients(tied[e], j) * scales(order[rank() + j]);
      }
    }
    if (ridge > 0) {
      equations.bottomRows(count) = back_substitute(std::sqrt(ridge) * Matrix<T>::Identity(count, count)).transpose();
    }
    return w + solve_underdetermined(equations, values).topRows(w.rows());
  }

 private:
  void factorize_with_pivots(const RowMatrix<T>& gram, T least_pivot, const Monitor& monitor) {
    const Index size = gram.rows();
    Vector<T> pivots = gram.diagonal();
    Vector<T> row(size);
    Index rank = 0;
    for (Index best = 0; rank < size && pivots.tail(size - rank).maxCoeff(&best) > least_pivot; ++rank) {
      monitor.check_stop();
      std::swap(order[rank], order[rank + best]);
      std::swap(pivots(rank), pivots(rank + best));
      upper.col(rank).head(rank).swap(upper.col(rank + best).head(rank));
      const Index left = size - rank;
      row.head(left).noalias() = upper.topRightCorner(rank, left).transpose() * upper.col(rank).head(rank);
      const T root = std::sqrt(pivots(rank));
      for (Index j = rank; j < size; ++j) {
        const auto [low, high] = std::minmax(order[j], order[rank]);
        upper(rank, j) = (gram(high, low) - row(j - rank)) / root;
        pivots(j) -= upper(rank, j) * upper(rank, j);
      }
    }
    upper.conservativeResize(rank, size);
  }

  static void reflect(const Eigen::ColPivHouseholderQR<Matrix<T>>& qr, Index k, Matrix<T>& values) {
    const auto tail = qr.matrixQR().col(k).tail(qr.rows() - k - 1);
    for (auto column : values.colwise()) {
      const T along = qr.hCoeffs()(k) * (column(k) + tail.dot(column.tail(tail.size())));
      column(k) -= along;
      column.tail(tail.size()) -= along * tail;
    }
  }

  /// The shortest x with equations' x = values. Taking the largest rows first keeps the digits of the small ones.
  static Matrix<T> solve_underdetermined(const Matrix<T>& equations, const Matrix<T>& values) {
    const Vector<T> sizes = equations.cwiseAbs().rowwise().maxCoeff();
    std::vector<Index> rows = positions(equations.rows());
    std::ranges::sort(rows, {}, [&](Index row) { return std::pair(-sizes(row), row); });
    std::erase_if(rows, [&](Index row) { return sizes(row) == 0; });
    Matrix<T> large_first(rows.size(), equations.cols());
    for (Index i = 0; i < large_first.rows(); ++i) {
      large_first.row(i) = equations.row(rows[i]);
    }
    const Eigen::ColPivHouseholderQR<Matrix<T>> qr(large_first);
    Matrix<T> sorted = Matrix<T>::Zero(qr.rows(), values.cols());
    for (Index k = 0; k < qr.cols(); ++k) {
      const auto known = qr.matrixQR().col(k).head(k).transpose().lazyProduct(sorted.topRows(k));
      sorted.row(k) = (values.row(qr.colsPermutation().indices()(k)) - known) / qr.matrixQR()(k, k);
    }
    for (Index k = qr.cols() - 1; k >= 0; --k) {
      reflect(qr, k, sorted);
    }
    Matrix<T> x = Matrix<T>::Zero(equations.rows(), values.cols());
    for (Index i = 0; i < sorted.rows(); ++i) {
      x.row(rows[i]) = sorted.row(i);
    }
    return x;
  }
};

/// The rows of a least-squares problem |A x - B|^2. Once they are many, fewer with the same solution take their place.
template <Real T>
struct ReducedRows {
  Matrix<T> A;
  Matrix<T> B;

  static auto fields(auto& self) { return std::tie(self.A, self.B); }

  /// Leaves no more rows than columns.
  void reduce() {
    if (A.rows() > A.cols()) {
      auto system = TriangularSystem<T>::from_rows(A, std::move(B), 0);
      *this = {system.unpermuted(), std::move(system.right)};
    }
  }

  ReducedRows& operator+=(const ReducedRows& other) {
    if (A.rows() > 2 * A.cols()) {
      reduce();
    }
    A.conservativeResize(A.rows() + other.A.rows(), Eigen::NoChange);
    B.conservativeResize(A.rows(), Eigen::NoChange);
    A.bottomRows(other.A.rows()) = other.A;
    B.bottomRows(other.B.rows()) = other.B;
    return *this;
  }
};

}  // namespace discern::detail
