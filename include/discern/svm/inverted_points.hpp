#pragma once

#include <algorithm>
#include <discern/svm/row_store.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// Very sparse points, listed by feature, so that a dot product costs only the features that both samples have.
/// Nothing in it grows with the number of columns.
template <Real T>
class InvertedPoints {
 public:
  InvertedPoints() = default;

  InvertedPoints(std::span<const AnyRow<T>> points, Index features) : points_(Storage::sparse, features) {
    std::vector<Entry> by_point;
    std::vector<Index> keys;  // A column, and in the low half a position in `by_point`.
    for (const AnyRow<T>& point : points) {
      const int number = static_cast<int>(squared_norms_.size());
      point.for_each_entry([&](Index column, T value) {
        keys.push_back(column << 32 | std::ssize(by_point));
        by_point.push_back({number, value});
      });
      squared_norms_.push_back(point.squared_norm());
      points_.push(point);
    }
    std::sort(keys.begin(), keys.end());
    entries_.reserve(keys.size());
    for (const Index key : keys) {
      if (const auto column = static_cast<int>(key >> 32); columns_.empty() || columns_.back() != column) {
        columns_.push_back(column);
        starts_.push_back(std::ssize(entries_));
      }
      entries_.push_back(by_point[key & 0xffffffff]);
    }
    starts_.push_back(std::ssize(entries_));
  }

  const std::vector<double>& squared_norms() const { return squared_norms_; }

  /// Adds the dot product of `row` with each point to `sums`.
  void add_dots(AnyRow<T> row, double* sums) const {
    row.for_each_entry([&](Index column, double value) {
      const Index found = position_of(column);
      if (found < std::ssize(columns_) && columns_[found] == column) {
        for (Index k = starts_[found]; k < starts_[found + 1]; ++k) {
          sums[entries_[k].point] += value * entries_[k].value;
        }
      }
    });
  }

  /// The squared distance of `row` from a point, by differences.
  double squared_distance(AnyRow<T> row, Index point) const {
    const AnyRow<T> other = points_[point];
    double sum = 0;
    Index next = 0;
    const auto add = [&](double difference) { sum += difference * difference; };
    row.for_each_entry([&](Index column, double value) {
      while (next < other.size && other.columns[next] < column) {
        add(other.values[next++]);
      }
      add(next < other.size && other.columns[next] == column ? value - other.values[next++] : value);
    });
    std::for_each(other.values + next, other.values + other.size, add);
    return sum;
  }

 private:
  struct Entry {
    int point;
    T value;
  };

  /// Where `column` is, if anywhere. Unlike `std::lower_bound` it has no branch to mispredict, so searches overlap.
  Index position_of(Index column) const {
    Index first = 0;
    for (Index length = std::ssize(columns_); length > 1; length -= length / 2) {
      first += columns_[first + length / 2] <= column ? length / 2 : 0;
    }
    return first;
  }

  RowStore<T> points_;
  std::vector<int> columns_;   ///< Those that some point has, ascending.
  std::vector<Index> starts_;  ///< Of each such column's entries, and their end.
  std::vector<Entry> entries_;
  std::vector<double> squared_norms_;
};

}  // namespace discern::detail
