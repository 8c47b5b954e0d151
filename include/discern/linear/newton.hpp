#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/linear/loss.hpp>
#include <discern/linear/preconditioner.hpp>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace discern::detail {

/// What the rows should score, and how much each counts. Both lists are filled up to whole blocks with zeros.
struct RowTargets {
  Index outputs;
  std::vector<double> targets;  ///< For one output -1 or 1, and for several the row's class.
  std::vector<double> weights;
};

struct NewtonLimits {
  double tolerance;  ///< Ends when two steps in a row promise less than this fraction of the objective.
  Index iterations;  ///< Over all calls of `minimize`.
  double low_enough = -infinity<double>;
  Index products = 2000;    ///< With the Hessian, for one step.
  double reduction = 0.01;  ///< Of the squared residual, at which a step needs no more products.
};

/// Minimises penalty |weights|^2 / 2 + the weighted sum of the rows' losses, with a free bias, in double.
///
/// With one output and few columns, each step solves with the Hessian itself. Otherwise it comes from conjugate
/// gradients, which change from the diagonal preconditioner to the factorised one if that proves cheaper. Several
/// outputs are a softmax's, whose weights are kept summing to 0 over the classes, as they do at the minimum.
template <class Design>
class Newton {
 public:
  using Weights = RowMatrix<double>;

  Newton(const Design& X, RowTargets rows, double penalty, const Monitor& monitor)
      : X_(X),
        rows_(std::move(rows)),
        penalty_(penalty),
        monitor_(monitor),
        weights_(Weights::Zero(X.width(), outputs())),
        scores_(X.blocks() * block_size(), 0.0),
        changes_(scores_),
        slopes_(scores_.size()),
        curvatures_(scores_.size()) {
    constexpr double usual_products = 20;
    if (factorizing_cost() <= usual_products) {
      hessians_.resize(outputs());
    }
  }

  const Weights& weights() const { return weights_; }
  const RowTargets& rows() const { return rows_; }
  /// With one output, each row's score.
  std::span<const double> scores() const { return scores_; }

  /// Goes on from the weights of the last call, which may have had another loss.
  template <class Loss>
  Report minimize(const Loss& loss, const NewtonLimits& limits) {
    const auto losses_at = [&](double step) { return sum_losses(loss, step); };
    if constexpr (std::is_same_v<Loss, LogLoss>) {
      softmax_c_ = loss.c;
    }
    double objective = losses_at(0).value + penalty_product(weights_, weights_) / 2;
    require(std::isfinite(objective), "the objective overflows: lower C or the weights");
    const double negligible = penalty_ == 0 ? 1e-20 * objective : 0;  // Without a penalty, the minimum may be 0.
    for (bool settled = false; objective > limits.low_enough; ++iterations_) {
      monitor_.update({.stage = "Newton steps", .done = iterations_});
      const Weights descent = negative_gradient();
      if (settled || preconditioner_is_due()) {
        update_preconditioner();
      }
      Weights direction;
      precondition(descent, direction);
      const double small = limits.tolerance * std::abs(objective) + negligible;
      const double estimate = dot(descent, direction) / 2;
      if ((settled && estimate <= small) || estimate == 0) {
        break;
      }
      if (iterations_ >= limits.iterations) {
        return {iterations_, objective, false};
      }
      if (outputs() > 1 || hessians_.empty()) {
        direction = conjugate_gradients(descent, std::move(direction), limits);
      }
      const double slope = -dot(descent, direction);
      const auto [step, point] = search_line(direction, {objective, slope}, losses_at);
      move(direction, step);
      // A long stride of one score can hide behind a small gain, as when an outlier holds all the curvature.
      settled = std::max(-slope / 2, objective - point.value) <= small && step * point.reach <= 0.5;
      objective = point.value;
      if (step == 0) {
        return {iterations_, objective, -slope / 2 <= std::max(small, 1e-12 * std::abs(objective))};
      }
    }
    return {iterations_, objective, true};
  }

 private:
  struct Stop {
    double step;
    LinePoint point;
  };

  Index outputs() const { return rows_.outputs; }
  Index block_size() const { return outputs() * design_block_rows; }
  static double dot(const Weights& a, const Weights& b) { return a.cwiseProduct(b).sum(); }
  /// All weights but the biases, as one vector.
  auto penalized(auto& weights) const { return Eigen::VectorXd::Map(weights.data(), weights.size() - outputs()); }
  double penalty_product(const Weights& a, const Weights& b) const { return penalty_ * penalized(a).dot(penalized(b)); }

