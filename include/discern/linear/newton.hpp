#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/team.hpp>
#include <discern/linear/descent.hpp>
#include <discern/linear/preconditioner.hpp>
#include <discern/linear/row_losses.hpp>
#include <discern/linear/secants.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace discern::detail {

/// Newton's method, in double, on rows that stay in memory: all of them, or one share for each member of a team.
///
/// With one output and few columns, each step solves with the Hessian itself. Otherwise it comes from conjugate
/// gradients, which change from the diagonal preconditioner to the factorised one if that proves cheaper. Several
/// outputs are a softmax's, whose weights are kept summing to 0 over the classes, as they do at the minimum.
template <class Design>
class Newton : public RowLosses<Design> {
 public:
  using Wide = Precise<Design>;
  using Weights = RowMatrix<Wide>;
  using RowLosses<Design>::design;
  using RowLosses<Design>::outputs;

  Newton(const Design& X, RowTargets rows, double penalty, const Monitor& monitor, Team team = {})
      : RowLosses<Design>(X, std::move(rows), std::move(team)),
        monitor_(monitor),
        at_{Weights::Zero(X.width(), outputs()), penalty} {
    constexpr double usual_products = 12;
    const Costs costs = costs_for(1);
    factorizing_cost_ = costs.factorizing;
    most_secants_ = costs.secants;
    secants_ = Secants<Wide>(most_secants_);
    if (factorizing_cost_ <= usual_products) {
      hessians_.resize(outputs());
    }
  }

  const Weights& weights() const { return at_.weights; }

  /// Goes on from the weights of the last call, which may have had another loss.
  template <class Loss>
  Report minimize(const Loss& loss, const NewtonLimits& limits) {
    at_.damping = 0;
    return descend(*this, at_, loss, limits, monitor_);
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
    at_.tilt = at_.descent(this->loss_gradient()) - descent;
    const double floor = at_.tilt_product(start) - objective;
    const Report end = minimize(loss, {.tolerance = 1e-5, .iterations = 30, .low_enough = floor, .reduction = 0.1});
    if (end.objective > floor) {
      return at_.weights - start;
    }
    at_.weights.setZero();  // Scores that have run off would leave their rounding behind.
    this->clear_scores();
    return step_from(start, loss, descent);
  }

  // `descend` calls these, and those of the rows.

  void move(double step, double reach) {
    constexpr double most_drift = 2;
    RowLosses<Design>::move(step);
    secants_.age(reach, most_drift);
  }

  Weights rough_step(const Weights& descent, bool afresh) {
    if (afresh || preconditioner_is_due()) {
      update_preconditioner();
    }
    return precondition(descent);
  }

  Weights refined_step(const Weights& descent, Weights rough, const NewtonLimits& limits) {
    return outputs() > 1 || hessians_.empty() ? conjugate_gradients(descent, std::move(rough), limits)
                                              : std::move(rough);
  }

 private:
  struct Costs {
    double factorizing;  ///< In products with the Hessian. Infinite if the factors would take much memory.
    Index secants;       ///< As many as cost a small part of one product.
  };

  /// `share` is that of the rows which have a curvature.
  Costs costs_for(double share) const {
    const auto width = static_cast<double>(design().width());
    RowVector<Wide> cycles{{share * static_cast<double>(design().gram_cost()) + width * width * width / 8,
                            2 * static_cast<double>(design().product_cost()) + 8 * width + 4096}};
    this->team().merge(cycles);
    if (width * width * static_cast<double>(outputs()) > 0x1p23) {
      return {infinity<double>, 0};
    }
    return {cycles(0) / cycles(1), outputs() == 1 ? 0 : static_cast<Index>(std::min(60.0, cycles(1) / (32 * width)))};
  }

  /// Starts afresh from `weights`, and returns the objective there.
  double move_to(const Weights& weights, const LogLoss& loss) {
    this->aim(weights - at_.weights);
    const double losses = this->losses_at(loss, 1).value;
    move(1, infinity<double>);
    at_ = {weights, at_.penalty};
    return losses + at_.own_terms();
  }

  /// Products only steer the step, so float will do, unless the factors would magnify its rounding. Rows in double
  /// repay their conversion only for several outputs.
  Weights hessian_times(const Weights& direction, double size) {
    std::optional<Weights> image;
    if constexpr (Design::is_dense) {
      if (least_pivot_ > 1e-6 && (std::same_as<typename Design::Work, float> || outputs() >= 4)) {
        image = this->rough_loss_hessian_times(direction, size);
      }
    }
    Weights product = image ? std::move(*image) : this->loss_hessian_times(direction);
    penalized_weights(product) += at_.stiffness() * penalized_weights(direction);
    return product;
  }

  /// A softmax's is kept until the products with it have cost a fair part of a new one.
  bool preconditioner_is_due() const {
    constexpr double products_for_diagonals = 16;
    return outputs() == 1 || at_.iterations == 0 ||
           products_ >= (hessians_.empty() ? products_for_diagonals : factorizing_cost_ / 3);
  }

