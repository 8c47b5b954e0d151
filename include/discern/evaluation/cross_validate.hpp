#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/evaluation/folds.hpp>
#include <stop_token>
#include <utility>
#include <vector>

namespace discern {

struct CrossValidationOptions {
  Index folds = 5;
  std::uint64_t seed = 0;
  Numbers weights{};            ///< For the fits. The accuracy counts every row once.
  ProgressCallback progress{};  ///< Called after each fold.
  std::stop_token stop{};
};

template <class Label>
struct CrossValidation {
  double mean = 0;                 ///< Of the folds' accuracies.
  double deviation = 0;            ///< Their standard deviation.
  std::vector<double> scores;      ///< Each fold's accuracy.
  std::vector<Label> predictions;  ///< For each row, by the model that did not see it.
  double fit_seconds = 0;          ///< Summed over the folds.
  double predict_seconds = 0;
};

namespace detail {

/// Fits on a fold's training rows and returns the class of each of its test rows.
template <Real Scalar, class Kind>
using FoldRunner =
    FunctionRef<std::vector<int>(const TrainingSet<Scalar, Kind>& train, const Kind& test, FunctionRef<void()> fitted)>;

template <Real Scalar, class Kind>
CrossValidation<int> run_folds(const TrainingSet<Scalar, Kind>& data, const CrossValidationOptions& options,
                               FoldRunner<Scalar, Kind> run) {
  const std::vector<int> fold_of = stratified_folds(data.y, data.classes, options.folds, options.seed);
  CrossValidation<int> result;
  result.predictions.resize(data.rows());
  for (Index fold = 0; fold < options.folds; ++fold) {
    data.monitor.check_stop();
    const Partition rows = hold_out(fold_of, fold);
    auto train = data.subset(rows.train);
    const std::vector<int> present = drop_weightless_rows(train);
    require(train.rows() > 0, "cross_validate: all rows of positive weight fall in fold ", fold,
            ", so none is left to fit");
    const Kind test = data.X.subset(rows.test);

    auto start = std::chrono::steady_clock::now();
    const auto lap = [&] {
      const auto previous = std::exchange(start, std::chrono::steady_clock::now());
      return std::chrono::duration<double>(start - previous).count();
    };
    const std::vector<int> winners = run(train, test, [&] { result.fit_seconds += lap(); });
    result.predict_seconds += lap();

    double right = 0;
    for (std::size_t i = 0; i < winners.size(); ++i) {
      result.predictions[rows.test[i]] = present[winners[i]];
      right += present[winners[i]] == data.y[rows.test[i]] ? 1 : 0;
    }
    result.scores.push_back(right / static_cast<double>(winners.size()));
    data.monitor.update({.stage = "folds", .done = fold + 1, .total = options.folds});
  }
  const Eigen::Map<const Eigen::ArrayXd> scores(result.scores.data(), options.folds);
  result.mean = scores.mean();
  result.deviation = std::sqrt((scores - result.mean).square().mean());
  return result;
}

}  // namespace detail

/// Estimates a trainer's accuracy on new data, by testing each of several stratified folds on a fit to the others.
template <class T, SampleMatrix Input, Labels List>
  requires Trainer<T, detail::ScalarOf<Input>, detail::SamplesOf<Input>> && (!PartialLabels<List>)
[[nodiscard]] CrossValidation<LabelOf<List>> cross_validate(const T& trainer, const Input& X, const List& y,
                                                            const CrossValidationOptions& options = {}) {
  using Scalar = detail::ScalarOf<Input>;
  using Kind = detail::SamplesOf<Input>;
  auto [classes, codes] = detail::encode_labels(y);
  const auto data = detail::checked_training_set(Kind(X), std::move(codes), classes.size(),
                                                 {options.weights, options.progress, options.stop});
  auto result = detail::run_folds<Scalar, Kind>(
      data, options, [&](const TrainingSet<Scalar, Kind>& train, const Kind& test, detail::FunctionRef<void()> fitted) {
        const auto scorer = trainer.train(train);
        fitted();
        return detail::predict_all(scorer, test, train.features(), train.classes);
      });
  return {
      result.mean,        result.deviation,      std::move(result.scores), detail::pick(classes, result.predictions),
      result.fit_seconds, result.predict_seconds};
}

}  // namespace discern
