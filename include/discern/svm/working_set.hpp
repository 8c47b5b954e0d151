#pragma once

#include <algorithm>
#include <bit>
#include <discern/simd/vector.hpp>
#include <discern/svm/dual.hpp>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Keeps the positions with the largest urges above a threshold, the first of equals.
class WorstViolators {
 public:
  WorstViolators(Index count, double threshold) : count_(count), threshold_(threshold) { kept_.reserve(3 * count); }

  /// An urge at or below this will not be kept.
  double threshold() const { return threshold_; }

  void offer(double urge, Index position) {
    kept_.emplace_back(-urge, position);
    if (std::ssize(kept_) == 3 * count_) {
      trim();
    }
  }

  void append_to(std::vector<Index>& positions) {
    trim();
    for (const auto& entry : kept_) {
      positions.push_back(entry.second);
    }
  }

 private:
  void trim() {
    if (std::ssize(kept_) > count_) {
      std::nth_element(kept_.begin(), kept_.begin() + count_ - 1, kept_.end());
      kept_.resize(count_);
      threshold_ = -kept_.back().first;
    }
  }

  Index count_;
  double threshold_;
  std::vector<std::pair<double, Index>> kept_;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/svm/working_set.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

inline Violation find_violation(const DualVariables& dual) {
  return dispatch([&](auto target) { return find_violation(target, dual); });
}

struct WorkingSet {
  std::vector<Index> positions;  ///< Ascending.
  std::vector<Index> newcomers;  ///< Those that the set before did not have.
};

/// Chooses at most `size` variables to optimise together: the worst violators on both sides, and up to a half from
/// the free newcomers of the `previous` set, without which successive sets undo each other's work.
inline WorkingSet choose_working_set(const DualVariables& dual, const Violation& violation, const WorkingSet& previous,
                                     Index size) {
  WorkingSet set;
  std::vector<Index>& chosen = set.positions;
  if (dual.size() <= size) {
    chosen.resize(dual.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    return set;
  }
  for (const Index position : previous.newcomers) {
    if (dual.is_free(position)) {
      chosen.push_back(position);
    }
  }
  chosen.resize(std::min<Index>(std::ssize(chosen), size / 2));
  const Index each = (size - std::ssize(chosen)) / 2;
  WorstViolators rising(each, violation.lowest);
  WorstViolators falling(each, -violation.highest);
  dispatch([&](auto target) {
    offer_violators(target, dual, dual.upper, 1, rising);
    offer_violators(target, dual, dual.lower, -1, falling);
  });
  rising.append_to(chosen);
  falling.append_to(chosen);
  std::sort(chosen.begin(), chosen.end());
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  std::set_difference(chosen.begin(), chosen.end(), previous.positions.begin(), previous.positions.end(),
                      std::back_inserter(set.newcomers));
  return set;
}

}  // namespace discern::detail