  void update_preconditioner() {
    products_ = outputs() == 1 ? products_ : 0;
    if (hessians_.empty()) {
      diagonals_.update(this->curvature_sums(), this->loss_hessian_diagonal(), at_.stiffness());
      if (const auto all = this->curvatures(); outputs() == 1) {
        const auto flat = static_cast<double>(std::count(all.begin(), all.end(), 0.0));
        factorizing_cost_ = costs_for(1 - flat / static_cast<double>(all.size() + 1)).factorizing;
      }
      return;
    }
    while (!factorize_hessians()) {
      sums_in_float_ = false;
      hessians_.assign(outputs(), {});
    }
  }

  /// Returns false if their sums in float have lost too much.
  bool factorize_hessians() {
    // Conjugate gradients make up for a softmax's rougher Hessians.
    const Roughness roughness = outputs() == 1 ? Roughness{.lag = 0.2, .in_float = sums_in_float_}
                                               : Roughness{.lag = 0.5, .dropped = 0.1, .in_float = sums_in_float_};
    const Index width = design().width();
    RowMatrix<Wide> lowers(outputs() * width, width);
    const Index distinct = at_.weights.isZero(0) ? 1 : outputs();  // At the start, all outputs are alike.
    parallel_for(distinct, [&](Index output) {
      const auto all = this->curvatures();  // Empty on a rank without rows.
      hessians_[output].update(design(), all.empty() ? nullptr : &all[output * design_block_rows], this->block_size(),
                               this->rows().weights, at_.penalty, roughness, monitor_);
    });
    parallel_for(outputs(), width * width, [&](Index output) {
      if (output >= distinct) {
        hessians_[output] = hessians_[0];
      }
      lowers.middleRows(output * width, width) = hessians_[output].lower();
    });
    this->team().merge(lowers);
    for (Index row = 0; sums_in_float_ && row < lowers.rows(); ++row) {
      const double diagonal = lowers(row, row % width) + (row % width < width - 1 ? at_.penalty : 0);
      if (!(diagonal > 1e-15 && diagonal < 1e30)) {
        return false;
      }
    }
    parallel_for(outputs(), [&](Index output) {
      hessians_[output].factorize(lowers.middleRows(output * width, width), at_.stiffness());
    });
    least_pivot_ = 1;
    for (const auto& hessian : hessians_) {
      least_pivot_ = std::min(least_pivot_, hessian.cholesky().least_pivot());
    }
    return !sums_in_float_ || least_pivot_ > 1e-4;
  }

  /// A softmax's factors know nothing of how its classes pull on each other. Earlier products have shown some of that.
  Weights precondition(const Weights& right) const {
    return secants_.solve(right, [&](const Weights& rest) {
      Weights solution(rest.rows(), rest.cols());
      if (hessians_.empty()) {
        diagonals_.solve(rest, solution);
      }
      for (Index output = 0; output < std::ssize(hessians_); ++output) {
        solution.col(output) = hessians_[output].cholesky().solve(rest.col(output));
      }
      if (outputs() > 1) {
        solution.colwise() -= solution.rowwise().mean().eval();
      }
      return solution;
    });
  }

  /// Solves Hessian x = `residual` roughly. `search` starts as the preconditioned residual.
  Weights conjugate_gradients(Weights residual, Weights search, const NewtonLimits& limits) {
    Weights solution = Weights::Zero(residual.rows(), residual.cols());
    std::vector<std::pair<Weights, Weights>> seen;  // The preconditioner must not change on the way.
    double size = dot_weights(residual, search);
    const double goal = limits.reduction * size;
    for (Index products = 1; size > goal && products <= limits.products; ++products) {
      monitor_.check_stop();
      Weights image = hessian_times(search, size);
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
      if (!hessians_.empty() && std::ssize(seen) < most_secants_) {
        seen.emplace_back(search, std::move(image));
      }
      const Weights preconditioned = precondition(residual);
      const double previous = std::exchange(size, dot_weights(residual, preconditioned));
      search = preconditioned + size / previous * search;
    }
    for (auto& [step, change] : seen) {
      secants_.add(std::move(step), std::move(change));
    }
    return solution;
  }

  Monitor monitor_;
  Iterate<Wide> at_;
  double factorizing_cost_ = 0;
  Index most_secants_ = 0;
  Secants<Wide> secants_{0};
  bool sums_in_float_ = Design::is_dense;
  double least_pivot_ = 1;                           ///< Of all factors.
  std::vector<FactorizedHessian<Design>> hessians_;  ///< One for each output, or none while `diagonals_` serves.
  DiagonalHessians<Wide> diagonals_;
  /// Products with the Hessian that a factorised one would have to save. One output's is cheap to keep up, so they
  /// count from the start; a softmax's count from its last update.
  double products_ = 0;
};

}  // namespace discern::detail
