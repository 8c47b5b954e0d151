#include "race.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "sample.hpp"

namespace tool {
namespace {

/// Wide rows are dear, so fewer of them start.
Index rows_at_first(const Data& data) {
  Index width = data.X.cols();
  for (const Strings& categories : data.categories) width += std::ssize(categories);
  return std::clamp<Index>(500'000 / width, 1000, 4000);
}

/// Each round has about five times the rows of the one before.
std::vector<Index> rows_of_rounds(const Data& data, const Judging& judging) {
  const Index rows = data.X.rows();
  if (!judging.race) return {rows};
  const Index last = std::min(rows, judging.most_rows);
  std::vector<Index> rounds;
  for (Index size = rows_at_first(data); size + size / 4 < last; size *= 5) rounds.push_back(size);
  rounds.push_back(last);
  return rounds;
}

}  // namespace

Race::Race(const Data& data, const Judging& judging, Judge judge)
    : data_(data),
      judging_(judging),
      judge_(judge),
      round_rows_(rows_of_rounds(data, judging)),
      sample_(sample_of(data, round_rows_.front(), judging.seed)) {}

void Race::enter(const std::vector<Recipe>& recipes) {
  for (const Recipe& recipe : recipes) standings_.push_back({recipe});
  judge_(std::span(standings_).last(recipes.size()), sample_, judging_);
  rank();
}

void Race::finish(Notes& notes) {
  Strings rounds{concat(standings_.size(), " on ", round_rows_.front(), " rows")};
  for (const Index rows : std::span(round_rows_).subspan(1)) {
    const Index leaders = move_leaders_to_front();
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
  std::multimap<std::tuple<bool, Index, double>, Standing> ordered;  // It keeps equals in their order.
  for (Standing& standing : std::exchange(standings_, {})) {
    // Equal means may differ by their rounding.
    const double score = standing.failure ? 0 : std::round(standing.score * 1e12);
    const std::tuple key(standing.failure.has_value(), -standing.rows, sign * score);
    ordered.emplace(key, std::move(standing));
  }
  for (auto& [key, standing] : ordered) standings_.push_back(std::move(standing));
  if (const auto& failure = standings_.front().failure) fail("nothing works on this data: ", *failure);
}

/// They are the best four, and the best of each of three methods, since methods gain unequally from more rows.
Index Race::move_leaders_to_front() {
  const Index rows = standings_.front().rows;
  std::set<const Method*> methods_seen;
  Index leaders = 0;
  for (auto standing = standings_.begin(); standing != standings_.end(); ++standing) {
    if (standing->failure || standing->rows < rows) break;
    const bool leads_its_method = methods_seen.insert(standing->recipe.method).second;
    if (leaders < 4 || (leads_its_method && methods_seen.size() <= 3)) {
      std::rotate(standings_.begin() + leaders++, standing, standing + 1);
    }
  }
  return leaders;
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
