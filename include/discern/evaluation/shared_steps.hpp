#pragma once

#include <cstddef>
#include <discern/evaluation/trials.hpp>
#include <discern/features/pipeline.hpp>
#include <tuple>

namespace discern::detail {

/// Pipelines that begin with equal steps fit and apply those once for each fold. Their classifiers then share what
/// they can.
template <class... Steps>
struct SharedWork<Pipeline<Steps...>> {
  using Whole = Pipeline<Steps...>;

  /// The steps before N are done.
  template <std::size_t N = 0, Real Scalar, class Kind>
  static void run(const Candidates<Whole>& candidates, const Trials<Scalar, Kind>& trials) {
    if constexpr (N + 1 == sizeof...(Steps)) {
      Candidates<typename Whole::Last> classifiers;
      for (const auto& [number, pipeline] : candidates) {
        classifiers.push_back({number, &std::get<N>(pipeline->steps)});
      }
      SharedWork<typename Whole::Last>::run(classifiers, trials);
    } else {
      const auto same_step = [](const Whole& one, const Whole& other) {
        return known_equal(std::get<N>(one.steps), std::get<N>(other.steps));
      };
      const auto transform = [&](const Candidates<Whole>& family, const Fold<Scalar, Kind>& fold) {
        return transformed_rows(std::get<N>(family[0].trainer->steps).learn(fold.train), trials.data());
      };
      trials.run_in_stages(families_of(candidates, same_step), transform, run<N + 1, Scalar, Kind>);
    }
  }
};

}  // namespace discern::detail
