#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/core/error.hpp>
#include <discern/core/random.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// The rows of each class, in a random order.
inline std::vector<std::vector<Index>> shuffled_classes(std::span<const int> y, Index classes, std::uint64_t seed) {
  std::vector<std::vector<Index>> members(classes);
  for (Index row = 0; row < std::ssize(y); ++row) {
    members[y[row]].push_back(row);
  }
  Random random(seed);
  for (auto& rows : members) {
    random.shuffle(std::span(rows));
  }
  return members;
}

/// Each row's fold. The folds' sizes differ by at most 1, and so do their counts of each class.
inline std::vector<int> stratified_folds(std::span<const int> y, Index classes, Index folds, std::uint64_t seed) {
  require(folds >= 2, "folds = ", folds, ", but at least 2 are needed");
  require(folds <= std::ssize(y), "folds = ", folds, ", but there are only ", y.size(), " rows");
  std::vector<int> fold_of(y.size());
  Index dealt = 0;
  for (const auto& rows : shuffled_classes(y, classes, seed)) {
    for (const Index row : rows) {
      fold_of[row] = static_cast<int>(dealt++ % folds);
    }
  }
  return fold_of;
}

/// Row numbers, each list in ascending order.
struct Partition {
  std::vector<Index> train;
  std::vector<Index> test;
};

inline Partition hold_out(std::span<const int> fold_of, Index fold) {
  Partition rows;
  for (Index row = 0; row < std::ssize(fold_of); ++row) {
    (fold_of[row] == fold ? rows.test : rows.train).push_back(row);
  }
  return rows;
}

}  // namespace discern::detail
