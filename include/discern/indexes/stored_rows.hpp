#pragma once

#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <discern/indexes/prompt_judge.hpp>
#include <discern/simd/row_pairs.hpp>
#include <span>
#include <vector>

#define DISCERN_KERNELS "discern/indexes/stored_rows.inl"
#include <discern/simd/for_each_target.hpp>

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
    [[maybe_unused]] Index kept[PromptJudge::most_at_once];
    if constexpr (std::same_as<M, Euclidean> || std::same_as<M, Manhattan>) {
      // Most wide rows are turned down, and a sum in T shows that in half the time of the canonical one.
      rows = features_ >= wide_row_features ? perhaps_within(M::step(), query, rows, list.bound(), kept) : rows;
    }
    // No branch waits for a distance, so the rows' loads and sums overlap.
    T distances[PromptJudge::most_at_once];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      distances[i] = metric.distance(query, (*this)[rows[i]]);
    }
    bool joined = false;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      joined |= list.offer(rows[i], distances[i]);
    }
    return joined;
  }

 private:
  /// The rows that are not surely beyond `bound`, for which `kept` has room.
  template <class Step>
  std::span<const Index> perhaps_within(Step step, const Row<T>& query, std::span<const Index> rows, double bound,
                                        Index* kept) const {
    const T limit = KeyMargin<T>(static_cast<double>(features_)).limit(power_of(step, bound + least_positive<T>));
    if (limit == most_of<T>) {
      return rows;
    }
    T sums[PromptJudge::most_at_once];
    dispatch([&](auto target) { fill_listed_sums(target, step, query, values_.data(), rows, sums); });
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      kept[count] = rows[i];
      count += sums[i] <= limit ? 1 : 0;
    }
    return {kept, count};
  }

  Index features_;
  Buffer<T> values_;
};

}  // namespace discern::detail
