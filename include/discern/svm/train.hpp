#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/training_set.hpp>
#include <discern/svm/gram.hpp>
#include <discern/svm/kernels.hpp>
#include <discern/svm/model.hpp>
#include <discern/svm/one_against_one.hpp>
#include <numeric>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

/// \file
/// From a kernel and a training set to the matrix that the solver needs, and from its solutions to a model.

namespace discern::detail {

/// The sum of the features' weighted variances, by Welford's updates.
template <Real T>
double total_variance(const TrainingSet<T>& data) {
  std::vector<double> means(data.features());
  std::vector<double> squares(data.features());
  double total = 0;
  Index row = 0;
  for_each_any_row<T>(data.X, [&](AnyRow<T> x) {
    const double before = std::exchange(total, total + data.weight(row));
    const double share = data.weight(row++) / total;
    for (Index j = 0; j < x.size; ++j) {
      const double gap = x.values[j] - means[j];
      means[j] += gap * share;
      squares[j] += gap * (before * share) * gap;
    }
  });
  const double variance = std::accumulate(squares.begin(), squares.end(), 0.0) / total;
  for (Index j = 0; variance == 0 && j < data.features(); ++j) {
    require(means[j] == data.X(0, j), "the spread of the data underflows: scale it up");
  }
  return variance;
}

/// The same in memory that does not grow with the number of columns.
template <Real T>
double total_variance(const SparseTrainingSet<T>& data) {
  struct Feature {
    double weight = 0;
    double mean = 0;
  };
  std::unordered_map<Index, Feature> features;
  double total = 0;
  double squares = 0;
  const auto add = [&](Feature& feature, double value, double weight) {
    const double share = weight / (feature.weight + weight);
    squares += (value - feature.mean) * (value - feature.mean) * feature.weight * share;
    feature = {feature.weight + weight, feature.mean + (value - feature.mean) * share};
  };
  for (Index row = 0; row < data.rows(); total += data.weight(row++)) {
    any_row(data.X.all(), row).for_each_entry([&](Index column, T value) {
      add(features[column], value, data.weight(row));
    });
  }
  for (auto& [column, feature] : features) {
    add(feature, 0, total - feature.weight);
  }
  return squares / total;
}

/// The kernel with whatever it leaves to the data filled in.
template <class Kernel, class Data>
Kernel completed(const Kernel& kernel, const Data& data) {
  if constexpr (std::same_as<Kernel, Rbf>) {
    if (!kernel.gamma) {
      const double variance = total_variance(data);
      require(std::isfinite(variance), "the spread of the data overflows: scale it down");
      return {variance > 0 ? 1 / variance : 1};
    }
  }
  return kernel;
}

/// Refuses solutions whose decisions, computed in T, would be mostly rounding.
template <Real T, class Gram>
PathSolutions solve_resolvable(const Gram& gram, const SvmProblem& problem) {
  PathSolutions path = solve_pairs(gram, problem);
  const double typical = typical_diagonal(gram, problem.rows());
  for (std::vector<PairSolution>& solutions : path) {
    for (PairSolution& solution : solutions) {
      double squares = 0;
      for (Index i = 0; i < std::ssize(solution.rows); ++i) {
        squares += std::pow(solution.coefficients[i], 2) * std::abs(gram.diagonal(solution.rows[i]));
      }
      const bool resolved = epsilon<T> * std::sqrt(squares * typical) < 0.25;
      solution.report.converged &= resolved;
      require(resolved || problem.max_iterations, "Svm: the margin is lost in the rounding of ",
              std::same_as<T, float> ? "float. Use double, scale" : "double. Scale", " the data or choose ",
              problem.better_c());
    }
  }
  return path;
}

/// The solutions, and the origin for which their biases hold.
struct SvmSolutions {
  std::vector<PairSolution> pairs;
  std::vector<double> origin{};
};

/// Whether the rounding of a kernel's values to float could add up to the tolerance.
template <class Kind>
bool needs_double(const KernelFormula& formula, const Kind& X, const SvmProblem& problem) {
  const Kind typical = X.subset(typical_rows(X.rows()));
  const double term = typical_diagonal(FormulaGram<double>(formula, typical), typical.rows()) * problem.cs.back() *
                      *std::max_element(problem.weights.begin(), problem.weights.end());
  return epsilon<float> * term * std::sqrt(static_cast<double>(X.rows())) > problem.tolerance;
}

/// Returns `use(Work{}, Decision{})`, with the scalars in which to compute a built-in kernel and a model's decisions.
template <BuiltInKernel Kernel, class Kind, class Use>
auto in_enough_precision([[maybe_unused]] const KernelFormula& formula, [[maybe_unused]] const Kind& X,
                         [[maybe_unused]] const SvmProblem& problem, const Use& use) {
  using T = typename Kind::Scalar;
  constexpr bool linear = std::same_as<Kernel, Linear>;
  constexpr bool unbounded = linear || std::same_as<Kernel, Polynomial>;
  if constexpr (std::same_as<T, float> && unbounded) {
    if (needs_double(formula, X, problem)) {
      return use(double{}, std::conditional_t<linear, double, T>{});
    }
  }
  return use(T{}, T{});
}

template <class Kernel, Real T, class Kind>
SvmSolutions solve_svm(const Kernel& kernel, const TrainingSet<T, Kind>& data, const SvmProblem& problem) {
  if constexpr (BuiltInKernel<Kernel>) {
    const KernelFormula formula = kernel.formula();
    formula.check();
    return in_enough_precision<Kernel>(formula, data.X, problem, [&]<Real Work, Real Decision>(Work, Decision) {
      const FormulaGram<Work> gram(formula, data.X);
      const std::vector<Work>& origin = gram.space().center();
      return SvmSolutions{std::move(solve_resolvable<Decision>(gram, problem)[0]), {origin.begin(), origin.end()}};
    });
  } else if constexpr (std::same_as<Kernel, Precomputed>) {
    const bool whole = data.source_rows.empty();
    require(whole ? data.features() == data.rows() : data.features() > std::ranges::max(data.source_rows),
            "Svm: a precomputed kernel needs a column for each training row, but has ", data.features(), " for ",
            whole ? data.rows() : std::ranges::max(data.source_rows) + 1);
    // The matrix is symmetric, so it is read in the direction in which it is stored.
    const bool by_rows = data.X.matrix().outerStride() == 1;
    const auto entry = [&](Index row, Index column) -> double {
      return by_rows ? data.X(row, data.source_row(column)) : data.X(column, data.source_row(row));
    };
    return {std::move(solve_resolvable<T>(EntryGram<T>(entry, 40), problem)[0])};
  } else {
    const RowStore<T> rows = RowStore<T>::copy_of(data.X);
    const auto entry = [&](Index row, Index column) -> double {
      return kernel(Row<T>(rows[row].values, data.features()), Row<T>(rows[column].values, data.features()));
    };
    const EntryGram<T> gram(entry, 200 + 4 * static_cast<double>(data.features()));
    return {std::move(solve_resolvable<T>(gram, problem)[0])};
  }
}

template <class Kernel, Real T, class Kind>
SvmScorer<T, Kernel> svm_model_of(Kernel kernel, const TrainingSet<T, Kind>& data, const SvmProblem& problem,
                                  const SvmSolutions& solutions) {
  Machines<T> machines = join_pairs<T>(problem, solutions.pairs);
  if constexpr (!std::same_as<Kernel, Precomputed>) {
    machines.vectors = RowStore<T>::copy_of(data.X.subset(machines.rows));
  }
  for (Index& row : machines.rows) {
    row = data.source_row(row);
  }
  if constexpr (std::same_as<Kernel, Linear>) {
    for (Index number = 0; const ClassPair pair : class_pairs(data.classes)) {
      machines.biases[number++] -=
          std::inner_product(solutions.origin.begin(), solutions.origin.end(), machines.normal(pair).data(), 0.0);
    }
  }
  std::vector<MachineReport> reports(solutions.pairs.size());
  std::transform(solutions.pairs.begin(), solutions.pairs.end(), reports.begin(),
                 [](const PairSolution& solution) { return solution.report; });
  return {std::move(kernel), std::move(machines), std::move(reports)};
}

}  // namespace discern::detail
