#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/evaluation/class_columns.hpp>
#include <span>

namespace discern {
namespace detail {

template <Real T>
double mean_log_loss(std::span<const int> truth, const Matrix<T>& probabilities) {
  require(std::ssize(truth) == probabilities.rows(), "log_loss: there are ", truth.size(), " true labels, but ",
          probabilities.rows(), " rows of probabilities");
  require(!truth.empty(), "log_loss: there are no labels to compare");
  constexpr double rounding = 1e-3;
  double sum = 0;
  for (Index row = 0; row < probabilities.rows(); ++row) {
    require(probabilities.row(row).minCoeff() >= 0 && std::abs(probabilities.row(row).sum() - 1) <= rounding,
            "log_loss: row ", row, " does not hold probabilities, which are at least 0 and sum to 1");
    sum -= std::log(std::clamp(truth[row] == unlabelled ? 0 : probabilities(row, truth[row]), epsilon<double>, 1.0));
  }
  return sum / static_cast<double>(truth.size());
}

}  // namespace detail

/// The mean of minus the natural logarithm of the true class's probability; smaller is better. A probability counts as
/// at least 2^-52, so one row adds at most 36.04.
///
/// `probabilities` has a column for each of the sorted labels in `truth`.
template <Labels Truth>
double log_loss(const Truth& truth, const NumberMatrix& probabilities) {
  return detail::mean_log_loss(detail::true_columns(truth, probabilities.cols(), "log_loss"), probabilities);
}

/// The same with a column for each of a model's `classes`. Any other label has probability 0.
template <Labels Truth, Labels Classes>
double log_loss(const Truth& truth, const NumberMatrix& probabilities, const Classes& classes) {
  return detail::mean_log_loss(detail::true_columns(truth, classes, probabilities.cols(), "log_loss"), probabilities);
}

}  // namespace discern
