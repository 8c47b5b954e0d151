#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/random.hpp>
#include <discern/linear/design.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/triangular.hpp>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace discern::detail {

/// Direct ways to the least-squares planes. The quick ones square the condition of the problem, so they check their
/// own pivots and return nothing where that would cost accuracy. `by_reflections` always succeeds.
template <Real Scalar, class Kind, class Design>
class LeastSquaresSolver {
 public:
  LeastSquaresSolver(const TrainingSet<Scalar, Kind>& data, const Design& X, double ridge)
      : data_(data), X_(X), ridge_(ridge), target_means_(planes()) {
    const std::vector<double> totals = data.class_weights();
    total_weight_ = Row<double>(totals.data(), data.classes).sum();
    for (Index plane = 0; plane < planes(); ++plane) {
      target_means_(plane) = 2 * totals[positive_class(plane, planes())] / total_weight_ - 1;
    }
  }

  /// By X'X, in O(n d^2).
  std::optional<LinearSolution> by_normal_equations() {
    const RowMatrix<double> sums = normal_sums();
    const auto lower = sums.topRows(features() + 1);
    const bool in_range = sums.allFinite() && lower.diagonal().minCoeff() > 1e-20 * std::max(total_weight_, 1.0);
    if (std::same_as<Work, float> && !in_range) {
      return std::nullopt;
    }
    take_moments(lower.row(features()), lower.diagonal().transpose().array() + ridge_);
    Eigen::MatrixXd gram(features(), features());
    Eigen::MatrixXd products(features(), planes());
    const Rows<double> crossed(&sums(X_.width(), 0), X_.width(), planes());
    for (Index j = 0; j < features(); ++j) {
      for (Index i = j; i < features(); ++i) {
        const double centered = lower(i, j) - total_weight_ * means_(i) * means_(j) + (i == j ? ridge_ : 0);
        gram(i, j) = gram(j, i) = centered / scales_(i) / scales_(j);
      }
      for (Index plane = 0; plane < planes(); ++plane) {
        products(j, plane) = (crossed(j, plane) - total_weight_ * means_(j) * target_means_(plane)) / scales_(j);
      }
    }
    const auto system = System::from_gram(gram, products, least_gram_pivot<Work>(), data_.monitor);
    if (system.dependent() > 0 && (std::same_as<Work, float> || ridge_ > 0 || !dependence_is_exact(system))) {
      return std::nullopt;
    }
    return solution(system.shortest_solution(scales_, 0, coefficient_noise), products);
  }

  /// By X X', in O(n^2 d), for fewer rows than columns.
  std::optional<LinearSolution> by_row_products() {
    measure_columns();
    scales_.setOnes();
    const auto [A, B] = weighted_rows(0, X_.blocks());
    // Centred rows are dependent. Adding the direction in which they are changes nothing else.
    Eigen::MatrixXd gram = products_of_rows(A);
    Eigen::VectorXd roots(A.rows());
    for (Index row = 0; row < A.rows(); ++row) {
      roots(row) = std::sqrt(data_.weight(row) / total_weight_);
    }
    const double largest = gram.diagonal().maxCoeff() + ridge_;
    gram.noalias() += (largest * roots).lazyProduct(roots.transpose());
    gram.diagonal().array() += ridge_;
    const auto system = System::from_gram(gram, B, least_gram_pivot<double>() * largest, data_.monitor);
    if (system.dependent() > 0) {
      return std::nullopt;
    }
    const Eigen::MatrixXd multipliers = system.shortest_solution(Eigen::VectorXd::Ones(A.rows()), 0, 0);
    return solution(A.transpose().lazyProduct(multipliers), A.transpose().lazyProduct(B));
  }

