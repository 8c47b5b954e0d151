#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/core/concepts.hpp>
#include <discern/core/error.hpp>
#include <discern/core/model.hpp>
#include <discern/evaluation/folds.hpp>
#include <discern/features/weighted_values.hpp>
#include <span>
#include <string_view>
#include <vector>

/// \file
/// What a trainer's model says about rows that it has not seen. A model flatters its own training rows, so thresholds,
/// priors and calibrations are set on these instead.

namespace discern::detail {

/// The scorer that is trained on all rows but `held_out`, which must leave a row of every class.
template <class T, Real Scalar, class Kind>
auto train_without(const T& trainer, const TrainingSet<Scalar, Kind>& data, std::span<const Index> held_out) {
  std::vector<bool> is_held_out(data.rows());
  for (const Index row : held_out) {
    is_held_out[row] = true;
  }
  std::vector<Index> kept;
  for (Index row = 0; row < data.rows(); ++row) {
    if (!is_held_out[row]) {
      kept.push_back(row);
    }
  }
  try {
    return trainer.train(data.subset(kept));
  } catch (const Error& error) {
    data.monitor.check_stop();
    fail(error.what(), " (with ", held_out.size(), " of the ", data.rows(), " rows held out)");
  }
}

enum class HeldOut { scores, probabilities };

/// Each row's scores or probabilities, from a model that was trained on the other folds. The folds are stratified.
///
/// Every model knows every class. So the only row of a class is never held out, and its answer is a training row's.
/// There are fewer folds than asked for if there are fewer rows.
template <HeldOut What, class T, Real Scalar, class Kind>
RowMatrix<Scalar> held_out_answers(const T& trainer, const TrainingSet<Scalar, Kind>& data, Index folds,
                                   std::uint64_t seed, std::string_view caller) {
  require(folds >= 2, caller, ": folds = ", folds, ", but there must be at least 2");
  data.require_two_classes(caller);
  const auto members = data.rows_by_class();
  folds = std::min(folds, data.rows());
  const std::vector<int> fold_of = stratified_folds(data.y, data.classes, folds, seed);
  RowMatrix<Scalar> answers(data.rows(), data.classes);
  for (Index fold = 0; fold < folds; ++fold) {
    data.monitor.update({.stage = "held-out folds", .done = fold, .total = folds});
    const std::vector<Index> rows = hold_out(fold_of, fold).test;
    std::vector<Index> held_out = rows;
    std::erase_if(held_out, [&](Index row) { return members[data.y[row]].size() == 1; });
    const auto scorer = train_without(trainer, data, held_out);
    Matrix<Scalar> part;
    if constexpr (What == HeldOut::scores) {
      part = score_all(scorer, data.X.subset(rows), data.features(), data.classes);
    } else {
      part = probability_all(scorer, data.X.subset(rows), data.features(), data.classes);
    }
    for (Index i = 0; i < part.rows(); ++i) {
      answers.row(rows[i]) = part.row(i);
    }
  }
  return answers;
}

}  // namespace discern::detail
