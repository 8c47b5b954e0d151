#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/concepts.hpp>
#include <discern/core/error.hpp>
#include <discern/core/input.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/misuse.hpp>
#include <discern/core/model.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/training_set.hpp>
#include <numeric>
#include <stop_token>
#include <utility>
#include <vector>

namespace discern {

struct FitOptions {
  Numbers weights{};            ///< One for each row: 2 equals the row given twice, and 0 the row left out.
  ProgressCallback progress{};  ///< Called on the caller's thread.
  std::stop_token stop{};       ///< A stop request makes `fit` throw.
};

namespace detail {

template <class Input>
using ScalarOf = typename SamplesOf<Input>::Scalar;

template <class T, class Input>
concept TrainerFor = Trainer<T, ScalarOf<Input>, SamplesOf<Input>>;
template <class T, class Input>
concept LearnerFor = Learner<T, ScalarOf<Input>, SamplesOf<Input>>;

/// It keeps the deleted overloads of `fit` from other people's calls. Test it last, since it compiles the method.
template <class T>
concept Method = Trainer<T> || Learner<T>;

/// The first row is called `row_offset`.
inline void check_each_weight(const std::vector<double>& weights, Index rows, Index row_offset = 0) {
  require(std::ssize(weights) == rows, "there are ", weights.size(), " weights for ", rows, " rows");
  for (Index row = 0; row < rows; ++row) {
    require(std::isfinite(weights[row]) && weights[row] >= 0, "the weight of row ", row_offset + row, " is ",
            weights[row], ", but weights must be finite and not negative");
  }
}

inline void check_total_weight(double total) {
  require(total > 0, "all weights are 0, so there is no row to learn from");
  require(std::isfinite(total), "the sum of the weights overflows: scale them down");
}

inline void check_weights(const std::vector<double>& weights, Index rows) {
  check_each_weight(weights, rows);
  check_total_weight(std::accumulate(weights.begin(), weights.end(), 0.0));
}

template <class Kind>
TrainingSet<typename Kind::Scalar, Kind> checked_training_set(Kind X, const FitOptions& options) {
  require(X.rows() > 0, "there are no training rows");
  require(X.cols() > 0, "the training rows have no features");
  X.check_finite();
  if (!options.weights.empty()) {
    check_weights(options.weights, X.rows());
  }
  return {.X = std::move(X), .weights = options.weights, .monitor = {options.progress, options.stop}};
}

/// The same with labels. Rows of weight 0 are still there.
template <class Kind>
auto checked_training_set(Kind X, std::vector<int> codes, std::size_t classes, const FitOptions& options) {
  require(std::ssize(codes) == X.rows(), "there are ", codes.size(), " labels for ", X.rows(), " rows");
  auto data = checked_training_set(std::move(X), options);
  data.y = std::move(codes);
  data.classes = static_cast<int>(classes);
  return data;
}

/// Leaves out the rows of weight 0, and the classes that then have none. Returns the former numbers of the others.
template <Real Scalar, class Kind>
std::vector<int> drop_weightless_rows(TrainingSet<Scalar, Kind>& data) {
  std::vector<Index> kept;
  for (Index row = 0; row < data.rows(); ++row) {
    if (data.weight(row) > 0) {
      kept.push_back(row);
    }
  }
  if (std::ssize(kept) < data.rows()) {
    const Monitor monitor = data.monitor;
    data = data.subset(kept);
    data.monitor = monitor;
  }
  return data.drop_absent_classes();
}

/// Runs `work` between the first and the last report of progress, which every fit gives.
template <class Work>
auto with_progress(const Monitor& monitor, const Work& work) {
  monitor.update({.stage = "fit", .done = 0, .total = 1});
  auto result = work();
  monitor.update({.stage = "fit", .done = 1, .total = 1});
  return result;
}

}  // namespace detail

/// Fits a classifier to the rows of `X` and their labels `y`. The model keeps no reference to either.
///
/// For a semi-supervised trainer the labels may be `std::optional`, and empty where they are not known.
template <class T, SampleMatrix Input, Labels List>
  requires detail::TrainerFor<T, Input> && (SemiSupervisedTrainer<T> || !PartialLabels<List>)
[[nodiscard]] auto fit(const T& trainer, const Input& X, const List& y, const FitOptions& options = {}) {
  auto [classes, codes] = detail::encode_training_labels(y);
  auto data = detail::checked_training_set(detail::samples_for(trainer, X), std::move(codes), classes.size(), options);
  if (std::ranges::count(data.weights, 0.0) > 0) {
    classes = detail::pick(classes, detail::drop_weightless_rows(data));
  }
  auto scorer = detail::with_progress(data.monitor, [&] { return trainer.train(data); });
  return detail::make_model(std::move(scorer), std::move(classes), data.features());
}

/// Fits a method that needs no labels, such as a clustering or a scaling.
template <class T, SampleMatrix Input>
  requires detail::LearnerFor<T, Input>
[[nodiscard]] auto fit(const T& learner, const Input& X, const FitOptions& options = {}) {
  const auto data = detail::checked_training_set(detail::samples_for(learner, X), options);
  return detail::with_progress(data.monitor, [&] { return learner.learn(data); });
}

/// \cond
template <class T, class Input, Labels List,
          detail::Misuse Cause = "X must be a SampleMatrix: an Eigen matrix of float or double">
  requires(!SampleMatrix<Input>) && detail::Method<T>
auto fit(const T&, const Input&, const List&, const FitOptions& = {}) = delete;

template <class T, detail::EigenList Input,
          detail::Misuse Cause = "X must be a SampleMatrix: an Eigen matrix of float or double">
  requires(!SampleMatrix<Input>) && detail::Method<T>
auto fit(const T&, const Input&, const FitOptions& = {}) = delete;

template <class T, SampleMatrix Input, class List,
          detail::Misuse Cause = "y must be Labels: a sized range or an Eigen vector of an ordered type">
  requires(!Labels<List> && !std::same_as<List, FitOptions>) && detail::Method<T>
auto fit(const T&, const Input&, const List&, const FitOptions& = {}) = delete;

template <class T, SampleMatrix Input, PartialLabels List,
          detail::Misuse Cause = "only a SemiSupervisedTrainer, such as SelfTraining, takes optional labels">
  requires(!SemiSupervisedTrainer<T>) && detail::TrainerFor<T, Input>
auto fit(const T&, const Input&, const List&, const FitOptions& = {}) = delete;

template <class T, SampleMatrix Input, Labels List,
          detail::Misuse Cause = "this Trainer needs dense rows, not sparse ones or sequences">
  requires(!detail::TrainerFor<T, Input>) && Trainer<T>
auto fit(const T&, const Input&, const List&, const FitOptions& = {}) = delete;

template <class T, SampleMatrix Input, Labels List,
          detail::Misuse Cause = "a Learner takes no labels: call fit(method, X)">
  requires(!detail::TrainerFor<T, Input> && !Trainer<T>) && Learner<T>
auto fit(const T&, const Input&, const List&, const FitOptions& = {}) = delete;

template <class T, SampleMatrix Input, detail::Misuse Cause = "a Trainer needs labels: call fit(method, X, y)">
  requires(!detail::LearnerFor<T, Input>) && detail::TrainerFor<T, Input>
auto fit(const T&, const Input&, const FitOptions& = {}) = delete;
/// \endcond

/// The type of a fitted classifier, for members and signatures.
template <class T, Real Scalar = double, class Label = int>
using Model = decltype(fit(std::declval<T>(), std::declval<Matrix<Scalar>>(), std::declval<std::vector<Label>>()));

}  // namespace discern
