#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <discern/metrics/norms.hpp>
#include <discern/simd/tile.hpp>
#include <limits>
#include <span>
#include <utility>

namespace discern::detail {

/// The points that one query is compared with at a time.
inline constexpr Index strip_points = 2 * panel_width;

/// No more than the key that `in_ascending_order` raised to a normal number and marked with its lane.
template <Real T>
T without_lane(T marked) {
  const T key = std::bit_cast<T>(std::bit_cast<IntegerOf<T>>(marked) & ~IntegerOf<T>{strip_points - 1});
  return key > std::numeric_limits<T>::min() ? key : 0;
}

/// Some of a group of queries, with bit i for query i.
using QuerySet = std::uint64_t;
inline constexpr Index group_queries = 64;

/// Points in an order of the screen's choosing, packed in whole strips.
template <Real T>
class Strips {
 public:
  Strips() = default;

  /// `order` lists the rows by position, or is empty to keep them as they are.
  Strips(const Samples<T>& points, Buffer<int> order, const Monitor& monitor)
      : panels_(round_up(points.rows(), strip_points), points.cols()), order_(std::move(order)), size_(points.rows()) {
    const Index block = round_up(cache_block_rows(points.cols()), strip_points);
    parallel_for(divide_up(panels_.points(), block), [&](Index part) {
      monitor.check_stop();
      const Index count = std::min(block, panels_.points() - part * block);
      const Scratch<Index> rows(count);
      for (Index i = 0; i < count; ++i) {
        rows[i] = row(std::min(part * block + i, size_ - 1));  // Spare lanes repeat the last point.
      }
      const ScratchRows<T> values(count, points.cols());
      points.gather_rows(rows.span(), values.data());
      for (Index i = 0; i < count; ++i) {
        panels_.set(part * block + i, values.row(i));
      }
    });
  }

  Index size() const { return size_; }
  Index row(Index position) const { return order_.empty() ? position : order_[position]; }
  const Panels<T>& panels() const { return panels_; }

  /// The points, in their own order.
  Samples<T> points() const {
    return Samples<T>::filled(size_, panels_.features(), [&](OutputRows<T> out) {
      for (Index position = 0; position < size_; ++position) {
        panels_.get(position, &out(row(position), 0));
      }
    });
  }

 private:
  Panels<T> panels_;
  Buffer<int> order_;
  Index size_ = 0;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/indexes/strips.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The screen that compares every query with every point, in tiles.
template <Real T>
class Scan {
 public:
  Scan(const Samples<T>& points, const Monitor& monitor) : strips_(points, {}, monitor) {}

  template <class Step, class Judge>
  void search(Step step, const Rows<T>& queries, std::span<Judge> judges) const {
    dispatch([&](auto target) { scan_all(target, step, strips_, row_operand(queries), judges.data()); });
  }

  const Strips<T>& strips() const { return strips_; }

 private:
  Strips<T> strips_;
};

}  // namespace discern::detail
