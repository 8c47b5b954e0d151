#pragma once

#include <chrono>
#include <discern/core/fit.hpp>
#include <discern/evaluation/validation.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace discern {

template <class Label>
struct CrossValidation {
  double mean = 0;                 ///< Of the folds' scores.
  double deviation = 0;            ///< Their standard deviation.
  std::vector<double> scores;      ///< Each fold's value of the measure.
  std::vector<Label> predictions;  ///< For each row, by the model that did not see it.
  double fit_seconds = 0;          ///< Summed over the folds.
  double predict_seconds = 0;
};

/// Estimates how a trainer does on new data, by testing each of several stratified folds on a fit to the others.
template <class T, SampleMatrix Input, Labels List>
  requires Trainer<T, detail::ScalarOf<Input>, detail::SamplesOf<Input>> && (!PartialLabels<List>)
[[nodiscard]] CrossValidation<LabelOf<List>> cross_validate(const T& trainer, const Input& X, const List& y,
                                                            const CrossValidationOptions& options = {}) {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  const auto [classes, data] = detail::rows_to_validate(trainer, X, y, options);
  const detail::Validation<> validation(data.y, data.classes, options);
  CrossValidation<LabelOf<List>> summary;
  std::vector<std::vector<int>> winners;
  for (Index number = 0; number < options.folds; ++number) {
    data.monitor.check_stop();
    const auto fold = validation.fold(data, number);
    const auto start = Clock::now();
    const auto scorer = trainer.train(fold.train);
    const auto fitted = Clock::now();
    const detail::Answers answers = fold.answers_of(scorer);
    summary.fit_seconds += Seconds(fitted - start).count();
    summary.predict_seconds += Seconds(Clock::now() - fitted).count();
    detail::FoldResult result = validation.judge(fold, answers);
    summary.scores.push_back(result.score);
    winners.push_back(std::move(result.winners));
    data.monitor.update({.stage = "folds", .done = number + 1, .total = options.folds});
  }
  std::tie(summary.mean, summary.deviation) = detail::mean_and_deviation(summary.scores);
  summary.predictions = detail::pick(classes, validation.predictions(winners));
  return summary;
}

}  // namespace discern
