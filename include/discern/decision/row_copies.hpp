#pragma once

#include <algorithm>
#include <discern/core/labels.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/training_set.hpp>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discern::detail {

/// Bytes that are the same only for equal labels and equal rows, which may be dense, sparse or sequences.
template <class Kind>
std::string row_identity(const Kind& X, Index row, int label) {
  std::vector<double> numbers;
  if constexpr (requires { X.row(row).columns; }) {
    const auto [columns, values, size] = X.row(row);
    for (Index i = 0; i < size; ++i) {
      if (values[i] != 0) {
        numbers.insert(numbers.end(), {static_cast<double>(columns[i]), values[i]});
      }
    }
  } else if constexpr (requires { X.row(row); }) {
    numbers.assign(X.row(row).data(), X.row(row).data() + X.row(row).size());
  } else {
    numbers.resize(X.cols());
    X.copy_rows(row, 1, numbers.data());
  }
  for (double& number : numbers) {
    number += 0;  // The two zeros are one value.
  }
  return concat(label, ' ').append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
}

/// For each row, the first that equals it and has its label, if `y` has any. Where more than `most_copies` rows are
/// equal, each is its own first.
template <class Kind>
std::vector<Index> first_copies(const Kind& X, std::span<const int> y, Index most_copies) {
  const auto identity = [&](Index row) { return row_identity(X, row, y.empty() ? 0 : y[row]); };
  std::vector<std::pair<std::size_t, Index>> hashed(X.rows());
  parallel_blocks(X.rows(), {1024, 512}, [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      hashed[row] = {std::hash<std::string>{}(identity(row)), row};
    }
  });
  std::sort(hashed.begin(), hashed.end());
  std::vector<Index> firsts = positions(X.rows());
  for (auto run = hashed.begin(); run != hashed.end();) {
    const auto end = std::find_if(run, hashed.end(), [&](const auto& each) { return each.first != run->first; });
    for (auto copy = run + 1; end - run <= most_copies && copy != end; ++copy) {
      if (identity(copy->second) == identity(run->second)) {
        firsts[copy->second] = run->second;
      }
    }
    run = end;
  }
  return firsts;
}

/// The rows of a training set as sets of copies, in the order of their first rows.
struct RowCopies {
  std::vector<Index> firsts;    ///< Each set's first row.
  std::vector<double> weights;  ///< Each set's total.
  std::vector<Index> set_of;    ///< For each row.
};

template <Real T, class Kind>
RowCopies row_copies(const TrainingSet<T, Kind>& data, std::span<const int> y, Index most_copies) {
  const std::vector<Index> first_of = first_copies(data.X, y, most_copies);
  RowCopies copies;
  for (Index row = 0; row < data.rows(); ++row) {
    if (first_of[row] == row) {
      copies.set_of.push_back(std::ssize(copies.firsts));
      copies.firsts.push_back(row);
      copies.weights.push_back(0);
    } else {
      copies.set_of.push_back(copies.set_of[first_of[row]]);
    }
    copies.weights[copies.set_of[row]] += data.weight(row);
  }
  return copies;
}

}  // namespace discern::detail
