#include "plot.hpp"

#include <algorithm>
#include <cmath>

#include "numbers.hpp"

namespace tool::report {
namespace {

/// The room for the longest label, in pixels. Characters of three bytes or more tend to be wide.
std::size_t label_width(const std::vector<Tick>& ticks) {
  std::size_t longest = 0;
  for (const Tick& tick : ticks) longest = std::max({longest, 8 * length_of(tick.label), 4 * tick.label.size()});
  return longest + 6;
}

std::string pixels(std::size_t count) { return std::to_string(count) + "px"; }

Html axes(const Frame& frame) {
  Html drawn;
  for (const auto& [place, label] : frame.x_ticks) {
    if (frame.grid) drawn += segment({place, 0}, {place, 1}, "grid");
    drawn += Html("text", {{"x", x_at(place)}, {"y", "100%"}, {"dy", "16"}}, label);
  }
  for (const auto& [place, label] : frame.y_ticks) {
    if (frame.grid) drawn += segment({0, place}, {1, place}, "grid");
    drawn += Html("text", {{"class", "end"}, {"x", "-8"}, {"y", y_at(place)}}, label);
  }
  return drawn + segment({0, 0}, {1, 0}, "axis");
}

Html callout(Spot spot, const std::string& text) {
  const char* side = spot.x < 0.2 ? " start" : spot.x > 0.8 ? " end" : "";
  return segment({spot.x, 0}, spot, "guide") + dot(spot, "best") +
         Html("text", {{"class", std::string("label") + side}, {"x", x_at(spot.x)}, {"y", y_at(spot.y)}, {"dy", "-18"}},
              text);
}

}  // namespace

std::string x_at(double place) { return plain_number(std::round(1e4 * place) / 100 + 0.0) + "%"; }  // Never -0.

std::string y_at(double place) { return x_at(1 - place); }

Html plot(const Frame& frame, const Html& marks) {
  const Html title = tooltip(frame.y_name.empty() ? frame.x_name : frame.y_name + " against " + frame.x_name);
  const Html picture("svg", {{"role", "img"}, {"height", std::to_string(frame.height)}}, title + axes(frame) + marks);
  const std::size_t tick_room = std::max(frame.least_tick_room, label_width(frame.x_ticks));
  const std::string room = "padding-left:" + pixels(label_width(frame.y_ticks) + 8) +
                           ";min-width:" + pixels(frame.x_ticks.size() * tick_room);
  return Html("div", {{"class", "axis-name"}}, frame.y_name) +
         scrolling(Html("div", {{"class", "plot"}, {"style", room}},
                        picture + Html("div", {{"class", "axis-name"}}, frame.x_name)));
}

Html stretched(std::size_t width, std::size_t height, const Html& content) {
  const std::string box = "0 0 " + std::to_string(width) + " " + std::to_string(height);
  return {"svg", {{"viewBox", box}, {"preserveAspectRatio", "none"}}, content};
}

Html segment(Spot from, Spot to, const std::string& kind) {
  return {"line",
          {{"class", kind}, {"x1", x_at(from.x)}, {"y1", y_at(from.y)}, {"x2", x_at(to.x)}, {"y2", y_at(to.y)}}};
}

Html dot(Spot spot, const std::string& kind, const std::string& hint) {
  return {"circle",
          {{"class", kind}, {"cx", x_at(spot.x)}, {"cy", y_at(spot.y)}, {"r", kind == "best" ? "6.5" : "4.5"}},
          hint.empty() ? Html() : tooltip(hint)};
}

Html polyline(const std::vector<Spot>& spots, const std::string& style, const std::string& hint) {
  constexpr std::size_t units = 1000;
  const auto rounded = [](double place) { return std::to_string(std::lround(units * place)); };
  std::string points;
  for (const Spot spot : spots) points += (points.empty() ? "" : " ") + rounded(spot.x) + "," + rounded(1 - spot.y);
  return stretched(units, units, Html("polyline", {{"points", points}, {"style", style}}, tooltip(hint)));
}

Html legend_entry(const Html& symbol, const Html& meaning) {
  return {"li", {}, Html("svg", {{"aria-hidden", "true"}}, symbol) + meaning};
}

Html line_chart(const LineChart& chart) {
  const Scale scale = Scale::around(chart.values, 0.14);
  const auto spot_of = [&](std::size_t i) {
    return Spot{band_place(i, chart.values.size()), scale.place(chart.values[i])};
  };
  Html lines;
  Html dots;
  for (std::size_t i = 0; i < chart.values.size(); ++i) {
    const double value = chart.values[i];
    if (!std::isfinite(value)) {
      dots += Html("text", {{"x", x_at(spot_of(i).x)}, {"y", "100%"}, {"dy", "-12"}}, "failed");
      continue;
    }
    if (i > 0 && std::isfinite(chart.values[i - 1])) lines += segment(spot_of(i - 1), spot_of(i), "trend");
    const std::string shown = chart.percent ? percentage(value) : formatted(value, std::chars_format::general, 6);
    dots += dot(spot_of(i), "finished", chart.labels.at(i) + ": " + shown);
    if (i == chart.chosen) dots += callout(spot_of(i), chart.callout);
  }
  return plot({.x_name = chart.x_name,
               .x_ticks = band_ticks(chart.labels, 12),
               .y_name = chart.y_name,
               .y_ticks = scale.ticks(chart.percent)},
              lines + dots);
}

}  // namespace tool::report
