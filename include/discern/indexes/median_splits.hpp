#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <discern/indexes/locality.hpp>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Moves the `rank` least of distinct numbers to the front, and the next one to position `rank`.
///
/// This is quickselect with a partition that does not branch, and so is several times faster than std::nth_element.
template <std::unsigned_integral Item>
void select_rank(Item* items, Index count, Index rank) {
  for (int rounds = 0; count > 2 && rounds < 64; ++rounds) {
    // The pivot goes to the end. It is a sample's estimate of the wanted item.
    constexpr Index most_probes = 63;
    const Index probes = std::clamp<Index>(count / 64, 3, most_probes);
    Item* tail = items + count - probes;
    for (Index i = 0; i + 1 < probes; ++i) {
      std::swap(tail[i], items[i * (count / probes)]);
    }
    if (probes == 3) {
      const auto [low, high] = std::minmax({tail[0], tail[1]});
      const Item third = tail[2];
      tail[0] = std::min(low, third);
      tail[1] = std::max(high, third);
      tail[2] = std::clamp(third, low, high);
    } else {
      std::sort(tail, tail + probes);
      std::swap(tail[rank * probes / count], tail[probes - 1]);
    }
    const Item pivot = items[count - 1];
    Index below = 0;
    for (Index i = 0; i + 1 < count; ++i) {
      const Item item = items[i];
      items[i] = items[below];
      items[below] = item;
      below += item < pivot ? 1 : 0;
    }
    std::swap(items[below], items[count - 1]);
    if (rank == below) {
      return;
    }
    const Index skipped = rank > below ? below + 1 : 0;
    count = rank > below ? count - skipped : below;
    items += skipped;
    rank -= skipped;
  }
  std::nth_element(items, items + rank, items + count);  // Finishes, and bounds the time on hostile orders.
}

/// Orders rows by halving them again and again at the median of their widest feature.
///
/// Leaves hold equal counts, to within one `granule` of rows. Nodes are numbered as in a heap: the root is 1.
template <Real T>
class MedianSplits {
 public:
  MedianSplits(Index rows, Index leaf_size, Index granule)
      : rows_(rows),
        granule_(granule),
        granules_(divide_up(rows, granule)),
        depth_(std::bit_width(static_cast<std::uint64_t>(divide_up(granules_, leaf_size / granule) - 1))),
        splits_(leaves()) {}

  int depth() const { return depth_; }
  Index leaves() const { return Index{1} << depth_; }
  /// The position of a leaf's first row. A leaf may be empty.
  Index start(Index leaf) const { return std::min(rows_, granule_ * ((granules_ * leaf) >> depth_)); }

  /// Finds the splits, among the first `features` features, and returns the rows by position.
  Buffer<int> split(const Samples<T>& points, Index features, const Monitor& monitor) {
    // An item is a sort key above a row number. Equal values are thus split by row, however many there are.
    Buffer<std::uint64_t> items(rows_);
    for (Index row = 0; row < rows_; ++row) {
      items[row] = row;
    }
    const int shared_levels = std::min(depth_, rows_ < 1024 ? 0 : 4);
    for (int level = 0; level <= shared_levels; ++level) {
      parallel_for(Index{1} << level, [&](Index i) {
        split_node(points, features, items.data(), (Index{1} << level) + i, level == shared_levels ? depth_ : level + 1,
                   monitor);
      });
    }
    Buffer<int> order(rows_);
    std::transform(items.begin(), items.end(), order.begin(), row_of_item);
    return order;
  }

  /// The leaf that each point falls in. Several descend side by side, as each step waits for the one before.
  void locate(const Rows<T>& points, std::span<Place> places) const {
    constexpr Index abreast = 16;
    for (Index first = 0; first < points.rows(); first += abreast) {
      const auto nodes = places.subspan(first, std::min(abreast, points.rows() - first));
      std::fill(nodes.begin(), nodes.end(), 1);
      for (int level = 0; level < depth_; ++level) {
        const T* point = row_of(points, first).data();
        for (Place& node : nodes) {
          node = 2 * node + (splits_[node].sends_right(point) ? 1 : 0);
          point += points.cols();
        }
      }
      for (Place& node : nodes) {
        node = node << (31 - depth_) << 1;
      }
    }
  }

