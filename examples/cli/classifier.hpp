// One type for the trainers of all methods, so that pipelines, wrappers and folds are compiled once.
#pragma once

#include <any>
#include <discern/core/batches.hpp>
#include <discern/evaluation/grid_search.hpp>
#include <discern/io/any_trainer.hpp>
#include <optional>

namespace tool {

/// An `AnyTrainer` that also knows what its method can do.
class Classifier {
 public:
  using Candidates = discern::detail::Candidates<Classifier>;
  using Trials = discern::detail::Trials<double, discern::Samples<double>>;

  template <class Trainer>
    requires(!std::same_as<Trainer, Classifier>)
  Classifier(Trainer trainer)
      : trainer_(trainer),
        in_memory_(trainer),
        try_as_own_type_(try_as<Trainer>),
        has_probabilities_(discern::ProbabilisticTrainer<Trainer, double, discern::Samples<double>>) {
    if constexpr (discern::StreamTrainer<Trainer>) on_streams_.emplace(trainer);
  }

  auto train(const discern::TrainingSet<double>& data) const { return in_memory_.train(data); }

  bool has_probabilities() const { return has_probabilities_; }
  const discern::AnyTrainer<>& in_memory() const { return in_memory_; }

  /// None if the method needs all rows at once.
  const std::optional<discern::AnyStreamTrainer<>>& on_streams() const { return on_streams_; }

  /// Tries a grid's candidates as their own types, so that they share work as they would without this class.
  static void try_all(const Candidates& candidates, const Trials& trials) {
    const auto same_type = [](const auto& a, const auto& b) { return a.trainer_.type() == b.trainer_.type(); };
    for (const Candidates& family : discern::detail::families_of(candidates, same_type)) {
      family.front().trainer->try_as_own_type_(family, trials);
    }
  }

 private:
  template <class Trainer>
  static void try_as(const Candidates& family, const Trials& trials) {
    discern::detail::Candidates<Trainer> own;
    for (const auto& [number, classifier] : family)
      own.push_back({number, std::any_cast<Trainer>(&classifier->trainer_)});
    discern::detail::SharedWork<Trainer>::run(own, trials);
  }

  std::any trainer_;
  discern::AnyTrainer<> in_memory_;
  void (*try_as_own_type_)(const Candidates&, const Trials&);
  bool has_probabilities_;
  std::optional<discern::AnyStreamTrainer<>> on_streams_;
};

}  // namespace tool

template <>
struct discern::detail::SharedWork<tool::Classifier> {
  static constexpr auto run = tool::Classifier::try_all;
};
