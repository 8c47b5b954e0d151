#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <discern/core/progress.hpp>
#include <discern/indexes/strips.hpp>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// The screen of `Buckets`: cubes of one width over the widest features, of which only the occupied ones are stored.
template <Real T>
class Grid {
 public:
  /// A width of 0 is chosen from the data.
  Grid(const Samples<T>& points, const Monitor& monitor, double width) {
    choose_axes(points, width);
    std::vector<Placed> placed(points.rows());
    for (int row = 0; row < points.rows(); ++row) {
      placed[row] = {key_of(cell_of([&](Index feature) { return points(row, feature); })), row};
    }
    monitor.check_stop();
    std::sort(placed.begin(), placed.end());
    Buffer<int> order(points.rows());
    for (int position = 0; position < points.rows(); ++position) {
      order[position] = placed[position].row;
      if (position == 0 || placed[position].key != keys_.back()) {
        keys_.push_back(placed[position].key);
        starts_.push_back(position);
      }
    }
    starts_.push_back(static_cast<int>(points.rows()));
    keys_.shrink_to_fit();
    starts_.shrink_to_fit();
    strips_ = Strips<T>(points, std::move(order), monitor);
  }

  template <class Step, class Judge>
  void search(Step step, const Rows<T>& queries, std::span<Judge> judges) const {
    for (Index query = 0; query < queries.rows(); ++query) {
      const T* values = row_of(queries, query).data();
      Judge& judge = judges[query];
      search_shells(
          values,
          [&](double gap) {
            return power_of(step, gap) <= judge.limit || judge.limit == std::numeric_limits<T>::max();
          },
          [&](Index begin, Index end) {
            dispatch([&](auto target) { scan_range(target, step, strips_, begin, end, values, judge); });
          });
      dispatch([&](auto target) { judge.finish(target, strips_); });
    }
  }

  const Strips<T>& strips() const { return strips_; }

 private:
  /// A shell has about r^(axes - 1) cells, so more axes cost more than they exclude.
  static constexpr Index most_axes = 4;
  using Cell = std::array<Index, most_axes>;
  using ScanRange = FunctionRef<void(Index, Index)>;

  struct Placed {
    std::uint64_t key;
    int row;
    bool operator<(const Placed& other) const { return key < other.key || (key == other.key && row < other.row); }
  };

  struct Axis {
    Index feature;
    double origin;
    double span;
  };

  /// Takes the widest features, and by default a width that puts about a strip of points in a cell.
  void choose_axes(const Samples<T>& points, double width) {
    std::vector<Precise<T>> sample(std::min<Index>(points.rows(), 256));
    for (Index feature = 0; feature < points.cols(); ++feature) {
      for (Index i = 0; i < std::ssize(sample); ++i) {
        sample[i] = points(i * points.rows() / std::ssize(sample), feature);
      }
      std::sort(sample.begin(), sample.end());
      const std::size_t tail = sample.size() / 20;  // Outliers do not set the scale.
      axes_.push_back({feature, sample[sample.size() / 2], sample[sample.size() - 1 - tail] - sample[tail]});
    }
    std::ranges::sort(axes_, {}, [](const Axis& axis) { return std::pair(-axis.span, axis.feature); });
    axes_.resize(std::min(most_axes, points.cols()));
    for (;; axes_.pop_back()) {
      double log_volume = std::log(0.5 * strip_points / static_cast<double>(points.rows()));
      for (const Axis& axis : axes_) {
        log_volume += std::log(axis.span);
      }
      width_ = width > 0 ? width : std::exp(log_volume / static_cast<double>(axes_.size()));
      if (axes_.size() == 1 || axes_.back().span > width_) {
        break;
      }
    }
    axes_.shrink_to_fit();
    width_ = std::isnormal(width_) ? width_ : 1;
    bits_ = static_cast<int>(std::min<Index>(30, 60 / std::ssize(axes_)));
  }

  Index last_cell() const { return (Index{1} << bits_) - 1; }

  /// A coordinate in cells. Far values share the outermost cells, which only makes gaps look smaller than they are.
  double place(const Axis& axis, double value) const {
    const auto last = static_cast<double>(last_cell());
    return std::clamp((value - axis.origin) / width_ + last / 2, 0.0, last);
  }

