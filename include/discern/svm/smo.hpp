#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <discern/core/memory.hpp>
#include <discern/simd/vector.hpp>
#include <discern/svm/dual.hpp>
#include <limits>

/// \file
/// Sequential minimal optimisation of a working set, with the second-order choice of pairs by Fan, Chen and Lin.

namespace discern::detail {

inline constexpr int largest_working_set = 256;

template <Real T>
struct SmoPartner {
  Index position;
  T gap;
};

/// A working set as the vector passes need it. Its gradient is measured from the middle of the first gap and in units
/// of that gap, so that float resolves it at any tolerance.
template <Real T>
struct SmoArrays {
  static constexpr T blocked = std::numeric_limits<T>::max() / 8;

  DualVariables* dual;
  const T* matrix;
  Index width;
  double unit;
  T* diagonal;
  T* gradient;
  T* cannot_rise;  ///< `blocked` or 0.
  T* cannot_fall;

  const T* row(Index i) const { return matrix + i * width; }

  /// Stands in for a curvature that is 0 or negative, as with equal rows or a kernel that fails Mercer's condition.
  T least_curvature(Index i) const {
    return std::max(epsilon<T> * std::abs(diagonal[i]), std::numeric_limits<T>::min() * T{1e6});
  }

  void note_bounds(Index i) const {
    cannot_rise[i] = dual->can_rise(i) ? 0 : blocked;
    cannot_fall[i] = dual->can_fall(i) ? 0 : blocked;
  }

  /// Raises one variable and lowers another by the best amount within their bounds. Returns it in the gradient's unit.
  DISCERN_INLINE T exchange(Index riser, Index faller) const {
    const T slope = gradient[riser] - gradient[faller];
    const T curvature = std::max(diagonal[riser] + diagonal[faller] - 2 * row(riser)[faller], least_curvature(riser));
    double& rising = dual->value[riser];
    double& falling = dual->value[faller];
    const double headroom = dual->upper[riser] - rising;
    const double legroom = falling - dual->lower[faller];
    const double step = std::min({unit * slope / curvature, headroom, legroom});
    if (!(step > 0)) {
      return 0;
    }
    rising = step == headroom ? dual->upper[riser] : rising + step;
    falling = step == legroom ? dual->lower[faller] : falling - step;
    note_bounds(riser);
    note_bounds(faller);
    // A step too small for T has still brought a variable to its bound, and must not read as the end.
    return std::max(static_cast<T>(step / unit), std::numeric_limits<T>::min());
  }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/svm/smo.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// Changes the values of a working set, with kernel `matrix`, until its gap has fallen from that of `start` to `goal`.
/// Returns the steps taken, at most `limit`. The set's own gradient is left as it was.
template <Real T>
Index optimize_working_set(DualVariables& set, const T* matrix, const Violation& start, double goal, Index limit) {
  const Index width = std::ssize(set.value);
  const ScratchRows<T> arrays(4, width);
  const SmoArrays<T> smo{&set, matrix, width, start.gap(), arrays.row(0), arrays.row(1), arrays.row(2), arrays.row(3)};
  for (Index i = 0; i < width; ++i) {
    smo.diagonal[i] = i < set.size() ? smo.row(i)[i] : 0;
    smo.gradient[i] = i < set.size() ? static_cast<T>((set.gradient[i] - start.middle()) / smo.unit) : 0;
    smo.note_bounds(i);
  }
  return dispatch([&](auto target) { return run_smo(target, smo, static_cast<T>(goal / smo.unit), limit); });
}

}  // namespace discern::detail
