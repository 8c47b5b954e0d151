// Colours and shapes. No meaning rests on colour alone.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>

#include "html.hpp"

namespace tool::report {

/// Okabe and Ito's colours for colour-blind readers, without the yellow that is lost on white.
inline constexpr std::array group_colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333"};

/// A circle, triangle, square, diamond, wedge and cross around the origin. Their number shares no factor with that of
/// the colours, so every pairing is used before one repeats.
inline constexpr std::array group_shapes{"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
                                         "M0-5 5 4H-5z",
                                         "M-3.5-3.5h7v7h-7z",
                                         "M0-5 5 0 0 5-5 0z",
                                         "M0 5 5-4H-5z",
                                         "M-1.7-5h3.4v3.3H5v3.4H1.7V5h-3.4V1.7H-5v-3.4h3.3z"};

inline constexpr std::size_t marker_count = group_colours.size() * group_shapes.size();

inline std::string colour_of(std::size_t group) { return group_colours[group % group_colours.size()]; }

inline std::string marker_id(std::size_t group) { return "m" + std::to_string(group % marker_count); }

/// Draws a group's marker, which `marker_definitions` must put on the same page.
inline Html marker(std::size_t group, const std::string& x, const std::string& y) {
  return {"use", {{"href", "#" + marker_id(group)}, {"x", x}, {"y", y}}};
}

inline Html marker_definitions(std::size_t groups) {
  Html paths;
  for (std::size_t group = 0; group < std::min(groups, marker_count); ++group) {
    const char* shape = group_shapes[group % group_shapes.size()];
    paths += Html("path", {{"id", marker_id(group)}, {"d", shape}, {"fill", colour_of(group)}});
  }
  return {"defs", {}, paths};
}

/// A step on a ramp from pale to dark, with a colour for text that reads on it.
struct Shade {
  std::string fill;
  std::string ink;
};

enum class Hue { blue, orange };

/// `strength` runs from 0 to 1.
inline Shade shade_of(Hue hue, double strength) {
  constexpr std::array blues{"#edf4fa", "#d7e8f5", "#bad8ee", "#96c3e3", "#6daad5", "#2b78b3", "#175f99", "#0b4677"};
  constexpr std::array oranges{"#fef3e7", "#fde2c4", "#fbcd9c", "#f7b271", "#ee9447", "#bf570a", "#a04405", "#7d3303"};
  constexpr std::size_t first_dark = 5;
  const auto step = static_cast<std::size_t>(strength > 0 ? std::min(strength * blues.size(), blues.size() - 1.0) : 0);
  return {(hue == Hue::blue ? blues : oranges)[step], step < first_dark ? "#1b2430" : "#fff"};
}

}  // namespace tool::report
