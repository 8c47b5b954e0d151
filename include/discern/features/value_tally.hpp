#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/training_set.hpp>
#include <discern/features/weighted_values.hpp>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

/// \file
/// What the steps that look at one column at a time share.

namespace discern::detail {

/// The values that a column has in up to `room.size()` rows from `first`, but for those that are missing or weigh 0.
template <Real T>
std::span<WeightedValue<T>> column_values(const TrainingSet<T>& data, Index column, Index first,
                                          std::span<WeightedValue<T>> room) {
  const Index end = std::min(first + std::ssize(room), data.rows());
  std::size_t count = 0;
  for (Index row = first; row < end; ++row) {
    if (const WeightedValue<T> each{data.X(row, column), data.weight(row)};
        each.weight > 0 && !std::isnan(each.value)) {
      room[count++] = each;
    }
  }
  return room.first(count);
}

/// The distinct values that a column has had, with their weights.
template <Real T>
class ValueTally {
 public:
  /// All are looked up before any is counted, so that the lookups need not wait for each other.
  void add(std::span<const WeightedValue<T>> values) {
    make_room();
    const Scratch<int> known(std::ssize(values));
    std::transform(values.begin(), values.end(), known.data(), [&](auto each) { return slot_for(each.value); });
    for (const int* position = known.data(); const auto& [value, weight] : values) {
      const int found = *position++;
      entries_[found == vacant ? admit(value) : found].weight += weight;
    }
  }

  ValueTally& operator+=(const ValueTally& other) {
    add(other.entries_);
    return *this;
  }

  Index size() const { return std::ssize(entries_); }
  /// In the order in which they came.
  const std::vector<WeightedValue<T>>& entries() const { return entries_; }

  static auto fields(auto& self) { return std::tie(self.entries_, self.slots_); }

 private:
  static constexpr int vacant = -1;

  /// The slot that has the value, or would get it.
  int& slot_for(T value) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);  // The two zeros are one value.
    const std::uint64_t last = slots_.size() - 1;
    std::uint64_t place = (bits ^ bits >> 32) * golden_ratio >> std::countl_zero(last);
    while (slots_[place] != vacant && entries_[slots_[place]].value != value) {
      place = (place + 1) & last;
    }
    return slots_[place];
  }

  /// The position of a value that may be new.
  int admit(T value) {
    make_room();
    int& slot = slot_for(value);
    if (slot == vacant) {
      slot = static_cast<int>(size());
      entries_.push_back({value + 0, 0});
    }
    return slot;
  }

  void make_room() {
    if (slots_.size() <= 2 * entries_.size()) {
      slots_.assign(std::max<std::size_t>(4 * slots_.size(), 64), vacant);
      for (int i = 0; i < size(); ++i) {
        slot_for(entries_[i].value) = i;
      }
    }
  }

  std::vector<WeightedValue<T>> entries_;
  std::vector<int> slots_;  ///< A hash table of positions in `entries_`. `std::unordered_map` is several times slower.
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
template <class = void>
std::vector<bool> listed_columns(std::span<const Index> columns, Index features, std::string_view option) {
  std::vector<bool> listed(features);
  for (const Index column : columns) {
    require(column >= 0 && column < features, option, " lists column ", column, ", but the columns run from 0 to ",
            features - 1);
    listed[column] = true;
  }
  return listed;
}

}  // namespace discern::detail
