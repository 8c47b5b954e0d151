#pragma once

#include <concepts>
#include <discern/core/matrix.hpp>
#include <discern/core/row_source.hpp>
#include <discern/core/samples.hpp>
#include <discern/core/training_set.hpp>
#include <ranges>
#include <span>

namespace discern {

/// A fitted model that labels samples: what `fit` returns for every method.
template <class C, class Queries = Eigen::MatrixXd, class Query = Eigen::RowVectorXd>
concept Classifier = requires(const C& model, const Queries& Q, const Query& x) {
  { model.classes() } -> std::ranges::random_access_range;
  { model.features() } -> std::convertible_to<Index>;
  { model.scores(Q) } -> DenseMatrix;
  { model.predict(Q) } -> std::ranges::random_access_range;
  { model.predict_one(x) } -> std::convertible_to<std::ranges::range_value_t<decltype(model.classes())>>;
};

/// A classifier that also gives each class's probability.
template <class C, class Queries = Eigen::MatrixXd, class Query = Eigen::RowVectorXd>
concept ProbabilisticClassifier = Classifier<C, Queries, Query> && requires(const C& model, const Queries& Q) {
  { model.probabilities(Q) } -> DenseMatrix;
};

/// What a method supplies: `score_block(rows, scores)` writes one score for each row and class, larger for better.
///
/// The rows are checked. It runs on one thread, takes its working memory from `detail::Scratch`, and gives a row the
/// same bits in any block. A scorer may add
/// - `probability_block(rows, probabilities)`;
/// - `predict_block(rows, std::span<int> classes)`, to break ties its own way or to be quicker than an argmax;
/// - `block_rows()`, the most rows that it wants at once;
/// - `row_work()`, about how many multiply-adds a row takes, so that a small batch starts no threads;
/// - `decide_block(rows, classes, std::span<int> decisions)`, which may decline a row, for the model's `decide`;
/// - `takes_missing()`, true to receive NaN for missing values;
/// - the members of `Savable`;
/// - `using AnyWidth = void`, to receive queries of any number of features;
/// - `template <class Label> using Model`, a class derived from `ClassifierModel`, for members that need the labels.
///
/// Its other public members, such as `report()`, become the model's.
template <class S, class Block = Rows<typename S::Scalar>>
concept Scorer = requires(const S& scorer, const Block& rows, OutputRows<typename S::Scalar> scores) {
  scorer.score_block(rows, scores);
};

template <class S, class Block = Rows<typename S::Scalar>>
concept ProbabilisticScorer = requires(const S& scorer, const Block& rows, OutputRows<typename S::Scalar> out) {
  scorer.probability_block(rows, out);
};

namespace detail {

template <class T, class Data>
concept Trains = requires(const T& trainer, const Data& data) {
  requires std::same_as<typename decltype(trainer.train(data))::Scalar, typename Data::Scalar>;
};

template <class T, class Data>
concept Learns = requires(const T& learner, const Data& data) { learner.learn(data); };

}  // namespace detail

/// A method's options: `train(data)` returns its scorer.
template <class T, class Scalar = double, class Kind = Samples<Scalar>>
concept Trainer = detail::Trains<T, TrainingSet<Scalar, Kind>>;

/// A trainer whose models give probabilities.
template <class T, class Scalar = double, class Kind = Samples<Scalar>>
concept ProbabilisticTrainer =
    Trainer<T, Scalar, Kind> && requires(const T& trainer, const TrainingSet<Scalar, Kind>& data) {
      { trainer.train(data) } -> ProbabilisticScorer<typename Kind::template Block<Scalar>>;
    };

/// A trainer that also learns from rows whose class is `unlabelled`. It says so with `static constexpr bool
/// semisupervised = true`.
template <class T>
concept SemiSupervisedTrainer = T::semisupervised;

/// The options of a method that needs no labels, such as a clustering or a scaling: `learn(data)` returns its model.
template <class T, class Scalar = double, class Kind = Samples<Scalar>>
concept Learner = detail::Learns<T, TrainingSet<Scalar, Kind>>;

/// A distance: any callable on two vectors that gives a number. The first is the query.
template <class M, class Scalar = double>
concept Metric = std::copy_constructible<M> && requires(const M& metric, const Row<Scalar>& x) {
  { metric(x, x) } -> std::convertible_to<double>;
};

}  // namespace discern
