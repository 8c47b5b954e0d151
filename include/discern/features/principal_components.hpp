#pragma once

#include <cmath>
#include <discern/core/archive.hpp>
#include <discern/core/memory.hpp>
#include <discern/simd/tile.hpp>
#include <string_view>
#include <utility>

namespace discern {

/// A fitted `Pca`: each output is a sample's offset from the mean along one direction.
template <Real T>
class PrincipalComponents {
  using Double = detail::Precise<T>;

 public:
  using Scalar = T;

  PrincipalComponents(RowVector<Double> mean, RowMatrix<Double> directions, Vector<Double> variances,
                      double total_variance, bool whiten)
      : mean_(std::move(mean)),
        directions_(std::move(directions)),
        variances_(std::move(variances)),
        total_variance_(total_variance),
        whiten_(whiten),
        center_(mean_.template cast<T>()),
        at_center_(outputs()) {
    RowMatrix<Double> axes = directions_;
    for (Index i = 0; i < outputs(); ++i) {
      if (whiten) {
        axes.row(i) *= variances_(i) > 0 ? 1 / std::sqrt(variances_(i)) : 0;
      }
      at_center_(i) = static_cast<T>(axes.row(i).dot(center_.template cast<double>() - mean_));
    }
    axes_ = detail::Panels<T>(axes);
  }

  const RowVector<Double>& mean() const { return mean_; }
  /// A unit vector in each row, the widest first. Its largest entry is positive, or the first of those that all but
  /// tie.
  const RowMatrix<Double>& directions() const { return directions_; }
  /// The training rows' variance along each direction, dividing by n. It is 0 where it is lost in rounding.
  const Vector<Double>& variances() const { return variances_; }
  /// Each direction's share of the variance of all features.
  Vector<Double> variance_shares() const { return variances_ / (total_variance_ > 0 ? total_variance_ : 1); }

  Index outputs() const { return directions_.rows(); }

  Index row_work() const { return outputs() * center_.size(); }

  void transform_block(const Rows<T>& rows, OutputRows<T> out) const {
    const detail::ScratchRows<T> centered(rows.rows(), rows.cols());
    const detail::ScratchRows<T> padded(rows.rows(), axes_.padded_points());
    for (Index row = 0; row < rows.rows(); ++row) {
      centered.output().row(row) = rows.row(row) - center_;
    }
    detail::fill_tiles(detail::Dot{}, detail::row_operand(centered.input()), axes_.operand(),
                       {padded.data(), axes_.padded_points()});
    out = padded.input().leftCols(outputs()).rowwise() + at_center_;
  }

  static std::string_view kind() { return "pca"; }
  void write_to(Writer& out) const { out.put(mean_, directions_, variances_, total_variance_, whiten_); }
  static PrincipalComponents read_from(Reader& in, Shape shape) {
    auto mean = in.matrix<RowVector<Double>>(1, shape.features, "the mean of a PCA");
    auto directions = in.matrix<RowMatrix<Double>>(Reader::any, shape.features, "a direction of a PCA");
    auto variances = in.matrix<Vector<Double>>(directions.rows(), 1, "the variance of a PCA");
    const auto total = in.finite<double>("the variance of a PCA");
    in.expect(variances.minCoeff() >= 0 && total >= 0, "the variance of a PCA is negative");
    return {std::move(mean), std::move(directions), std::move(variances), total, in.get<bool>()};
  }

 private:
  RowVector<Double> mean_;
  RowMatrix<Double> directions_;
  Vector<Double> variances_;
  double total_variance_;
  bool whiten_;
  RowVector<T> center_;     ///< The mean, rounded.
  RowVector<T> at_center_;  ///< The outputs there.
  detail::Panels<T> axes_;
};

}  // namespace discern
