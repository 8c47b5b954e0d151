#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/clustering/center_distances.hpp>
#include <discern/clustering/center_groups.hpp>
#include <discern/clustering/set_bits.hpp>
#include <discern/clustering/short_rows.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

/// \file
/// Each row's nearest centre as the centres move, with most distances spared by the triangle inequality.
///
/// A row keeps an upper bound on the distance to its centre, and for each group of centres a lower bound on the
/// distance to the others in it. Moves loosen the bounds, and a group is measured only once its bound meets the upper
/// one. A group that is over twice that distance from the row's centre is not measured at all. This follows Elkan
/// (2003), Hamerly (2010) and Ding and others' Yinyang k-means (2015).

namespace discern::detail {

/// The centres of one pass, and how far they have moved since the one before.
template <Real T>
struct MovedCenters {
  const CenterGroups& groups;
  Rows<T> all;
  Buffer<T> grouped;           ///< In the order of `groups.members`. Empty if each has a bound of its own.
  std::vector<T> drift;        ///< An upper bound for each centre.
  std::vector<T> group_drift;  ///< The largest in each group.
  RoundingMargin<T> margin;
  Panels<T> panels{};  ///< The same as `grouped`, if the groups are panels.
  /// For each group and centre, a lower bound on the distance from the centre to the others in the group.
  RowMatrix<T> gaps{};

  const T* row(Index center) const { return all.data() + center * all.cols(); }
};

/// What screens the distances where each centre has a bound of its own.
template <Real T>
struct ShortScreen {
  RowVector<T> origin;
  ShortRows rows;  ///< Filled in the first pass.
  ShortRows centers;
};

/// Consecutive rows, with their labels and bounds. The bounds fill whole chunks.
template <Real T>
struct BoundedRows {
  Rows<T> X;
  Index first;  ///< The number of the first among all rows.
  int* labels;
  T* upper;
  T* lowers;
  Index groups;  ///< The lower bounds of each row.

  /// Bounds on groups lie chunk after chunk, and in each chunk group after group. Bounds on centres lie row after row.
  T* lower(Index row, Index group) const {
    const Index place = row & (chunk_rows - 1);
    return lowers + (row - place) * groups + group * chunk_rows + place;
  }
};

/// The rows of a block that a pass gave another centre, in ascending order.
struct alignas(64) BlockMoves {
  struct Move {
    int offset;  ///< From `first_row`.
    int from;    ///< Negative in the first pass.
    int to;      ///< Other threads read it here, and so leave the labels in the cache of the one that writes them.
  };
  Index first_row = 0;
  std::vector<Move> moves;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/group_bounds.inl"
#include <discern/simd/for_each_target.hpp>

#define DISCERN_KERNELS "discern/clustering/center_bounds.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The labels of borrowed rows. They are always those that measuring every centre would give.
template <Real T>
class BoundedAssignment {
 public:
  /// No row has a label before the first `assign`.
  BoundedAssignment(const Rows<T>& X, const RowMatrix<T>& start)
      : X_(X),
        centers_(start),
        groups_(group_centers(start)),
        block_rows_(block_rows_for(X, start.rows(), groups_.size == 1)),
        labels_(round_up(X.rows(), chunk_rows), -1),
        upper_(labels_.size()),
        lowers_(upper_.size() * groups_.bounds),
        blocks_(divide_up(X.rows(), block_rows_)) {
    if (groups_.size == 1) {
      screen_ = {origin_for(X), ShortRows(X.rows(), X.cols()), ShortRows(start.rows(), X.cols())};
    }
  }

  /// Gives each row its nearest of `centers`, and returns what changed.
  std::span<const BlockMoves> assign(const RowMatrix<T>& centers, const Monitor& monitor) {
    const MovedCenters<T> moved = move_to(centers);
    parallel_for(std::ssize(blocks_), [&](Index block) {
      monitor.check_stop();
      const Index first = block * block_rows_;
      const BoundedRows<T> rows{{&X_.coeffRef(first, 0), std::min(block_rows_, X_.rows() - first), X_.cols()},
                                first,
                                &labels_[first],
                                &upper_[first],
                                &lowers_[first * groups_.bounds],
                                groups_.bounds};
      blocks_[block].first_row = first;
      const Scratch<BlockMoves::Move> moves(rows.X.rows());
      const Index count = dispatch([&](auto target) {
        return screen_ ? reassign_by_center_bounds(target, moved, *screen_, rows, moves.data())
                       : reassign_by_group_bounds(target, moved, rows, moves.data());
      });
      blocks_[block].moves.assign(moves.data(), moves.data() + count);
    });
    return blocks_;
  }

