#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/svm/machines.hpp>
#include <discern/svm/problem.hpp>
#include <discern/svm/solver.hpp>
#include <utility>
#include <vector>

namespace discern::detail {

/// For each C of a problem, the solutions of its `class_pairs`.
using PathSolutions = std::vector<std::vector<PairSolution>>;

/// The size of a typical row's kernel value with itself, which outliers do not sway.
template <class Gram>
double typical_diagonal(const Gram& gram, Index rows) {
  std::vector<double> sizes;
  for (const Index row : typical_rows(rows)) {
    const double size = std::abs(gram.diagonal(row));
    require(std::isfinite(size), "Svm: the kernel's values are not finite. Scale the data");
    if (size > 0) {
      sizes.push_back(size);
    }
  }
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return sizes.empty() ? 1 : *middle;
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

/// The threads that may be fitting beside this one, as in a grid search, and share the cache's limit with it.
inline std::size_t fits_side_by_side() {
#ifdef _OPENMP
  return omp_get_num_threads();
#else
  return 1;
#endif
}

/// Solves one pair for each C, into `path`. `options` is complete but for the limit of iterations.
template <class Gram>
void solve_pair(ActiveKernel<Gram>& kernel, const SvmProblem& problem, ClassPair pair, DualOptions options,
                FunctionRef<void(Index)> on_round, PathSolutions& path) {
  DualVariables dual = start_of(problem, pair);
  kernel.begin_pair(std::ssize(problem.members[pair.low]), std::ssize(problem.members[pair.high]));
  options.max_iterations = problem.max_iterations.value_or(std::max<Index>(100'000'000, 1000 * dual.size()));
  // Shrinking empties the cache, which the next C would use. That costs a small pair more than it saves.
  options.shrinking &= problem.cs.size() == 1 || dual.size() > 2048;
  for (std::size_t step = 0; step < problem.cs.size(); ++step) {
    if (step > 0) {
      raise_c(dual, problem, problem.cs[step - 1], problem.cs[step]);
    }
    DualSolver<Gram> solver(kernel, options, on_round);
    const bool converged = solver.solve(dual);
    PairSolution& solution = path[step][pair_number(problem.classes(), pair.low, pair.high)] = solution_of(dual);
    solution.report.iterations = solver.iterations();
    solution.report.converged = converged;
    require(converged || problem.max_iterations, "Svm: no optimum after ", solver.iterations(),
            " iterations. Scale the data, choose ", problem.better_c(),
            ", or set max_iterations to accept what is reached");
  }
}

inline Index rows_of_pair(const SvmProblem& problem, ClassPair pair) {
  return std::ssize(problem.members[pair.low]) + std::ssize(problem.members[pair.high]);
}

/// The pairs that fall to one member of the team, the largest first.
template <class = void>
std::vector<ClassPair> pairs_of_member(const SvmProblem& problem, int rank) {
  const std::vector<ClassPair> all = class_pairs(problem.classes());
  std::vector<Index> keys(all.size());  // Fewer rows make a larger key, whose remainder is the pair's number.
  for (Index pair = 0; pair < std::ssize(all); ++pair) {
    keys[pair] = (problem.rows() - rows_of_pair(problem, all[pair])) * std::ssize(all) + pair;
  }
  std::sort(keys.begin(), keys.end());
  std::vector<ClassPair> own(divide_up(std::ssize(all) - rank, problem.team.size()));
  for (Index i = 0; i < std::ssize(own); ++i) {
    own[i] = all[keys[rank + i * problem.team.size()] % std::ssize(all)];
  }
  return own;
}

/// Solves some `pairs`, of which the largest come first, into `path`.
template <class Gram>
void solve_own_pairs(const Gram& gram, const SvmProblem& problem, const std::vector<ClassPair>& pairs,
                     PathSolutions& path) {
  using T = typename Gram::Scalar;
  std::vector<Index> sizes(pairs.size());
  std::transform(pairs.begin(), pairs.end(), sizes.begin(),
                 [&](ClassPair pair) { return rows_of_pair(problem, pair); });
  const std::size_t shared_bytes = bytes_for_class_rows<T>(problem, gram.cost());
  const std::size_t cache_bytes = problem.cache_bytes - shared_bytes;
  ClassRows<T> class_rows(problem.rows(), std::min(shared_bytes, problem.cache_bytes / 2 / fits_side_by_side()));
  const Index workers = count_pair_workers(sizes, gram.cost(), cache_bytes);

  const double resolvable = std::min(1 / double{epsilon<T>}, 1e11) / typical_diagonal(gram, problem.rows());
  const DualOptions options{.tolerance = problem.tolerance,
                            .max_iterations = 0,
                            .shrinking = problem.shrinking,
                            .cache_bytes = cache_bytes,
                            .own_cache_bytes = cache_bytes / workers / fits_side_by_side(),
                            .largest_total = problem.has_hard_margin() ? resolvable : infinity<double>};

  std::atomic<Index> started = 0;
  std::atomic<Index> finished = 0;
  const auto on_round = [&](Index iterations) {
    problem.monitor.update(problem.classes() == 2 ? Progress{"iterations", iterations}
                                                  : Progress{"class pairs", finished, std::ssize(pairs)});
  };
  parallel_for(workers, [&](Index /*worker*/) {
    ActiveKernel<Gram> kernel(gram, class_rows, problem.monitor);  // Its memory serves all of this worker's pairs.
    try {
      for (Index i = started++; i < std::ssize(pairs); i = started++, ++finished) {
        solve_pair(kernel, problem, pairs[i], options, on_round, path);
      }
    } catch (...) {
      started = std::ssize(pairs);
      throw;
    }
  });
}

/// Trains a machine for each C and each pair of classes that falls to this member of the team.
template <class Gram>
PathSolutions solve_pairs(const Gram& gram, const SvmProblem& problem) {
  PathSolutions path(problem.cs.size());
  for (std::vector<PairSolution>& solutions : path) {
    solutions = std::vector<PairSolution>(problem.classes() * Index{problem.classes() - 1} / 2);
  }
  if (const std::vector<ClassPair> own = pairs_of_member(problem, problem.team.rank()); !own.empty()) {
    solve_own_pairs(gram, problem, own, path);
  }
  return path;
}

/// Completes each member's `solutions` with those of the others.
template <class Solution>
void share_solutions(const SvmProblem& problem, std::vector<Solution>& solutions) {
  auto all = problem.team.gather(solutions);
  for (int rank = 0; rank < problem.team.size(); ++rank) {
    for (const auto [low, high] : pairs_of_member(problem, rank)) {
      const Index pair = pair_number(problem.classes(), low, high);
      solutions[pair] = std::move(all[rank][pair]);
    }
  }
}

/// Joins the pairs' solutions, so that each support vector appears once. `rows` are still those of the training set,
/// and `vectors` is still empty.
template <Real T>
Machines<T> join_pairs(const SvmProblem& problem, const std::vector<PairSolution>& solutions) {
  constexpr Index unused = -1;
  std::vector<Index> vector_of(problem.rows(), unused);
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
  machines.coefficients.resize(machines.classes() - 1, std::ssize(machines.rows));
  std::fill_n(machines.coefficients.data(), machines.coefficients.size(), 0.0);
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