  /// What factorised Hessians cost, counted in products with the Hessian. Infinite if they would take much memory.
  double factorizing_cost() const {
    const auto width = static_cast<double>(X_.width());
    if (width * width * static_cast<double>(outputs()) > 0x1p23) {
      return infinity<double>;
    }
    const double cycles = static_cast<double>(X_.gram_cost()) + width * width * width / 8;
    return cycles / (2 * static_cast<double>(X_.product_cost()) + 8 * width + 4096);
  }

  LossBlock loss_block(Index block) {
    const Index first = block * design_block_rows;
    const Index at = block * block_size();
    return {first,        outputs(),     &rows_.targets[first], &rows_.weights[first],
            &scores_[at], &changes_[at], &slopes_[at],          &curvatures_[at]};
  }

  template <class Loss>
  LinePoint sum_losses(const Loss& loss, double step) {
    std::vector<LinePoint> points(X_.blocks());
    for_each_block([&](Index block) {
      points[block] = dispatch([&](auto target) { return evaluate_loss(target, loss, loss_block(block), step); });
    });
    LinePoint total;
    for (const LinePoint& point : points) {
      total += point;
    }
    return total;
  }

  void for_each_block(FunctionRef<void(Index)> body) const {
    parallel_blocks(X_.blocks(), divide_up(64, outputs()), [&](Index first, Index count) {
      for (Index block = first; block < first + count; ++block) {
        body(block);
      }
    });
  }

  template <class Add>
  Weights sum_products(const Add& add) const {
    return sum_over_blocks(
        X_.blocks(), X_.product_cost() * outputs(), X_.width(), outputs(),
        [&](Index block, double* sums) { X_.with_block(block, [&](const auto& rows) { add(block, rows, sums); }); });
  }

  Weights negative_gradient() const {
    Weights sums = sum_products([&](Index block, const auto& rows, double* out) {
      rows.add_transposed(&slopes_[block * block_size()], outputs(), out);
    });
    penalized(sums) += penalty_ * penalized(weights_);
    sums = -sums;
    return sums;
  }

  /// The many products that the diagonal preconditioner needs are nearly twice as fast in float. They only steer the
  /// step.
  Weights loss_hessian_times(const Weights& direction) {
    if constexpr (std::is_same_v<typename Design::Work, float>) {
      if (hessians_.empty()) {
        Weights image = loss_hessian_times_in<float>(direction);
        if (image.allFinite() && dot(direction, image) > 1e-15) {  // Otherwise it has left the range of float.
          return image;
        }
      }
    }
    return loss_hessian_times_in<double>(direction);
  }

  template <Real Work>
  Weights loss_hessian_times_in(const Weights& direction) {
    const auto& factors = direction.template cast<Work>().eval();
    return sum_products([&](Index block, const auto& rows, double* out) {
      const Scratch<Work> changes(block_size());
      if (block + 1 == X_.blocks()) {
        std::ranges::fill(changes.span(), Work{0});
      }
      rows.multiply(factors.data(), outputs(), changes.data());
      apply_loss_hessian_to(block, changes.data());
      rows.add_transposed(changes.data(), outputs(), out);
    });
  }

  void apply_loss_hessian_to(Index block, double* changes) {
    dispatch([&](auto target) { apply_loss_hessian(target, loss_block(block), softmax_c_, changes); });
  }
  void apply_loss_hessian_to(Index block, float* changes) {
    const Scratch<double> wide(block_size());
    std::copy_n(changes, block_size(), wide.data());
    apply_loss_hessian_to(block, wide.data());
    // Subnormal numbers are slow.
    std::ranges::transform(wide.span(), changes,
                           [](double x) { return std::abs(x) < 1e-30 ? 0 : static_cast<float>(x); });
  }

  /// A softmax's factors are kept until the products with them have cost a fair part of new ones.
  bool preconditioner_is_due() const {
    return outputs() == 1 || hessians_.empty() || iterations_ == 0 || 5 * products_ >= factorizing_cost();
  }

