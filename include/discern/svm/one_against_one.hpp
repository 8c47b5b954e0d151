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
#include <functional>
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

  bool has_hard_margin() const { return std::isinf(bounds[0]); }
  const char* better_c() const { return has_hard_margin() ? "a finite C" : "a smaller C"; }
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

/// How many pairs to solve side by side: one, with all threads inside it, or as many as there are threads. `sizes`
/// are the pairs' rows, largest first.
inline Index count_pair_workers(const std::vector<Index>& sizes, double cost, std::size_t cache_bytes) {
  constexpr double rows_for_a_thread = 2048;
  constexpr double efficiency = 0.8;
  const Index workers = std::min(thread_count(), std::ssize(sizes));
  double alone = 0;
  double with_threads = 0;
  for (const Index size : sizes) {
    const auto rows = static_cast<double>(size);
    const double threads = std::min(rows / rows_for_a_thread, static_cast<double>(thread_count()));
    alone += rows * rows;
    with_threads += rows * rows / std::max(1.0, efficiency * threads);
  }
  // A byte for each entry of the matrix holds the rows of most problems' support vectors.
  const double largest = std::pow(static_cast<double>(sizes[0]), 2);
  const bool starved = sizes[0] > rows_for_a_thread && is_worth_caching(cost, sizes[0]) &&
                       largest * static_cast<double>(workers) > static_cast<double>(cache_bytes);
  return starved || with_threads < std::max(largest, alone / static_cast<double>(workers)) ? 1 : workers;
}

/// The part of the cache that pairs share: up to a half, where a kernel value costs far more than a copy of it.
template <Real T>
std::size_t bytes_for_class_rows(const SvmProblem& problem, double cost) {
  std::size_t values = 0;
  for (const std::vector<Index>& members : problem.members) {
    values += members.size() * members.size();
  }
  return problem.members.size() > 2 && cost >= 128 ? std::min(values * sizeof(T), problem.cache_bytes / 2) : 0;
}

/// Solves one pair. `options` is complete but for the limit of iterations.
template <class Gram>
PairSolution solve_pair(ActiveKernel<Gram>& kernel, const SvmProblem& problem, ClassPair pair, DualOptions options,
                        FunctionRef<void(Index)> on_round) {
  DualVariables dual = start_of(problem, pair);
  kernel.begin_pair(std::ssize(problem.members[pair.low]), std::ssize(problem.members[pair.high]));
  options.max_iterations = problem.max_iterations.value_or(std::max<Index>(100'000'000, 1000 * dual.size()));
  DualSolver<Gram> solver(kernel, options, on_round);
  const bool converged = solver.solve(dual);
  PairSolution solution = solution_of(dual);
  solution.report.iterations = solver.iterations();
  solution.report.converged = converged;
  require(converged || problem.max_iterations, "Svm: no optimum after ", solver.iterations(),
          " iterations. Scale the data, choose ", problem.better_c(),
          ", or set max_iterations to accept what is reached");
  return solution;
}

/// Trains a machine for each of `class_pairs`, the largest first.
template <class Gram>
std::vector<PairSolution> solve_pairs(const Gram& gram, const SvmProblem& problem) {
  using T = typename Gram::Scalar;
  const auto classes = static_cast<int>(problem.members.size());
  std::vector<ClassPair> pairs = class_pairs(classes);
  const auto rows_of = [&](ClassPair pair) {
    return std::ssize(problem.members[pair.low]) + std::ssize(problem.members[pair.high]);
  };
  std::ranges::sort(pairs, std::greater{}, rows_of);
  std::vector<Index> sizes(pairs.size());
  std::ranges::transform(pairs, sizes.begin(), rows_of);
  const std::size_t shared_bytes = bytes_for_class_rows<T>(problem, gram.cost());
  ClassRows<T> class_rows(std::ssize(problem.bounds), shared_bytes);
  const std::size_t cache_bytes = problem.cache_bytes - shared_bytes;
  const Index workers = count_pair_workers(sizes, gram.cost(), cache_bytes);

  const double resolvable = std::min(1 / double{epsilon<T>}, 1e11) / typical_diagonal(gram, std::ssize(problem.bounds));
  const DualOptions options{.tolerance = problem.tolerance,
                            .max_iterations = 0,
                            .shrinking = problem.shrinking,
                            .cache_bytes = cache_bytes,
                            .own_cache_bytes = cache_bytes / workers,
                            .largest_total = problem.has_hard_margin() ? resolvable : infinity<double>};

  std::vector<PairSolution> solutions(pairs.size());
  std::atomic<Index> started = 0;
  std::atomic<Index> finished = 0;
  const auto on_round = [&](Index iterations) {
    problem.monitor.update(classes == 2 ? Progress{"iterations", iterations}
                                        : Progress{"class pairs", finished, std::ssize(pairs)});
  };
  parallel_for(workers, [&](Index /*worker*/) {
    ActiveKernel<Gram> kernel(gram, class_rows, problem.monitor);  // Its memory serves all of this worker's pairs.
    try {
      for (Index i = started++; i < std::ssize(pairs); i = started++, ++finished) {
        solutions[pair_number(classes, pairs[i].low, pairs[i].high)] =
            solve_pair(kernel, problem, pairs[i], options, on_round);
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
