#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/core/training_set.hpp>
#include <discern/linear/dual_descent.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/scorer.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// One two-class problem of `LinearSvm`, solved as a series of smooth ones that each start from the last.
///
/// C rises in stages from a value that suits the data's scale, since Newton's method crawls from a cold start when
/// the margin is nearly hard. The plain hinge is reached by the method of multipliers.
template <class Design>
class HingeSolver {
 public:
  HingeSolver(const Design& X, RowTargets rows, Hinge hinge, const Monitor& monitor)
      : newton_(X, std::move(rows), 1, monitor), hinge_(hinge), rows_(X.rows()) {
    if (hinge == Hinge::plain) {
      alphas_.resize(newton_.scores().size());
    }
  }

  LinearSolution<Precise<Design>> solve(double c, double first_c, const NewtonLimits& limits) {
    for (double stage_c = std::min(c, first_c);; stage_c = std::min(c, 30 * stage_c)) {
      // A stage that only leads to the next one needs no accuracy.
      const bool rough = stage_c < c && largest_slack() > 0.1;
      const NewtonLimits own{std::max(limits.tolerance, rough ? 0.01 : 0), limits.iterations};
      const Report report =
          hinge_ == Hinge::squared ? newton_.minimize(MarginLoss{2 * stage_c}, own) : minimize_plain(stage_c, own);
      if (stage_c == c || !report.converged) {
        return solution(1, c, report);
      }
      // With next to no slack the margin is as good as hard. Stretching the plane by that much leaves no loss at all.
      if (const double left = largest_slack(); !rough && left <= limits.tolerance) {
        return solution(1 / (1 - left), 0, report);
      }
    }
  }

 private:
  double slack(Index row) const { return 1 - newton_.rows().targets[row] * newton_.scores()[row]; }

  double largest_slack() const {
    double largest = 0;
    for (Index row = 0; row < rows_; ++row) {
      largest = std::max(largest, slack(row));
    }
    return largest;
  }

  /// Moves the anchors of a smoothed hinge to its alphas, and sharpens it, until the duality gap is small.
  Report minimize_plain(double c, const NewtonLimits& limits) {
    constexpr int most_rounds = 1000;
    Report report;
    double stiffness = c;
    for (int round = 0; round < most_rounds; ++round, stiffness = std::min(3 * stiffness, 1e5 * c)) {
      report = newton_.minimize(MarginLoss{.stiffness = stiffness, .most = c, .anchors = alphas_.data()},
                                {limits.tolerance / 10, limits.iterations});
      double gap = 0;
      for (Index row = 0; row < rows_; ++row) {
        alphas_[row] = std::clamp(alphas_[row] + stiffness * slack(row), 0.0, c);
        gap += newton_.rows().weights[row] * (c * std::max(slack(row), 0.0) - alphas_[row] * slack(row));
      }
      if (!report.converged || gap <= limits.tolerance * report.objective) {
        return report;
      }
    }
    return {report.iterations, report.objective, false};
  }

  LinearSolution<Precise<Design>> solution(double stretch, double c, Report report) const {
    RowMatrix<Precise<Design>> plane = stretch * newton_.weights();
    report.objective = plane.topRows(plane.rows() - 1).squaredNorm() / 2;
    for (Index row = 0; row < rows_; ++row) {
      const double excess = (slack(row) + std::abs(slack(row))) / 2;
      report.objective += c * newton_.rows().weights[row] * (hinge_ == Hinge::squared ? excess * excess : excess);
    }
    return {std::move(plane), report};
  }

  Newton<Design> newton_;
  Hinge hinge_;
  Index rows_;
  std::vector<double> alphas_;
};

/// A C at which no single row can outweigh the penalty by much.
template <class Design>
double soft_c(const Design& X, const std::vector<double>& weights) {
  Vector<Precise<Design>> largest(X.blocks());
  parallel_blocks(X.blocks(), 64, [&](Index first, Index count) {
    for (Index block = first; block < first + count; ++block) {
      X.with_block(block, [&](const auto& rows) { largest(block) = rows.largest(); });
    }
  });
  const double heaviest = heaviest_weight(weights);
  const double c = 1000 / (heaviest * largest.maxCoeff() * largest.maxCoeff());
  require(c > 0, "the squares of the features overflow: scale them down");
  return c;
}

/// The centred rows for a `DualDescent`, if there are so many columns that it is worth a try.
template <Real T>
std::optional<SparseRows<T>> rows_for_dual(const SparseSamples<T>& /*X*/, const SparseDesign<T>& design) {
  return design.width() - 1 > 2048 ? std::optional(design.samples().all()) : std::nullopt;
}
template <Real T>
std::optional<RowMatrix<T>> rows_for_dual(const Samples<T>& X, const DenseDesign<T>& design) {
  if (X.cols() <= 256 || X.rows() > 2 * X.cols()) {
    return std::nullopt;
  }
  RowMatrix<T> rows(X.rows(), X.cols());
  X.copy_rows(0, X.rows(), rows.data());
  rows.rowwise() -= design.center().transpose();
  return rows;
}

}  // namespace detail

/// The linear SVM: minimises |w|^2 / 2 + c sum(hinge loss), with a bias that is not penalised.
///
/// With more than two classes, each is set against the rest. The rows may be sparse, and need no scaling. See
/// docs/linear.md for the cost.
struct LinearSvm {
  double c = 1;  ///< Larger fits the training rows more closely.
  Hinge hinge = Hinge::squared;
  double tolerance = 1e-5;                ///< Ends once a step promises less than this fraction of the objective.
  std::optional<Index> max_iterations{};  ///< Newton steps. If it is unset, a fit that does not converge throws.

  template <Real Scalar, detail::LinearSamples Kind>
  LinearScorer<Scalar> train(const TrainingSet<Scalar, Kind>& data) const {
    const detail::NewtonLimits limits = detail::checked_newton_limits("LinearSvm", c, tolerance, max_iterations);
    detail::check_linear_problem(data, "LinearSvm");
    const auto X = detail::resident_design(data);
    const double first_c = detail::soft_c(X, data.weights);
    const auto wide = detail::rows_for_dual(data.X, X);
    const auto [planes, report] =
        detail::solve_one_against_rest(data, [&](detail::RowTargets rows, const Monitor& monitor) {
          if (wide) {
            auto solution = detail::DualDescent(*wide, rows, c, hinge).solve(limits, monitor);
            if (solution.report.converged || solution.report.iterations == max_iterations) {
              return solution;
            }
          }
          return detail::HingeSolver(X, std::move(rows), hinge, monitor).solve(c, first_c, limits);
        });
    detail::require_convergence("LinearSvm", report, max_iterations);
    return {planes, X.center(), report};
  }
};

}  // namespace discern
