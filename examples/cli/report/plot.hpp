// What the charts share. Marks are placed by percentages, so a chart fits any window while its text keeps its size.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "html.hpp"
#include "scale.hpp"

namespace tool::report {

/// A place in a plot, from (0, 0) at the lower left to (1, 1).
struct Spot {
  double x = 0;
  double y = 0;
};

/// SVG coordinates for a place, measured from the left and from the bottom.
std::string x_at(double place);
std::string y_at(double place);

struct Frame {
  std::string x_name{};
  std::vector<Tick> x_ticks{};
  std::string y_name{};
  std::vector<Tick> y_ticks{};
  std::size_t height = 300;         ///< In pixels.
  std::size_t least_tick_room = 0;  ///< Pixels for each tick along x. A plot that lacks them scrolls.
  bool grid = true;
};

/// Puts axes around `marks`.
Html plot(const Frame& frame, const Html& marks);

/// Fills the plot with `content`, whose coordinates run from the upper left to (`width`, `height`).
Html stretched(std::size_t width, std::size_t height, const Html& content);

Html segment(Spot from, Spot to, const std::string& kind);
Html dot(Spot spot, const std::string& kind, const std::string& hint = {});

/// A line through the spots, in the style of a CSS declaration.
Html polyline(const std::vector<Spot>& spots, const std::string& style, const std::string& hint = {});

/// One entry of a legend: a small SVG drawing, and what it means.
Html legend_entry(const Html& symbol, const Html& meaning);

/// Values over evenly spaced labels, joined by a line that breaks at NaN, with one of them picked out.
struct LineChart {
  std::string x_name{};
  std::vector<std::string> labels{};
  std::string y_name{};
  std::vector<double> values{};
  bool percent = false;
  std::size_t chosen = 0;
  std::string callout{};  ///< Written over the chosen value.
};

Html line_chart(const LineChart& chart);

}  // namespace tool::report
