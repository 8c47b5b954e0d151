#pragma once

#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/samples.hpp>

namespace discern::detail {

/// A contiguous copy of the rows, for canonical distances.
template <Real T>
class StoredRows {
 public:
  explicit StoredRows(const Samples<T>& points) : features_(points.cols()), values_(points.rows() * points.cols()) {
    parallel_blocks(points.rows(), 4 * cache_block_rows(features_), [&](Index first, Index count) {
      points.copy_rows(first, count, values_.data() + first * features_);
    });
  }

  Index rows() const { return std::ssize(values_) / features_; }
  Row<T> operator[](Index row) const { return {values_.data() + row * features_, features_}; }
  Samples<T> all() const { return Samples<T>(Rows<T>(values_.data(), rows(), features_)); }

 private:
  Index features_;
  Buffer<T> values_;
};

}  // namespace discern::detail
