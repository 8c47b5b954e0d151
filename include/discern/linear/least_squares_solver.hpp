#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/random.hpp>
#include <discern/core/row_source.hpp>
#include <discern/linear/cholesky.hpp>
#include <discern/linear/normal_sums.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/triangular.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace discern::detail {

/// Direct ways to the least-squares planes. The quick one squares the condition of the problem, so it checks its
/// own pivots and returns nothing where that would cost accuracy. `by_reflections` then succeeds.
template <class Data, class Design>
class LeastSquaresSolver {
 public:
  using Scalar = typename Data::Scalar;
  using Wide = Precise<Scalar>;
  using Fitted = LinearScorer<Scalar>;

  LeastSquaresSolver(const Data& data, double ridge) : data_(data), ridge_(ridge) {}

  /// By X'X, in O(n d^2) and one pass, which finds the classes. Nearly dependent columns take one or two more.
  std::optional<Fitted> by_normal_equations() {
    auto sums = NormalSums<Scalar>::zero(features(), data_.resident() ? class_count(data_) : 0);
    const std::vector<int> arrivals = data_.discover_classes([&](const auto& part, Index /*first*/) {
      sums += NormalSums<Scalar>::of(part, Design(part.X, rough_center(part.X)));
    });
    merge_over_team(data_, sums);
    const auto& [center, lower, by_class] = sums;
    const bool in_range = lower.allFinite() && lower.diagonal().minCoeff() > 1e-20 * std::max(sums.weight(), 1.0);
    if (std::same_as<Work, float> && !in_range) {
      return std::nullopt;
    }
    center_ = center;
    take_moments(lower.row(features()), lower.diagonal());
    const Vector<Wide> lengths = std::exchange(scales_, roots_or_ones(lower.diagonal().array() + ridge_));
    RowMatrix<Wide> gram = RowMatrix<Wide>::Zero(features(), features());
    Matrix<Wide> products(features(), planes());
    for (Index j = 0; j < features(); ++j) {
      for (Index i = 0; i <= j; ++i) {
        const double centered = lower(j, i) - total_weight_ * means_(j) * means_(i) + (i == j ? ridge_ : 0);
        gram(j, i) = centered / scales_(j) / scales_(i);
      }
      for (Index plane = 0; plane < planes(); ++plane) {
        const auto own = by_class.col(arrivals[positive_class(plane, planes())]);
        products(j, plane) = 2 * (own(j) - own(features()) * means_(j)) / scales_(j);
      }
    }
    auto system = System::from_gram(gram, products, least_gram_pivot<Work>, data_.monitor);
    if (system.dependent() > 0 && (std::same_as<Work, float> || ridge_ > 0 || !dependence_is_exact(system))) {
      scales_ = lengths;
      return std::nullopt;
    }
    Matrix<Wide> weights = system.shortest_solution(scales_, 0, coefficient_noise);
    if (std::same_as<Scalar, double> && (system.upper.diagonal().array().square() < least_unrefined_pivot).any()) {
      system.right += system.forward_substitute(residual_products(weights));
      weights = system.shortest_solution(scales_, 0, coefficient_noise);
    }
    return solution(weights, products);
  }

  /// Finds the centre and the scales of rows in memory, as `by_normal_equations` does on its way.
  void measure_columns() {
    center_ = rough_center(data_.X);
    const auto add = [&](const auto& part, Index block, const auto& rows, double* sums) {
      const auto weights = block_weights<double>(part, block);
      rows.add_transposed(weights.data(), 1, sums);
      rows.add_squares(weights.data(), sums + features() + 1, 1);
    };
    const RowMatrix<Wide> sums = sum_over_design(2, features() + 1, add);
    take_moments(sums.row(0), sums.row(1));
  }

