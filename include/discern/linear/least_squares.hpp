#pragma once

#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/core/sparse.hpp>
#include <discern/linear/least_squares_solver.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/scorer.hpp>
#include <discern/linear/wide_least_squares.hpp>
#include <optional>
#include <utility>

namespace discern {

/// The hyperplane that minimises |X w + bias - b|^2 + ridge |w|^2, where b is 1 for a class and -1 for the rest.
///
/// Where several do, as with collinear columns or fewer rows than columns, it is the one with the shortest w. Columns
/// may have any scale and offset, and the rows may be sparse. Fitting takes O(n d min(n, d)).
struct LeastSquares {
  double ridge = 0;  ///< Shrinks the weights, which helps when there are few rows for each column.

  template <RowSource Data, class Scalar = typename Data::Scalar>
  LinearScorer<Scalar> train(const Data& data) const {
    constexpr Index most_uncounted_features = 1024;
    check_ridge();
    // Counting a file's rows takes a pass, which is worth it only where X'X may be far larger than they are.
    if (data.resident() || data.features() > most_uncounted_features) {
      detail::check_linear_problem(data, "LeastSquares");
      if (data.rows() <= data.features()) {
        return train_wide(data);
      }
    }
    if (std::same_as<Scalar, float> && data.resident()) {
      if (auto quick =
              detail::LeastSquaresSolver<Data, detail::DenseDesign<Scalar>>(data, ridge).by_normal_equations()) {
        return std::move(*quick);
      }
    }
    return solve<detail::DenseDesign<Scalar, double>>(data);
  }

  /// With more than 2048 columns it iterates, and "shortest" measures each weight by its column's spread.
  template <Real Scalar>
  LinearScorer<Scalar> train(const SparseTrainingSet<Scalar>& data) const {
    constexpr Index most_direct_features = 2048;
    check_ridge();
    detail::check_linear_problem(data, "LeastSquares");
    return data.features() > most_direct_features ? iterate(data) : solve<detail::SparseDesign<Scalar>>(data);
  }

 private:
  void check_ridge() const {
    detail::require(std::isfinite(ridge) && ridge >= 0, "LeastSquares: ridge = ", ridge,
                    ", but it must be finite and not negative");
  }

  template <class Design, class Data>
  LinearScorer<typename Data::Scalar> solve(const Data& data) const {
    detail::LeastSquaresSolver<Data, Design> solver(data, ridge);
    auto quick = solver.by_normal_equations();
    return quick ? std::move(*quick) : solver.by_reflections();
  }

  template <Real Scalar>
  LinearScorer<Scalar> train_wide(const TrainingSet<Scalar>& data) const {
    // Nearly as many rows as columns are nearly dependent, whatever the data.
    if (std::same_as<Scalar, float> && (ridge > 0 || 10 * data.rows() <= 9 * data.features())) {
      if (auto quick = detail::WideLeastSquares<Scalar, Scalar>(data, ridge).solve()) {
        return std::move(*quick);
      }
    }
    if (auto quick = detail::WideLeastSquares<Scalar, double>(data, ridge).solve()) {
      return std::move(*quick);
    }
    detail::LeastSquaresSolver<TrainingSet<Scalar>, detail::DenseDesign<Scalar, double>> solver(data, ridge);
    solver.measure_columns();
    return solver.by_reflections();
  }
  template <Real Scalar>
  LinearScorer<Scalar> train_wide(const TrainingStream<Scalar>& data) const {
    return train_wide(pick_rows(data, detail::positions(data.rows())));
  }

  template <Real Scalar>
  LinearScorer<Scalar> iterate(const SparseTrainingSet<Scalar>& data) const {
    const auto X = detail::resident_design(data);
    const auto solution = detail::solve_one_against_rest(data, [&](detail::RowTargets rows, const Monitor& monitor) {
      detail::Newton newton(X, std::move(rows), 2 * ridge, monitor);
      const detail::MarginLoss squares{.stiffness = 2, .least = -detail::infinity<double>};
      const Report report = newton.minimize(squares, {.tolerance = 1e-10, .iterations = 100});
      return detail::LinearSolution<detail::Precise<Scalar>>{newton.weights(), report};
    });
    detail::require(solution.report.converged, "LeastSquares: no convergence on these ", data.features(),
                    " sparse columns, which are nearly dependent. Raise the ridge");
    return {solution.planes, X.center(), solution.report};
  }
};

}  // namespace discern