  void update_preconditioner() {
    products_ = outputs() == 1 ? products_ : 0;
    if (hessians_.empty()) {
      diagonals_.update(X_, curvatures_.data(), outputs(), penalty_);
    }
    // Conjugate gradients make up for rougher Hessians.
    const Roughness roughness = outputs() == 1 ? Roughness{.lag = 0.2} : Roughness{.lag = 0.5, .dropped = 0.1};
    parallel_for(std::ssize(hessians_), [&](Index output) {
      hessians_[output].update(X_, &curvatures_[output * design_block_rows], block_size(), rows_.weights, penalty_,
                               roughness, monitor_);
    });
  }

  void precondition(const Weights& right, Weights& solution) const {
    solution.resizeLike(right);
    if (hessians_.empty()) {
      diagonals_.solve(right, solution);
    }
    for (Index output = 0; output < std::ssize(hessians_); ++output) {
      solution.col(output) = hessians_[output].solve(right.col(output));
    }
    if (outputs() > 1) {
      solution.colwise() -= solution.rowwise().mean().eval();
    }
  }

  /// Solves Hessian x = `residual` roughly. `search` starts as the preconditioned residual.
  Weights conjugate_gradients(Weights residual, Weights search, const NewtonLimits& limits) {
    Weights solution = Weights::Zero(residual.rows(), residual.cols());
    Weights preconditioned;
    double size = dot(residual, search);
    const double goal = limits.reduction * size;
    for (Index products = 1; size > goal && products <= limits.products; ++products) {
      monitor_.check_stop();
      Weights image = loss_hessian_times(search);
      penalized(image) += penalty_ * penalized(search);
      const double curvature = dot(search, image);
      if (curvature <= 0) {
        return products == 1 ? search : solution;
      }
      solution += size / curvature * search;
      residual -= size / curvature * image;
      if (++products_ > factorizing_cost() && hessians_.empty()) {
        hessians_.resize(outputs());
        break;
      }
      precondition(residual, preconditioned);
      const double previous = std::exchange(size, dot(residual, preconditioned));
      search = preconditioned + size / previous * search;
    }
    return solution;
  }

  /// Finds where the slope along `direction` has nearly vanished, by Newton's method inside a bracket. The step is 0
  /// if rounding hides every gain. It leaves the rows' slopes and curvatures as they are at that step.
  Stop search_line(const Weights& direction, const LinePoint& start, FunctionRef<LinePoint(double)> losses_at) {
    for_each_block([&](Index block) {
      double* changes = &changes_[block * block_size()];
      X_.with_block(block, [&](const auto& rows) { rows.multiply(direction.data(), outputs(), changes); });
    });
    const double constant = penalty_product(weights_, weights_) / 2;
    const double linear = penalty_product(weights_, direction);
    const double quadratic = penalty_product(direction, direction);
    const auto point_at = [&](double step) {
      return losses_at(step) +=
             {constant + step * (linear + step * quadratic / 2), linear + step * quadratic, quadratic};
    };
    double low = 0;
    double high = infinity<double>;
    double step = 1;
    for (int tries = 0; tries < 60; ++tries) {
      const LinePoint point = point_at(step);
      if (std::abs(point.slope) <= -0.1 * start.slope && point.value <= start.value + 1e-14 * std::abs(start.value)) {
        return {step, point};
      }
      (point.slope < 0 ? low : high) = step;
      const double guess = std::min(step - point.slope / point.curvature, 100 * step);
      step = guess > low && guess < high ? guess : std::min((low + high) / 2, 2 * step);
    }
    return {low, point_at(low)};
  }

  void move(const Weights& direction, double step) {
    weights_ += step * direction;
    for_each_block([&](Index block) {
      const Index at = block * block_size();
      RowVector<double>::Map(&scores_[at], block_size()) += step * Row<double>(&changes_[at], block_size());
    });
  }

  const Design& X_;
  RowTargets rows_;
  double penalty_;
  Monitor monitor_;
  Weights weights_;
  Buffer<double> scores_;
  Buffer<double> changes_;  ///< Of the scores, for a step of 1.
  Buffer<double> slopes_;
  Buffer<double> curvatures_;
  double softmax_c_ = 0;
  std::vector<FactorizedHessian<Design>> hessians_;  ///< One for each output, or none while `diagonals_` serves.
  DiagonalHessians diagonals_;
  Index iterations_ = 0;
  /// Products with the Hessian that a factorised one would have to save. One output's is cheap to keep up, so they
  /// count from the start; a softmax's count from its last update.
  double products_ = 0;
};

}  // namespace discern::detail
