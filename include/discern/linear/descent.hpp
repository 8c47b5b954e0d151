#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/function_ref.hpp>
#include <discern/core/progress.hpp>
#include <discern/linear/loss.hpp>
#include <utility>

/// \file
/// The steps of Newton's method on penalty |weights|^2 / 2 + the weighted sum of the rows' losses, with a free bias,
/// wherever the rows are. Weights have a row for each column of the design, so that the biases come last, and a column
/// for each output. `T` is always `Precise`.

namespace discern::detail {

template <Real T>
double dot_weights(const RowMatrix<T>& a, const RowMatrix<T>& b) {
  return a.cwiseProduct(b).sum();
}

/// All weights but the biases, as one vector.
auto penalized_weights(auto& weights) { return Eigen::VectorXd::Map(weights.data(), weights.size() - weights.cols()); }

struct NewtonLimits {
  double tolerance;  ///< It has converged when two steps in a row promise less than this fraction of the objective.
  Index iterations;  ///< Over all calls of `minimize`.
  double low_enough = -infinity<double>;
  Index products = 2000;    ///< With the Hessian, for one step.
  double reduction = 0.01;  ///< Of the squared residual, at which a step needs no more products.
  double flatness = 0.1;    ///< The fraction of its slope that a line search may leave.
  /// Goes on after it has converged, until rounding hides the minimum. The result then does not depend on the path.
  bool polish = false;
};

/// Where a descent stands.
template <Real T>
struct Iterate {
  using Weights = RowMatrix<T>;

  Weights weights;
  double penalty;
  Index iterations = 0;
  Weights tilt{};      ///< Unless it is empty, the objective also has its product with the weights.
  double damping = 0;  ///< Shortens the steps after one that went much too far, as Levenberg and Marquardt do.

  /// What the Hessian of a step adds to that of the losses, for each weight.
  double stiffness() const { return penalty + damping; }
  double tilt_product(const Weights& a) const { return tilt.size() == 0 ? 0 : dot_weights(tilt, a); }
  /// The part of the objective that is not the rows'.
  double own_terms() const { return penalty_product(weights, weights) / 2 + tilt_product(weights); }
  double penalty_product(const Weights& a, const Weights& b) const {
    return penalty * penalized_weights(a).dot(penalized_weights(b));
  }

  /// The damping once a line search, which began with `slope`, has ended at `step`.
  double damping_after(const Weights& direction, double slope, double step) const {
    const double curvature = -slope / penalized_weights(direction).squaredNorm();
    if (step < 0.2) {
      return std::isfinite(curvature / step) ? damping + curvature / step : 0;
    }
    if (step < 0.7) {
      return damping;
    }
    return damping < curvature / 100 ? 0 : damping / 4;
  }

  /// Minus the objective's gradient, from that of the losses. A softmax's sums to 0 over the classes.
  Weights descent(Weights loss_gradient) const {
    penalized_weights(loss_gradient) += penalty * penalized_weights(weights);
    if (tilt.size() > 0) {
      loss_gradient += tilt;
    }
    if (weights.cols() > 1) {
      loss_gradient.colwise() -= loss_gradient.rowwise().mean().eval();
    }
    return -loss_gradient;
  }
};

struct LineStop {
  double step;
  LinePoint point;
};

/// Finds where the slope along `direction` has nearly vanished, by Newton's method inside a bracket. The step is 0 if
/// rounding hides every gain. The last call of `losses_at` is at that step.
template <Real T>
LineStop search_line(const Iterate<T>& at, const RowMatrix<T>& direction, const LinePoint& start, double flatness,
                     FunctionRef<LinePoint(double)> losses_at) {
  const double constant = at.own_terms();
  const double linear = at.penalty_product(at.weights, direction) + at.tilt_product(direction);
  const double quadratic = at.penalty_product(direction, direction);
  const auto point_at = [&](double step) {
    return losses_at(step) += {constant + step * (linear + step * quadratic / 2), linear + step * quadratic, quadratic};
  };
  const double rounding = 1e-13 * std::abs(start.value);
  const int most_tries = -start.slope > 1e-20 * std::abs(start.value) ? 60 : 4;  // Less may be all rounding.
  double low = 0;
  double high = infinity<double>;
  double step = 1;
  for (int tries = 0; tries < most_tries; ++tries) {
    const LinePoint point = point_at(step);
    if (std::abs(point.slope) <= -flatness * start.slope &&
        (point.slope <= 0 || point.value <= start.value + rounding)) {
      return {step, point};
    }
    (point.slope < 0 ? low : high) = step;
    const double guess = std::min(step - point.slope / point.curvature, 100 * step);
    step = guess > low && guess < high ? guess : std::min((low + high) / 2, 2 * step);
  }
  return {low, point_at(low)};
}

/// Tells when the steps' promises have reached the rounding of the gradient, or have stopped shrinking.
class Polishing {
 public:
  bool is_done(double promised_fraction) {
    constexpr int patience = 20;
    stalls_ = promised_fraction < least_ / 2 ? 0 : stalls_ + 1;
    least_ = stalls_ == 0 ? promised_fraction : least_;
    return promised_fraction <= 1e-24 || stalls_ >= patience;
  }

