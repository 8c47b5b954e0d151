#pragma once

#include <algorithm>
#include <array>
#include <discern/core/training_set.hpp>
#include <discern/linear/design.hpp>
#include <tuple>
#include <utility>

namespace discern::detail {

/// The weights of a block's rows, with zeros in its spare lanes.
template <Real T, class Part>
std::array<T, design_block_rows> block_weights(const Part& part, Index block) {
  std::array<T, design_block_rows> weights{};
  for (Index i = 0; i < rows_in_block(part.rows(), block); ++i) {
    weights[i] = static_cast<T>(part.weight(block * design_block_rows + i));
  }
  return weights;
}

/// The weighted sums of a design's rows from which least squares follows. Those of different centres can be joined.
template <Real Scalar>
struct NormalSums {
  using Wide = Precise<Scalar>;

  Vector<Scalar> center{};
  RowMatrix<Wide> lower{};     ///< The lower triangle of X'X.
  RowMatrix<Wide> by_class{};  ///< The sum of each class's rows, as a column.

  static auto fields(auto& self) { return std::tie(self.center, self.lower, self.by_class); }

  static NormalSums zero(Index features, Index classes) {
    return {Vector<Scalar>::Zero(features), RowMatrix<Wide>::Zero(features + 1, features + 1),
            RowMatrix<Wide>::Zero(features + 1, classes)};
  }

  template <class Part, class Design>
  static NormalSums of(const Part& part, const Design& X) {
    using Work = typename Design::Work;
    const Index width = X.width();
    const Index others = part.classes - 1;  // Class 0 has what they leave.
    const auto add = [&](Index block, double* sums) {
      part.monitor.check_stop();
      const auto weights = block_weights<Work>(part, block);
      const ScratchRows<Work> members(part.classes, design_block_rows);
      members.output().setZero();
      for (Index i = 0; i < rows_in_block(part.rows(), block); ++i) {
        members.row(part.y[block * design_block_rows + i])[i] = weights[i];
      }
      X.with_block(block, [&](const auto& rows) {
        rows.add_gram(weights.data(), sums);
        rows.add_transposed(members.row(1), others, sums + width * width);
      });
    };
    const RowMatrix<Wide> sums =
        sum_over_blocks<Wide>(X.blocks(), X.gram_cost() / 4 + others * X.product_cost(), width + others, width, add);
    NormalSums all{X.center(), sums.topRows(width), RowMatrix<Wide>(width, part.classes)};
    all.by_class.rightCols(others) = Rows<Wide>(sums.data() + width * width, width, others);
    all.by_class.col(0) = all.lower.row(width - 1).transpose() - all.by_class.rightCols(others).rowwise().sum();
    return all;
  }

  double weight() const { return lower(center.size(), center.size()); }
  /// The sum of each feature, less the centre.
  Vector<Wide> totals() const { return lower.row(center.size()).head(center.size()); }

  /// The joint centre is the mean, around which no digits cancel later.
  NormalSums& operator+=(NormalSums other) {
    if (weight() == 0 || other.weight() == 0) {
      return weight() == 0 ? *this = std::move(other) : *this;
    }
    const Vector<Wide> own = center.template cast<double>();
    const Vector<Wide> total =
        totals() + other.totals() + other.weight() * (other.center.template cast<double>() - own);
    move_center((own + total / (weight() + other.weight())).template cast<Scalar>());
    other.move_center(center);
    lower += other.lower;
    by_class.conservativeResizeLike(
        RowMatrix<Wide>::Zero(lower.rows(), std::max(by_class.cols(), other.by_class.cols())));
    by_class.leftCols(other.by_class.cols()) += other.by_class;
    return *this;
  }

 private:
  void move_center(const Vector<Scalar>& to) {
    const Index features = center.size();
    const RowVector<Wide> shift = center.template cast<double>() - to.template cast<double>();
    const RowVector<Wide> before = totals();
    const RowVector<Wide> after = before + weight() * shift;
    for (Index i = 0; i < features; ++i) {
      lower.row(i).head(i + 1) += shift(i) * before.head(i + 1) + after(i) * shift.head(i + 1);
      by_class.row(i) += shift(i) * by_class.row(features);
    }
    lower.row(features).head(features) = after;
    center = to;
  }
};

}  // namespace discern::detail
