#pragma once

#include <algorithm>
#include <discern/core/matrix.hpp>
#include <discern/linear/design.hpp>
#include <discern/simd/powers_of_two.hpp>
#include <numbers>
#include <tuple>
#include <utility>

/// \file
/// The losses that the Newton method minimises, as functions of each row's scores.

namespace discern::detail {

/// With slack = 1 - sign * score, the largest value of alpha slack - (alpha - anchor)^2 / (2 stiffness) for an alpha
/// from `least` to `most`.
///
/// Without anchors and with stiffness 2C, this is C slack^2 if alpha is unbounded, and the squared hinge if it is not
/// negative. With `most` = C it is a smoothed hinge, whose minimiser is the hinge's own once the anchors are its
/// alphas.
struct MarginLoss {
  double stiffness;
  double least = 0;
  double most = infinity<double>;
  const double* anchors = nullptr;  ///< One for each row and spare lane, or null for zeros.

  double scale() const { return stiffness; }
};

/// -c ln(the probability of the row's class), by the logistic function of one score or the softmax of several.
struct LogLoss {
  double c;

  double scale() const { return c; }
};

/// A block's lines. The loss is taken at scores + step * changes, and writes its derivatives by each score.
struct LossBlock {
  Index first;  ///< The number of its first row.
  Index outputs;
  const double* targets;  ///< For one output -1 or 1, and for several the row's class.
  const double* weights;  ///< 0 in spare lanes.
  const double* scores;
  const double* changes;
  double* slopes;
  double* curvatures;

  /// With several outputs, where row i's value for its own class lies.
  Index own(Index i) const { return static_cast<Index>(targets[i]) * design_block_rows + i; }
};

/// An objective and its derivatives by the step.
struct LinePoint {
  double value = 0;
  double slope = 0;
  double curvature = 0;
  double reach = 0;  ///< The largest change among the scores whose curvature varies smoothly with them.

  static auto fields(auto& self) { return std::tie(self.value, self.slope, self.curvature, self.reach); }

  LinePoint& operator+=(const LinePoint& other) {
    value += other.value;
    slope += other.slope;
    curvature += other.curvature;
    reach = std::max(reach, other.reach);
    return *this;
  }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/linear/loss.inl"
#include <discern/simd/for_each_target.hpp>