  /// By a QR decomposition that takes in a few blocks at a time, in O(n d min(n, d)) and one pass. The columns must
  /// have been measured.
  Fitted by_reflections() const {
    const Index batch = divide_up(2 * features(), design_block_rows);
    ReducedRows<Wide> rows{Matrix<Wide>(0, features()), Matrix<Wide>(0, planes())};
    data_.for_each_part([&](const auto& part, Index /*first*/) {
      const Design X(part.X, center_);
      for (Index first = 0; first < X.blocks(); first += batch) {
        part.monitor.update({.stage = "blocks", .done = first, .total = X.blocks()});
        rows += weighted_rows(part, X, first, std::min(first + batch, X.blocks()));
      }
    });
    if (data_.team().size() > 1) {
      rows.reduce();
      const auto shares = data_.team().gather(std::move(rows));
      rows = shares[0];
      std::for_each(shares.begin() + 1, shares.end(), [&](const auto& share) { rows += share; });
    }
    const auto system = System::from_rows(rows.A, std::move(rows.B), collinear_below);
    return solution(system.shortest_solution(scales_, ridge_, coefficient_noise),
                    system.unpermuted().transpose().lazyProduct(system.right));
  }

 private:
  using Work = typename Design::Work;
  using System = TriangularSystem<Wide>;

  /// A column of length 1 that is this close to the others' span differs from it by rounding only.
  static constexpr double collinear_below = std::same_as<Scalar, float> ? 1e-6 : 1e-12;
  static constexpr double coefficient_noise = std::same_as<Scalar, float> ? 1e-4 : 1e-8;

  /// Below this, the rounding of X'X would show in the tenth digit of the weights.
  static constexpr double least_unrefined_pivot = 1e-3;

  Index features() const { return data_.features(); }
  Index planes() const { return target_means_.size(); }
  double target(int label, Index plane) const { return label == positive_class(plane, planes()) ? 1 : -1; }

  /// One pass in which `add(part, block, its rows, sums)` adds each block to a matrix of the given shape.
  template <class Add>
  RowMatrix<Wide> sum_over_design(Index rows, Index cols, const Add& add) const {
    RowMatrix<Wide> total = RowMatrix<Wide>::Zero(rows, cols);
    data_.for_each_part([&](const auto& part, Index /*first*/) {
      const Design X(part.X, center_);
      total += sum_over_blocks<Wide>(X.blocks(), X.product_cost(), rows, cols, [&](Index block, double* sums) {
        X.with_block(block, [&](const auto& own) { add(part, block, own, sums); });
      });
    });
    merge_over_team(data_, total);
    return total;
  }

  void take_moments(const RowVector<Wide>& sums, const RowVector<Wide>& squares) {
    require(squares.allFinite(), "LeastSquares: the squares of the features overflow: scale them down");
    data_.require_two_classes("LeastSquares");
    const std::vector<double> totals = data_.class_weights();
    total_weight_ = Row<Wide>(totals.data(), std::ssize(totals)).sum();
    target_means_.resize(planes_for(std::ssize(totals)));
    for (Index plane = 0; plane < planes(); ++plane) {
      target_means_(plane) = 2 * totals[positive_class(plane, planes())] / total_weight_ - 1;
    }
    means_ = sums.head(features()) / total_weight_;
    scales_ = roots_or_ones(squares);
  }

  Vector<Wide> roots_or_ones(const Vector<Wide>& squares) const {
    return (squares.array() > 0).select(squares.cwiseSqrt(), 1.0).head(features());
  }

  /// The rows of some blocks and their targets: centred, scaled, and times the roots of their weights.
  ReducedRows<Wide> weighted_rows(const auto& part, const Design& X, Index first_block, Index end_block) const {
    const Index first = first_block * design_block_rows;
    const Index count = std::min(end_block * design_block_rows, part.rows()) - first;
    Matrix<Wide> A(count, X.width());
    for (Index block = first_block; block < end_block; ++block) {
      const auto place = A.middleRows(block * design_block_rows - first, rows_in_block(part.rows(), block));
      X.with_block(block, [&](const auto& rows) { rows.copy_to(place); });
    }
    A.conservativeResize(count, features());
    Vector<Wide> roots(count);
    Matrix<Wide> B(count, planes());
    for (Index i = 0; i < count; ++i) {
      roots(i) = std::sqrt(part.weight(first + i));
      for (Index plane = 0; plane < planes(); ++plane) {
        B(i, plane) = roots(i) * (target(part.y[first + i], plane) - target_means_(plane));
      }
    }
    for (Index j = 0; j < features(); ++j) {
      A.col(j) = (A.col(j).array() - means_(j)) * roots.array() / scales_(j);
    }
    return {std::move(A), std::move(B)};
  }

