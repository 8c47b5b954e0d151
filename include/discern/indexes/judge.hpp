#pragma once

#include <algorithm>
#include <discern/core/memory.hpp>
#include <discern/indexes/shortlist.hpp>
#include <discern/metrics/norms.hpp>
#include <limits>
#include <memory>
#include <span>

/// \file
/// Every built-in index is a screen and a judge.
///
/// A screen (a scan, a tree, a grid, short codes) computes quick, rounded keys, and shows a query's judge each row
/// whose key is at most the judge's `limit`. The judge computes the canonical distance, offers it to the shortlist,
/// and lowers its limit. The limit allows for all the screen's rounding, so no screen can change an answer.

namespace discern::detail {

/// The largest key that a screen in `Key` arithmetic can compute for a row whose exact key is `exact`.
///
/// A sum of terms that are not negative is off by at most one rounding for each term, in the screen and again in the
/// canonical distance. The constant covers the five low bits that `in_ascending_order` borrows.
template <Real Key>
class KeyMargin {
 public:
  explicit KeyMargin(double roundings) : factor_(1 + (2 * roundings + 64) * epsilon<Key>) {}

  Key limit(double exact) const {
    constexpr double largest = std::numeric_limits<Key>::max();
    const double limit = exact * factor_ + vanishing;
    return static_cast<Key>(limit < largest / 4 ? limit : largest);  // The largest lets overflowed keys pass too.
  }

 private:
  /// More than the terms below the normal range can add.
  static constexpr double vanishing = std::numeric_limits<Key>::min() * 0x1p16;
  double factor_;
};

/// The roundings in a norm's key. A power multiplies them, and exp(p ln x) loses as many as its exponent is large.
template <class Step>
double key_roundings([[maybe_unused]] Step step, Index features) {
  if constexpr (std::same_as<Step, PowerOfDifference>) {
    return static_cast<double>(features) + (keeps_largest(step) ? 0 : 4096 + step.p * step.p);
  } else {
    return static_cast<double>(features);
  }
}

/// Judges the rows that a screen holds as they are.
template <Real T, class Step>
struct DirectJudge {
  /// Rows that are equal in the screen are equal.
  static constexpr bool sees_true_rows = true;

  Step step;
  KeyMargin<T> margin;
  const T* query;
  Index features;
  Shortlist<T>* list;
  T limit = 0;
  Index work = 0;  ///< What the search has cost, in features of a tile.

  void tighten() { limit = margin.limit(power_of(step, list->bound() + double{std::numeric_limits<T>::denorm_min()})); }

  /// Returns whether the row, whose features lie `panel_width` apart, joined the shortlist.
  template <class Target>
  DISCERN_INLINE bool consider(Target target, Index row, const T* lane) {
    const bool joined = list->offer(row, norm_distance<panel_width>(target, step, query, lane, features));
    tighten();
    work += 500 + 20 * features;
    return joined;
  }
};

/// Runs a screen with the judge that `judge_for(query)` makes for each query, and returns the work that it took.
template <class Screen, class Step, Real Key, class JudgeFor>
Index run_screen(const Screen& screen, Step step, const Rows<Key>& queries, const JudgeFor& judge_for) {
  const Scratch<decltype(judge_for(0))> judges(queries.rows());
  for (Index query = 0; query < queries.rows(); ++query) {
    std::construct_at(&judges[query], judge_for(query))->tighten();
  }
  screen.search(step, queries, judges.span());
  Index work = 0;
  for (const auto& judge : judges.span()) {
    work += judge.work;
  }
  return work;
}

/// Searches under a norm, with the screen's own copy of the rows as the only one.
template <Real T, NormMetric M, class Screen>
class DirectSearcher {
 public:
  template <class... Options>
  DirectSearcher(const Samples<T>& points, const M& metric, const Options&... options)
      : step_(metric.step()), screen_(points, options...) {}

  Index search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    const KeyMargin<T> margin(key_roundings(step_, queries.cols()));
    return run_screen(screen_, step_, queries, [&](Index query) {
      return DirectJudge<T, Step>{step_, margin, row_of(queries, query).data(), queries.cols(), &lists[query]};
    });
  }

 private:
  using Step = decltype(std::declval<M>().step());

  Step step_;
  Screen screen_;
};

}  // namespace discern::detail
