#pragma once

#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/sparse.hpp>
#include <discern/core/training_set.hpp>
#include <discern/linear/least_squares_solver.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/scorer.hpp>
#include <optional>
#include <utility>

namespace discern {

/// The hyperplane that minimises |X w + bias - b|^2 + ridge |w|^2, where b is 1 for a class and -1 for the rest.
///
/// Where several do, as with collinear columns or fewer rows than columns, it is the one with the shortest w. Columns
/// may have any scale and offset, and the rows may be sparse. Fitting takes O(n d min(n, d)).
struct LeastSquares {
  double ridge = 0;  ///< Shrinks the weights, which helps when there are few rows for each column.

  template <Real Scalar>
  LinearScorer<Scalar> train(const TrainingSet<Scalar>& data) const {
    check(data);
    const bool wide = data.rows() <= data.features();
    if (std::same_as<Scalar, float> && !wide) {
      const detail::DenseDesign<Scalar> X(data.X, detail::Passes::few);
      if (const auto solution = detail::LeastSquaresSolver(data, X, ridge).by_normal_equations()) {
        return {solution->planes, X.center(), solution->report};
      }
    }
    const detail::DenseDesign<Scalar, double> X(data.X, detail::Passes::few);
    detail::LeastSquaresSolver solver(data, X, ridge);
    auto quick = wide ? solver.by_row_products() : solver.by_normal_equations();
    const auto [planes, report] = quick ? std::move(*quick) : solver.by_reflections();
    return {planes, X.center(), report};
  }

  /// With more than 2048 columns it iterates, and "shortest" measures each weight by its column's spread.
  template <Real Scalar>
  LinearScorer<Scalar> train(const SparseTrainingSet<Scalar>& data) const {
    constexpr Index most_direct_features = 2048;
    check(data);
    const detail::SparseDesign<Scalar> X(data.X);
    detail::LeastSquaresSolver solver(data, X, ridge);
    auto quick = data.features() > most_direct_features ? iterate(data, X) : solver.by_normal_equations();
    const auto [planes, report] = quick ? std::move(*quick) : solver.by_reflections();
    return {planes, X.center(), report};
  }

 private:
  template <class Data>
  void check(const Data& data) const {
    detail::require(std::isfinite(ridge) && ridge >= 0, "LeastSquares: ridge = ", ridge,
                    ", but it must be finite and not negative");
    detail::check_linear_problem(data, "LeastSquares");
  }

  template <class Data, class Design>
  detail::LinearSolution iterate(const Data& data, const Design& X) const {
    auto solution = detail::solve_one_against_rest(data, [&](detail::RowTargets rows, const Monitor& monitor) {
      detail::Newton newton(X, std::move(rows), 2 * ridge, monitor);
      const detail::MarginLoss squares{.stiffness = 2, .least = -detail::infinity<double>};
      const Report report = newton.minimize(squares, {.tolerance = 1e-10, .iterations = 100});
      return detail::LinearSolution{newton.weights(), report};
    });
    detail::require(solution.report.converged, "LeastSquares: no convergence on these ", data.features(),
                    " sparse columns, which are nearly dependent. Raise the ridge");
    return solution;
  }
};

}  // namespace discern
