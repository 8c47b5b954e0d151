#include "race.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "sample.hpp"

namespace tool {
namespace {

/// Each round has four times the rows of the one before.
std::vector<Index> rows_of_rounds(Index rows, const Judging& judging) {
  constexpr Index most_rows_at_first = 4000;
  if (!judging.race) return {rows};
  std::vector<Index> rounds{std::min(rows, judging.most_rows)};
  while (rounds.front() > most_rows_at_first) rounds.insert(rounds.begin(), rounds.front() / 4);
  return rounds;
}

}  // namespace

Race::Race(const Data& data, const Judging& judging, Judge judge)
    : data_(data),
      judging_(judging),
      judge_(judge),
      round_rows_(rows_of_rounds(data.X.rows(), judging)),
      sample_(sample_of(data, round_rows_.front(), judging.seed)) {}

void Race::enter(const std::vector<Recipe>& recipes) {
  for (const Recipe& recipe : recipes) standings_.push_back({recipe});
  judge_(std::span(standings_).last(recipes.size()), sample_, judging_);
  rank();
}

void Race::finish(Notes& notes) {
  Strings rounds{concat(standings_.size(), " on ", round_rows_.front(), " rows")};
  for (const Index rows : std::span(round_rows_).subspan(1)) {
    const Index leaders = count_leaders();
    sample_ = sample_of(data_, rows, judging_.seed);
    judge_(std::span(standings_).first(leaders), sample_, judging_);
    rank();
    rounds.push_back(concat(leaders, " on ", rows));
  }
  if (round_rows_.front() < data_.X.rows()) {
    notes.add("raced the candidates on samples of the ", data_.X.rows(), " rows: ", listed(rounds, "and then"),
              " (see --no-race)");
  }
}

void Race::rank() {
  const double sign = discern::larger_is_better(judging_.measure) ? -1 : 1;
  std::ranges::stable_sort(standings_, {}, [&](const Standing& standing) {
    // Equal means may differ by their rounding.
    const double score = standing.failure ? 0 : std::round(standing.score * 1e12);
    return std::tuple(standing.failure.has_value(), -standing.rows, sign * score);
  });
  if (const auto& failure = standings_.front().failure) fail("nothing works on this data: ", *failure);
}

/// The best third of the latest round, but no more than eight.
Index Race::count_leaders() const {
  const Index running = std::ranges::count_if(
      standings_, [&](const Standing& standing) { return !standing.failure && standing.rows == standings_[0].rows; });
  return std::min(running, std::clamp<Index>((running + 2) / 3, 2, 8));
}

double total_variance(const Data& data) {
  return prepared_features(data).squaredNorm() / static_cast<double>(data.X.rows());
}

void enter_best_guesses(Race& race) {
  constexpr std::size_t leading_methods = 3;
  race.enter(presets());
  const double variance = total_variance(race.sample());
  std::set<const Method*> seen;
  std::vector<Recipe> grids;
  for (const Standing& standing : race.standings()) {
    const Method& method = *standing.recipe.method;
    if (standing.failure || !seen.insert(&method).second) continue;
    if (seen.size() <= leading_methods || method.needs_tuning) {
      std::ranges::copy(combinations(method, with_grids(method, {}, variance)), std::back_inserter(grids));
    }
  }
  race.enter(grids);
}

}  // namespace tool
