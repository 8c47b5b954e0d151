#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

namespace discern::detail {

/// All eigenvalues of a symmetric matrix, and the eigenvectors of the largest.
///
/// Reflections make the matrix tridiagonal, and the rotations of implicit QR steps make that diagonal. Both are kept,
/// and undone only for the vectors that are asked for. Eigen's solver finds all vectors or none, which for a few takes
/// several times as long.
template <class = void>
class Eigenpairs {
 public:
  /// Reads the lower triangle, which is finite.
  Eigenpairs(Eigen::MatrixXd matrix, const Monitor& monitor)
      : reflections_(std::move(matrix)), diagonal_(reflections_.rows()), beside_(reflections_.rows()) {
    const double unit = std::max(reflections_.diagonal().cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
    reflections_ /= unit;
    tridiagonalize(monitor);
    diagonalize(monitor);
    diagonal_ *= unit;
    order_ = positions(size());
    std::ranges::stable_sort(order_, std::greater{}, [&](Index i) { return diagonal_(i); });
  }

  /// The largest first.
  Eigen::VectorXd values() const {
    Eigen::VectorXd sorted(size());
    std::ranges::transform(order_, sorted.begin(), [&](Index i) { return diagonal_(i); });
    return sorted;
  }

  /// The unit vectors of the first `count` values, one in each row.
  RowMatrix<double> vectors(Index count) const {
    constexpr Index together = 16;
    RowMatrix<double> all(count, size());
    parallel_for(divide_up(count, together), [&](Index group) {
      const Index first = group * together;
      const Index used = std::min(together, count - first);
      using Entries = Eigen::Matrix<double, 1, together>;
      std::vector<Entries> entries(size(), Entries::Zero());
      for (Index i = 0; i < used; ++i) {
        entries[order_[first + i]](i) = 1;
      }
      for (auto turn = rotations_.rbegin(); turn != rotations_.rend(); ++turn) {
        const Entries upper = entries[turn->row];
        entries[turn->row] = turn->cosine * upper - turn->sine * entries[turn->row + 1];
        entries[turn->row + 1] = turn->sine * upper + turn->cosine * entries[turn->row + 1];
      }
      for (Index column = size() - 2; column >= 0; --column) {
        Entries along = Entries::Zero();
        for (Index row = column + 1; row < size(); ++row) {
          along += reflections_(row, column) * entries[row];
        }
        for (Index row = column + 1; row < size(); ++row) {
          entries[row] -= reflections_(row, column) * along;
        }
      }
      for (Index row = 0; row < size(); ++row) {
        std::copy_n(entries[row].data(), used, all.col(row).begin() + first);
      }
    });
    return all;
  }

 private:
  /// Turns the coordinates `row` and `row` + 1.
  struct Rotation {
    Index row;
    double cosine;
    double sine;
  };

  /// An entry that is smaller than this, beside a diagonal of about 1, has a square that may underflow.
  static constexpr double vanishing = 1e-140;

  Index size() const { return diagonal_.size(); }

  /// Leaves below each diagonal entry the v of that column's reflection, I - v v'.
  void tridiagonalize(const Monitor& monitor) {
    Eigen::VectorXd image(size());
    for (Index column = 0; column + 1 < size(); ++column) {
      monitor.check_stop();
      const Index left = size() - column - 1;
      auto v = reflections_.col(column).tail(left);
      const double length = v.norm();
      beside_(column) = length > vanishing ? -std::copysign(length, v(0)) : 0;
      if (beside_(column) == 0) {
        v.setZero();
        continue;
      }
      v(0) -= beside_(column);
      v /= std::sqrt(length * std::abs(v(0)));
      auto rest = reflections_.bottomRightCorner(left, left);
      auto w = image.head(left);
      w.noalias() = rest.template selfadjointView<Eigen::Lower>() * v;
      w -= w.dot(v) / 2 * v;
      for (Index j = 0; j < left; ++j) {
        rest.col(j).tail(left - j) -= v(j) * w.tail(left - j) + w(j) * v.tail(left - j);
      }
    }
    diagonal_ = reflections_.diagonal();
  }

  void diagonalize(const Monitor& monitor) {
    const auto splits_after = [&](Index i) {
      return std::abs(beside_(i)) <=
             epsilon<double> * (std::abs(diagonal_(i)) + std::abs(diagonal_(i + 1))) + vanishing;
    };
    for (Index last = size() - 1, steps = 0; last > 0;) {
      Index first = last;
      while (first > 0 && !splits_after(first - 1)) {
        --first;
      }
      if (first > 0) {
        beside_(first - 1) = 0;
      }
      if (first == last) {
        --last;
      } else {
        monitor.check_stop();
        require(++steps <= 30 * size(), "the eigenvalues do not converge");
        qr_step(first, last);
      }
    }
  }

  /// One step with Wilkinson's shift, which chases a bulge down the rows from `first` to `last`.
  void qr_step(Index first, Index last) {
    const double half_gap = (diagonal_(last - 1) - diagonal_(last)) / 2;
    const double corner = beside_(last - 1);
    const double shift =
        diagonal_(last) - corner * corner / (half_gap + std::copysign(std::hypot(half_gap, corner), half_gap));
    double kept = diagonal_(first) - shift;
    double bulge = beside_(first);
    for (Index row = first; row < last && bulge != 0; ++row) {
      const double length = std::hypot(kept, bulge);
      const double cosine = kept / length;
      const double sine = bulge / length;
      rotations_.push_back({row, cosine, sine});
      if (row > first) {
        beside_(row - 1) = length;
      }
      const double tilt = sine * (diagonal_(row + 1) - diagonal_(row)) + 2 * cosine * beside_(row);
      diagonal_(row) += sine * tilt;
      diagonal_(row + 1) -= sine * tilt;
      kept = beside_(row) = cosine * tilt - beside_(row);
      if (row + 1 < last) {
        bulge = sine * beside_(row + 1);
        beside_(row + 1) *= cosine;
      }
    }
  }

  Eigen::MatrixXd reflections_;
  Eigen::VectorXd diagonal_;
  Eigen::VectorXd beside_;  ///< The entries next to the diagonal.
  std::deque<Rotation> rotations_;
  std::vector<Index> order_;
};

}  // namespace discern::detail
