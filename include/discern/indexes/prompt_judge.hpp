#pragma once

#include <discern/core/function_ref.hpp>
#include <discern/indexes/judge.hpp>
#include <span>

namespace discern::detail {

/// The judge for keys that are only lower bounds. It measures rows as soon as it is shown them.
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
    const Index row = strips.row(position);
    consider({&row, 1});
  }
  void finish(auto /*target*/, const Strips<float>& /*strips*/) {}

 private:
  Index query_;
  Index features_;
  LimitOf limit_of_;
  Offer offer_;
};

/// Runs a screen of lower bounds on the images of queries that have `features`, and returns the work that it took.
template <class Screen, class Step>
Index run_lower_bounds(const Screen& screen, Step step, const Rows<float>& images, Index features, Index places,
                       PromptJudge::LimitOf limit_of, PromptJudge::Offer offer) {
  return run_screen(screen, step, images,
                    [&](Index query) { return PromptJudge(query, features, places, limit_of, offer); });
}

}  // namespace discern::detail
