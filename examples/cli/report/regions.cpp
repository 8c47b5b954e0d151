#include <algorithm>
#include <cmath>

#include "cells.hpp"
#include "page.hpp"
#include "palette.hpp"
#include "plot.hpp"

namespace tool::report {
namespace {

constexpr std::size_t most_points = 2000;
constexpr std::size_t most_legend_entries = 100;

struct Mark {
  Spot spot;
  std::size_t group;
};

/// Every few points of each group, and more of a small group, which would otherwise vanish.
std::vector<Regions::Point> sample_of(const Regions& regions) {
  std::vector<std::size_t> sizes(regions.groups.size());
  for (const auto& point : regions.points) ++sizes.at(point.group);
  const std::size_t stride = (regions.points.size() + most_points - 1) / most_points;
  const std::size_t fewest = std::max<std::size_t>(most_points / 10 / sizes.size(), 1);
  std::vector<std::size_t> seen(sizes.size());
  std::vector<Regions::Point> sample;
  for (const auto& point : regions.points) {
    const std::size_t own_stride = std::clamp<std::size_t>(sizes[point.group] / fewest, 1, stride);
    if (seen[point.group]++ % own_stride == 0) sample.push_back(point);
  }
  return sample;
}

/// A number from 0 to 1 that differs well from those of nearby `i`: the fraction of a multiple of the golden ratio.
double scatter(std::size_t i) { return std::fmod(0.6180339887 * static_cast<double>(i), 1.0); }

/// The sampled points that lie in the plot. With one feature they are spread across their group's lane.
std::vector<Mark> marks_of(const Regions& regions) {
  const Scale x(regions.x.low, regions.x.high);
  const std::size_t lanes = regions.groups.size();
  std::vector<Mark> marks;
  for (const auto& point : sample_of(regions)) {
    const double y = regions.y ? Scale(regions.y->low, regions.y->high).place(point.y)
                               : 1 - band_place(point.group, lanes) + (scatter(marks.size()) - 0.5) * 0.6 / lanes;
    const Spot spot{x.place(point.x), y};
    if (spot.x >= 0 && spot.x <= 1 && y >= 0 && y <= 1) marks.push_back({spot, point.group});
  }
  return marks;
}

Html backdrop(const Regions& regions) {
  if (regions.cells.empty()) return {};
  const std::vector<std::vector<std::size_t>> from_top(regions.cells.rbegin(), regions.cells.rend());
  Html areas;
  for (const auto& [group, path] : areas_of(from_top)) {
    areas += Html("path", {{"class", "region"}, {"fill", colour_of(group)}, {"d", path}},
                  tooltip("Region of " + regions.groups.at(group)));
  }
  areas += Html("path", {{"class", "border"}, {"d", borders_of(from_top)}});
  return stretched(from_top.front().size(), from_top.size(), areas);
}

/// Each group's name amid its points, unless it would cover another's.
Html names_in_place(const std::vector<std::string>& groups, const std::vector<Mark>& marks) {
  std::vector<Spot> sums(groups.size());
  std::vector<double> sizes(groups.size());
  for (const auto& [spot, group] : marks) {
    sums[group] = {sums[group].x + spot.x, sums[group].y + spot.y};
    ++sizes[group];
  }
  Html names;
  std::vector<std::pair<Spot, double>> taken;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    if (sizes[group] == 0) continue;
    const Spot centre{sums[group].x / sizes[group], sums[group].y / sizes[group]};
    const std::string name = shortened(groups[group], 12);
    const double reach = 0.008 * static_cast<double>(length_of(name) + 1);
    const auto covers = [&](const auto& other) {
      return std::abs(other.first.x - centre.x) < other.second + reach && std::abs(other.first.y - centre.y) < 0.04;
    };
    if (std::ranges::any_of(taken, covers)) continue;
    taken.emplace_back(centre, reach);
    names += Html("text", {{"class", "label"}, {"x", x_at(centre.x)}, {"y", y_at(centre.y)}}, name);
  }
  return {"g", {{"class", "names"}}, names};
}

Frame frame_of(const Regions& regions) {
  Frame frame{.x_name = regions.x.name, .x_ticks = Scale(regions.x.low, regions.x.high).ticks()};
  frame.grid = regions.cells.empty();
  if (regions.y) {
    frame.y_name = regions.y->name;
    frame.y_ticks = Scale(regions.y->low, regions.y->high).ticks();
    frame.height = 460;
  } else {
    frame.y_ticks = flipped(band_ticks(regions.groups, 30));
    frame.height = std::min<std::size_t>(64 * regions.groups.size(), 600);
  }
  return frame;
}

Html legend_of(const std::vector<std::string>& groups) {
  if (groups.size() > most_legend_entries) return {};
  Html entries;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const Html swatch("path", {{"class", "region"}, {"fill", colour_of(group)}, {"d", "M0-2h24v18H0z"}});
    entries += legend_entry(swatch + marker(group, "50%", "50%"), name_tag(groups[group]));
  }
  return {"ul", {{"class", "legend"}}, entries};
}

std::string guide_to(const Regions& regions, std::size_t shown) {
  const std::string group = regions.clusters ? "cluster" : "class";
  std::string guide = "Each mark is a row, drawn by its " + group;
  if (!regions.cells.empty()) guide += ", and the tint behind it is the " + group + " that a row there would be given";
  guide += ".";
  if (regions.y) guide += " The view is flat, so groups that overlap here may be apart in other columns.";
  if (regions.groups.size() > marker_count) guide += " With so many groups, some share a mark.";
  if (shown < regions.points.size()) {
    guide += " It shows " + std::to_string(shown) + " of " + std::to_string(regions.points.size()) + " rows.";
  }
  return guide;
}

}  // namespace

void Page::add(const Regions& regions) {
  if (regions.groups.empty() || (regions.points.empty() && regions.cells.empty())) return;
  const std::vector<Mark> marks = marks_of(regions);

  // Rows often come sorted by group, and the last group must not bury the others.
  std::map<double, Html> shuffled;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    shuffled[scatter(i)] += marker(marks[i].group, x_at(marks[i].spot.x), y_at(marks[i].spot.y));
  }
  Html points;
  for (const auto& [order, point] : shuffled) points += point;

  Html drawn = marker_definitions(regions.groups.size()) + backdrop(regions) + Html("g", {{"class", "points"}}, points);
  if (regions.y && regions.groups.size() > group_colours.size()) drawn += names_in_place(regions.groups, marks);
  add_section(regions.clusters ? "Map of the clusters" : "Decision regions", guide_to(regions, marks.size()),
              plot(frame_of(regions), drawn) + legend_of(regions.groups));
}

}  // namespace tool::report
