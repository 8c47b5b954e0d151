#pragma once

#include <discern/core/function_ref.hpp>
#include <discern/indexes/judge.hpp>
#include <span>
#include <type_traits>
#include <utility>

namespace discern::detail {

/// The scalar of screens, for data of any type T: always float. Like `Precise`, it defers the expressions on it.
template <Real T>
using Single = std::enable_if_t<Real<T>, float>;

/// Rows this wide come from memory, and a few that are measured abreast arrive sooner.
inline constexpr Index wide_row_features = 65;
inline constexpr int rows_abreast = 3;

/// The judge for keys that are only lower bounds. It holds no row back but to measure a few abreast.
///
/// It knows no metric and no scalar, so each screen is compiled once for all of them.
class PromptJudge {
 public:
  /// The largest key of a row that could join the query's shortlist as it stands.
  using LimitOf = FunctionRef<float(Index query)>;
  /// Measures some rows, and returns whether any joined.
  using Offer = FunctionRef<bool(Index query, std::span<const Index> rows)>;

  static constexpr Index most_at_once = 32;

  float limit;
  Index places;  ///< Those of the query's shortlist.
  Index work = 0;

  PromptJudge(Index query, Index features, Index list_places, LimitOf limit_of, Offer offer)
      : limit(limit_of(query)),
        places(list_places),
        query_(query),
        features_(features),
        limit_of_(limit_of),
        offer_(offer) {}

  void consider(std::span<const Index> rows) {
    work += 300 + std::ssize(rows) * (300 + 2 * features_);
    if (offer_(query_, rows)) {
      limit = limit_of_(query_);
    }
  }

  void propose(auto /*target*/, const Strips<float>& strips, Index position, float /*key*/) {
    waiting_[waiting_count_++] = strips.row(position);
    if (waiting_count_ == rows_abreast || features_ < wide_row_features) {
      consider_waiting();
    }
  }
  void finish(auto /*target*/, const Strips<float>& /*strips*/) { consider_waiting(); }

 private:
  void consider_waiting() {
    if (waiting_count_ > 0) {
      consider({waiting_, std::exchange(waiting_count_, 0)});
    }
  }

  Index query_;
  Index features_;
  LimitOf limit_of_;
  Offer offer_;
  Index waiting_[rows_abreast]{};
  std::size_t waiting_count_ = 0;
};

/// Runs a screen of lower bounds on the images of queries that have `features`, and returns the work that it took.
template <class Screen, class Step, Real T>
Index run_lower_bounds(const Screen& screen, Step step, const Rows<Single<T>>& images, Index features,
                       std::span<Shortlist<T>> lists, PromptJudge::LimitOf limit_of, PromptJudge::Offer offer) {
  return run_screen(screen, step, images,
                    [&](Index query) { return PromptJudge(query, features, lists[query].places(), limit_of, offer); });
}

}  // namespace discern::detail
