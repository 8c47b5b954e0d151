#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/function_ref.hpp>
#include <discern/svm/active_kernel.hpp>
#include <discern/svm/dual.hpp>
#include <discern/svm/smo.hpp>
#include <discern/svm/working_set.hpp>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

struct DualOptions {
  double tolerance;
  Index max_iterations;
  bool shrinking;
  std::size_t cache_bytes;      ///< For all solvers together. Only this may guide the path: it ignores the threads.
  std::size_t own_cache_bytes;  ///< This solver's share.
  double largest_total;         ///< Alphas that sum to more show that there is no hard margin. Infinite for a soft one.
};

/// Reading a kernel row back beats computing it again if its values are dear, or it is short enough to stay close.
constexpr bool is_worth_caching(double cost, Index rows) { return cost >= 48 || rows <= 4096; }

/// Times the start of shrinking. That costs one more kernel row for each free variable, to catch up on the settled
/// ones, so it is due when as much has been spent on work that it would have cut: rows that had been computed before.
class ShrinkingClock {
 public:
  /// `cost` is that of a kernel value, as in `KernelSpace`, and `cached_rows` how many rows the cache is sure to hold.
  ShrinkingClock(Index size, double cost, Index cached_rows) : seen_(size), cost_(cost), room_(cached_rows) {}

  void count_round(std::span<const Index> changed) {
    constexpr double cost_of_scans = 100;
    constexpr double cost_of_reading = 8;
    spent_ += cost_of_scans;
    for (const Index position : changed) {
      if (seen_[position] == 1) {
        spent_ += room_ > 0 ? cost_of_reading : cost_;
      } else {
        seen_[position] = 1;
        --room_;
      }
    }
  }

  bool is_due(Index free_variables) const { return spent_ >= cost_ * static_cast<double>(free_variables); }

 private:
  std::vector<int> seen_;
  double cost_;
  Index room_;
  double spent_ = 0;
};

/// Solves the dual problem of `DualVariables` by decomposition.
///
/// Each round takes a working set of a few hundred violators, improves it by SMO on its own small matrix, and brings
/// the gradient up to date with the rows whose values changed. Once most variables look settled, the others are
/// solved as a problem of their own, and the settled ones are checked afterwards.
template <class Gram>
class DualSolver {
 public:
  using T = typename Gram::Scalar;

  /// `on_round(iterations)` is called after each round.
  DualSolver(ActiveKernel<Gram>& kernel, const DualOptions& options, FunctionRef<void(Index)> on_round)
      : kernel_(kernel), options_(options), on_round_(on_round) {}

  Index iterations() const { return iterations_; }

  /// Returns whether the gap fell to the tolerance. The gradient is up to date either way.
  bool solve(DualVariables& dual) {
    for (bool resumed = false;; resumed = true) {
      const Violation violation = find_violation(dual);
      if (violation.gap() <= options_.tolerance || stuck_) {
        return violation.gap() <= options_.tolerance;
      }
      if (resumed && is_worth_shrinking(dual, violation)) {
        solve_unsettled(dual, violation);
      } else {
        run_rounds(dual);
      }
    }
  }

 private:
  /// The variables whose values differ between a problem and a subset of it.
  struct Changes {
    std::vector<Index> positions;
    std::vector<T> falls;
  };

  static Index working_set_size(const DualVariables& dual) {
    return dual.size() <= 4096 ? largest_working_set / 2 : largest_working_set;
  }

  /// Works on all of `dual` until it is solved, or shrinking would pay.
  void run_rounds(DualVariables& dual) {
    const bool caching = is_worth_caching(kernel_.cost(), dual.size());
    kernel_.activate(dual.rows, caching ? options_.own_cache_bytes : 0);
    const auto cached_rows = static_cast<Index>(options_.cache_bytes / sizeof(T) / dual.size() / 2);
    ShrinkingClock clock(dual.size(), kernel_.cost(), caching ? cached_rows : 0);
    WorkingSet set;
    for (Violation violation = find_violation(dual); violation.gap() > options_.tolerance && !stuck_;) {
      set = choose_working_set(dual, violation, set, working_set_size(dual));
      clock.count_round(improve(dual, set.positions, violation));
      stretch_hard_margin(dual);
      on_round_(iterations_);
      violation = find_violation(dual);
      if (clock.is_due(dual.count_free()) && is_worth_shrinking(dual, violation)) {
        return;
      }
    }
  }

