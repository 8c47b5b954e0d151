#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/team.hpp>
#include <discern/linear/descent.hpp>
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

/// Newton's method, in double, on rows that stay in memory: all of them, or one share for each member of a team.
///
/// With one output and few columns, each step solves with the Hessian itself. Otherwise it comes from conjugate
/// gradients, which change from the diagonal preconditioner to the factorised one if that proves cheaper. Several
/// outputs are a softmax's, whose weights are kept summing to 0 over the classes, as they do at the minimum.
template <class Design>
class Newton {
 public:
  using Weights = DesignWeights;

  Newton(const Design& X, RowTargets rows, double penalty, const Monitor& monitor, Team team = {})
      : X_(X),
        rows_(std::move(rows)),
        monitor_(monitor),
        team_(std::move(team)),
        at_{Weights::Zero(X.width(), outputs()), penalty},
        factorizing_cost_(factorizing_cost()),
        scores_(X.blocks() * block_size(), 0.0),
        changes_(scores_),
        slopes_(scores_.size()),
        curvatures_(scores_.size()) {
    constexpr double usual_products = 20;
    if (factorizing_cost_ <= usual_products) {
      hessians_.resize(outputs());
    }
  }

  const Weights& weights() const { return at_.weights; }
  const RowTargets& rows() const { return rows_; }
  /// With one output, each row's score.
  std::span<const double> scores() const { return scores_; }

  /// Goes on from the weights of the last call, which may have had another loss.
  template <class Loss>
  Report minimize(const Loss& loss, const NewtonLimits& limits) {
    return descend(*this, at_, loss, limits, monitor_);
  }

  /// Starts afresh from `weights`, and returns the objective there.
  double move_to(const Weights& weights, const LogLoss& loss) {
    aim(weights - at_.weights);
    const double losses = losses_at(loss, 1).value;
    move(1);
    at_ = {weights, at_.penalty};
    return losses + at_.own_terms();
  }

  /// Solves Hessian x = `descent` at `start`.
  Weights step_from(const Weights& start, const LogLoss& loss, const Weights& descent) {
    move_to(start, loss);
    return refined_step(descent, rough_step(descent, false),
                        {.tolerance = 0, .iterations = 0, .products = 200, .reduction = 1e-4});
  }

  /// The way from `start` to the minimum of the objective, once that is tilted to fall along `descent` there. Unlike
  /// the Hessian, it sees the rows whose loss is about to rise. If the tilt leaves no minimum, it is `step_from`.
  Weights tilted_step_from(const Weights& start, const LogLoss& loss, const Weights& descent) {
    const double objective = move_to(start, loss);
    at_.tilt = at_.descent(loss_gradient()) - descent;
    const double floor = at_.tilt_product(start) - objective;
    const Report end = minimize(loss, {.tolerance = 1e-5, .iterations = 30, .low_enough = floor, .reduction = 0.1});
    if (end.objective > floor) {
      return at_.weights - start;
    }
    at_.weights.setZero();  // Scores that have run off would leave their rounding behind.
    std::ranges::fill(scores_, 0.0);
    return step_from(start, loss, descent);
  }

  Weights loss_hessian_diagonal() const {
    return sum_products([&](Index block, const auto& rows, double* out) {
      for (Index output = 0; output < outputs(); ++output) {
        rows.add_squares(&curvatures_[block * block_size() + output * design_block_rows], out + output, outputs());
      }
    });
  }

  // The members that `descend` calls.

  void aim(const Weights& direction) {
    for_each_block([&](Index block) {
      double* changes = &changes_[block * block_size()];
      X_.with_block(block, [&](const auto& rows) { rows.multiply(direction.data(), outputs(), changes); });
    });
  }

  template <class Loss>
  LinePoint losses_at(const Loss& loss, double step) {
    if constexpr (std::is_same_v<Loss, LogLoss>) {
      softmax_c_ = loss.c;
    }
    std::vector<LinePoint> points(X_.blocks());
    for_each_block([&](Index block) {
      points[block] = dispatch([&](auto target) { return evaluate_loss(target, loss, loss_block(block), step); });
    });
    LinePoint total;
    for (const LinePoint& point : points) {
      total += point;
    }
    team_.merge(total);
    return total;
  }

  void move(double step) {
    for_each_block([&](Index block) {
      const Index at = block * block_size();
      RowVector<double>::Map(&scores_[at], block_size()) += step * Row<double>(&changes_[at], block_size());
    });
  }

  Weights loss_gradient() const { return transposed_times(slopes_); }

  Weights rough_step(const Weights& descent, bool afresh) {
    if (afresh || preconditioner_is_due()) {
      update_preconditioner();
    }
    Weights direction;
    precondition(descent, direction);
    return direction;
  }

