#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>

namespace discern {

struct VcBoundOptions {
  double empirical_risk = 0;  ///< The share of the training rows that the model gets wrong.
  Index vc_dimension = 0;     ///< Of the family that the model was chosen from: d + 1 for hyperplanes in d features.
  Index samples = 0;          ///< The number of training rows.
  double eta = 0.05;          ///< The chance that the bound fails.
};

/// Vapnik's bound on the true error of a two-class model: R + sqrt((h (ln(2n/h) + 1) - ln(eta/4)) / n).
///
/// It holds with probability 1 - eta over the draw of the rows, whatever their distribution. A value of 1 or more says
/// nothing. The formula would fall again once h passes 2n, where a family can fit any labels, so h stops counting
/// there.
inline double vc_bound(const VcBoundOptions& options) {
  using detail::require;
  const auto [risk, dimension, samples, eta] = options;
  require(risk >= 0 && risk <= 1, "vc_bound: empirical_risk = ", risk, ", but it must lie between 0 and 1");
  require(dimension >= 1, "vc_bound: vc_dimension = ", dimension, ", but it must be at least 1");
  require(samples >= 1, "vc_bound: samples = ", samples, ", but it must be at least 1");
  require(eta > 0 && eta < 1, "vc_bound: eta = ", eta, ", but it must lie strictly between 0 and 1");
  const auto n = static_cast<double>(samples);
  const double h = std::min(static_cast<double>(dimension), 2 * n);
  return risk + std::sqrt((h * (std::log(2 * n / h) + 1) - std::log(eta / 4)) / n);
}

}  // namespace discern
