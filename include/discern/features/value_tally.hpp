#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/training_set.hpp>
#include <discern/features/weighted_values.hpp>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

/// \file
/// What the steps that look at one column at a time share.

namespace discern::detail {

/// The values that a column has had, with their weights.
template <Real T>
class ValueTally {
 public:
  void add(T value, double weight) {
    const auto known =
        std::ranges::lower_bound(entries_.begin(), entries_.begin() + distinct_, value, {}, &Entry::value);
    if (known != entries_.begin() + distinct_ && known->value == value) {
      known->weight += weight;
    } else {
      entries_.push_back({value, weight});
    }
  }

  ValueTally& operator+=(const ValueTally& other) {
    for (const Entry& entry : other.entries_) {
      add(entry.value, entry.weight);
    }
    return *this;
  }

  /// Keeps the memory within a few times what the distinct values need, if it is called now and then.
  void limit_memory() {
    if (std::ssize(entries_) > 2 * distinct_) {
      distinct();
    }
  }

  /// The values in ascending order, each once.
  std::span<const WeightedValue<T>> distinct() {
    std::ranges::sort(entries_, {}, [](const Entry& entry) { return std::pair(entry.value, entry.weight); });
    distinct_ = 0;
    for (const Entry entry : entries_) {
      if (distinct_ > 0 && entries_[distinct_ - 1].value == entry.value) {
        entries_[distinct_ - 1].weight += entry.weight;
      } else {
        entries_[distinct_++] = entry;
      }
    }
    entries_.resize(distinct_);
    entries_.shrink_to_fit();
    return entries_;
  }

  /// There are at least this many distinct values.
  Index known_distinct() const { return distinct_; }
  /// In no order, and perhaps with repeats.
  const std::vector<WeightedValue<T>>& entries() const { return entries_; }

  static auto fields(auto& self) { return std::tie(self.entries_, self.distinct_); }

 private:
  using Entry = WeightedValue<T>;

  std::vector<Entry> entries_;
  Index distinct_ = 0;  ///< The entries up to here ascend.
};

/// A sum for each column, which a team can merge.
template <class Sum>
struct ColumnSums {
  std::vector<Sum> columns;

  ColumnSums& operator+=(const ColumnSums& other) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      columns[column] += other.columns[column];
    }
    return *this;
  }

  static auto fields(auto& self) { return std::tie(self.columns); }
};

/// For each feature, whether `columns` lists it.
inline std::vector<bool> listed_columns(std::span<const Index> columns, Index features, std::string_view option) {
  std::vector<bool> listed(features);
  for (const Index column : columns) {
    require(column >= 0 && column < features, option, " lists column ", column, ", but the columns run from 0 to ",
            features - 1);
    listed[column] = true;
  }
  return listed;
}

}  // namespace discern::detail
