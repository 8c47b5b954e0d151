#pragma once

#include <algorithm>
#include <discern/core/row_source.hpp>
#include <tuple>
#include <vector>

namespace discern::detail {

/// Each column's distinct values in ascending order, until there are too many to call it discrete.
template <Real T>
struct DistinctValues {
  static constexpr std::size_t most = 256;

  std::vector<std::vector<T>> columns;

  void add(std::size_t column, T value) {
    std::vector<T>& values = columns[column];
    if (values.size() <= most) {
      if (const auto place = std::lower_bound(values.begin(), values.end(), value);
          place == values.end() || *place != value) {
        values.insert(place, value);
      }
    }
  }

  DistinctValues& operator+=(const DistinctValues& other) {
    require(other.columns.size() == columns.size(), "the numbers of columns differ");
    for (std::size_t column = 0; column < columns.size(); ++column) {
      for (const T value : other.columns[column]) {
        add(column, value);
      }
    }
    return *this;
  }
  static auto fields(auto& self) { return std::tie(self.columns); }
};

/// For each discrete column, the least gap between its values in the rows of positive weight. For others, 0.
template <Real T>
std::vector<double> column_resolutions(const TrainingStream<T>& data) {
  const auto add = [](DistinctValues<T>& distinct, const Batch<T>& batch) {
    for (Index row = 0; row < batch.X.rows(); ++row) {
      for (Index j = 0; j < batch.X.cols() && batch.weight(row) > 0; ++j) {
        distinct.add(j, batch.X(row, j));
      }
    }
  };
  const DistinctValues<T> none{std::vector<std::vector<T>>(data.features())};
  const DistinctValues<T> distinct = sum_over_rows(data.ignoring_labels(), none, add, 16384);
  std::vector<double> resolutions;
  for (const std::vector<T>& values : distinct.columns) {
    double least = infinity<double>;
    for (std::size_t i = 1; i < values.size(); ++i) {
      least = std::min(least, static_cast<double>(values[i]) - values[i - 1]);
    }
    resolutions.push_back(values.size() > 1 && values.size() <= DistinctValues<T>::most ? least : 0);
  }
  return resolutions;
}

}  // namespace discern::detail
