#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/memory.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/random.hpp>
#include <discern/core/sparse.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/sparse_design.hpp>
#include <span>
#include <utility>
#include <vector>

namespace discern {

/// What a row pays for its slack, max(0, 1 - sign * score).
enum class Hinge {
  squared,  ///< The square of the slack.
  plain,    ///< The slack itself, as in `Svm`. It minds outliers less, and takes longer.
};

namespace detail {

/// One two-class problem of `LinearSvm`, by coordinate descent on its dual, as LIBLINEAR solves it.
///
/// It is far the quickest way for rows that have little in common, such as texts, but stalls on badly scaled ones.
/// The free bias asks that the signed alphas sum to 0, and is the multiplier of that constraint.
template <class Data>
class DualDescent {
 public:
  /// It borrows `X`, which is `SparseRows` or a `RowMatrix`.
  DualDescent(const Data& X, const RowTargets& targets, double c, Hinge hinge)
      : X_(X), plane_(X.cols() + 1, 0.0), hinge_(hinge) {
    double inverse_lengths = 0;
    for (Index i = 0; i < X.rows(); ++i) {
      const double length = squared_norm_of(stored_values(i));
      rows_.push_back({.sign = targets.targets[i], .c = c * targets.weights[i], .squared_length = length});
      inverse_lengths += 1 / (length + 0.5 / rows_.back().c);
    }
    bias_rate_ = std::min(10.0, 0.1 * static_cast<double>(X.rows())) / inverse_lengths;
  }

  /// An iteration is worth four passes over the rows. It gives up when the duality gap has stopped shrinking.
  LinearSolution<Precise<Data>> solve(const NewtonLimits& limits, const Monitor& monitor) {
    constexpr Index iterations_to_halve = 25;
    Random random(0);
    Report report;
    double goal = infinity<double>;
    for (Index deadline = 0;; ++report.iterations) {
      monitor.update({.stage = "dual passes", .done = report.iterations});
      const double gap = review(report.objective) / report.objective;
      report.converged = gap <= limits.tolerance;
      if (gap < goal) {
        goal = gap / 2;
        deadline = report.iterations + iterations_to_halve;
      }
      if (report.converged || report.iterations >= std::min(deadline, limits.iterations)) {
        return {Rows<Precise<Data>>(plane_.data(), X_.cols() + 1, 1), report};
      }
      for (Index pass = 0; pass < std::min<Index>(20, 4 * X_.rows() / std::max<Index>(std::ssize(active_), 1));
           ++pass) {
        random.shuffle(std::span(active_));
        descend();
      }
    }
  }

 private:
  struct RowState {
    double sign;
    double c;
    double squared_length;
    double alpha = 0;
  };

  double& bias() { return plane_.back(); }

  auto stored_values(Index i) const {
    if constexpr (DenseMatrix<Data>) {
      return std::span(&X_(i, 0), X_.cols());
    } else {
      return std::span(X_.row(i).values, X_.row(i).size);
    }
  }

  double slack(Index i) const {
    double score = plane_.back();
    if constexpr (DenseMatrix<Data>) {
      score += dispatch([&](auto target) { return dense_row_dot(target, &X_(i, 0), plane_.data(), X_.cols()); });
    } else {
      score += sparse_dot(X_.row(i), plane_.data());
    }
    return 1 - rows_[i].sign * score;
  }

  void add_row(Index i, double factor) {
    if constexpr (DenseMatrix<Data>) {
      dispatch([&](auto target) { add_dense_row(target, &X_(i, 0), factor, plane_.data(), X_.cols()); });
    } else {
      add_sparse_row(X_.row(i), factor, plane_.data());
    }
  }

  /// Finds the objective and the duality gap, and lists the rows whose alphas may still move.
  double review(double& objective) {
    constexpr double near_margin = 0.05;
    objective = squared_norm_of(std::span(plane_).first(X_.cols())) / 2;
    double gap = 0;
    double total_alpha = 0;
    active_.clear();
    for (Index i = 0; i < X_.rows(); ++i) {
      const auto [sign, c, squared_length, alpha] = rows_[i];
      const double short_by = slack(i);
      const double excess = std::max(short_by, 0.0);
      const double loss = c * (hinge_ == Hinge::squared ? excess * excess : excess);
      objective += loss;
      gap += loss - alpha * short_by + (hinge_ == Hinge::squared ? alpha * alpha / (4 * c) : 0);
      total_alpha += alpha;
      const bool capped = hinge_ == Hinge::plain && alpha == c && short_by > near_margin;
      if (!capped && (alpha > 0 || short_by > -near_margin)) {
        active_.push_back(static_cast<int>(i));
      }
    }
    return gap + (total_alpha > 0 ? 10 * imbalance_ * imbalance_ / total_alpha : 0);
  }

  void descend() {
    for (Index turn = 0; turn < std::ssize(active_); ++turn) {
      if (turn + 4 < std::ssize(active_)) {
        baseline::prefetch(&rows_[active_[turn + 4]]);
        prefetch_row(X_.row(active_[turn + 4]));
      }
      const Index i = active_[turn];
      RowState& row = rows_[i];
      const double softness = hinge_ == Hinge::squared ? 0.5 / row.c : 0;
      const double best = row.alpha + (slack(i) - softness * row.alpha) / (row.squared_length + softness + bias_rate_);
      const double alpha = std::clamp(best, 0.0, hinge_ == Hinge::squared ? infinity<double> : row.c);
      const double step = row.sign * (alpha - std::exchange(row.alpha, alpha));
      if (step != 0) {
        add_row(i, step);
        imbalance_ += step;
        bias() += bias_rate_ * step;
      }
    }
    bias() += bias_rate_ * imbalance_;
  }

  const Data& X_;
  Buffer<double> plane_;  ///< The weights, and then the bias.
  Hinge hinge_;
  std::vector<RowState> rows_;
  std::vector<int> active_;
  double imbalance_ = 0;  ///< The sum of the signed alphas.
  double bias_rate_ = 0;  ///< How hard the bias pulls on the imbalance.
};

}  // namespace detail
}  // namespace discern
