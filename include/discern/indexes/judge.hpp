#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <discern/core/memory.hpp>
#include <discern/indexes/locality.hpp>
#include <discern/indexes/shortlist.hpp>
#include <discern/indexes/strips.hpp>
#include <discern/metrics/norms.hpp>
#include <limits>
#include <new>
#include <span>

/// \file
/// Every built-in index is a screen and a judge.
///
/// A screen (a scan, a tree, a grid, short codes) computes quick, rounded keys, and proposes to a query's judge each
/// row whose key is at most the judge's `limit`. The judge computes the canonical distance, offers it to the shortlist,
/// and lowers its limit. The limit allows for all the screen's rounding, so no screen can change an answer. When the
/// screen calls `finish`, the judge measures the rows that it has held back. Short codes propose rows by the block,
/// through sieve.hpp.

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
///
/// Their keys are nearly exact, so the judge holds back the k least and takes its limit from those. Only the finalists
/// and rows that all but tie with them get a canonical distance.
template <Real T, class Step>
class DirectJudge {
 public:
  T limit = std::numeric_limits<T>::max();
  Index work = 0;  ///< What the search has cost, in features of a tile.

  DirectJudge(Step step, const Row<T>& query, Shortlist<T>& list)
      : step_(step),
        margin_(key_roundings(step, query.size())),
        held_margin_(static_cast<double>(query.size()) + 32),
        query_(query),
        list_(&list),
        // The key of a general power may fall far short, and so sets no limit.
        places_(list.places() <= most_held && !std::same_as<Step, PowerOfDifference> ? list.places() : 0) {
    std::fill_n(held_, places_, vacant);
    tighten();
  }

  template <class Target>
  DISCERN_INLINE void propose(Target target, const Strips<T>& strips, Index position, T key) {
    work += 200 + 17 * places_;
    if constexpr (std::same_as<Step, LargestDifference>) {
      // Codes and counts tie by the thousand under this norm. Its key is exact, so ties need not be measured.
      if (list_->is_closed_to(strips.row(position), without_lane(key))) {
        return;
      }
    }
    if (places_ == 0) {
      settle(target, strips, position);
      return;
    }
    // An insertion without branches, whose place no processor could predict.
    const auto key_bits = std::bit_cast<std::uint32_t>(static_cast<float>(key));
    const std::uint64_t item = std::uint64_t{key_bits} << 32 | static_cast<std::uint64_t>(position);
    std::uint64_t before = 0;
    for (Index place = 0, places = places_; place < places; ++place) {
      const std::uint64_t former = held_[place];
      held_[place] = std::max(before, std::min(former, item));
      before = former;
    }
    const float held_limit = held_margin_.limit(key_of(held_[places_ - 1]));
    const bool limited = held_limit < std::numeric_limits<float>::max();
    limit = limited ? std::min<T>(limit, held_limit) : limit;
    const std::uint64_t dropped = std::max(before, item);
    if (dropped != vacant && (key_of(dropped) <= held_limit || !limited)) [[unlikely]] {
      settle(target, strips, position_of(dropped));
    }
  }

  template <class Target>
  DISCERN_INLINE void finish(Target target, const Strips<T>& strips) {
    for (Index place = 0; place < places_ && held_[place] != vacant; ++place) {
      offer(target, strips, position_of(held_[place]));
    }
  }

 private:
  static constexpr Index most_held = 32;
  static constexpr std::uint64_t vacant = ~std::uint64_t{0};  // Its key is NaN, which sets no limit.

  static float key_of(std::uint64_t item) { return std::bit_cast<float>(static_cast<std::uint32_t>(item >> 32)); }
  static Index position_of(std::uint64_t item) { return static_cast<Index>(item & 0xffffffff); }

  template <class Target>
  DISCERN_INLINE void offer(Target target, const Strips<T>& strips, Index position) {
    const T* lane = strips.panels().lane(position);
    list_->offer(strips.row(position), norm_distance<panel_width>(target, step_, query_.data(), lane, query_.size()));
  }

  /// Offers a point that is not held back.
  template <class Target>
  void settle(Target target, const Strips<T>& strips, Index position) {
    work += 600 + 20 * query_.size();
    offer(target, strips, position);
    tighten();
  }

  void tighten() {
    const double unrounded = list_->bound() + double{std::numeric_limits<T>::denorm_min()};
    limit = std::min(limit, margin_.limit(power_of(step_, unrounded)));
  }

  Step step_;
  KeyMargin<T> margin_;
  KeyMargin<float> held_margin_;
  Row<T> query_;
  Shortlist<T>* list_;
  Index places_;
  std::uint64_t held_[most_held];  ///< Keys in float above positions, in ascending order.
};

/// Runs a screen with the judge that `judge_for(query)` makes for each query, and returns the work that it took.
template <class Screen, class Step, Real Key, class JudgeFor>
Index run_screen(const Screen& screen, Step step, const Rows<Key>& queries, const JudgeFor& judge_for) {
  const Scratch<decltype(judge_for(0))> judges(queries.rows());
  for (Index query = 0; query < queries.rows(); ++query) {
    ::new (&judges[query]) auto(judge_for(query));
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
  DirectSearcher(const Samples<T>& points, const M& metric, const Monitor& monitor, const Options&... options)
      : step_(metric.step()), screen_(points, monitor, options...) {}

  Index search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    return run_screen(screen_, step_, queries,
                      [&](Index query) { return DirectJudge<T, Step>(step_, row_of(queries, query), lists[query]); });
  }

  void locate(const Rows<T>& queries, std::span<Place> places) const
    requires Locates<Screen, T>
  {
    screen_.locate(queries, places);
  }

  Samples<T> points() const { return screen_.strips().points(); }

 private:
  using Step = decltype(std::declval<M>().step());

  Step step_;
  Screen screen_;
};

}  // namespace discern::detail