  /// By a QR decomposition that takes in a few blocks at a time, in O(n d min(n, d)).
  LinearSolution by_reflections() {
    measure_columns();
    const Index batch = divide_up(2 * features(), design_block_rows);
    System system{{}, Eigen::MatrixXd(0, features()), Eigen::MatrixXd(0, planes())};
    for (Index first = 0; first < X_.blocks(); first += batch) {
      data_.monitor.update({.stage = "blocks", .done = first, .total = X_.blocks()});
      const Index end = std::min(first + batch, X_.blocks());
      auto [A, B] = weighted_rows(first, end);
      if (first > 0) {
        A.conservativeResize(A.rows() + system.rank(), Eigen::NoChange);
        B.conservativeResize(A.rows(), Eigen::NoChange);
        A.bottomRows(system.rank()) = system.unpermuted();
        B.bottomRows(system.rank()) = system.right;
      }
      system = System::from_rows(A, std::move(B), end == X_.blocks() ? collinear_below : 0);
    }
    return solution(system.shortest_solution(scales_, ridge_, coefficient_noise),
                    system.unpermuted().transpose().lazyProduct(system.right));
  }

 private:
  using Work = typename Design::Work;
  using System = TriangularSystem<std::common_type_t<Scalar, double>>;

  /// A column of length 1 that is this close to the others' span differs from it by rounding only.
  static constexpr double collinear_below = std::same_as<Scalar, float> ? 1e-6 : 1e-12;
  static constexpr double coefficient_noise = std::same_as<Scalar, float> ? 1e-4 : 1e-8;

  /// Above this, sums in T leave more than half of their digits in the solution.
  template <Real T>
  static double least_gram_pivot() {
    return std::pow(double{epsilon<T>}, 0.4);
  }

  Index features() const { return data_.features(); }
  Index planes() const { return planes_for(data_.classes); }
  Index rows_in(Index block) const { return std::min(design_block_rows, data_.rows() - block * design_block_rows); }

  template <Real T>
  std::array<T, design_block_rows> weights_in(Index block) const {
    std::array<T, design_block_rows> weights{};
    for (Index i = 0; i < rows_in(block); ++i) {
      weights[i] = static_cast<T>(data_.weight(block * design_block_rows + i));
    }
    return weights;
  }

  /// The lower triangle of X'X, and in the memory below it X'B, both weighted.
  RowMatrix<double> normal_sums() const {
    const Index width = X_.width();
    const auto add = [&](Index block, double* sums) {
      data_.monitor.check_stop();
      const auto weights = weights_in<Work>(block);
      const ScratchRows<Work> targets(planes(), design_block_rows);
      targets.output().rowwise() = -Row<Work>(weights.data(), design_block_rows);
      for (Index i = 0; i < rows_in(block); ++i) {
        const int label = data_.y[block * design_block_rows + i];
        targets.row(planes() == 1 ? 0 : label)[i] = weights[i] * static_cast<Work>(planes() == 1 ? 2 * label - 1 : 1);
      }
      X_.with_block(block, [&](const auto& rows) {
        rows.add_gram(weights.data(), sums);
        rows.add_transposed(targets.data(), planes(), sums + width * width);
      });
    };
    return sum_over_blocks(X_.blocks(), X_.gram_cost() + planes() * X_.product_cost(), width + planes(), width, add);
  }

  void measure_columns() {
    const auto add = [&](Index block, double* sums) {
      const auto weights = weights_in<double>(block);
      X_.with_block(block, [&](const auto& rows) {
        rows.add_transposed(weights.data(), 1, sums);
        rows.add_squares(weights.data(), sums + X_.width(), 1);
      });
    };
    const RowMatrix<double> sums = sum_over_blocks(X_.blocks(), X_.product_cost(), 2, X_.width(), add);
    take_moments(sums.row(0), sums.row(1));
  }

  void take_moments(const Eigen::RowVectorXd& sums, const Eigen::RowVectorXd& squares) {
    require(squares.allFinite(), "LeastSquares: the squares of the features overflow: scale them down");
    means_ = sums.head(features()) / total_weight_;
    scales_ = (squares.array() > 0).select(squares.cwiseSqrt(), 1.0).head(features());
  }