  /// One round, which stops well short of the set's optimum if other variables will move that. Returns the positions
  /// whose values changed.
  std::vector<Index> improve(DualVariables& dual, std::span<const Index> positions, const Violation& violation) {
    DualVariables set = dual.subset(positions);
    const Scratch<T> matrix(set.size() * std::ssize(set.value));
    kernel_.fill_block(positions, matrix.data());
    const double goal = std::max(options_.tolerance / 2, violation.gap() / (set.size() < dual.size() ? 5 : 10'000));
    const Index limit = std::min<Index>(10'000, options_.max_iterations - iterations_);
    iterations_ += optimize_working_set(set, matrix.data(), violation, goal, limit);

    Changes changes = take_over(dual, positions, set);
    kernel_.add_rows(changes.positions, changes.falls, positions, dual.gradient.data());
    stuck_ = changes.positions.empty() || iterations_ >= options_.max_iterations;
    return std::move(changes.positions);
  }

  /// Copies the values and gradients of a subset back to its `positions`.
  static Changes take_over(DualVariables& dual, std::span<const Index> positions, const DualVariables& part) {
    Changes changes;
    changes.positions.reserve(part.size());
    changes.falls.reserve(part.size());
    for (Index i = 0; i < part.size(); ++i) {
      if (const double fall = dual.value[positions[i]] - part.value[i]; fall != 0) {
        changes.positions.push_back(positions[i]);
        changes.falls.push_back(static_cast<T>(fall));
      }
      dual.value[positions[i]] = part.value[i];
      dual.gradient[positions[i]] = part.gradient[i];
    }
    return changes;
  }

  bool is_worth_shrinking(const DualVariables& dual, const Violation& violation) const {
    if (!options_.shrinking || dual.size() <= working_set_size(dual)) {
      return false;
    }
    Index settled = 0;
    for (Index i = 0; i < dual.size(); ++i) {
      settled += static_cast<Index>(violation.settles(dual.gradient[i]));
    }
    return 2 * settled >= dual.size();
  }

  void solve_unsettled(DualVariables& dual, const Violation& violation) {
    std::vector<Index> settled;
    std::vector<Index> unsettled;
    for (Index i = 0; i < dual.size(); ++i) {
      (violation.settles(dual.gradient[i]) ? settled : unsettled).push_back(i);
    }
    DualVariables part = dual.subset(unsettled);
    solve(part);
    const Changes changes = take_over(dual, unsettled, part);

    std::vector<double> gradient(round_up(std::ssize(settled), panel_width));
    kernel_.activate(pick(dual.rows, settled), 0);
    kernel_.add_other_rows(pick(dual.rows, changes.positions), changes.falls, gradient.data());
    for (Index i = 0; i < std::ssize(settled); ++i) {
      dual.gradient[settled[i]] += gradient[i];
    }
  }

  /// Without bounds on the alphas, their best common factor is known. Taking it makes them grow geometrically where
  /// the classes overlap, which exposes that in a few rounds.
  void stretch_hard_margin(DualVariables& dual) const {
    if (std::isinf(options_.largest_total)) {
      return;
    }
    const double factor = dual.total() / dual.squared_norm();
    require(factor > 0 && factor * dual.total() < options_.largest_total,
            "Svm: the kernel separates the classes by no margin, or by one too thin to compute. Choose a finite C");
    for (Index i = 0; factor > 1.01 && i < dual.size(); ++i) {
      dual.value[i] *= factor;
      dual.gradient[i] = dual.label(i) - factor * (dual.label(i) - dual.gradient[i]);
    }
  }

  ActiveKernel<Gram>& kernel_;
  DualOptions options_;
  FunctionRef<void(Index)> on_round_;
  Index iterations_ = 0;
  bool stuck_ = false;  ///< At the limit of iterations, or of the arithmetic.
};

}  // namespace discern::detail
