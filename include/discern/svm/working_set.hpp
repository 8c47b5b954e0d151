#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <discern/core/labels.hpp>
#include <discern/simd/vector.hpp>
#include <discern/svm/dual.hpp>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Keeps the positions with the largest urges above a threshold, the first of equals.
class WorstViolators {
 public:
  WorstViolators(Index count, double threshold)
      : count_(count), threshold_(threshold), urges_(3 * count), positions_(3 * count) {}

  /// An urge at or below this will not be kept.
  double threshold() const { return threshold_; }

  /// The positions ascend.
  void offer(double urge, Index position) {
    urges_[size_] = urge;
    positions_[size_++] = position;
    if (size_ == std::ssize(urges_)) {
      trim();
    }
  }

  std::span<const Index> positions() {
    if (size_ > count_) {
      trim();
    }
    return {positions_.data(), static_cast<std::size_t>(size_)};
  }

 private:
  DISCERN_NOINLINE void trim() {
    std::vector<double> ranked = urges_;
    const auto end = ranked.begin() + size_;
    std::nth_element(ranked.begin(), end - count_, end);
    threshold_ = *(end - count_);
    Index equals = std::count(end - count_, end, threshold_);
    Index kept = 0;
    for (Index i = 0; i < size_; ++i) {
      const double urge = urges_[kept] = urges_[i];
      positions_[kept] = positions_[i];
      kept += static_cast<Index>(urge == threshold_ ? equals-- > 0 : urge > threshold_);
    }
    size_ = kept;
  }

  Index count_;
  double threshold_;
  Index size_ = 0;
  std::vector<double> urges_;
  std::vector<Index> positions_;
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
template <class = void>
WorkingSet choose_working_set(const DualVariables& dual, const Violation& violation, const WorkingSet& previous,
                              Index size) {
  if (dual.size() <= size) {
    return {positions(dual.size()), {}};
  }
  std::vector<Index> chosen(size);
  auto end = chosen.begin();
  for (const Index position : previous.newcomers) {
    if (dual.is_free(position) && end - chosen.begin() < size / 2) {
      *end++ = position;
    }
  }
  const Index each = (chosen.end() - end) / 2;
  for (const double sign : {1.0, -1.0}) {
    WorstViolators worst(each, sign > 0 ? violation.lowest : -violation.highest);
    dispatch([&](auto target) { offer_violators(target, dual, sign > 0 ? dual.upper : dual.lower, sign, worst); });
    for (const Index position : worst.positions()) {
      *end++ = position;
    }
  }
  std::sort(chosen.begin(), end);
  chosen.erase(std::unique(chosen.begin(), end), chosen.end());
  std::vector<Index> newcomers;
  std::set_difference(chosen.begin(), chosen.end(), previous.positions.begin(), previous.positions.end(),
                      std::back_inserter(newcomers));
  return {std::move(chosen), std::move(newcomers)};
}

}  // namespace discern::detail
