#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/random.hpp>
#include <discern/core/sort.hpp>
#include <functional>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace discern {

/// Which rows belong together, such as those of one patient: a list with a label of any type for each row.
class Groups {
 public:
  Groups() = default;
  template <class = void>
  Groups(std::initializer_list<int> labels) : Groups(std::span(labels)) {}
  template <Labels List>
  Groups(const List& labels) : numbers_(detail::encode_labels(labels).codes) {}

  /// Each row's group, numbered from 0.
  const std::vector<int>& numbers() const { return numbers_; }

 private:
  std::vector<int> numbers_;
};

namespace detail {

/// The rows of each class, in a random order.
template <class = void>
std::vector<std::vector<Index>> shuffled_classes(std::span<const int> y, Index classes, std::uint64_t seed) {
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
template <class = void>
std::vector<int> stratified_folds(std::span<const int> y, Index classes, Index folds, std::uint64_t seed) {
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

/// Each row's fold, where a group's rows stay together. No fold is empty.
///
/// The groups are dealt from the largest down, each to the fold that has the least share of its rows' classes.
template <class = void>
std::vector<int> grouped_folds(std::span<const int> y, Index classes, std::span<const int> groups, Index folds,
                               std::uint64_t seed) {
  require(groups.size() == y.size(), "there are ", groups.size(), " group labels for ", y.size(), " rows");
  require(folds >= 2, "folds = ", folds, ", but at least 2 are needed");
  auto members = shuffled_classes(groups, *std::max_element(groups.begin(), groups.end()) + 1, seed);
  require(folds <= std::ssize(members), "folds = ", folds, ", but there are only ", members.size(), " groups");
  Random(seed).shuffle(std::span(members));
  detail::sort_stably(members, std::greater{}, [](const auto& rows) { return rows.size(); });

  std::vector<double> class_sizes(classes);
  for (const int label : y) {
    ++class_sizes[label];
  }
  std::vector<std::vector<double>> counts(folds, std::vector<double>(classes));
  std::vector<Index> sizes(folds);
  std::vector<std::pair<double, Index>> loads(folds);
  std::vector<int> fold_of(y.size());
  for (const auto& rows : members) {
    for (Index fold = 0; fold < folds; ++fold) {
      loads[fold] = {0, sizes[fold]};
      for (const Index row : rows) {
        loads[fold].first += counts[fold][y[row]] / class_sizes[y[row]];
      }
    }
    const auto chosen = static_cast<int>(std::min_element(loads.begin(), loads.end()) - loads.begin());
    for (const Index row : rows) {
      fold_of[row] = chosen;
      ++counts[chosen][y[row]];
    }
    sizes[chosen] += std::ssize(rows);
  }
  return fold_of;
}

/// Row numbers, each list in ascending order.
struct Partition {
  std::vector<Index> train;
  std::vector<Index> test;
};

template <class = void>
Partition hold_out(std::span<const int> fold_of, Index fold) {
  Partition rows;
  for (Index row = 0; row < std::ssize(fold_of); ++row) {
    (fold_of[row] == fold ? rows.test : rows.train).push_back(row);
  }
  return rows;
}

}  // namespace detail
}  // namespace discern
