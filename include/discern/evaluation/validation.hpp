#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/evaluation/folds.hpp>
#include <discern/evaluation/measure.hpp>
#include <numeric>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

/// \file
/// What `cross_validate` and `grid_search` have in common: the options, the folds, and the scoring of a fold.

namespace discern {

struct CrossValidationOptions {
  Index folds = 5;
  std::uint64_t seed = 0;
  Measure measure = Measure::accuracy;
  Groups groups{};              ///< Rows with the same group label stay in one fold.
  Numbers weights{};            ///< For the fits. The measure counts every row once.
  ProgressCallback progress{};  ///< Called on the caller's thread, as folds are finished.
  std::stop_token stop{};       ///< A stop request makes the call throw.
};

namespace detail {

/// The rows that one fold trains on, and those that it tests.
template <Real Scalar, class Kind>
struct Fold {
  Index number;
  TrainingSet<Scalar, Kind> train;
  std::vector<int> classes;  ///< The number that each class of `train` has in the whole data.
  Kind test;
  std::vector<Index> test_rows;
  MeasureNeeds needs;

  /// What a scorer that was trained on `train` says about `test`.
  template <class S>
  Answers answers_of(const S& scorer) const {
    using Block = typename Kind::template Block<Scalar>;
    Answers answers{predict_all(scorer, test, train.features(), train.classes)};
    if constexpr (ProbabilisticScorer<S, Block>) {
      if (needs != MeasureNeeds::winners && has_probabilities<Block>(scorer)) {
        answers.probabilities = probability_all(scorer, test, train.features(), train.classes).template cast<double>();
        return answers;
      }
    }
    if (needs == MeasureNeeds::ranking) {
      answers.scores = score_all(scorer, test, train.features(), train.classes).template cast<double>();
    }
    return answers;
  }
};

/// How a model did on a fold's test rows.
struct FoldResult {
  double score = 0;
  std::vector<int> winners{};  ///< As classes of the whole data.
};

/// Deals labelled rows into folds, and judges what models say about each.
template <class = void>
class Validation {
 public:
  Validation(std::vector<int> y, int classes, const CrossValidationOptions& options)
      : y_(std::move(y)),
        classes_(classes),
        folds_(options.folds),
        measure_(options.measure),
        fold_of_(options.groups.numbers().empty()
                     ? stratified_folds(y_, classes, folds_, options.seed)
                     : grouped_folds(y_, classes, options.groups.numbers(), folds_, options.seed)) {
    for (Index fold = 0; measure_ == Measure::roc_auc && fold < folds_; ++fold) {
      require(encode_labels(pick(y_, hold_out(fold_of_, fold).test)).classes.size() > 1,
              "roc_auc needs two classes in every fold, but fold ", fold,
              " has only one. Choose fewer folds, or another measure");
    }
  }

  Index folds() const { return folds_; }
  Measure measure() const { return measure_; }

  /// A copy of the fold's rows. `data` has the labels that this was made for, with any features.
  template <Real Scalar, class Kind>
  Fold<Scalar, Kind> fold(const TrainingSet<Scalar, Kind>& data, Index number) const {
    Partition rows = hold_out(fold_of_, number);
    std::erase_if(rows.train, [&](Index row) { return data.weight(row) == 0; });
    require(!rows.train.empty(), "all rows of positive weight fall in fold ", number, ", so none is left to fit");
    auto train = data.subset(rows.train);
    std::vector<int> classes = train.drop_absent_classes();
    Kind test = data.X.subset(rows.test);
    return {number, std::move(train), std::move(classes), std::move(test), std::move(rows.test), needs_of(measure_)};
  }

  /// A class that the fold's training rows lack has no probability, and the lowest score.
  template <Real Scalar, class Kind>
  FoldResult judge(const Fold<Scalar, Kind>& fold, const Answers& answers) const {
    Answers whole{pick(fold.classes, answers.winners),
                  with_all_classes(answers.scores, fold.classes, -infinity<double>),
                  with_all_classes(answers.probabilities, fold.classes, 0)};
    const double score = measured(measure_, pick(y_, fold.test_rows), whole);
    return {score, std::move(whole.winners)};
  }

  /// Each row's class, from the winners on each fold.
  std::vector<int> predictions(const std::vector<std::vector<int>>& by_fold) const {
    std::vector<std::size_t> taken(folds_);
    std::vector<int> winners;
    winners.reserve(fold_of_.size());
    for (const int fold : fold_of_) {
      winners.push_back(by_fold[fold][taken[fold]++]);
    }
    return winners;
  }

 private:
  template <Real T>
  Matrix<T> with_all_classes(const Matrix<T>& values, std::span<const int> present, double absent) const {
    Matrix<T> all = Matrix<T>::Constant(values.rows(), classes_, absent);
    for (Index column = 0; column < values.cols(); ++column) {
      all.col(present[column]) = values.col(column);
    }
    return all;
  }

  std::vector<int> y_;
  int classes_;
  Index folds_;
  Measure measure_;
  std::vector<int> fold_of_;
};

/// The mean of the folds' scores, and their standard deviation.
inline std::pair<double, double> mean_and_deviation(const std::vector<double>& scores) {
  const auto count = static_cast<double>(scores.size());
  const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / count;
  const auto add_square = [&](double sum, double score) { return sum + (score - mean) * (score - mean); };
  return {mean, std::sqrt(std::accumulate(scores.begin(), scores.end(), 0.0, add_square) / count)};
}

/// The classes of `y`, and the rows as `trainer` takes them, once all is checked that can be without a fit.
template <class T, SampleMatrix Input, Labels List>
auto rows_to_validate(const T& trainer, const Input& X, const List& y, const CrossValidationOptions& options) {
  require(needs_of(options.measure) != MeasureNeeds::probabilities ||
              ProbabilisticTrainer<T, ScalarOf<Input>, SamplesOf<Input>>,
          name_of(options.measure), " needs probabilities, which this trainer lacks: wrap it in Calibrated");
  auto [classes, codes] = encode_labels(y);
  auto data = checked_training_set(samples_for(trainer, X), std::move(codes), classes.size(),
                                   {options.weights, options.progress, options.stop});
  return std::pair(std::move(classes), std::move(data));
}

}  // namespace detail
}  // namespace discern
