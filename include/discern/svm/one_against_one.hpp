#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/svm/machines.hpp>
#include <discern/svm/solver.hpp>
#include <numeric>
#include <optional>
#include <vector>

namespace discern::detail {

/// Everything about a fit but the kernel's values.
struct SvmProblem {
  std::vector<std::vector<Index>> members;  ///< The rows of each class.
  std::vector<double> bounds;               ///< Each row's largest alpha: C times its weight.
  double tolerance;
  std::optional<Index> max_iterations;
  std::size_t cache_bytes;
  bool shrinking;
  Monitor monitor;

  Index rows_of(ClassPair pair) const { return std::ssize(members[pair.low]) + std::ssize(members[pair.high]); }
  bool has_hard_margin() const { return std::isinf(bounds[0]); }
};

struct PairSolution {
  std::vector<Index> rows;  ///< Of the support vectors.
  std::vector<double> coefficients;
  double bias = 0;
  MachineReport report;
};

/// The size of a typical row's kernel value with itself, which outliers do not sway.
template <class Gram>
double typical_diagonal(const Gram& gram, Index rows) {
  std::vector<double> sizes;
  for (const Index row : typical_rows(rows)) {
    sizes.push_back(std::abs(gram.diagonal(row)));
    require(std::isfinite(sizes.back()), "Svm: the kernel's values are not finite. Scale the data");
  }
  std::ranges::sort(sizes);
  const auto positive = std::ranges::upper_bound(sizes, 0.0);
  return positive == sizes.end() ? 1 : positive[(sizes.end() - positive) / 2];
}

inline DualVariables start_of(const SvmProblem& problem, ClassPair pair) {
  std::vector<Index> rows = problem.members[pair.low];
  const Index lows = std::ssize(rows);
  rows.insert(rows.end(), problem.members[pair.high].begin(), problem.members[pair.high].end());
  DualVariables dual(std::move(rows));
  for (Index i = 0; i < dual.size(); ++i) {
    const double label = i < lows ? -1 : 1;
    (i < lows ? dual.lower : dual.upper)[i] = label * problem.bounds[dual.rows[i]];
    dual.gradient[i] = label;
  }
  return dual;
}

/// The bias puts the free support vectors on the margin. Without any, it lies midway in the range that is left.
inline PairSolution solution_of(const DualVariables& dual) {
  PairSolution solution;
  double free = 0;
  for (Index i = 0; i < dual.size(); ++i) {
    require(std::isfinite(dual.gradient[i]), "Svm: the kernel's values are not finite. Scale the data");
    if (dual.value[i] != 0) {
      solution.rows.push_back(dual.rows[i]);
      solution.coefficients.push_back(dual.value[i]);
    }
    if (dual.is_free(i)) {
      solution.bias += dual.gradient[i];
      ++free;
    }
  }
  solution.bias = free > 0 ? solution.bias / free : find_violation(dual).middle();
  solution.report.squared_norm = dual.squared_norm();
  solution.report.objective = solution.report.squared_norm / 2 - dual.total();
  return solution;
}

/// Whether pairs should each get a thread, rather than all threads work on one pair at a time. That needs enough
/// pairs for an even load, and room for their caches.
inline bool suits_a_thread_for_each_pair(const SvmProblem& problem, const std::vector<double>& sizes) {
  const auto threads = static_cast<double>(thread_count());
  const double largest = std::ranges::max(sizes);
  const bool even = largest * threads <= TUNE("EVEN", 1.3) * std::accumulate(sizes.begin(), sizes.end(), 0.0);
  return even && (largest * threads <= static_cast<double>(problem.cache_bytes) || problem.cache_bytes == 0);
}

/// Trains a machine for each of `class_pairs`.
template <class Gram>
std::vector<PairSolution> solve_pairs(const Gram& gram, const SvmProblem& problem) {
  const std::vector<ClassPair> pairs = class_pairs(static_cast<int>(problem.members.size()));
  std::vector<double> sizes;
  for (const ClassPair pair : pairs) {
    sizes.push_back(std::pow(static_cast<double>(problem.rows_of(pair)), 2));
  }
  std::vector<Index> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Index a, Index b) { return std::pair(sizes[b], a) < std::pair(sizes[a], b); });

  const Index workers = suits_a_thread_for_each_pair(problem, sizes) ? std::min(thread_count(), std::ssize(pairs)) : 1;
  const double resolvable = std::min(1 / double{epsilon<typename Gram::Scalar>}, 1e12);
  DualOptions options{problem.tolerance,
                      0,
                      problem.shrinking,
                      problem.cache_bytes,
                      problem.cache_bytes / workers,
                      resolvable / typical_diagonal(gram, std::ssize(problem.bounds))};
  options.largest_total = problem.has_hard_margin() ? options.largest_total : infinity<double>;

  std::vector<PairSolution> solutions(pairs.size());
  std::atomic<Index> started = 0;
  std::atomic<Index> finished = 0;
  const auto report_progress = [&](Index iterations) {
    problem.monitor.update(pairs.size() == 1 ? Progress{"iterations", iterations}
                                             : Progress{"class pairs", finished, std::ssize(pairs)});
  };
  const auto solve = [&](ActiveKernel<Gram>& kernel, Index pair) {
    DualVariables dual = start_of(problem, pairs[pair]);
    DualOptions own = options;
    own.max_iterations = problem.max_iterations.value_or(std::max<Index>(100'000'000, 1000 * dual.size()));
    DualSolver<Gram> solver(kernel, gram.cost(), own, report_progress);
    const bool converged = solver.solve(dual);
    solutions[pair] = solution_of(dual);
    solutions[pair].report.iterations = solver.iterations();
    solutions[pair].report.converged = converged;
    require(converged || problem.max_iterations, "Svm: no optimum after ", solver.iterations(),
            " iterations. Scale the data, choose a ", problem.has_hard_margin() ? "finite" : "smaller",
            " C, or set max_iterations to accept what is reached");
  };
  parallel_for(workers, [&](Index /*worker*/) {
    ActiveKernel<Gram> kernel(gram, problem.monitor);  // Its memory serves all of this worker's pairs.
    try {
      for (Index i = started++; i < std::ssize(pairs); i = started++, ++finished) {
        solve(kernel, order[i]);
      }
    } catch (...) {
      started = std::ssize(pairs);
      throw;
    }
  });
  return solutions;
}

