// A grid of values as a few SVG paths. Cells are unit squares, and the first row is at the top.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace tool::report {

inline std::string move_to(std::size_t x, std::size_t y) { return "M" + std::to_string(x) + " " + std::to_string(y); }

/// For each value, a path that covers its cells, with one rectangle for each run along a row.
template <class Value>
std::map<Value, std::string> areas_of(const std::vector<std::vector<Value>>& cells) {
  std::map<Value, std::string> areas;
  for (std::size_t y = 0; y < cells.size(); ++y) {
    const auto& row = cells[y];
    for (auto run = row.begin(); run != row.end();) {
      const auto end = std::find_if(run, row.end(), [&](const Value& value) { return value != *run; });
      const std::size_t x = run - row.begin();
      areas[*run] += move_to(x, y) + "h" + std::to_string(end - run) + "v1H" + std::to_string(x) + "z";
      run = end;
    }
  }
  return areas;
}

/// A path along the edges between cells that differ.
inline std::string borders_of(const std::vector<std::vector<std::size_t>>& cells) {
  std::string path;
  for (std::size_t y = 0; y < cells.size(); ++y) {
    for (std::size_t x = 0; x < cells[y].size(); ++x) {
      const bool left = x > 0 && cells[y][x - 1] != cells[y][x];
      const bool top = y > 0 && cells[y - 1].at(x) != cells[y][x];
      if (left || top) path += (left ? move_to(x, y + 1) + "v-1" : move_to(x, y)) + (top ? "h1" : "");
    }
  }
  return path;
}

}  // namespace tool::report
