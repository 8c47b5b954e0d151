#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/team.hpp>
#include <discern/svm/machines.hpp>
#include <discern/svm/working_set.hpp>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

/// \file
/// From an SVM's options to the dual problem of a pair of classes, and from that to its solution.

namespace discern::detail {

/// Everything about a fit but the kernel's values.
struct SvmProblem {
  std::vector<std::vector<Index>> members;  ///< The rows of each class.
  std::vector<double> weights;              ///< For each row of the kernel's matrix. Its alpha is at most C times this.
  std::vector<double> cs;                   ///< One C, or finite ones that ascend: each starts from the one before.
  double tolerance;
  std::optional<Index> max_iterations;
  std::size_t cache_bytes;
  bool shrinking;
  Monitor monitor;
  Team team{};

  Index rows() const { return std::ssize(weights); }
  int classes() const { return static_cast<int>(members.size()); }
  bool has_hard_margin() const { return std::isinf(cs[0]); }
  const char* better_c() const { return has_hard_margin() ? "a finite C" : "a smaller C"; }
};

/// Checks the options of an `Svm` against its data.
template <class Options, class Data>
SvmProblem svm_problem(const Options& svm, const Data& data) {
  require(svm.c > 0, "Svm: c = ", svm.c, ", but it must be above 0");
  require(svm.tolerance >= 1e-12 && svm.tolerance < 2, "Svm: tolerance = ", svm.tolerance,
          ", but it must be at least 1e-12 and below 2");
  require(svm.max_iterations.value_or(1) >= 1, "Svm: max_iterations = ", svm.max_iterations.value_or(1),
          ", but it must be at least 1");
  data.require_two_classes("Svm");
  std::vector<double> weights(data.rows());
  for (Index row = 0; row < data.rows(); ++row) {
    weights[row] = data.weight(row);
    const double bound = svm.c * weights[row];
    require(bound > 0 && std::isinf(bound) == std::isinf(svm.c), "Svm: c = ", svm.c, " times the weight of row ",
            data.source_row(row), " is out of range");
  }
  return {data.rows_by_class(), std::move(weights), {svm.c},       svm.tolerance,
          svm.max_iterations,   svm.cache_bytes,    svm.shrinking, data.monitor};
}

struct PairSolution {
  std::vector<Index> rows;  ///< Of the support vectors.
  std::vector<double> coefficients;
  double bias = 0;
  MachineReport report;

  static auto fields(auto& self) { return std::tie(self.rows, self.coefficients, self.bias, self.report); }
};

/// All alphas at 0, under the first C.
inline DualVariables start_of(const SvmProblem& problem, ClassPair pair) {
  const Index lows = std::ssize(problem.members[pair.low]);
  DualVariables dual(lows + std::ssize(problem.members[pair.high]));
  for (Index i = 0; i < dual.size(); ++i) {
    dual.rows[i] = i < lows ? problem.members[pair.low][i] : problem.members[pair.high][i - lows];
    const double label = i < lows ? -1 : 1;
    (i < lows ? dual.lower : dual.upper)[i] = label * problem.cs[0] * problem.weights[dual.rows[i]];
    dual.gradient[i] = label;
  }
  return dual;
}

/// Turns the solution for one C into a start for a larger one. The alphas at their bound tend to stay there, and the
/// free ones to keep their values, so all grow with C if most are of the first kind.
inline void raise_c(DualVariables& dual, const SvmProblem& problem, double from, double to) {
  const Index support = std::ssize(dual.value) - std::count(dual.value.begin(), dual.value.end(), 0.0);
  const bool growing = support > 2 * dual.count_free();
  for (Index i = 0; i < dual.size(); ++i) {
    const double label = dual.label(i);
    double& bound = (label < 0 ? dual.lower : dual.upper)[i];
    const double share = dual.value[i] / bound;  // Exactly 1 at the bound.
    bound = label * to * problem.weights[dual.rows[i]];
    if (growing) {
      dual.value[i] = share * bound;
      dual.gradient[i] = label - to / from * (label - dual.gradient[i]);
    }
  }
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

}  // namespace discern::detail
