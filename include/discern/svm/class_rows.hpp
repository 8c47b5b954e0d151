#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <discern/core/memory.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// Training rows' kernel values with all rows of their own class, which every pair with that class needs again.
/// Rows are kept until the room is used up. Any threads may call it at once.
template <Real T>
class ClassRows {
 public:
  ClassRows(Index rows, std::size_t bytes) : places_(bytes > 0 ? rows : 0), values_(bytes / sizeof(T)) {}

  bool is_enabled() const { return !places_.empty(); }

  /// The row's values, or null.
  const T* find(Index row) const { return places_[row]; }

  void keep(Index row, std::span<const T> values) {
    const std::size_t start = used_.fetch_add(values.size());
    if (start + values.size() <= values_.size()) {
      std::copy_n(values.data(), values.size(), values_.data() + start);
      places_[row] = values_.data() + start;
    }
  }

 private:
  std::vector<std::atomic<const T*>> places_;
  Buffer<T> values_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace discern::detail
