#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/linear/loss.hpp>
#include <utility>
#include <vector>

/// \file
/// Stand-ins for the Hessian penalty I + X' diag(curvatures) X of each output, in which the bias has no penalty.

namespace discern::detail {

/// How far a factorised Hessian may stray from the true one.
struct Roughness {
  double lag;          ///< A row is brought up to date when its curvature has moved by this fraction.
  double dropped = 0;  ///< Rows below this fraction of the mean curvature, for their weight, are left out.
};

/// One output's whole Hessian, factorised. It makes a solver blind to the scale and the correlation of the columns.
///
/// An update adds only the rows whose curvature has moved, and these soon become few.
template <class Design>
class FactorizedHessian {
 public:
  /// The output's line of curvatures for block b starts at `curvatures + b * stride`.
  void update(const Design& X, const double* curvatures, Index stride, const std::vector<double>& weights,
              double penalty, Roughness roughness, const Monitor& monitor) {
    const Index width = X.width();
    double least = 0;
    if (roughness.dropped > 0) {
      for (Index block = 0; block < X.blocks(); ++block) {
        least += Row<double>(curvatures + block * stride, design_block_rows).sum();
      }
      least *= roughness.dropped / Row<double>(weights.data(), std::ssize(weights)).sum();
    }
    const auto add_moved_rows = [&] {
      return sum_over_blocks(X.blocks(), X.gram_cost() / 4, width, width, [&](Index block, double* sums) {
        monitor.check_stop();
        const double* current = curvatures + block * stride;
        double* used = used_.data() + block * design_block_rows;
        double moves[design_block_rows];
        dispatch([&](auto target) {
          take_large_moves(target, current, used, roughness.lag, &weights[block * design_block_rows], least, moves);
        });
        X.with_block(block, [&](const auto& rows) { rows.add_gram(moves, sums); });
      });
    };
    if (!used_.empty()) {
      lower_ += add_moved_rows();
      peak_ = peak_.cwiseMax(lower_.diagonal());
    }
    // Taking rows out leaves their rounding errors behind, so the sum starts afresh once it has shrunk a lot.
    if (used_.empty() || (lower_.diagonal().array() + penalty < 1e-3 * peak_.array()).any()) {
      used_.assign(X.blocks() * design_block_rows, 0.0);
      lower_ = add_moved_rows();
      peak_ = lower_.diagonal();
    }
  }

  /// The lower triangle of this process's rows, without the penalty.
  const RowMatrix<double>& lower() const { return lower_; }

  /// Takes the `lower` of all processes. It raises the diagonal by as little as lets collinear columns pass.
  void factorize(Eigen::MatrixXd hessian, double penalty) {
    require(hessian.diagonal().allFinite(), "the squares of the features overflow: scale them down");
    const Index features = hessian.rows() - 1;
    hessian.diagonal().head(features).array() += penalty;
    hessian.diagonal() = (hessian.diagonal().array() > 0).select(hessian.diagonal(), 1.0);
    double damping = 1e-14;
    do {
      hessian.diagonal() *= 1 + damping;
      damping *= 100;
    } while (cholesky_.compute(hessian).info() != Eigen::Success);
  }

  Eigen::VectorXd solve(const Eigen::VectorXd& right) const { return cholesky_.solve(right); }

 private:
  std::vector<double> used_;  ///< The curvature with which each row is in the sum.
  RowMatrix<double> lower_;
  Eigen::VectorXd peak_;  ///< The largest diagonal since the sum was started.
  Eigen::LLT<Eigen::MatrixXd> cholesky_;
};

/// The Hessians' diagonals, around the means of the columns so that the bias is decoupled. It suits any width.
class DiagonalHessians {
 public:
  /// Takes the sums of the design's columns and of their squares, weighted by each output's curvatures.
  void update(RowMatrix<double> sums, RowMatrix<double> sums_of_squares, double penalty) {
    means_ = std::move(sums);
    inverses_ = std::move(sums_of_squares);
    const Index features = means_.rows() - 1;
    const Index outputs = means_.cols();
    require(inverses_.allFinite(), "the squares of the features overflow: scale them down");
    // With more columns than rows, most eigenvalues equal the penalty, and the full diagonal would scatter them.
    constexpr double share = 0.01;
    for (Index output = 0; output < outputs; ++output) {
      const double total = means_(features, output) > 0 ? means_(features, output) : 1.0;
      for (Index j = 0; j < features; ++j) {
        const double mean = means_(j, output) /= total;
        const double squares = inverses_(j, output);
        const double diagonal = penalty + share * std::max(squares - total * mean * mean, 1e-12 * squares);
        inverses_(j, output) = diagonal > 0 ? 1 / diagonal : 0;
      }
      means_(features, output) = 0;
      inverses_(features, output) = 1 / (share * total);
    }
  }

  void solve(const RowMatrix<double>& right, RowMatrix<double>& solution) const {
    const Index features = right.rows() - 1;
    solution.resizeLike(right);
    for (Index output = 0; output < right.cols(); ++output) {
      const double total = right(features, output);
      double shift = 0;
      for (Index j = 0; j <= features; ++j) {
        solution(j, output) = (right(j, output) - means_(j, output) * total) * inverses_(j, output);
        shift += means_(j, output) * solution(j, output);
      }
      solution(features, output) -= shift;
    }
  }

 private:
  RowMatrix<double> means_;
  RowMatrix<double> inverses_;
};

}  // namespace discern::detail
