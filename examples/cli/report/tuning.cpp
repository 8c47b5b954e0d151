#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "numbers.hpp"
#include "page.hpp"
#include "palette.hpp"
#include "plot.hpp"

namespace tool::report {
namespace {

constexpr std::size_t most_columns_with_scores = 15;

std::string setting_text(const Tuning& tuning, std::size_t position) {
  const std::size_t columns = tuning.across.values.size();
  std::string text = tuning.across.name + " = " + tuning.across.values[position % columns];
  if (tuning.down) text += ", " + tuning.down->name + " = " + tuning.down->values[position / columns];
  return text;
}

/// The share of the settings that do no better. Shading by rank keeps the good ones apart when a few are hopeless.
double standing_of(double score, const Tuning& tuning) {
  const double sign = tuning.quantity.higher_is_better ? 1 : -1;
  double beaten = 0;
  double scored = 0;
  for (const double other : tuning.scores) {
    beaten += sign * other <= sign * score ? 1 : 0;
    scored += std::isfinite(other) ? 1 : 0;
  }
  return beaten / scored;
}

Html heat_map(const Tuning& tuning) {
  const std::size_t columns = tuning.across.values.size();
  const std::size_t rows = tuning.down->values.size();
  const auto box = [&](std::size_t i, const std::string& kind, const std::string& fill, const Html& content = {}) {
    const std::size_t row = i / columns;
    return Html("rect",
                {{"class", kind},
                 {"x", x_at(static_cast<double>(i % columns) / columns)},
                 {"y", x_at(static_cast<double>(row) / rows)},
                 {"width", x_at(1.0 / columns)},
                 {"height", x_at(1.0 / rows)},
                 {"fill", fill}},
                content);
  };
  Html cells;
  for (std::size_t i = 0; i < tuning.scores.size(); ++i) {
    const double score = tuning.scores[i];
    const bool failed = !std::isfinite(score);
    const std::string text = failed ? "failed" : score_text(score, tuning.quantity);
    const auto [fill, ink] = failed ? Shade{"#fff", "#5b6675"} : shade_of(Hue::blue, standing_of(score, tuning));
    cells += box(i, "cell", fill, tooltip(setting_text(tuning, i) + ": " + text));
    if (columns > most_columns_with_scores) continue;
    cells += Html("text",
                  {{"class", i == tuning.best ? "value best" : "value"},
                   {"x", x_at(band_place(i % columns, columns))},
                   {"y", x_at(band_place(i / columns, rows))},
                   {"style", "fill:" + ink}},
                  text);
  }
  return plot({.x_name = tuning.across.name,
               .x_ticks = band_ticks(tuning.across.values, most_columns_with_scores),
               .y_name = tuning.down->name,
               .y_ticks = flipped(band_ticks(tuning.down->values, rows)),
               .height = rows * (rows > 12 ? 24 : 38),
               .least_tick_room = 46,
               .grid = false},
              cells + box(tuning.best, "chosen", "none"));
}

}  // namespace

void Page::add(const Tuning& tuning) {
  if (tuning.scores.empty()) return;
  const std::size_t settings = tuning.across.values.size() * (tuning.down ? tuning.down->values.size() : 1);
  if (tuning.scores.size() != settings || tuning.best >= settings) {
    throw std::invalid_argument("the report needs one score for each setting, and the best among them");
  }
  const std::string score = score_text(tuning.scores[tuning.best], tuning.quantity);
  const std::string best = " The best is " + setting_text(tuning, tuning.best) + ", with " + score + ".";
  const std::string subject = tuning.quantity.name + " for each setting, on rows that were held back: ";
  if (tuning.down) {
    add_section("Tuning", subject + "darker is better, and the winner is framed." + best, heat_map(tuning));
    return;
  }
  add_section("Tuning", subject + (tuning.quantity.higher_is_better ? "higher" : "lower") + " is better." + best,
              line_chart({.x_name = tuning.across.name,
                          .labels = tuning.across.values,
                          .y_name = tuning.quantity.name,
                          .values = tuning.scores,
                          .percent = tuning.quantity.percent,
                          .chosen = tuning.best,
                          .callout = "Best: " + score}));
}

}  // namespace tool::report
