#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/linear/newton.hpp>
#include <discern/linear/scorer.hpp>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

/// \file
/// What lies between a linear trainer and the Newton method: targets, limits, and one problem for each class.

namespace discern::detail {

/// The rough centre of the largest share of a team's rows.
template <Real T>
struct ShareCenter {
  Index rows;
  Vector<T> center;

  static auto fields(auto& self) { return std::tie(self.rows, self.center); }
  ShareCenter& operator+=(const ShareCenter& other) { return other.rows > rows ? *this = other : *this; }
};

/// The design of the rows that this process keeps, for many passes, around the same centre in its whole team.
template <class Data, class T = typename Data::Scalar>
auto resident_design(const Data& data) {
  const auto& X = data.resident()->X;
  ShareCenter<T> share{X.rows(), X.rows() > 0 ? rough_center(X) : Vector<T>(Vector<T>::Zero(X.cols()))};
  merge_over_team(data, share);
  return make_design(X, std::move(share.center));
}

/// A weight for each row of the design, and a target of `target_of(the row's class)`.
template <class Data, class TargetOf>
RowTargets row_targets(const Data& data, Index outputs, const TargetOf& target_of) {
  const Index padded = round_up(data.rows(), design_block_rows);
  RowTargets rows{outputs, Buffer<double>(padded), Buffer<double>(padded)};
  std::fill(rows.targets.begin() + data.rows(), rows.targets.end(), 0.0);
  std::fill(rows.weights.begin() + data.rows(), rows.weights.end(), 0.0);
  for (Index row = 0; row < data.rows(); ++row) {
    rows.targets[row] = target_of(data.y[row]);
    rows.weights[row] = data.weight(row);
  }
  return rows;
}

template <class Data>
RowTargets one_against_rest_targets(const Data& data, int positive) {
  return row_targets(data, 1, [=](int label) { return 2 * static_cast<int>(label == positive) - 1; });
}

/// The targets of a `LogLoss`.
template <class Data>
RowTargets class_targets(const Data& data, int classes) {
  return classes == 2 ? one_against_rest_targets(data, 1) : row_targets(data, classes, [](int label) { return label; });
}

template <Real T>
struct LinearSolution {
  RowMatrix<T> planes;  ///< As `LinearScorer` takes them.
  Report report;
};

/// Sets each class against the rest: `solve(RowTargets, Monitor)` returns a solution with one plane.
template <class Data, class Solve, class Wide = Precise<Data>>
LinearSolution<Wide> solve_one_against_rest(const Data& data, const Solve& solve) {
  if (data.classes == 2) {
    return solve(one_against_rest_targets(data, 1), data.monitor);
  }
  LinearSolution<Wide> all{RowMatrix<Wide>(data.features() + 1, data.classes), {.converged = true}};
  std::vector<Report> reports(data.classes);
  parallel_for(data.classes, [&](Index plane) {
    data.monitor.update({.stage = "classes", .done = plane, .total = data.classes});
    const auto one = solve(one_against_rest_targets(data, static_cast<int>(plane)), data.monitor.silent());
    all.planes.col(plane) = one.planes;
    reports[plane] = one.report;
  });
  for (const Report& report : reports) {
    all.report = {std::max(all.report.iterations, report.iterations), all.report.objective + report.objective,
                  all.report.converged && report.converged};
  }
  return all;
}

/// Checks the options that `Logistic` and `LinearSvm` share.
inline NewtonLimits checked_newton_limits(std::string_view method, double c, double tolerance,
                                          std::optional<Index> max_iterations) {
  constexpr Index default_iterations = 5000;
  require(std::isfinite(c) && c > 0, method, ": c = ", c, ", but it must be positive and finite");
  require(tolerance > 0 && tolerance < 1, method, ": tolerance = ", tolerance, ", but it must lie between 0 and 1");
  const Index iterations = max_iterations.value_or(default_iterations);
  require(iterations > 0, method, ": max_iterations = ", iterations, ", but it must be positive");
  return {tolerance, iterations};
}

/// A solution that has not converged is returned only under a limit that the user set.
inline void require_convergence(std::string_view method, const Report& report, std::optional<Index> max_iterations) {
  require(report.converged || max_iterations, method, ": no convergence after ", report.iterations,
          " iterations. Lower c, raise the tolerance, or set max_iterations to accept the result");
}

}  // namespace discern::detail