  std::span<const int> labels() const { return std::span(labels_).first(X_.rows()); }
  std::vector<int> take_labels() && {
    labels_.resize(X_.rows());
    return std::move(labels_);
  }

 private:
  /// Long blocks fill the kernels' chunks, as long as they stay in the cache. Rows that are finished one by one need
  /// only a run to fetch ahead in. Each thread gets as many blocks.
  static Index block_rows_for(const Rows<T>& X, Index k, bool row_by_row) {
    const Index most =
        row_by_row ? divide_up(Index{1} << 19, X.cols()) : std::clamp<Index>((Index{1} << 17) / X.cols(), 512, 8192);
    const bool worth_sharing = repays_threads(X.rows(), k * X.cols());
    const Index blocks = round_up(divide_up(X.rows(), most), worth_sharing ? thread_count() : 1);
    return round_up(divide_up(X.rows(), blocks), chunk_rows);
  }

  MovedCenters<T> move_to(const RowMatrix<T>& centers) {
    const Index k = centers.rows();
    MovedCenters<T> moved{groups_,
                          all_rows(centers),
                          Buffer<T>(screen_ ? 0 : centers.size()),
                          std::vector<T>(k),
                          std::vector<T>(groups_.bounds),
                          RoundingMargin<T>(centers.cols())};
    for (Index i = 0; i < k; ++i) {
      const int center = groups_.members[i];

      if (screen_) {
        dispatch(
            [&](auto target) { shorten_row(target, &centers(center, 0), screen_->origin, screen_->centers, center); });
      } else {
        std::copy_n(&centers(center, 0), centers.cols(), &moved.grouped[i * centers.cols()]);
      }
      moved.drift[center] = moved.margin.above(std::sqrt(dispatch([&](auto target) {
        return pair_sum(target, SquaredDifference{}, &centers(center, 0), &centers_(center, 0), centers.cols());
      })));
      T& largest = moved.group_drift[i / groups_.size];
      largest = std::max(largest, moved.drift[center]);
    }
    if (groups_.are_panels()) {
      moved.panels = Panels<T>(Rows<T>(moved.grouped.data(), k, centers.cols()));
    }
    if (!screen_ && groups_.bounds > 1) {
      fill_gaps(moved);
    }
    centers_ = centers;
    return moved;
  }

  void fill_gaps(MovedCenters<T>& moved) const {
    const Index k = moved.all.rows();
    moved.gaps.setZero(groups_.bounds, k);
    if (X_.rows() >= 4 * moved.gaps.size()) {  // With fewer rows, the gaps cost more distances than they spare.
      parallel_for(groups_.bounds, k * groups_.size * X_.cols(), [&](Index group) {
        dispatch([&](auto target) { measure_gaps(target, moved, group, &moved.gaps(group, 0)); });
      });
    }
  }

  /// Any origin is right, and one amid the rows screens best.
  static RowVector<T> origin_for(const Rows<T>& X) {
    const Index count = std::min<Index>(divide_up(X.rows(), 8), 1024);
    RowVector<T> sum = row_of(X, 0);
    for (Index row = 1; row < count; ++row) {
      sum += row_of(X, row);
    }
    return sum / static_cast<T>(count);
  }

  Rows<T> X_;
  RowMatrix<T> centers_;
  CenterGroups groups_;
  Index block_rows_;
  std::vector<int> labels_;
  Buffer<T> upper_;
  Buffer<T> lowers_;
  std::vector<BlockMoves> blocks_;
  std::optional<ShortScreen<T>> screen_;
};

}  // namespace discern::detail
