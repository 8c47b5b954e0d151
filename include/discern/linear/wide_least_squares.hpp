#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <discern/core/training_set.hpp>
#include <discern/linear/cholesky.hpp>
#include <discern/linear/design.hpp>
#include <discern/linear/scorer.hpp>
#include <optional>
#include <utility>

namespace discern::detail {

/// Least squares on fewer rows than columns, in O(n^2 d). The weights are X' m, for multipliers m that sum to 0 and
/// solve (X X' + ridge / the rows' weights) m + bias = the targets.
///
/// That matrix is summed and factorised in `Work`. The solution is then corrected by its residuals, which come from the
/// rows in double, until it has the digits of `Scalar`.
template <Real Scalar, Real Work>
class WideLeastSquares {
 public:
  WideLeastSquares(const TrainingSet<Scalar>& data, double ridge)
      : data_(data), ridge_(ridge), center_(rough_center(data.X)), rows_(data.rows(), data.features() + 1) {
    parallel_for(rows_.panels(), 64 * data.features(), [&](Index panel) {
      pack_design_rows(data.X, panel * panel_width, rows_in(panel), center_, rows_.panel(panel));
    });
  }

  /// Nothing if the rows are too nearly dependent for `Work`.
  std::optional<LinearScorer<Scalar>> solve() {
    constexpr int most_rounds = 6;
    if (!factorize()) {
      return std::nullopt;
    }
    const Index planes = planes_for(data_.classes);
    Matrix<Wide> targets(data_.rows(), planes);
    for (Index i = 0; i < targets.size(); ++i) {
      targets(i) = data_.y[i % data_.rows()] == positive_class(i / data_.rows(), planes) ? 1 : -1;
    }
    const Vector<Wide> for_bias = solved(Vector<Wide>::Ones(data_.rows()));
    RowMatrix<Wide> weights = RowMatrix<Wide>::Zero(data_.features() + 1, planes);
    Matrix<Wide> multipliers = Matrix<Wide>::Zero(data_.rows(), planes);
    for (int round = 0; round < most_rounds; ++round) {
      Matrix<Wide> steps = round == 0 ? targets : residuals(targets, weights, multipliers);
      parallel_for(planes, data_.rows() * data_.rows(), [&](Index plane) {
        const Vector<Wide> step = solved(steps.col(plane));
        const double shift = (step.sum() + multipliers.col(plane).sum()) / for_bias.sum();
        steps.col(plane) = step - shift * for_bias;
        weights(data_.features(), plane) += shift;
      });
      multipliers += steps;
      weights.topRows(data_.features()) += transposed_times(steps).topRows(data_.features());
      // Each round leaves about the same share of the error, so what is left is the square of this one's.
      if (steps.cwiseAbs().maxCoeff() < std::sqrt(epsilon<Scalar>) * multipliers.cwiseAbs().maxCoeff()) {
        return LinearScorer<Scalar>(weights, center_, {1, ridge_ * multipliers.cwiseProduct(targets).sum(), true});
      }
    }
    return std::nullopt;
  }

 private:
  using Wide = Precise<Scalar>;

  Index rows_in(Index panel) const { return std::min(panel_width, data_.rows() - panel * panel_width); }
  DenseBlock<Work> block(Index panel) const {
    return DenseBlock<Work>({rows_.panel(panel), rows_.features(), panel_width});
  }
  Vector<Wide> solved(const Vector<Wide>& right) const {
    return factor_.solve(right.template cast<Work>()).template cast<Wide>();
  }

  bool factorize() {
    constexpr Index features_between_checks = 1536;
    const Index size = data_.rows();
    // A constant in all entries changes no solution, and lets a row pass that lies at the centre.
    const auto length = [&](Index row) {
      return (data_.X.matrix().row(row) - center_.transpose()).template cast<Work>().squaredNorm();
    };
    const Work constant = rough_median(size, length) / static_cast<Work>(size);
    Panels<Work> gram(size, size);
    parallel_for(gram.panels(), 64 * size,
                 [&](Index panel) { std::fill_n(gram.panel(panel), size * panel_width, constant); });
    for (Index first = 0; first < data_.features(); first += features_between_checks) {
      data_.monitor.check_stop();
      add_point_products(rows_, {first, std::min(first + features_between_checks, data_.features())}, Work{1},
                         {0, size}, gram);
    }
    for (Index i = 0; i < size; ++i) {
      Work& diagonal = gram.panel(i / panel_width)[i * panel_width + i % panel_width];
      diagonal = static_cast<Work>(diagonal + ridge_ / data_.weight(i));
      if (!std::isnormal(diagonal * diagonal)) {  // The multipliers would leave the range of `Work`.
        return false;
      }
    }
    return factor_.compute(std::move(gram)) && factor_.least_pivot() > least_gram_pivot<Work>;
  }

  RowMatrix<Wide> transposed_times(const Matrix<Wide>& values) const {
    const auto add = [&](Index panel, double* sums) {
      const ScratchRows<Wide> lines(values.cols(), design_block_rows);
      lines.output().leftCols(panel_width).setZero();
      lines.output().leftCols(rows_in(panel)) = values.middleRows(panel * panel_width, rows_in(panel)).transpose();
      block(panel).add_transposed(lines.data(), values.cols(), sums);
    };
    return sum_over_blocks<Wide>(rows_.panels(), values.size() * rows_.features() / 16, rows_.features(), values.cols(),
                                 add);
  }

  Matrix<Wide> residuals(Matrix<Wide> targets, const RowMatrix<Wide>& weights, const Matrix<Wide>& multipliers) const {
    parallel_for(rows_.panels(), panel_width * weights.size(), [&](Index panel) {
      const ScratchRows<Wide> scores(weights.cols(), design_block_rows);
      block(panel).multiply(weights.data(), weights.cols(), scores.data());
      for (Index i = 0, row = panel * panel_width; i < rows_in(panel); ++i, ++row) {
        targets.row(row) -= scores.input().col(i).transpose() + ridge_ / data_.weight(row) * multipliers.row(row);
      }
    });
    return targets;
  }

  const TrainingSet<Scalar>& data_;
  double ridge_;
  Vector<Scalar> center_;
  Panels<Work> rows_;  ///< Each panel is a block of the design.
  CholeskyFactor<Work> factor_;
};

}  // namespace discern::detail