  /// The rows of some blocks and their targets: centred, scaled, and times the roots of their weights.
  std::pair<Eigen::MatrixXd, Eigen::MatrixXd> weighted_rows(Index first_block, Index end_block) const {
    const Index first = first_block * design_block_rows;
    const Index count = std::min(end_block * design_block_rows, data_.rows()) - first;
    Eigen::MatrixXd A(count, X_.width());
    for (Index block = first_block; block < end_block; ++block) {
      const auto place = A.middleRows(block * design_block_rows - first, rows_in(block));
      X_.with_block(block, [&](const auto& rows) { rows.copy_to(place); });
    }
    A.conservativeResize(count, features());
    Eigen::VectorXd roots(count);
    Eigen::MatrixXd B(count, planes());
    for (Index i = 0; i < count; ++i) {
      roots(i) = std::sqrt(data_.weight(first + i));
      for (Index plane = 0; plane < planes(); ++plane) {
        B(i, plane) =
            roots(i) * ((data_.y[first + i] == positive_class(plane, planes()) ? 1 : -1) - target_means_(plane));
      }
    }
    for (Index j = 0; j < features(); ++j) {
      A.col(j) = (A.col(j).array() - means_(j)) * roots.array() / scales_(j);
    }
    return {std::move(A), std::move(B)};
  }

  /// A A', as the Gram matrix of the design whose rows are A's columns.
  Eigen::MatrixXd products_of_rows(const Eigen::MatrixXd& A) const {
    const Index size = A.rows();
    const Eigen::VectorXd ones = Eigen::VectorXd::Ones(design_block_rows);
    const auto add = [&](Index block, double* sums) {
      data_.monitor.check_stop();
      const Index first = block * design_block_rows;
      const Index count = std::min(design_block_rows, A.cols() - first);
      const ScratchRows<double> lines(size, round_up(count, panel_width));
      lines.output().setZero().leftCols(count) = A.middleCols(first, count);
      DenseBlock<double>({lines.data(), size, lines.input().cols()}).add_gram(ones.data(), sums);
    };
    return sum_over_blocks(divide_up(A.cols(), design_block_rows), A.size() * size / 16, size, size, add)
        .template selfadjointView<Eigen::Lower>();
  }

  /// Whether the dependent columns are so in the rows themselves, and not just within the rounding of X'X. One random
  /// blend of their residuals stands for all.
  bool dependence_is_exact(const System& system) const {
    Random random(1);
    Eigen::VectorXd blend(features());
    for (double& share : blend.tail(system.dependent())) {
      share = 1 + random.uniform();
    }
    blend.head(system.rank()) =
        -system.back_substitute(system.upper.rightCols(system.dependent()).lazyProduct(blend.tail(system.dependent())));
    Eigen::VectorXd plane(X_.width());
    for (Index j = 0; j < features(); ++j) {
      plane(system.order[j]) = blend(j) / scales_(system.order[j]);
    }
    plane(features()) = -means_.dot(plane.head(features()));
    const auto add = [&](Index block, double* sum) {
      std::array<double, design_block_rows> residuals{};
      X_.with_block(block, [&](const auto& rows) { rows.multiply(plane.data(), 1, residuals.data()); });
      for (Index i = 0; i < rows_in(block); ++i) {
        *sum += data_.weight(block * design_block_rows + i) * residuals[i] * residuals[i];
      }
    };
    return std::sqrt(sum_over_blocks(X_.blocks(), X_.product_cost(), 1, 1, add)(0, 0)) <=
           collinear_below * blend.norm();
  }

  /// `products` is X'B of the centred and scaled columns.
  LinearSolution solution(const Eigen::MatrixXd& weights, const Eigen::MatrixXd& products) const {
    RowMatrix<double> all(X_.width(), planes());
    all.topRows(features()) = weights;
    all.row(features()) = target_means_ - means_.transpose().lazyProduct(weights);
    const double explained = (scales_.asDiagonal() * weights).cwiseProduct(products).sum();
    const double objective = total_weight_ * (1 - target_means_.array().square()).sum() - explained;
    return {std::move(all), {.iterations = 1, .objective = std::max(objective, 0.0), .converged = true}};
  }

  const TrainingSet<Scalar, Kind>& data_;
  const Design& X_;
  double ridge_;
  double total_weight_ = 0;
  Eigen::RowVectorXd target_means_;
  Eigen::VectorXd means_;   ///< Of the design's columns.
  Eigen::VectorXd scales_;  ///< Their lengths, by which the solvers divide them.
};

}  // namespace discern::detail
