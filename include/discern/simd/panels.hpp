#pragma once

#include <algorithm>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>

namespace discern::detail {

/// The points in a panel. It is a whole number of vectors on every target, so the layout depends on none of them.
inline constexpr Index panel_width = 16;

/// The left operand of a tile: rows, whose values are broadcast one at a time.
template <Real T>
struct RowOperand {
  const T* data;
  Index rows;
  Index row_stride;
  Index feature_stride = 1;

  RowOperand slice(Index first, Index count) const {
    return {data + first * row_stride, count, row_stride, feature_stride};
  }
};

template <Real T>
RowOperand<T> row_operand(const Rows<T>& rows) {
  return {rows.data(), rows.rows(), rows.cols()};
}

/// The right operand of a tile: panels of points, one point in each lane.
///
/// A row-major matrix whose width is a multiple of `panel_width` is one too, with its columns as the points: its
/// `panel_stride` is `panel_width`, and its `feature_stride` is its width.
template <Real T>
struct PanelOperand {
  const T* data;
  Index panels;
  Index features;
  Index panel_stride;
  Index feature_stride = panel_width;

  PanelOperand slice(Index first, Index count) const {
    return {data + first * panel_stride, count, features, panel_stride, feature_stride};
  }
};

/// Points packed for the tiles: each panel holds feature 0 of its 16 points, then feature 1, and so on.
template <Real T>
class Panels {
 public:
  Panels() = default;

  /// Room for `points`, to be filled by `set`. The spare lanes of the last panel hold zeros.
  Panels(Index points, Index features) { resize(points, features); }

  /// Packs the rows of a matrix.
  template <DenseMatrix Points>
  explicit Panels(const Points& points) : Panels(points.rows(), points.cols()) {
    const auto& evaluated = points.eval();
    for (Index point = 0; point < points_; ++point) {
      for (Index feature = 0; feature < features_; ++feature) {
        values_[offset(point) + feature * panel_width] = static_cast<T>(evaluated(point, feature));
      }
    }
  }

  /// The same room in the memory that is already there. All points must be set again.
  void resize(Index points, Index features) {
    points_ = points;
    features_ = features;
    values_.resize(padded_points() * features);
    std::fill(values_.end() - std::min(std::ssize(values_), panel_width * features), values_.end(), T{0});
  }

  void set(Index point, const T* values) {
    T* lane = values_.data() + offset(point);
    for (Index feature = 0; feature < features_; ++feature) {
      lane[feature * panel_width] = values[feature];
    }
  }
  void get(Index point, T* values) const {
    for (Index feature = 0; feature < features_; ++feature) {
      values[feature] = lane(point)[feature * panel_width];
    }
  }

  /// The points, one in each row.
  RowMatrix<T> unpacked() const {
    RowMatrix<T> rows(points_, features_);
    for (Index point = 0; point < points_; ++point) {
      get(point, rows.data() + point * features_);
    }
    return rows;
  }

  Index points() const { return points_; }
  Index features() const { return features_; }
  Index panels() const { return divide_up(points_, panel_width); }
  /// The points rounded up to whole panels: the width of a tile's output.
  Index padded_points() const { return panels() * panel_width; }

  /// A point's first feature. The others follow `panel_width` apart.
  const T* lane(Index point) const { return values_.data() + offset(point); }
  const T* panel(Index panel) const { return values_.data() + panel * panel_width * features_; }
  T* panel(Index panel) { return values_.data() + panel * panel_width * features_; }
  PanelOperand<T> operand() const { return {values_.data(), panels(), features_, panel_width * features_}; }

 private:
  Index offset(Index point) const {
    const Index lane = point & (panel_width - 1);
    return (point - lane) * features_ + lane;
  }

  Index points_ = 0;
  Index features_ = 0;
  Buffer<T> values_;
};

}  // namespace discern::detail
