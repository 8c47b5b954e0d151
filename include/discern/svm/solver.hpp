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
#include <vector>

namespace discern::detail {

struct DualOptions {
  double tolerance;
  Index max_iterations;
  bool shrinking;
  std::size_t cache_bytes;  ///< For all solvers together. It guides the solver's path, which no thread count may.
  std::size_t own_cache_bytes;
  double largest_total;  ///< A hard margin whose alphas sum to more than this does not exist.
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
  DualSolver(ActiveKernel<Gram>& kernel, double cost, const DualOptions& options, FunctionRef<void(Index)> on_round)
      : kernel_(kernel), cost_(cost), options_(options), on_round_(on_round) {}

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
  /// Works on all of `dual` until it is solved, or shrinking would pay.
  ///
  /// Shrinking costs one more kernel row for each free variable, to catch up on the settled ones. So it starts when
  /// as much has been spent on rows that had been computed before.
  void run_rounds(DualVariables& dual) {
    const bool caching = cost_ >= TUNE("CACHECOST", 48);
    kernel_.activate(dual.rows, caching ? options_.own_cache_bytes : 0);
    const double room = caching ? static_cast<double>(options_.cache_bytes / sizeof(T) / dual.size()) / 2 : 0;
    std::vector<bool> seen(dual.size());
    double distinct = 0;
    double repeated = 0;
    WorkingSet working_set;
    for (Violation violation = find_violation(dual); violation.gap() > options_.tolerance && !stuck_;) {
      working_set = choose_working_set(dual, violation, working_set, working_set_size(dual));
      for (const Index position : improve(dual, working_set, violation)) {
        repeated += !seen[position] ? 0 : distinct < room ? TUNE("READ", 8) / cost_ : 1;
        distinct += seen[position] ? 0 : 1;
        seen[position] = true;
      }
      repeated += TUNE("SCAN", 100) / cost_;
      stretch_hard_margin(dual);
      on_round_(iterations_);
      violation = find_violation(dual);
      if (options_.shrinking && repeated >= TUNE("RENT", 1) * count_free(dual) && is_worth_shrinking(dual, violation)) {
        return;
      }
    }
  }

  Index working_set_size(const DualVariables& dual) const {
    return dual.size() < TUNE("BIG", 8000) ? TUNE("Q1", 128) : TUNE("Q2", 256);
  }

  /// One round. Returns the positions whose values changed.
  std::vector<Index> improve(DualVariables& dual, const WorkingSet& chosen, const Violation& violation) {
    const std::vector<Index>& working_set = chosen.positions;
    DualVariables set = dual.subset(working_set);
    const Scratch<T> matrix(set.size() * std::ssize(set.value));
    kernel_.fill_block(working_set, matrix.data());
    const double goal = std::max(options_.tolerance * TUNE("FINAL", 0.5), violation.gap() * TUNE("INNER", 0.2));
    const Index limit = std::min<Index>(TUNE("LIMIT", 20) * largest_working_set, options_.max_iterations - iterations_);
    iterations_ += optimize_working_set(set, matrix.data(), violation, goal, limit);

    const auto [changed, falls] = changes(dual, working_set, set);
    dual.update(working_set, set);
    kernel_.add_rows(changed, falls, dual.gradient.data());
    COUNT((++n_outer, n_rows += changed.size() * dual.size()));
    stuck_ = changed.empty() || iterations_ >= options_.max_iterations;
    return changed;
  }

  /// The positions at which a subset's values differ from those of `dual`, and by how much they are lower.
  static std::pair<std::vector<Index>, std::vector<T>> changes(const DualVariables& dual,
                                                               const std::vector<Index>& positions,
                                                               const DualVariables& part) {
    std::pair<std::vector<Index>, std::vector<T>> found;
    for (Index i = 0; i < part.size(); ++i) {
      if (const double fall = dual.value[positions[i]] - part.value[i]; fall != 0) {
        found.first.push_back(positions[i]);
        found.second.push_back(static_cast<T>(fall));
      }
    }
    return found;
  }

  static double count_free(const DualVariables& dual) {
    Index count = 0;
    for (Index i = 0; i < dual.size(); ++i) {
      count += static_cast<Index>(dual.can_rise(i)) & static_cast<Index>(dual.can_fall(i));
    }
    return static_cast<double>(count);
  }

  /// Whether a variable is at a bound, and forms a violating pair with no other.
  static bool is_settled(const DualVariables& dual, const Violation& violation, Index i) {
    const double m = TUNE("MARGIN", 0) * violation.gap();
    return (!dual.can_fall(i) & (dual.gradient[i] < violation.lowest - m)) |
           (!dual.can_rise(i) & (dual.gradient[i] > violation.highest + m));
  }

  bool is_worth_shrinking(const DualVariables& dual, const Violation& violation) const {
    Index settled = 0;
    for (Index i = 0; i < dual.size(); ++i) {
      settled += is_settled(dual, violation, i) ? 1 : 0;
    }
    return options_.shrinking && dual.size() > working_set_size(dual) && settled >= dual.size() * TUNE("SETTLED", 0.5);
  }

  void solve_unsettled(DualVariables& dual, const Violation& violation) {
    std::vector<Index> settled;
    std::vector<Index> unsettled;
    for (Index i = 0; i < dual.size(); ++i) {
      (is_settled(dual, violation, i) ? settled : unsettled).push_back(i);
    }
    DualVariables part = dual.subset(unsettled);
    solve(part);
    const auto [changed, falls] = changes(dual, unsettled, part);
    dual.update(unsettled, part);

    DualVariables rest = dual.subset(settled);
    kernel_.activate(rest.rows, 0);
    kernel_.add_other_rows(pick(dual.rows, changed), falls, rest.gradient.data());
    COUNT((++n_shrinks, n_recon += changed.size() * rest.size()));
    dual.update(settled, rest);
  }

  /// Without bounds on the alphas, their best common factor is known. Taking it makes them grow geometrically where
  /// the classes overlap, which exposes that in a few rounds.
  void stretch_hard_margin(DualVariables& dual) const {
    if (std::isinf(options_.largest_total)) {
      return;
    }
    const double factor = dual.total() / dual.squared_norm();
    require(factor > 0 && factor * dual.total() < options_.largest_total,
            "Svm: the hard margin does not exist, since this kernel cannot separate the classes. Choose a finite C");
    for (Index i = 0; factor > 1.01 && i < dual.size(); ++i) {
      dual.value[i] *= factor;
      dual.gradient[i] = dual.label(i) - factor * (dual.label(i) - dual.gradient[i]);
    }
  }

  ActiveKernel<Gram>& kernel_;
  double cost_;
  DualOptions options_;
  FunctionRef<void(Index)> on_round_;
  Index iterations_ = 0;
  bool stuck_ = false;  ///< At the limit of iterations, or of the arithmetic.
};

}  // namespace discern::detail
