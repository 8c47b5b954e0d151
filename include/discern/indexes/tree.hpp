#pragma once

#include <algorithm>
#include <array>
#include <discern/indexes/median_splits.hpp>
#include <discern/indexes/strips.hpp>
#include <limits>
#include <span>
#include <vector>

namespace discern::detail {

/// The tight boxes around the nodes at one depth of a tree. A node's 16 descendants four splits below share a panel.
template <Real T>
struct Boxes {
  Panels<T> low;
  Panels<T> high;
};

template <Real T>
class Tree;

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/indexes/tree.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The screen of a kd-tree. A search takes four splits at a step: it measures 16 boxes at once, one in each lane, and
/// enters them nearest first.
template <Real T>
class Tree {
 public:
  static constexpr int splits_per_level = 4;

  /// Splits and boxes use only the first `box_features` features.
  Tree(const Samples<T>& points, const Monitor& monitor, Index leaf_size,
       Index box_features = std::numeric_limits<Index>::max())
      : splits_(points.rows(), leaf_size, leaf_size >= strip_points ? strip_points : 1) {
    box_features = std::min(box_features, points.cols());
    strips_ = Strips<T>(points, splits_.split(points, box_features, monitor), monitor);
    for (Index nodes = splits_.leaves(); levels_.empty() || levels_.back().low.points() > panel_width;
         nodes /= panel_width) {
      add_level(nodes, box_features);
    }
  }

  template <class Step, class Judge>
  void search(Step step, const Rows<T>& queries, std::span<Judge> judges) const {
    dispatch([&](auto target) { search_tree(target, step, *this, queries, judges.data()); });
  }

  void locate(const Rows<T>& queries, std::span<Place> places) const { splits_.locate(queries, places); }

  int depth() const { return splits_.depth(); }
  const Strips<T>& strips() const { return strips_; }
  /// The leaves' boxes come first.
  const std::vector<Boxes<T>>& levels() const { return levels_; }
  /// The position of a node's first point.
  Index start(Index level, Index node) const { return splits_.start(node << (level * splits_per_level)); }

 private:
  void add_level(Index nodes, Index features) {
    Boxes<T> boxes{Panels<T>(nodes, features), Panels<T>(nodes, features)};
    parallel_blocks(nodes, 1024, [&](Index first, Index count) {
      const Scratch<T> low(features);
      const Scratch<T> high(features);
      for (Index node = first; node < first + count; ++node) {
        dispatch([&](auto target) {
          if (levels_.empty()) {
            enclose(target, strips_.panels(), strips_.panels(), start(0, node), start(0, node + 1), low.span(),
                    high.span());
          } else {
            enclose(target, levels_.back().low, levels_.back().high, node * panel_width, (node + 1) * panel_width,
                    low.span(), high.span());
          }
        });
        boxes.low.set(node, low.data());
        boxes.high.set(node, high.data());
      }
    });
    levels_.push_back(std::move(boxes));
  }

  MedianSplits<T> splits_;
  Strips<T> strips_;
  std::vector<Boxes<T>> levels_;
};

}  // namespace discern::detail
