#include <algorithm>
#include <cmath>

#include "numbers.hpp"
#include "page.hpp"
#include "plot.hpp"

namespace tool::report {
namespace {

using Outcome = Ranking::Outcome;

bool has_score(const Ranking::Entry& entry) { return entry.outcome != Outcome::failed && std::isfinite(entry.score); }

/// From a deviation below the score to one above, though a percentage stays within its bounds.
std::pair<double, double> spread_of(const Ranking::Entry& entry, const Quantity& quantity) {
  const double deviation = entry.deviation > 0 ? entry.deviation : 0;
  const double low = entry.score - deviation;
  const double high = entry.score + deviation;
  if (quantity.percent && entry.score >= 0) return {std::max(low, 0.0), std::min(high, 1.0)};
  return {low, high};
}

Scale scale_of(const Ranking& ranking) {
  std::vector<double> ends;
  for (const auto& entry : ranking.entries) {
    const auto [low, high] = spread_of(entry, ranking.quantity);
    if (has_score(entry)) ends.insert(ends.end(), {low, high});
  }
  return Scale::around(ends, 0.02);
}

Html score_cells(const Ranking::Entry& entry, const Quantity& quantity, const Scale& scale, const std::string& kind) {
  Html marks;
  for (const Tick& tick : scale.ticks()) marks += segment({tick.place, 0}, {tick.place, 1}, "grid");
  const auto [low, high] = spread_of(entry, quantity);
  marks += segment({scale.place(low), 0.5}, {scale.place(high), 0.5}, "spread");
  marks += dot({scale.place(entry.score), 0.5}, kind);
  const Html deviation = entry.deviation > 0 ? "± " + score_text(entry.deviation, quantity) : "";
  return Html("td", {{"class", "track"}}, Html("svg", {{"aria-hidden", "true"}}, marks)) +
         Html("td", {}, score_text(entry.score, quantity)) + Html("td", {{"class", "deviation"}}, deviation);
}

Html ranking_row(const Ranking::Entry& entry, const Quantity& quantity, const Scale& scale, bool first) {
  if (!has_score(entry)) {
    const Html reason("td", {{"class", "reason"}, {"colspan", "3"}}, Html("b", {}, "Failed ") + entry.remark);
    return {"tr", {{"class", "failed"}}, Html("th", {}, entry.method) + reason};
  }
  const bool dropped = entry.outcome == Outcome::dropped;
  const std::string kind = dropped ? "dropped" : first ? "best" : "finished";
  const std::string remark = dropped && entry.remark.empty() ? "dropped early" : entry.remark;
  const Html method("th", {}, entry.method + Html("small", {}, remark));
  return {"tr", {{"class", kind}}, method + score_cells(entry, quantity, scale, kind)};
}

}  // namespace

void Page::add(const Ranking& ranking) {
  if (ranking.entries.empty()) return;
  const Scale scale = scale_of(ranking);
  Html ticks;
  for (const auto& [place, label] : scale.ticks(ranking.quantity.percent)) {
    ticks += Html("text", {{"x", x_at(place)}, {"y", "50%"}}, label);
  }
  const Html headings = Html("th", {}, "Method") + Html("th", {{"class", "track"}}, Html("svg", {}, ticks)) +
                        Html("th", {{"class", "score"}, {"colspan", "2"}}, ranking.quantity.name);
  Html rows;
  for (const auto& entry : ranking.entries) {
    rows += ranking_row(entry, ranking.quantity, scale, &entry == &ranking.entries.front());
  }
  std::string guide = "Each dot is a method's score on rows it had not seen, and further ";
  guide += ranking.quantity.higher_is_better ? "right" : "left";
  guide += " is better. Its bar shows how much the score varies, so methods whose bars overlap are about as good.";
  if (std::ranges::count(ranking.entries, Outcome::dropped, &Ranking::Entry::outcome) > 0) {
    guide += " A hollow dot is a method that fell behind on a sample of the rows, and was dropped.";
  }
  add_section("Ranking", guide, table_of("ranking", headings, rows));
}

}  // namespace tool::report
