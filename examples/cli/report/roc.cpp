#include <algorithm>
#include <array>
#include <cmath>

#include "numbers.hpp"
#include "page.hpp"
#include "palette.hpp"
#include "plot.hpp"

namespace tool::report {
namespace {

using Curve = RocCurves::Curve;

constexpr std::size_t most_curves = 100;

/// Leaves out a point if the next is still within `tolerance` of the last one kept, so that sharp corners stay.
std::vector<Spot> outline_of(const Curve& curve, double tolerance) {
  const std::size_t size = curve.false_positive_rates.size();
  const auto spot = [&](std::size_t i) { return Spot{curve.false_positive_rates[i], curve.true_positive_rates.at(i)}; };
  const auto apart = [&](Spot a, Spot b) { return std::abs(a.x - b.x) + std::abs(a.y - b.y) > tolerance; };
  std::vector<Spot> kept;
  for (std::size_t i = 0; i < size; ++i) {
    if (!std::isfinite(spot(i).x + spot(i).y)) continue;
    if (kept.empty() || i + 1 == size || apart(kept.back(), spot(i + 1))) kept.push_back(spot(i));
  }
  return kept;
}

/// Each colour has its own dashes. Once the colours run out, curves are grey.
std::string curve_style(std::size_t position) {
  constexpr std::array<const char*, group_colours.size()> dashes{"none", "9 3", "2 2", "9 2 2 2", "5 3", "14 3", "2 5"};
  if (position >= dashes.size()) return "stroke:#c3cad3;stroke-width:1";
  return "stroke:" + colour_of(position) + ";stroke-width:2.25;stroke-dasharray:" + dashes[position];
}

}  // namespace

void Page::add(const RocCurves& roc) {
  std::vector<const Curve*> curves;
  for (const Curve& curve : roc.curves) {
    if (std::isfinite(curve.area)) curves.push_back(&curve);
  }
  if (curves.empty()) return;
  std::string guide =
      "The closer a curve bends to the top left, the better its class is told from the rest: the area under it is 1 "
      "if perfect, and 0.5 for guessing, which is the diagonal.";
  if (curves.size() > group_colours.size()) {
    std::ranges::sort(curves, {}, [](const Curve* curve) { return std::pair(curve->area, curve); });
    guide += " The hardest classes come first, in colour.";
  }
  if (curves.size() > most_curves) {
    curves.resize(most_curves);
    guide += " Only " + std::to_string(most_curves) + " are shown.";
  }

  const double tolerance = std::max(0.003, 0.0003 * static_cast<double>(curves.size()));
  Html lines;
  Html entries;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const Curve& curve = *curves[i];
    lines = polyline(outline_of(curve, tolerance), curve_style(i), curve.name) + lines;  // The first lies on top.
    const Html sample("path", {{"d", "M0 7h24"}, {"style", curve_style(i)}});
    entries += legend_entry(sample, Html("b", {}, with_decimals(curve.area, 3)) + name_tag(curve.name));
  }
  const auto ticks = Scale(0, 1).ticks(true);
  const Html chart = plot({.x_name = "Other rows mistaken for the class",
                           .x_ticks = ticks,
                           .y_name = "Rows of the class that are found",
                           .y_ticks = ticks,
                           .height = 380},
                          segment({0, 0}, {1, 1}, "guide") + lines);
  const Html areas =
      Html("div", {{"class", "axis-name"}}, "Area under the curve") + Html("ul", {{"class", "legend areas"}}, entries);
  add_section("ROC curves", guide,
              Html("div", {{"class", curves.size() <= 15 ? "roc beside" : "roc"}},
                   Html("div", {}, chart) + Html("div", {}, areas)));
}

}  // namespace tool::report
