#pragma once

#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/samples.hpp>
#include <discern/indexes/judge.hpp>
#include <discern/simd/row_pairs.hpp>
#include <vector>

namespace discern::detail {

/// `count` of the points, at even steps.
template <Real T>
RowMatrix<T> evenly_spaced(const Samples<T>& points, Index count) {
  std::vector<Index> rows(count);
  for (Index i = 0; i < count; ++i) {
    rows[i] = i * points.rows() / count;
  }
  RowMatrix<T> picked(count, points.cols());
  points.gather_rows(rows, picked.data());
  return picked;
}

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

  /// Measures a row, and returns whether it joined the query's shortlist.
  template <class M>
  bool offer(const M& metric, const Row<T>& query, Index row, Shortlist<T>& list) const {
    const Row<T> reference = (*this)[row];
    if constexpr (std::same_as<M, Euclidean> || std::same_as<M, Manhattan>) {
      // Most wide rows are turned down, and a sum in T shows that in half the time of the canonical one.
      if (features_ > 64 && surely_beyond(M::step(), query, reference, list.bound())) {
        return false;
      }
    }
    return list.offer(row, metric.distance(query, reference));
  }

 private:
  template <class Step>
  static bool surely_beyond(Step step, const Row<T>& a, const Row<T>& b, double bound) {
    const T limit = KeyMargin<T>(static_cast<double>(a.size())).limit(power_of(step, bound + least_positive<T>));
    return limit < most_of<T> &&
           dispatch([&](auto target) { return pair_sum(target, step, a.data(), b.data(), a.size()); }) > limit;
  }

  Index features_;
  Buffer<T> values_;
};

}  // namespace discern::detail
