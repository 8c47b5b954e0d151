#pragma once

#include <algorithm>
#include <bit>
#include <discern/core/archive.hpp>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/model.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/row_source.hpp>
#include <discern/core/sparse.hpp>
#include <discern/linear/hyperplane.hpp>
#include <discern/linear/sparse_design.hpp>
#include <discern/simd/tile.hpp>
#include <span>
#include <string_view>
#include <utility>

#define DISCERN_KERNELS "discern/linear/scorer.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {
namespace detail {

/// The hyperplanes that a linear model keeps: one for two classes, and otherwise one for each class.
constexpr Index planes_for(Index classes) { return classes == 2 ? 1 : classes; }

/// The class on the positive side of a hyperplane.
constexpr int positive_class(Index plane, Index planes) { return planes == 1 ? 1 : static_cast<int>(plane); }

/// `argmax`, on vectors where the scores are many.
template <Real T>
int best_score(const T* scores, Index count) {
  const int best =
      count < panel_width ? -1 : dispatch([&](auto target) { return first_largest_score(target, scores, count); });
  return best < 0 ? argmax(scores, count) : best;
}

/// Refuses a single class, and more weights than memory is likely to hold, which a stray sparse index can ask for.
template <class Data>
void check_linear_problem(const Data& data, std::string_view method) {
  constexpr Index most_weights = Index{1} << 28;
  data.require_two_classes(method);
  require(data.features() <= most_weights / planes_for(class_count(data)), method, ": ", data.features(),
          " features and ", class_count(data), " classes need more than ", most_weights,
          " weights. Drop the unused columns");
}

}  // namespace detail

/// The model of all linear methods: a class's score is weights . x + bias. Queries may be dense or sparse.
///
/// Two classes share one hyperplane, whose value is the score of `classes()[1]` and minus that of `classes()[0]`.
template <Real T>
class LinearScorer {
 public:
  using Scalar = T;

  /// `planes` has a column for each hyperplane: the weights of x - `center`, and then the bias.
  LinearScorer(const RowMatrix<detail::Precise<T>>& planes, Vector<T> center, const Report& report)
      : center_(std::move(center)),
        weights_(Vector<T>::Zero(center_.size() * planes.cols() + detail::panel_width)),
        at_center_(planes.row(center_.size()).template cast<T>()),
        at_origin_(at_center_.template cast<double>()),
        report_(report) {
    OutputRows<T>(weights_.data(), center_.size(), planes.cols()) = planes.topRows(center_.size()).template cast<T>();
    for (Index j = 0; j < center_.size(); ++j) {
      at_origin_ -= center_(j) * by_feature().row(j).template cast<double>();
    }
    detail::require(weights_.allFinite() && at_origin_.allFinite(), "the weights overflow: rescale the features");
  }

  /// The boundary of a model with two classes.
  Hyperplane<T> hyperplane() const {
    detail::require(planes() == 1, "hyperplane() needs two classes, but the model has ", planes(),
                    ". Use weights() and biases()");
    return {by_feature().col(0), static_cast<T>(at_origin_(0))};
  }

  /// One row for each class, or a single row for two classes.
  Matrix<T> weights() const { return by_feature().transpose(); }
  /// One for each row of `weights()`.
  Vector<T> biases() const { return at_origin_.transpose().template cast<T>(); }

  /// With one problem for each class, the most iterations and the sum of the objectives.
  const Report& report() const { return report_; }

  Index row_work() const { return weights_.size(); }

  void score_block(const Rows<T>& rows, OutputRows<T> scores) const {
    const Index features = rows.cols();
    if (planes() == 1) {
      detail::dispatch([&](auto target) {
        for (Index i = 0; i < rows.rows(); ++i) {
          const T* x = rows.data() + i * features;
          scores(i, 1) = centered_dot(target, x, center_.data(), weights_.data(), features) + at_center_(0);
          scores(i, 0) = -scores(i, 1);
        }
      });
      return;
    }
    const Index panels = detail::divide_up(planes(), detail::panel_width);
    const detail::ScratchRows<T> centered(rows.rows(), features);
    const detail::ScratchRows<T> sums(rows.rows(), panels * detail::panel_width);
    detail::dispatch(
        [&](auto target) { center_rows(target, rows.data(), rows.rows(), center_.data(), features, centered.data()); });
    detail::fill_tiles(detail::Dot{}, detail::row_operand(centered.input()),
                       detail::PanelOperand<T>{weights_.data(), panels, features, detail::panel_width, planes()},
                       detail::TileOutput<T>{sums.data(), panels * detail::panel_width});
    scores = sums.input().leftCols(planes()).rowwise() + at_center_;
  }

  void predict_block(const Rows<T>& rows, std::span<int> winners) const {
    const Index classes = std::max<Index>(planes(), 2);
    const detail::ScratchRows<T> scores(rows.rows(), classes);
    score_block(rows, scores.output());
    for (Index i = 0; i < rows.rows(); ++i) {
      winners[i] = detail::best_score(scores.row(i), classes);
    }
  }

  void score_block(const SparseRows<T>& rows, OutputRows<T> scores) const {
    const detail::Scratch<double> sums(planes());
    for (Index i = 0; i < rows.rows(); ++i) {
      if (planes() == 1) {
        scores(i, 1) = static_cast<T>(at_origin_(0) + detail::sparse_dot(rows.row(i), weights_.data()));
        scores(i, 0) = -scores(i, 1);
      } else {
        std::copy_n(at_origin_.data(), planes(), sums.data());
        detail::add_sparse_product(rows.row(i), weights_.data(), planes(), sums.data());
        scores.row(i) = Row<detail::Precise<T>>(sums.data(), planes()).template cast<T>();
      }
    }
  }

  static std::string_view kind() { return "linear"; }
  void write_to(Writer& out) const { out.put(center_.transpose(), by_feature(), at_center_, report_); }
  static LinearScorer read_from(Reader& in, Shape shape) {
    in.expect(shape.classes >= 2, "a linear model needs two classes");
    const Index count = detail::planes_for(shape.classes);
    const auto center = in.matrix<RowVector<T>>(1, shape.features, "the centre of a linear model");
    const auto weights = in.matrix<RowMatrix<T>>(shape.features, count, "a weight");
    RowMatrix<detail::Precise<T>> planes(shape.features + 1, count);
    planes.topRows(shape.features) = weights.template cast<double>();
    planes.row(shape.features) = in.matrix<RowVector<T>>(1, count, "a bias").template cast<double>();
    const auto report = in.get<Report>();
    in.expect(report.iterations >= 0, "the number of iterations is negative");
    return {planes, center.transpose(), report};
  }

 private:
  Index planes() const { return at_center_.size(); }
  Rows<T> by_feature() const { return {weights_.data(), center_.size(), planes()}; }

  Vector<T> center_;
  Vector<T> weights_;       ///< Feature after feature, then room for the spare lanes of a tile to read.
  RowVector<T> at_center_;  ///< The scores of `center_`.
  RowVector<detail::Precise<T>> at_origin_;  ///< In double, since sparse queries cannot be centred.
  Report report_;
};

}  // namespace discern
