#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/core/concepts.hpp>
#include <discern/core/error.hpp>
#include <discern/core/model.hpp>
#include <discern/decision/row_copies.hpp>
#include <discern/evaluation/folds.hpp>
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

/// The most equal rows that count as copies of one. More are a common value: new data will have it too, and a model
/// that lacked all of them might know nothing.
constexpr Index most_copies_among(Index rows) { return std::clamp<Index>(rows / 20, 2, 10); }

enum class HeldOut { scores, probabilities };

/// The rows with their scores or probabilities as features, from a model that was trained on the other folds. Copies of
/// a row would give it away, so they are held out together, and come back as one row with the weight of all.
///
/// The folds are stratified, and fewer than asked for if there are fewer rows. Every model knows every class. So the
/// only row of a class is never held out, and its answer is a training row's.
template <HeldOut What, class T, Real Scalar, class Kind>
TrainingSet<Scalar> held_out_answers(const T& trainer, const TrainingSet<Scalar, Kind>& data, Index folds,
                                     std::uint64_t seed, std::string_view caller) {
  require(folds >= 2, caller, ": folds = ", folds, ", but there must be at least 2");
  data.require_two_classes(caller);
  const RowCopies copies = row_copies(data, data.y, most_copies_among(data.rows()));
  const std::vector<int> y = pick(data.y, copies.firsts);
  std::vector<Index> class_rows(data.classes);
  for (const int label : y) {
    ++class_rows[label];
  }
  folds = std::min(folds, std::ssize(y));
  const std::vector<int> fold_of = stratified_folds(y, data.classes, folds, seed);
  const std::vector<int> fold_of_row = pick(fold_of, copies.set_of);
  const auto fill = [&](OutputRows<Scalar> answers) {
    for (Index fold = 0; fold < folds; ++fold) {
      data.monitor.update({.stage = "held-out folds", .done = fold, .total = folds});
      std::vector<Index> held_out = hold_out(fold_of_row, fold).test;
      std::erase_if(held_out, [&](Index row) { return class_rows[data.y[row]] == 1; });
      const auto scorer = train_without(trainer, data, held_out);
      const std::vector<Index> sets = hold_out(fold_of, fold).test;
      const Kind rows = data.X.subset(pick(copies.firsts, sets));
      Matrix<Scalar> part;
      if constexpr (What == HeldOut::scores) {
        part = score_all(scorer, rows, data.features(), data.classes);
      } else {
        part = probability_all(scorer, rows, data.features(), data.classes);
      }
      for (Index i = 0; i < part.rows(); ++i) {
        answers.row(sets[i]) = part.row(i);
      }
    }
  };
  return {
      Samples<Scalar>::filled(std::ssize(y), data.classes, fill), y, data.classes, copies.weights, {}, data.monitor};
}

}  // namespace discern::detail
