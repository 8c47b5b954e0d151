#pragma once

#include <algorithm>
#include <discern/core/sort.hpp>
#include <discern/evaluation/trials.hpp>
#include <discern/nearest/knn.hpp>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// With the same metric and index, one search for the largest k serves every k and both kinds of vote.
template <class M, class I>
struct SharedWork<Knn<M, I>> {
  using Family = Candidates<Knn<M, I>>;

  template <Real Scalar, class Kind>
  static void run(const Family& candidates, const Trials<Scalar, Kind>& trials) {
    const auto same_search = [](const Knn<M, I>& one, const Knn<M, I>& other) {
      return known_equal(one.metric, other.metric) && known_equal(one.index, other.index);
    };
    trials.run(families_of(candidates, same_search), [&](Family family, const Fold<Scalar, Kind>& fold) {
      std::erase_if(family, [&](const auto& each) {
        return !trials.attempt(Family{each}, fold.number, [&] { check_k(each.trainer->k, fold.train.rows()); });
      });
      if (family.empty()) {
        return;
      }
      sort_stably(family, std::less{}, [](const auto& each) { return each.trainer->k; });
      const std::vector<Answers> answers = poll(family, fold);
      for (std::size_t i = 0; i < family.size(); ++i) {
        trials.record(family[i].number, fold, answers[i]);
      }
    });
  }

 private:
  /// The family's k ascend.
  template <Real Scalar, class Kind>
  static std::vector<Answers> poll(const Family& family, const Fold<Scalar, Kind>& fold) {
    const TrainingSet<Scalar, Kind>& train = fold.train;
    const Knn<M, I>& widest = *family.back().trainer;
    const auto index = build_index(widest.index, train.X, learn_metric(widest.metric, train), train.monitor, widest.k);
    const Index shares = fold.needs == MeasureNeeds::winners ? 0 : train.classes;
    std::vector answers(family.size(), Answers{.winners = std::vector<int>(fold.test.rows()),
                                               .probabilities = Eigen::MatrixXd(fold.test.rows(), shares)});
    const auto poll_block = [&](Index first, const auto& block) {
      Ballot uniform(Vote::uniform, train.y, train.weights, train.classes);
      Ballot by_distance(Vote::distance, train.y, train.weights, train.classes);
      index.for_each_nearest(block, widest.k, [&](Index query, std::span<const Neighbor<Scalar>> nearest) {
        uniform.open(query);
        by_distance.open(query);
        for (std::size_t i = 0; i < family.size(); ++i) {
          Ballot& ballot = family[i].trainer->vote == Vote::uniform ? uniform : by_distance;
          while (ballot.voters() < family[i].trainer->k) {
            ballot.add(nearest[ballot.voters()]);
          }
          answers[i].winners[first + query] = ballot.winner();
          for (Index label = 0; label < shares; ++label) {
            answers[i].probabilities(first + query, label) = static_cast<Scalar>(ballot.share(label));
          }
        }
      });
    };
    for_each_query_block<Scalar>(fold.test, train.features(), index.block_rows(widest.k), poll_block);
    return answers;
  }
};

}  // namespace discern::detail
