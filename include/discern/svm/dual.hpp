#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/matrix.hpp>
#include <discern/simd/panels.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// The variables of an SVM's dual problem, written with b = y alpha so that the labels appear only in the bounds:
///
///     maximise y'b - b'Kb / 2   subject to   sum(b) = 0,   0 <= b <= C where y = 1,   -C <= b <= 0 where y = -1.
///
/// At the optimum, no variable that can rise has a larger gradient than one that can fall. The arrays of numbers are
/// padded to whole panels with variables that can do neither.
struct DualVariables {
  std::vector<Index> rows;  ///< Of the training set.
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> value;
  std::vector<double> gradient;  ///< y - Kb

  explicit DualVariables(Index count)
      : rows(count), lower(round_up(count, panel_width)), upper(lower), value(lower), gradient(lower) {}

  Index size() const { return std::ssize(rows); }
  double label(Index i) const { return lower[i] < 0 ? -1 : 1; }
  bool can_rise(Index i) const { return value[i] < upper[i]; }
  bool can_fall(Index i) const { return value[i] > lower[i]; }
  bool is_free(Index i) const { return can_rise(i) && can_fall(i); }

  DualVariables subset(std::span<const Index> positions) const {
    DualVariables part(std::ssize(positions));
    for (Index i = 0; i < part.size(); ++i) {
      part.rows[i] = rows[positions[i]];
      part.lower[i] = lower[positions[i]];
      part.upper[i] = upper[positions[i]];
      part.value[i] = value[positions[i]];
      part.gradient[i] = gradient[positions[i]];
    }
    return part;
  }

  Index count_free() const {
    Index count = 0;
    for (Index i = 0; i < size(); ++i) {
      count += static_cast<Index>(can_rise(i)) & static_cast<Index>(can_fall(i));  // No branch to mispredict.
    }
    return count;
  }

  /// y'b, the sum of the alphas.
  double total() const {
    double sum = 0;
    for (const double signed_alpha : value) {
      sum += std::abs(signed_alpha);
    }
    return sum;
  }

  /// b'Kb, which is |w|^2.
  double squared_norm() const {
    double sum = 0;
    for (Index i = 0; i < size(); ++i) {
      sum += value[i] * (label(i) - gradient[i]);
    }
    return sum;
  }
};

/// How far variables are from their optimum.
struct Violation {
  double highest = -infinity<double>;  ///< The largest gradient of a variable that can rise.
  double lowest = infinity<double>;    ///< The least gradient of a variable that can fall.

  double gap() const { return highest - lowest; }
  double middle() const { return (highest + lowest) / 2; }
  /// Whether a variable with this gradient is at a bound, and forms a violating pair with no other.
  bool settles(double gradient) const { return std::max(lowest - gradient, gradient - highest) > 0; }
};

}  // namespace discern::detail
