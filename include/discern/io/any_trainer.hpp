#pragma once

#include <concepts>
#include <discern/core/fit.hpp>
#include <discern/io/any_scorer.hpp>
#include <functional>
#include <utility>

namespace discern {

/// Holds any trainer of dense rows: for a list of different methods, or for one that is chosen at run time.
///
/// Its model scores, predicts and saves like the held trainer's, but has none of that one's own members. Asking it for
/// probabilities that the method lacks is an error at run time.
template <Real T = double, RowSource Data = TrainingSet<T>>
class AnyTrainer {
 public:
  template <class Held>
    requires(!std::same_as<Held, AnyTrainer>) && detail::Trains<Held, Data>
  AnyTrainer(Held trainer)
      : takes_missing_(detail::takes_missing(trainer)), train_([held = std::move(trainer)](const Data& data) {
          auto scorer = held.train(data);
          return detail::AnyScorer<T>(std::move(scorer), {data.features(), class_count(data)});
        }) {}

  bool takes_missing() const { return takes_missing_; }
  detail::AnyScorer<T> train(const Data& data) const { return train_(data); }

 private:
  bool takes_missing_;
  std::function<detail::AnyScorer<T>(const Data&)> train_;
};

/// The same for `fit` on a source of batches.
template <Real T = double>
using AnyStreamTrainer = AnyTrainer<T, TrainingStream<T>>;

}  // namespace discern
