#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/memory.hpp>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Keeps rows of a square matrix within a limit of bytes. A row that was not used for a while makes room first.
template <Real T>
class RowCache {
 public:
  /// Forgets all rows, and takes those of a matrix with `size` rows of `width` values. It keeps its memory.
  void reset(Index size, Index width, std::size_t bytes) {
    width_ = width;
    const auto capacity = static_cast<Index>(std::min<std::size_t>(bytes / sizeof(T) / width, size));
    if (std::ssize(values_) < capacity * width) {
      values_ = Buffer<T>();  // Frees the old memory first. The new is touched only as rows arrive.
      values_.resize(capacity * width);
    }
    slot_of_ = std::vector<Index>(size, none);
    slots_ = std::vector<Slot>(capacity);
    hand_ = 0;
  }

  Index capacity() const { return std::ssize(slots_); }

  /// The row's values, or null.
  T* find(Index row) { return slot_of_[row] == none ? nullptr : values_.data() + slot_of_[row] * width_; }

  /// Finds room for all `rows`, at most `capacity()`, and returns those among them that the caller must fill.
  std::vector<Index> admit(std::span<const Index> rows) {
    ++round_;
    std::vector<Index> missing;
    missing.reserve(rows.size());
    for (const Index row : rows) {
      if (slot_of_[row] == none) {
        missing.push_back(row);
      } else {
        slots_[slot_of_[row]] = {row, round_, true};
      }
    }
    for (const Index row : missing) {
      slot_of_[row] = free_slot();
      slots_[slot_of_[row]] = {row, round_, false};
    }
    return missing;
  }

 private:
  static constexpr Index none = -1;

  struct Slot {
    Index row = none;
    Index round = 0;      ///< Of the last `admit` that asked for the row.
    bool reused = false;  ///< Since the hand last passed.
  };

  /// The clock algorithm: the hand spares a reused row once, and the rows of this round always.
  Index free_slot() {
    for (;; hand_ = (hand_ + 1) % capacity()) {
      Slot& slot = slots_[hand_];
      if (slot.round != round_ && !std::exchange(slot.reused, false)) {
        if (slot.row != none) {
          slot_of_[slot.row] = none;
        }
        return hand_;
      }
    }
  }

  Index width_ = 0;
  Index hand_ = 0;
  Index round_ = 0;
  std::vector<Index> slot_of_;
  std::vector<Slot> slots_;
  Buffer<T> values_;
};

}  // namespace discern::detail