  /// Whether the dependent columns are so in the rows themselves, and not just within the rounding of X'X. One random
  /// blend of their residuals stands for all.
  bool dependence_is_exact(const System& system) const {
    Random random(1);
    Vector<Wide> blend(features());
    for (double& share : blend.tail(system.dependent())) {
      share = 1 + random.uniform();
    }
    blend.head(system.rank()) =
        -system.back_substitute(system.upper.rightCols(system.dependent()).lazyProduct(blend.tail(system.dependent())));
    Vector<Wide> plane(features() + 1);
    for (Index j = 0; j < features(); ++j) {
      plane(system.order[j]) = blend(j) / scales_(system.order[j]);
    }
    plane(features()) = -means_.dot(plane.head(features()));
    const auto add = [&](const auto& part, Index block, const auto& rows, double* sum) {
      std::array<double, design_block_rows> residuals{};
      rows.multiply(plane.data(), 1, residuals.data());
      for (Index i = 0; i < rows_in_block(part.rows(), block); ++i) {
        *sum += part.weight(block * design_block_rows + i) * residuals[i] * residuals[i];
      }
    };
    return std::sqrt(sum_over_design(1, 1, add)(0, 0)) <= collinear_below * blend.norm();
  }

  /// What the weights leave of X'B, of the centred and scaled columns. Taken from the rows, it has all its digits.
  Matrix<Wide> residual_products(const Matrix<Wide>& weights) const {
    const RowMatrix<Wide> all = with_biases(weights);
    const auto add = [&](const auto& part, Index block, const auto& rows, double* sums) {
      const ScratchRows<double> lines(planes(), design_block_rows);
      rows.multiply(all.data(), planes(), lines.data());
      const Index count = rows_in_block(part.rows(), block);
      for (Index plane = 0; plane < planes(); ++plane) {
        for (Index i = 0, row = block * design_block_rows; i < count; ++i, ++row) {
          lines.row(plane)[i] = part.weight(row) * (target(part.y[row], plane) - lines.row(plane)[i]);
        }
      }
      rows.add_transposed(lines.data(), planes(), sums);
    };
    RowMatrix<Wide> sums = sum_over_design(features() + 1, planes(), add);
    for (Index j = 0; j < features(); ++j) {
      sums.row(j) = (sums.row(j) - means_(j) * sums.row(features()) - ridge_ * weights.row(j)) / scales_(j);
    }
    return sums.topRows(features());
  }

  RowMatrix<Wide> with_biases(const Matrix<Wide>& weights) const {
    RowMatrix<Wide> all(features() + 1, planes());
    all.topRows(features()) = weights;
    all.row(features()) = target_means_ - means_.transpose().lazyProduct(weights);
    return all;
  }

  /// `products` is X'B of the centred and scaled columns.
  Fitted solution(const Matrix<Wide>& weights, const Matrix<Wide>& products) const {
    const double explained = (scales_.asDiagonal() * weights).cwiseProduct(products).sum();
    const double objective = total_weight_ * (1 - target_means_.array().square()).sum() - explained;
    return {with_biases(weights), center_, {.iterations = 1, .objective = std::max(objective, 0.0), .converged = true}};
  }

  const Data& data_;
  double ridge_;
  Vector<Scalar> center_;
  double total_weight_ = 0;
  RowVector<Wide> target_means_;
  Vector<Wide> means_;   ///< Of the design's columns.
  Vector<Wide> scales_;  ///< Their lengths, by which the solvers divide them.
};

}  // namespace discern::detail
