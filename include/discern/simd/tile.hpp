#pragma once

#include <algorithm>
#include <discern/simd/panels.hpp>
#include <discern/simd/vector.hpp>

/// \file
/// The register-blocked tile that all methods share: a few rows against a few panels, with a pluggable step.

namespace discern::detail {

// A step says what one feature adds to the sum for a row and a point. Each has an overload of `add_step`.
struct Dot {};
struct SquaredDifference {};
struct AbsoluteDifference {};
struct LargestDifference {};

/// Whether tiles start from zero, or from what their output holds.
enum class Start { zero, output };

/// Where tiles write: row r's sum for point p is at `data[r * row_stride + p]`, spare lanes included.
template <Real T>
struct TileOutput {
  T* data;
  Index row_stride;
  Start start = Start::zero;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/simd/tile.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// Writes the sum of `step` over the features for every row and point, on the calling thread.
///
/// Each sum runs through the features in order, so its bits do not depend on the other rows or points. Callers keep
/// the output small enough for the cache, and finish it (argmin, `exp`, top-k) before they ask for more.
template <class Step, Real T>
void fill_tiles(Step step, const RowOperand<T>& rows, const PanelOperand<T>& points, const TileOutput<T>& out) {
  dispatch([&](auto target) { fill_tiles(target, step, rows, points, out); });
}

}  // namespace discern::detail
