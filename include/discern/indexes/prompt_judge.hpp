#pragma once

#include <discern/core/function_ref.hpp>
#include <discern/indexes/judge.hpp>

namespace discern::detail {

/// The judge for keys that are only lower bounds. It measures each row at once.
///
/// It knows no metric and no scalar, so each screen is compiled once for all of them.
class PromptJudge {
 public:
  /// The largest key of a row that could join the query's shortlist as it stands.
  using LimitOf = FunctionRef<float(Index query)>;
  /// Measures a row, and returns whether it joined.
  using Offer = FunctionRef<bool(Index query, Index row)>;

  float limit;
  Index work = 0;

  PromptJudge(Index query, Index features, LimitOf limit_of, Offer offer)
      : limit(limit_of(query)), query_(query), features_(features), limit_of_(limit_of), offer_(offer) {}

  void consider(Index row) {
    work += 600 + 2 * features_;
    if (offer_(query_, row)) {
      limit = limit_of_(query_);
    }
  }

  void propose(auto /*target*/, const Strips<float>& strips, Index position, float /*key*/) {
    consider(strips.row(position));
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
Index run_lower_bounds(const Screen& screen, Step step, const Rows<float>& images, Index features,
                       PromptJudge::LimitOf limit_of, PromptJudge::Offer offer) {
  return run_screen(screen, step, images, [&](Index query) { return PromptJudge(query, features, limit_of, offer); });
}

}  // namespace discern::detail
