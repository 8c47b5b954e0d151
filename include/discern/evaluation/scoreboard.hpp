#pragma once

#include <algorithm>
#include <atomic>
#include <discern/core/team.hpp>
#include <discern/evaluation/validation.hpp>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace discern::detail {

/// What came of each trainer of a grid on each fold. Threads may write different entries at once.
template <class = void>
class Scoreboard {
 public:
  Scoreboard(Index trainers, Index folds) : folds_(folds), outcomes_(trainers * folds), winners_(trainers * folds) {}

  void record(Index trainer, Index fold, FoldResult result) {
    outcomes_[place(trainer, fold)].score = result.score;
    winners_[place(trainer, fold)] = std::move(result.winners);
    ++done_;
  }

  /// It leaves an entry that is already written.
  void record_failure(Index trainer, Index fold, const std::string& message) {
    if (Outcome& outcome = outcomes_[place(trainer, fold)]; !outcome.is_known()) {
      outcome.failure = message;
      ++done_;
    }
  }

  Progress progress() const { return {.stage = "folds", .done = done_, .total = std::ssize(outcomes_)}; }

  /// Completes the scores and failures with those of the team's other members.
  void collect(const Team& team) {
    for (const std::vector<Outcome>& theirs : team.gather(outcomes_)) {
      for (std::size_t i = 0; i < theirs.size(); ++i) {
        if (theirs[i].is_known()) {
          outcomes_[i] = theirs[i];
        }
      }
    }
    done_ = std::ssize(outcomes_);
  }

  /// Why the trainer failed on the first fold where it did.
  std::optional<std::string> failure(Index trainer) const {
    for (Index fold = 0; fold < folds_; ++fold) {
      if (const auto& message = outcomes_[place(trainer, fold)].failure) {
        return message;
      }
    }
    return std::nullopt;
  }

  /// Of a trainer that did not fail.
  std::vector<double> scores(Index trainer) const {
    std::vector<double> all(folds_);
    for (Index fold = 0; fold < folds_; ++fold) {
      all[fold] = outcomes_[place(trainer, fold)].score.value_or(0);
    }
    return all;
  }

  /// The winners on each fold, from whichever member has them.
  std::vector<std::vector<int>> winners(Index trainer, const Team& team) const {
    std::vector own(winners_.begin() + place(trainer, 0), winners_.begin() + place(trainer + 1, 0));
    for (auto& theirs : team.gather(own)) {
      for (Index fold = 0; fold < folds_; ++fold) {
        if (own[fold].empty()) {
          own[fold] = std::move(theirs[fold]);
        }
      }
    }
    return own;
  }

 private:
  struct Outcome {
    std::optional<double> score;
    std::optional<std::string> failure;

    bool is_known() const { return score || failure; }
    static auto fields(auto& self) { return std::tie(self.score, self.failure); }
  };

  Index place(Index trainer, Index fold) const { return trainer * folds_ + fold; }

  Index folds_;
  std::vector<Outcome> outcomes_;
  std::vector<std::vector<int>> winners_;
  std::atomic<Index> done_ = 0;
};

}  // namespace discern::detail
