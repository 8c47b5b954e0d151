#pragma once

#include <algorithm>
#include <discern/clustering/center_distances.hpp>
#include <discern/clustering/short_rows.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace discern::detail {

/// The centres in groups of neighbours. A row keeps one lower bound for each group.
struct CenterGroups {
  Index size;                 ///< Of each group but the last. It is 1 only for wide rows.
  Index bounds;               ///< For each row: the number of groups, rounded up to whole vectors if `size` is 1.
  std::vector<int> members;   ///< The centres, group after group, and ascending in each.
  std::vector<int> group_of;  ///< For each centre.

  /// Whether a group's centres take the lanes, of a panel or of half of one. That spares transposing the rows, which
  /// costs as much as nine centres.
  bool are_panels() const { return size == panel_width; }
};

/// Small groups spare distances, but each costs a bound to keep and a visit to begin, which only many features repay.
/// There are fewer bounds than features, or one, so that they take about the data's memory at most.
inline Index center_group_size(Index k, Index features) {
  const bool repays_short_rows = rows_are_wide(features) && k * features >= 4096 && features <= most_short_features;
  if (repays_short_rows && round_up(k, panel_width) < features) {
    return 1;
  }

  constexpr Index tile = 6;  // The centres that the tile takes at once.
  const Index worthwhile = std::max(2 * tile, 560 / features);
  const Index affordable = divide_up(k, std::max<Index>(features - 1, 1));
  const bool fills_panels = 3 * round_up(k, panel_width / 2) <= 4 * k;
  if (features >= 32 && !rows_are_wide(features) && affordable <= panel_width && fills_panels) {
    return panel_width;
  }
  return round_up(k <= 2 * worthwhile ? k : std::max(worthwhile, affordable), tile);
}

/// Orders `members` so that each run of `size` holds neighbours, by halving them along the line on which two means
/// settle.
template <Real T>
void order_by_neighborhood(const RowMatrix<T>& centers, std::span<int> members, Index size) {
  const Index count = std::ssize(members);
  if (count <= size || size == 1) {
    std::sort(members.begin(), members.end());
    return;
  }
  const Index half = divide_up(count, size) / 2 * size;
  std::vector<double> positions(centers.rows());
  for (int round = 0; round < 4; ++round) {
    RowVector<Precise<T>> direction = RowVector<Precise<T>>::Zero(centers.cols());
    for (Index i = 0; i < count; ++i) {
      direction +=
          centers.row(members[i]).template cast<double>() / static_cast<double>(i < half ? -half : count - half);
    }
    for (const int center : members) {
      const double position = direction.dot(centers.row(center).template cast<double>());
      positions[center] = std::isnan(position) ? 0 : position;
    }
    std::ranges::sort(members, {}, [&](int center) { return positions[center]; });
  }
  order_by_neighborhood(centers, members.first(half), size);
  order_by_neighborhood(centers, members.subspan(half), size);
}

/// The grouping changes the speed, and never an answer.
template <Real T>
CenterGroups group_centers(const RowMatrix<T>& centers) {
  const Index k = centers.rows();
  const Index size = center_group_size(k, centers.cols());
  CenterGroups groups{size, size == 1 ? round_up(k, panel_width) : divide_up(k, size), std::vector<int>(k),
                      std::vector<int>(k)};
  std::iota(groups.members.begin(), groups.members.end(), 0);
  order_by_neighborhood(centers, std::span(groups.members), size);
  for (Index i = 0; i < k; ++i) {
    groups.group_of[groups.members[i]] = static_cast<int>(i / size);
  }
  return groups;
}

}  // namespace discern::detail
