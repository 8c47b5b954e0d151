#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/simd/tile.hpp>
#include <limits>
#include <utility>

namespace discern::detail {

/// Coordinates along a few orthonormal directions in which a sample varies most, the widest first.
///
/// Dropping the other directions can only shorten a distance. The directions need not be the best ones for that to
/// hold, so two rounds of subspace iteration stand in for an eigendecomposition.
template <Real T>
class Projection {
  using Basis = Matrix<Precise<T>>;

 public:
  Projection(const Rows<T>& sample, Index directions, const Monitor& monitor) {
    const Index features = sample.cols();
    Basis basis(features, directions);
    for (Index i = 0; i < directions; ++i) {
      basis.col(i) = sample.row(i * sample.rows() / directions).template cast<double>();
    }
    for (int round = 0;; ++round) {
      monitor.check_stop();
      orthonormalize(basis);
      basis_ = Panels<T>(basis.transpose());
      const Index padded = basis_.padded_points();
      RowMatrix<T> coordinates(sample.rows(), padded);
      multiply(row_operand(sample), basis_.operand(), coordinates);
      if (round == 2) {
        kept_share_ = coordinates.template cast<double>().squaredNorm() / sample.template cast<double>().squaredNorm();
        return;
      }
      coordinates /= std::max(coordinates.cwiseAbs().maxCoeff(), std::numeric_limits<T>::min());
      RowMatrix<T> stretched(features, padded);
      multiply({sample.data(), features, 1, features},
               {coordinates.data(), padded / panel_width, sample.rows(), panel_width, padded}, stretched);
      basis = stretched.leftCols(directions).template cast<double>();
    }
  }

  Index directions() const { return basis_.points(); }
  /// The share of the sample's squared length that its coordinates keep.
  double kept_share() const { return kept_share_; }
  /// A bound on the rounding error of `apply`, relative to the length of its input.
  double error() const {
    return std::sqrt(static_cast<double>(directions())) * static_cast<double>(basis_.features() + 2) * epsilon<T>;
  }

  void apply(const Rows<T>& rows, T* out) const {
    const ScratchRows<T> padded(rows.rows(), basis_.padded_points());
    fill_tiles(Dot{}, row_operand(rows), basis_.operand(), {padded.data(), basis_.padded_points()});
    OutputRows<T>(out, rows.rows(), directions()) = padded.input().leftCols(directions());
  }

 private:
  static void multiply(const RowOperand<T>& rows, const PanelOperand<T>& points, RowMatrix<T>& out) {
    parallel_blocks(rows.rows, 96, [&](Index first, Index count) {
      fill_tiles(Dot{}, rows.slice(first, count), points, {&out(first, 0), out.cols()});
    });
  }

  /// Gram and Schmidt's method. A column that the earlier ones all but span becomes zero, as rounding would leave it
  /// askew.
  static void orthonormalize(Basis& basis) {
    for (Index i = 0; i < basis.cols(); ++i) {
      double length = basis.col(i).norm();
      for (int pass = 0;; ++pass) {
        for (Index j = 0; j < i; ++j) {
          basis.col(i) -= basis.col(j).dot(basis.col(i)) * basis.col(j);
        }
        const double before = std::exchange(length, basis.col(i).norm());
        if (length > before / 16) {
          basis.col(i) /= length;
          break;
        }
        if (pass == 1) {
          basis.col(i).setZero();
          break;
        }
      }
    }
  }

  Panels<T> basis_;
  double kept_share_ = 0;
};

}  // namespace discern::detail
