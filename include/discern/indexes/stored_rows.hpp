#pragma once

#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <discern/indexes/prompt_judge.hpp>
#include <discern/simd/row_pairs.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace discern::detail {

/// The scalar of screens, for data of any type T: always float. Like `Precise`, it defers the expressions on it.
template <Real T>
using Single = std::enable_if_t<Real<T>, float>;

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
  StoredRows(const Samples<T>& points, const Monitor& monitor)
      : features_(points.cols()), values_(points.rows() * points.cols()) {
    parallel_blocks(points.rows(), 4 * cache_block_rows(features_), [&](Index first, Index count) {
      monitor.check_stop();
      points.copy_rows(first, count, values_.data() + first * features_);
    });
  }

  Index rows() const { return std::ssize(values_) / features_; }
  Row<T> operator[](Index row) const { return {values_.data() + row * features_, features_}; }
  Samples<T> all() const { return Samples<T>(Rows<T>(values_.data(), rows(), features_)); }

  /// Measures as many rows as a judge is shown at once, and returns whether any joined the query's shortlist.
  template <class M>
  bool offer(const M& metric, const Row<T>& query, std::span<const Index> rows, Shortlist<T>& list) const {
    // No branch waits for a distance, so the rows' loads and sums overlap.
    T distances[PromptJudge::most_at_once];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      distances[i] = distance_within(list.bound(), metric, query, (*this)[rows[i]]);
    }
    bool joined = false;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      joined |= list.offer(rows[i], distances[i]);
    }
    return joined;
  }

 private:
  /// The distance, or perhaps infinity if that exceeds `bound`.
  template <class M>
  static T distance_within([[maybe_unused]] T bound, const M& metric, const Row<T>& query, const Row<T>& row) {
    if constexpr (std::same_as<M, Euclidean> || std::same_as<M, Manhattan>) {
      // Most wide rows are turned down, and a sum in T shows that in half the time of the canonical one.
      if (row.size() > 64 && surely_beyond(M::step(), query, row, bound)) {
        return infinity<T>;
      }
    }
    return metric.distance(query, row);
  }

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
