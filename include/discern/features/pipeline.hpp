#pragma once

#include <discern/core/fit.hpp>
#include <discern/features/transform.hpp>
#include <discern/features/transformed.hpp>
#include <tuple>
#include <utility>

namespace discern {
namespace detail {

template <class Step, Real Scalar>
Samples<Scalar> transformed_rows(const Step& step, const TrainingSet<Scalar>& data) {
  return Samples<Scalar>::filled(data.rows(), step.outputs(), [&](OutputRows<Scalar> out) {
    parallel_blocks(data.rows(), step_blocks(step, data.features()), [&](Index first, Index count) {
      data.X.with_rows(first, count, [&](const Rows<Scalar>& rows) {
        step.checked_block(rows, {&out(first, 0), count, out.cols()});
      });
    });
  });
}

/// The training rows that the next step sees. A stream refers to `step`, and applies it in each pass.
template <class Step, Real Scalar>
TrainingSet<Scalar> transform_training_set(const Step& step, const TrainingSet<Scalar>& data) {
  return data.with_features(transformed_rows(step, data));
}
template <class Step, Real Scalar>
TrainingStream<Scalar> transform_training_set(const Step& step, const TrainingStream<Scalar>& data) {
  return data.with_features(step.outputs(), [&step](const auto& part) { return transformed_rows(step, part); });
}

template <class Step, class Data>
concept TransformsFeatures = requires(const Step& step, const Data& data) {
  { step.learn(data) } -> Transformer;
};

/// Whether all steps but the last transform features.
template <class Data, class First, class... Rest>
constexpr bool steps_lead_on() {
  if constexpr (sizeof...(Rest) == 0) {
    return true;
  } else {
    return TransformsFeatures<First, Data> && steps_lead_on<Data, Rest...>();
  }
}

}  // namespace detail

/// Steps that transform the features, and then a classifier: `Pipeline{Standardize{}, Knn{}}`. The last may also be a
/// clustering, or one more step.
///
/// It is a trainer itself, so cross-validation fits the steps on each fold's training rows alone.
template <class... Steps>
  requires(sizeof...(Steps) > 0)
struct Pipeline {
  using Last = std::tuple_element_t<sizeof...(Steps) - 1, std::tuple<Steps...>>;
  static constexpr bool semisupervised = (SemiSupervisedTrainer<Steps> || ...);

  std::tuple<Steps...> steps{};

  Pipeline() = default;
  explicit Pipeline(Steps... all) : steps(std::move(all)...) {}

  bool takes_missing() const { return detail::takes_missing(std::get<0>(steps)); }

  template <RowSource Data>
    requires detail::Trains<Last, Data> && (detail::steps_lead_on<Data, Steps...>())
  auto train(const Data& data) const {
    return train_from<0>(data);
  }

  template <RowSource Data>
    requires detail::Learns<Last, Data> && (detail::steps_lead_on<Data, Steps...>())
  auto learn(const Data& data) const {
    return learn_from<0>(data);
  }

 private:
  template <std::size_t N, class Data>
  auto train_from(const Data& data) const {
    if constexpr (N + 1 == sizeof...(Steps)) {
      return std::get<N>(steps).train(data);
    } else {
      auto step = std::get<N>(steps).learn(data);
      auto next = train_from<N + 1>(detail::transform_training_set(step, data));
      return Transformed<decltype(step), decltype(next)>(std::move(step), std::move(next), class_count(data));
    }
  }

  template <std::size_t N, class Data>
  auto learn_from(const Data& data) const {
    auto step = std::get<N>(steps).learn(data);
    if constexpr (N + 1 == sizeof...(Steps)) {
      return step;
    } else {
      auto next = learn_from<N + 1>(detail::transform_training_set(step, data));
      return Chained<decltype(step), decltype(next)>(std::move(step), std::move(next));
    }
  }
};

}  // namespace discern
