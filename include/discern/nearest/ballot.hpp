#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/indexes/shortlist.hpp>
#include <discern/metrics/pair.hpp>
#include <span>

namespace discern {

/// What a neighbour's vote is worth, beside its row's weight.
enum class Vote {
  uniform,   ///< The same for all.
  distance,  ///< 1 / distance. If some neighbours match the query exactly, only those vote.
};

namespace detail {

inline void check_k(Index k, Index rows) {
  require(k >= 1, "Knn: k = ", k, ", but it must be at least 1");
  require(k <= rows, "Knn: k = ", k, ", but there are only ", rows, " training rows");
}

/// Counts the votes of neighbours, nearest first, and knows the winner after each.
class Ballot {
 public:
  /// `labels` and `weights` belong to the rows of the index; `weights` is empty if all are 1.
  Ballot(Vote vote, std::span<const int> labels, std::span<const double> weights, Index classes)
      : vote_(vote), labels_(labels), weights_(weights), tallies_(classes), voted_(classes) {
    std::fill_n(tallies_.data(), classes, Tally{});
  }

  /// Starts the next query, in time that does not grow with the classes.
  void open(Index query) {
    query_ = query;
    for (Index i = 0; i < voted_count_; ++i) {
      tallies_[voted_[i]] = {};
    }
    voted_count_ = 0;
    voters_ = 0;
    total_ = 0;
  }

  template <Real Scalar>
  void add(const Neighbor<Scalar>& neighbor) {
    const int label = labels_[neighbor.row];
    if (voted_count_ == 0) {
      check_within_reach(neighbor.distance, query_);
      nearest_ = neighbor.distance;
      winner_ = label;
    }
    const double worth = (weights_.empty() ? 1 : weights_[neighbor.row]) * closeness(neighbor.distance);
    Tally& tally = tallies_[label];
    if (tally.arrival < 0) {
      tally.arrival = voted_count_;
      voted_[voted_count_++] = label;
    }
    tally.votes += worth;
    total_ += worth;
    ++voters_;
    const Tally& leader = tallies_[winner_];
    if (tally.votes > leader.votes || (tally.votes == leader.votes && tally.arrival < leader.arrival)) {
      winner_ = label;
    }
  }

  Index voters() const { return voters_; }
  /// The class with the most votes; of several, the one with the nearest neighbour.
  int winner() const { return winner_; }
  double share(Index label) const { return tallies_[label].votes / total_; }

 private:
  struct Tally {
    double votes = 0;
    Index arrival = -1;  ///< How many classes had a vote before this one.
  };

  /// Relative to the nearest neighbour's, so that it cannot overflow. A row that is infinitely far is no neighbour.
  double closeness(double distance) const {
    if (distance == infinity<double>) {
      return 0;
    }
    if (vote_ == Vote::uniform || distance <= std::max(nearest_, 0.0)) {
      return 1;
    }
    return std::max(nearest_, 0.0) / distance;
  }

  Vote vote_;
  std::span<const int> labels_;
  std::span<const double> weights_;
  Scratch<Tally> tallies_;
  Scratch<int> voted_;
  Index query_ = 0;
  Index voted_count_ = 0;
  Index voters_ = 0;
  double total_ = 0;
  double nearest_ = 0;
  int winner_ = 0;
};

}  // namespace detail
}  // namespace discern