  template <class ValueOf>
  Cell cell_of(const ValueOf& value_of) const {
    Cell cell{};
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      cell[a] = static_cast<Index>(place(axes_[a], value_of(axes_[a].feature)));
    }
    return cell;
  }

  /// Cells that are adjacent on the first axis have adjacent keys, so their points are one range.
  std::uint64_t key_of(const Cell& cell) const {
    std::uint64_t key = 0;
    for (Index a = std::ssize(axes_) - 1; a >= 0; --a) {
      key = key << bits_ | static_cast<std::uint64_t>(cell[a]);
    }
    return key;
  }

  /// Scans ever wider shells around the query's cell, for as long as `may_matter(gap)` holds for the gap to the next.
  void search_shells(const T* query, FunctionRef<bool(double)> may_matter, ScanRange scan) const {
    const Cell home = cell_of([&](Index feature) { return query[feature]; });
    double to_wall = 1;
    for (const Axis& axis : axes_) {
      const double within = place(axis, query[axis.feature]) - std::floor(place(axis, query[axis.feature]));
      to_wall = std::min({to_wall, within, 1 - within});
    }
    constexpr double rounding = 1e-5;  // Of a coordinate up to 2^30 cells.
    Index lookups = 0;
    for (Index radius = 0;; ++radius) {
      if (lookups > 16 + std::ssize(keys_) / 8) {
        scan_outside(home, radius, scan);  // The shells are mostly empty, and a list of the cells is shorter.
        return;
      }
      lookups += scan_shell(home, home, std::ssize(axes_) - 1, radius, false, scan);
      if (!may_matter(std::max(0.0, static_cast<double>(radius) + to_wall - rounding) * width_)) {
        return;
      }
    }
  }

  /// Scans the cells at exactly `radius` from `home` that agree with `cell` above `axis`. Returns its lookups.
  Index scan_shell(const Cell& home, Cell cell, Index axis, Index radius, bool on_shell, ScanRange scan) const {
    if (axis == 0) {
      const auto scan_run = [&](Index from, Index to) {
        if (to >= 0 && from <= last_cell()) {
          cell[0] = std::max<Index>(from, 0);
          const auto first = std::lower_bound(keys_.begin(), keys_.end(), key_of(cell));
          cell[0] = std::min(to, last_cell());
          const auto last = std::find_if(first, keys_.end(), [end = key_of(cell)](auto key) { return key > end; });
          if (first != last) {
            scan(starts_[first - keys_.begin()], starts_[last - keys_.begin()]);
          }
        }
      };
      if (on_shell || radius == 0) {
        scan_run(home[0] - radius, home[0] + radius);
      } else {
        scan_run(home[0] - radius, home[0] - radius);
        scan_run(home[0] + radius, home[0] + radius);
      }
      return 1;
    }
    Index lookups = 0;
    for (cell[axis] = std::max<Index>(home[axis] - radius, 0); cell[axis] <= std::min(home[axis] + radius, last_cell());
         ++cell[axis]) {
      lookups +=
          scan_shell(home, cell, axis - 1, radius, on_shell || std::abs(cell[axis] - home[axis]) == radius, scan);
    }
    return lookups;
  }

  /// Scans all cells at `radius` or more from `home`.
  void scan_outside(const Cell& home, Index radius, ScanRange scan) const {
    Index begin = 0;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      bool inside = true;
      for (std::size_t a = 0; a < axes_.size(); ++a) {
        inside = inside && std::abs((static_cast<Index>(keys_[i] >> (a * bits_)) & last_cell()) - home[a]) < radius;
      }
      if (inside) {
        scan(begin, starts_[i]);
        begin = starts_[i + 1];
      }
    }
    scan(begin, strips_.size());
  }

  std::vector<Axis> axes_;
  double width_ = 1;
  int bits_ = 0;
  std::vector<std::uint64_t> keys_;  ///< The occupied cells, in order.
  std::vector<int> starts_;          ///< The position of each one's first point, and then the end.
  Strips<T> strips_;
};

}  // namespace discern::detail