 private:
  /// The widest feature, tilted slightly towards the next widest. Without the tilt, rows that share the median value,
  /// as counts and codes do, would fall on both sides at random, and a query would have to visit both.
  struct Split {
    int feature = 0;
    int next_feature = 0;
    T center = 0;
    T next_center = 0;
    T median = 0;

    T height(T value, T next_value) const { return (value - center) + (next_value - next_center) / 64; }
    bool sends_right(const T* point) const { return height(point[feature], point[next_feature]) >= median; }
  };

  struct Axis {
    int feature = 0;
    T center = 0;
    T spread = 0;
  };

  static int row_of_item(std::uint64_t item) { return static_cast<int>(item & 0xffffffff); }

  /// Splits a node and those below it, down to before level `stop`.
  void split_node(const Samples<T>& points, Index features, std::uint64_t* all, Index node, int stop,
                  const Monitor& monitor) {
    const int level = std::bit_width(static_cast<std::uint64_t>(node)) - 1;
    if (level >= stop) {
      return;
    }
    monitor.check_stop();
    const Index span = leaves() >> level;
    const Index first = node * span - leaves();
    const std::span items(all + start(first), all + start(first + span));
    const Index rank = start(first + span / 2) - start(first);
    splits_[node].median = rank == 0 ? -infinity<T> : infinity<T>;
    if (rank > 0 && rank < std::ssize(items)) {
      const auto [widest, next] = widest_axes(points, features, items);
      Split split{widest.feature, next.feature, widest.center, next.center};
      const T* column = points.matrix().col(widest.feature).data();
      const T* next_column = points.matrix().col(next.feature).data();
      const Index stride = points.matrix().innerStride();
      const auto height = [&](Index row) { return split.height(column[row * stride], next_column[row * stride]); };
      const T scale = 1 / std::max(widest.spread, std::numeric_limits<T>::min());
      for (std::uint64_t& item : items) {
        const int row = row_of_item(item);
        // Only the order matters, and it need not be exact. Adding 0 makes the two zeros one.
        const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(height(row) * scale) + 0.0F);
        item = std::uint64_t{bits ^ (-(bits >> 31) | 0x80000000)} << 32 | static_cast<std::uint64_t>(row);
      }
      select_rank(items.data(), std::ssize(items), rank);
      split.median = height(row_of_item(items[rank]));
      splits_[node] = split;
    }
    split_node(points, features, all, 2 * node, stop, monitor);
    split_node(points, features, all, 2 * node + 1, stop, monitor);
  }

  /// The two features with the largest mean absolute deviation in a sample of the items, or in all if it is flat.
  static std::pair<Axis, Axis> widest_axes(const Samples<T>& points, Index features,
                                           std::span<const std::uint64_t> items) {
    const Index count = std::ssize(items);
    const Index probes = std::min(count, std::clamp<Index>(count / 8, 16, 128));
    const Scratch<Index> rows(probes);
    for (Index i = 0, step = count / probes; i < probes; ++i) {
      rows[i] = row_of_item(items[i * step]);
    }
    Axis widest;
    Axis next;
    const auto rank = [&](const Axis& axis) {
      if (axis.spread > next.spread) {
        next = axis.spread > widest.spread ? std::exchange(widest, axis) : axis;
      }
    };
    const Index stride = points.matrix().innerStride();
    for (int feature = 0; feature < features; ++feature) {
      const T* column = points.matrix().col(feature).data();
      Eigen::Array<T, Eigen::Dynamic, 1, 0, 128> values(probes);
      for (Index i = 0; i < probes; ++i) {
        values[i] = column[rows[i] * stride];
      }
      const T center = values[0] + (values - values[0]).mean();
      rank({feature, center, (values - center).abs().sum()});
    }
    for (Index i = 0; i < count && widest.spread == 0; ++i) {
      for (int feature = 0; feature < features; ++feature) {
        const T center = points(rows[0], feature);
        rank({feature, center, std::abs(points(row_of_item(items[i]), feature) - center)});
      }
    }
    return {widest, next.spread > 0 ? next : widest};
  }

  Index rows_;
  Index granule_;
  Index granules_;
  int depth_;
  std::vector<Split> splits_;
};

}  // namespace discern::detail