 private:
  double least_ = infinity<double>;
  int stalls_ = 0;
};

/// Moves `at` to the minimum. The `problem`, which stands at the same weights, has
/// - `aim(direction)`, and `losses_at(loss, step)` along it, whose last call decides where derivatives are taken;
/// - `move(step, reach)`, which is called once the weights have moved, and with them no score further than `reach`;
/// - `loss_gradient()`;
/// - `rough_step(descent, afresh)` and `refined_step(descent, rough, limits)`, which solve with the Hessian.
template <class Problem, Real T, class Loss>
Report descend(Problem& problem, Iterate<T>& at, const Loss& loss, NewtonLimits limits, const Monitor& monitor) {
  const auto losses_at = [&](double step) { return problem.losses_at(loss, step); };
  double objective = losses_at(0).value + at.own_terms();
  require(std::isfinite(objective), "the objective overflows: lower C or the weights");
  const double negligible = at.penalty == 0 ? 1e-20 * objective : 0;  // Without a penalty, the minimum may be 0.
  Polishing polishing;
  for (bool settled = false, converged = false; objective > limits.low_enough; ++at.iterations) {
    monitor.update({.stage = "Newton steps", .done = at.iterations});
    const RowMatrix<T> descent = at.descent(problem.loss_gradient());
    RowMatrix<T> direction = problem.rough_step(descent, settled && !converged);
    const double small = limits.tolerance * std::abs(objective) + negligible;
    const double estimate = dot_weights(descent, direction) / 2;
    converged = converged || (settled && estimate <= small) || estimate == 0;
    if (at.iterations >= limits.iterations ||
        (converged && (!limits.polish || polishing.is_done(estimate / objective)))) {
      return {at.iterations, objective, converged};
    }
    if (converged) {
      limits.reduction = 1e-6;  // So near the minimum, the whole step is taken.
    }
    direction = problem.refined_step(descent, std::move(direction), limits);
    const double slope = -dot_weights(descent, direction);
    problem.aim(direction);
    const auto [step, point] = search_line(at, direction, {objective, slope}, limits.flatness, losses_at);
    at.weights += step * direction;
    problem.move(step, step * point.reach);
    // A long stride of one score can hide behind a small gain, as when an outlier holds all the curvature.
    settled = std::max(-slope / 2, objective - point.value) <= small && step * point.reach <= 0.5;
    const bool was_damped = at.damping > 0;
    // A hinge's steps are cut short by its corners, which damping does not foresee.
    at.damping = settled || point.reach == 0 ? 0 : at.damping_after(direction, slope, step);
    settled = settled && !was_damped;
    polishing = settled ? polishing : Polishing{};
    objective = point.value;
    if (step == 0) {
      return {at.iterations, objective, converged || -slope / 2 <= std::max(small, 1e-12 * std::abs(objective))};
    }
  }
  return {at.iterations, objective, true};
}

}  // namespace discern::detail