/// Joins the pairs' solutions, so that each support vector appears once. `rows` are still those of the training set,
/// and `vectors` is still empty.
template <Real T>
Machines<T> join_pairs(const SvmProblem& problem, const std::vector<PairSolution>& solutions) {
  constexpr Index unused = -1;
  std::vector<Index> vector_of(problem.bounds.size(), unused);
  for (const PairSolution& solution : solutions) {
    for (const Index row : solution.rows) {
      vector_of[row] = 0;
    }
  }
  Machines<T> machines{{0}, {}, {}, {}, {}};
  for (const std::vector<Index>& members : problem.members) {
    for (const Index row : members) {
      if (vector_of[row] != unused) {
        vector_of[row] = std::ssize(machines.rows);
        machines.rows.push_back(row);
      }
    }
    machines.starts.push_back(std::ssize(machines.rows));
  }
  machines.coefficients.setZero(machines.classes() - 1, std::ssize(machines.rows));
  for (const auto [low, high] : class_pairs(machines.classes())) {
    const PairSolution& solution = solutions[machines.biases.size()];
    for (Index i = 0; i < std::ssize(solution.rows); ++i) {
      const int rival = solution.coefficients[i] > 0 ? rival_number(high, low) : rival_number(low, high);
      machines.coefficients(rival, vector_of[solution.rows[i]]) = solution.coefficients[i];
    }
    machines.biases.push_back(solution.bias);
  }
  return machines;
}

}  // namespace discern::detail
