#pragma once

#include <algorithm>
#include <discern/svm/row_store.hpp>
#include <utility>
#include <vector>

namespace discern::detail {

/// Very sparse points, listed by feature, so that a dot product costs only the features that both samples have.
/// Nothing in it grows with the number of columns.
template <Real T>
class InvertedPoints {
 public:
  InvertedPoints() = default;

  /// The `points` are stored sparse.
  explicit InvertedPoints(RowStore<T> points)
      : points_(std::move(points)), entries_(points_.entries()), squared_norms_(points_.rows()) {
    std::vector<Entry> by_point(points_.entries());
    std::vector<Index> keys(points_.entries());  // A column, and in the low half a position in `by_point`.
    Index position = 0;
    for (int point = 0; point < points_.rows(); ++point) {
      points_[point].for_each_entry([&](Index column, T value) {
        keys[position] = column << 32 | position;
        by_point[position++] = {point, value};
      });
      squared_norms_[point] = points_[point].squared_norm();
    }
    std::sort(keys.begin(), keys.end());
    for (Index k = 0; k < std::ssize(keys); ++k) {
      if (k == 0 || keys[k] >> 32 != keys[k - 1] >> 32) {
        columns_.push_back(static_cast<int>(keys[k] >> 32));
        starts_.push_back(k);
      }
      entries_[k] = by_point[keys[k] & 0xffffffff];
    }
    starts_.push_back(std::ssize(keys));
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
