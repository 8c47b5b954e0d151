#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/linear/cholesky.hpp>
#include <discern/linear/loss.hpp>
#include <span>
#include <utility>

/// \file
/// Stand-ins for the Hessian penalty I + X' diag(curvatures) X of each output, in which the bias has no penalty.

namespace discern::detail {

/// How far a factorised Hessian may stray from the true one.
struct Roughness {
  double lag;             ///< A row is brought up to date when its curvature has moved by this fraction.
  double dropped = 0;     ///< Rows below this fraction of the mean curvature, for their weight, are left out.
  bool in_float = false;  ///< Whether a few rows' products are summed in float. The same for all updates.
};

/// One output's whole Hessian, factorised. It makes a solver blind to the scale and the correlation of the columns.
///
/// An update adds only the rows whose curvature has moved, and these soon become few.
template <class Design>
class FactorizedHessian {
 public:
  using Wide = Precise<Design>;

  /// The output's line of curvatures for block b starts at `curvatures + b * stride`.
  void update(const Design& X, const double* curvatures, Index stride, std::span<const double> weights, double penalty,
              Roughness roughness, const Monitor& monitor) {
    double least = 0;
    if (roughness.dropped > 0) {
      for (Index block = 0; block < X.blocks(); ++block) {
        least += Row<Wide>(curvatures + block * stride, design_block_rows).sum();
      }
      least *= roughness.dropped / Row<Wide>(weights.data(), std::ssize(weights)).sum();
    }
    used_.resize(X.blocks() * design_block_rows, 0.0);
    Buffer<double> moves(used_.size());
    Index excess = 0;
    dispatch([&](auto target) {
      for (Index block = 0, at = 0; block < X.blocks(); ++block, at += design_block_rows) {
        excess += take_large_moves(target, curvatures + block * stride, &used_[at], roughness.lag, &weights[at], least,
                                   &moves[at]);
      }
    });
    if (excess < 0) {
      lower_ += gram(X, moves, roughness, monitor);
      peak_ = peak_.cwiseMax(lower_.diagonal());
    }
    // Taking rows out leaves their rounding errors behind, so the sum also starts afresh once it has shrunk a lot.
    if (excess >= 0 ||
        (lower_.diagonal().array() + penalty < (roughness.in_float ? 1e-2 : 1e-3) * peak_.array()).any()) {
      lower_ = gram(X, used_, roughness, monitor);
      peak_ = lower_.diagonal();
    }
  }

  /// The lower triangle of this process's rows, without the penalty.
  const RowMatrix<Wide>& lower() const { return lower_; }

  /// Takes the `lower` of all processes. It raises the diagonal by as little as lets collinear columns pass.
  void factorize(RowMatrix<Wide> hessian, double penalty) {
    require(hessian.diagonal().allFinite(), "the squares of the features overflow: scale them down");
    for (Index j = 0; j < hessian.rows(); ++j) {
      const double diagonal = hessian(j, j) + (j + 1 < hessian.rows() ? penalty : 0);
      hessian(j, j) = diagonal > 0 ? diagonal : 1;
    }
    double damping = 1e-14;
    do {
      hessian.diagonal() *= 1 + damping;
      damping *= 100;
    } while (!cholesky_.compute(hessian));
  }

  const auto& cholesky() const { return cholesky_; }

 private:
  static RowMatrix<Wide> gram(const Design& X, const Buffer<double>& factors, Roughness roughness,
                              const Monitor& monitor) {
    if constexpr (Design::is_dense) {
      if (roughness.in_float) {
        Buffer<float> narrow(factors.size());
        dispatch([&](auto target) { narrow_loss_terms(target, factors.data(), X.blocks(), 1, narrow.data()); });
        return X.gram(std::span<const float>(narrow), monitor);
      }
    }
    return X.gram(std::span<const double>(factors), monitor);
  }

  Buffer<double> used_;  ///< The curvature with which each row is in the sum.
  RowMatrix<Wide> lower_;
  Vector<Wide> peak_;  ///< The largest diagonal since the sum was started.
  CholeskyFactor<Wide> cholesky_;
};

/// The Hessians' diagonals, around the means of the columns so that the bias is decoupled. It suits any width.
template <Real T>
class DiagonalHessians {
 public:
  /// Takes the sums of the design's columns and of their squares, weighted by each output's curvatures.
  void update(RowMatrix<T> sums, RowMatrix<T> sums_of_squares, double penalty) {
    means_ = std::move(sums);
    inverses_ = std::move(sums_of_squares);
    const Index features = means_.rows() - 1;
    const Index outputs = means_.cols();
    require(inverses_.allFinite(), "the squares of the features overflow: scale them down");
    // With more columns than rows, most eigenvalues equal the penalty, and the full diagonal would scatter them.
    constexpr double share = 0.1;
    for (Index output = 0; output < outputs; ++output) {
      const double total = means_(features, output) > 0 ? means_(features, output) : 1.0;
      double shares = 0;  // Of the true diagonal. The bias gets their mean, which puts its eigenvalue among theirs.
      for (Index j = 0; j < features; ++j) {
        const double mean = means_(j, output) /= total;
        const double squares = inverses_(j, output);
        const double spread = std::max(squares - total * mean * mean, 1e-12 * squares);
        const double diagonal = penalty + share * spread;
        inverses_(j, output) = diagonal > 0 ? 1 / diagonal : 0;
        shares += diagonal > 0 ? diagonal / (penalty + spread) : share;
      }
      means_(features, output) = 0;
      inverses_(features, output) = static_cast<double>(features) / (shares * total);
    }
  }

  void solve(const RowMatrix<T>& right, RowMatrix<T>& solution) const {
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
  RowMatrix<T> means_;
  RowMatrix<T> inverses_;
};

}  // namespace discern::detail
