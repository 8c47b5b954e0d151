#pragma once

#include <discern/core/fit.hpp>
#include <discern/features/transform.hpp>
#include <span>
#include <tuple>
#include <utility>

namespace discern {

/// A fitted step in front of a scorer, which may be another of these.
template <Transformer Step, class Next>
class Transformed {
 public:
  using Scalar = typename Step::Scalar;

  Transformed(Step step, Next next, Index classes)
      : step_(std::move(step)), next_(std::move(next)), classes_(classes) {}

  /// The fitted step at position N. The last is the classifier, whose members work on the transformed features.
  template <std::size_t N>
  const auto& step() const {
    if constexpr (N == 0) {
      return step_;
    } else if constexpr (requires { next_.template step<0>(); }) {
      return next_.template step<N - 1>();
    } else {
      static_assert(N == 1, "the pipeline has no such step");
      return next_;
    }
  }

  auto report() const
    requires requires(const Next& next) { next.report(); }
  {
    return next_.report();
  }

  void score_block(const Rows<Scalar>& rows, OutputRows<Scalar> scores) const {
    pass(rows, [&](const Rows<Scalar>& transformed) { next_.score_block(transformed, scores); });
  }

  void probability_block(const Rows<Scalar>& rows, OutputRows<Scalar> probabilities) const
    requires ProbabilisticScorer<Next>
  {
    pass(rows, [&](const Rows<Scalar>& transformed) { next_.probability_block(transformed, probabilities); });
  }

  void predict_block(const Rows<Scalar>& rows, std::span<int> winners) const {
    pass(rows, [&](const Rows<Scalar>& transformed) { detail::predict_block(next_, transformed, classes_, winners); });
  }

  Index block_rows() const { return detail::block_rows(next_, step_.outputs(), classes_); }

 private:
  template <class Use>
  void pass(const Rows<Scalar>& rows, const Use& use) const {
    const detail::ScratchRows<Scalar> transformed(rows.rows(), step_.outputs());
    step_.checked_block(rows, transformed.output());
    use(transformed.input());
  }

  Step step_;
  Next next_;
  Index classes_;
};

namespace detail {

/// The training set that the next step sees.
template <class Step, Real Scalar>
TrainingSet<Scalar> transform_training_set(const Step& step, const TrainingSet<Scalar>& data) {
  return data.with_features(Samples<Scalar>::filled(data.rows(), step.outputs(), [&](OutputRows<Scalar> out) {
    parallel_blocks(data.rows(), cache_block_rows(data.features() + out.cols()), [&](Index first, Index count) {
      data.X.with_rows(first, count, [&](const Rows<Scalar>& rows) {
        step.checked_block(rows, {&out(first, 0), count, out.cols()});
      });
    });
  }));
}

}  // namespace detail

/// Steps that transform the features, and then a classifier: `Pipeline{Standardize{}, Knn{}}`.
///
/// It is a trainer itself, so cross-validation fits the steps on each fold's training rows alone.
template <class... Steps>
  requires(sizeof...(Steps) > 0)
struct Pipeline {
  static constexpr bool semisupervised = (SemiSupervisedTrainer<Steps> || ...);

  std::tuple<Steps...> steps{};

  Pipeline() = default;
  explicit Pipeline(Steps... all) : steps(std::move(all)...) {}

  template <Real Scalar>
  auto train(const TrainingSet<Scalar>& data) const {
    return train_from<0>(data);
  }

 private:
  template <std::size_t N, Real Scalar>
  auto train_from(const TrainingSet<Scalar>& data) const {
    using Step = std::tuple_element_t<N, std::tuple<Steps...>>;
    if constexpr (N + 1 == sizeof...(Steps)) {
      static_assert(Trainer<Step, Scalar>, "the last step of a pipeline must be a classifier");
      return std::get<N>(steps).train(data);
    } else {
      static_assert(Learner<Step, Scalar>, "the steps before a pipeline's last must transform features");
      auto step = std::get<N>(steps).learn(data);
      auto next = train_from<N + 1>(detail::transform_training_set(step, data));
      return Transformed<decltype(step), decltype(next)>(std::move(step), std::move(next), data.classes);
    }
  }
};

}  // namespace discern