  Weights refined_step(const Weights& descent, Weights rough, const NewtonLimits& limits) {
    return outputs() > 1 || hessians_.empty() ? conjugate_gradients(descent, std::move(rough), limits)
                                              : std::move(rough);
  }

 private:
  Index outputs() const { return rows_.outputs; }
  Index block_size() const { return outputs() * design_block_rows; }

  /// What factorised Hessians cost, counted in products with the Hessian. Infinite if they would take much memory.
  double factorizing_cost() const {
    const auto width = static_cast<double>(X_.width());
    if (width * width * static_cast<double>(outputs()) > 0x1p23) {
      return infinity<double>;
    }
    Eigen::RowVectorXd cycles{{static_cast<double>(X_.gram_cost()) + width * width * width / 8,
                               2 * static_cast<double>(X_.product_cost()) + 8 * width + 4096}};
    team_.merge(cycles);
    return cycles(0) / cycles(1);
  }

  LossBlock loss_block(Index block) {
    const Index first = block * design_block_rows;
    const Index at = block * block_size();
    return {first,        outputs(),     &rows_.targets[first], &rows_.weights[first],
            &scores_[at], &changes_[at], &slopes_[at],          &curvatures_[at]};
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
    Weights total = sum_over_blocks(
        X_.blocks(), X_.product_cost() * outputs(), X_.width(), outputs(),
        [&](Index block, double* sums) { X_.with_block(block, [&](const auto& rows) { add(block, rows, sums); }); });
    team_.merge(total);
    return total;
  }

  Weights transposed_times(const Buffer<double>& lines) const {
    return sum_products([&](Index block, const auto& rows, double* out) {
      rows.add_transposed(&lines[block * block_size()], outputs(), out);
    });
  }

  /// The many products that the diagonal preconditioner needs are nearly twice as fast in float. They only steer the
  /// step.
  Weights loss_hessian_times(const Weights& direction) {
    if constexpr (std::is_same_v<typename Design::Work, float>) {
      if (hessians_.empty()) {
        Weights image = loss_hessian_times_in<float>(direction);
        if (image.allFinite() && dot_weights(direction, image) > 1e-15) {  // Otherwise it has left the range of float.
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
    return outputs() == 1 || hessians_.empty() || at_.iterations == 0 || 5 * products_ >= factorizing_cost_;
  }

  void update_preconditioner() {
    products_ = outputs() == 1 ? products_ : 0;
    if (hessians_.empty()) {
      diagonals_.update(transposed_times(curvatures_), loss_hessian_diagonal(), at_.penalty);
      return;
    }
    // Conjugate gradients make up for rougher Hessians.
    const Roughness roughness = outputs() == 1 ? Roughness{.lag = 0.2} : Roughness{.lag = 0.5, .dropped = 0.1};
    const Index width = X_.width();
    RowMatrix<double> lowers(outputs() * width, width);
    parallel_for(outputs(), [&](Index output) {
      hessians_[output].update(X_, &curvatures_[output * design_block_rows], block_size(), rows_.weights, at_.penalty,
                               roughness, monitor_);
      lowers.middleRows(output * width, width) = hessians_[output].lower();
    });
    team_.merge(lowers);
    parallel_for(outputs(), [&](Index output) {
      hessians_[output].factorize(lowers.middleRows(output * width, width), at_.penalty);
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
    double size = dot_weights(residual, search);
    const double goal = limits.reduction * size;
    for (Index products = 1; size > goal && products <= limits.products; ++products) {
      monitor_.check_stop();
      Weights image = loss_hessian_times(search);
      penalized_weights(image) += at_.penalty * penalized_weights(search);
      const double curvature = dot_weights(search, image);
      if (curvature <= 0) {
        return products == 1 ? search : solution;
      }
      solution += size / curvature * search;
      residual -= size / curvature * image;
      if (++products_ > factorizing_cost_ && hessians_.empty()) {
        hessians_.resize(outputs());
        break;
      }
      precondition(residual, preconditioned);
      const double previous = std::exchange(size, dot_weights(residual, preconditioned));
      search = preconditioned + size / previous * search;
    }
    return solution;
  }

  const Design& X_;
  RowTargets rows_;
  Monitor monitor_;
  Team team_;
  Iterate at_;
  double factorizing_cost_;
  Buffer<double> scores_;
  Buffer<double> changes_;  ///< Of the scores, for a step of 1.
  Buffer<double> slopes_;
  Buffer<double> curvatures_;
  double softmax_c_ = 0;
  std::vector<FactorizedHessian<Design>> hessians_;  ///< One for each output, or none while `diagonals_` serves.
  DiagonalHessians diagonals_;
  /// Products with the Hessian that a factorised one would have to save. One output's is cheap to keep up, so they
  /// count from the start; a softmax's count from its last update.
  double products_ = 0;
};

}  // namespace discern::detail
