#pragma once

#include <discern/core/assignable.hpp>
#include <discern/indexes/choice.hpp>
#include <discern/indexes/codes.hpp>
#include <discern/indexes/divergence_searcher.hpp>
#include <discern/indexes/dtw_searcher.hpp>
#include <discern/indexes/embedded_searcher.hpp>
#include <discern/indexes/index.hpp>
#include <discern/indexes/strips.hpp>
#include <span>
#include <string_view>
#include <utility>

namespace discern {
namespace detail {

/// Calls the metric on every pair.
template <Real T, class M>
class PlainSearcher {
 public:
  PlainSearcher(const Samples<T>& points, const M& metric) : metric_(metric), rows_(points) {}

  void search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    const Index block = cache_block_rows(queries.cols());
    for (Index first = 0; first < rows_.rows(); first += block) {
      const Index end = std::min(first + block, rows_.rows());
      for (Index query = 0; query < queries.rows(); ++query) {
        for (Index row = first; row < end; ++row) {
          lists[query].offer(row, distance_between(metric_.get(), row_of(queries, query), rows_[row]));
        }
      }
    }
  }

  Samples<T> points() const { return rows_.all(); }

 private:
  Assignable<M> metric_;
  StoredRows<T> rows_;
};

/// Whether short codes can pay for themselves, and fit in half the memory of the rows.
template <Real T>
bool suits_codes(const Samples<T>& points) {
  return points.cols() >= 32 && points.rows() >= 2048;
}

}  // namespace detail

/// Compares each query with every row: O(n d) for a query, with any metric.
///
/// The built-in metrics run in tiles. Wide rows under a Euclidean-like metric are screened by 7-bit codes first,
/// unless a trial shows that those exclude too few.
struct BruteForce {
  static std::string_view kind() { return "brute force"; }

  template <Real T, Metric<T> M>
  detail::PlainSearcher<T, M> build(const Samples<T>& points, const M& metric) const {
    return {points, metric};
  }

  template <Real T>
  detail::DivergenceSearcher<T> build(const Samples<T>& points, const KullbackLeibler& /*metric*/) const {
    return detail::DivergenceSearcher<T>(points);
  }

  template <Real T>
  detail::DtwSearcher<T, SequenceBlock<T>> build(const Sequences<T>& points, const Dtw& metric) const {
    return {points, metric};
  }

  template <Real T>
  detail::DtwSearcher<T, Rows<T>> build(const Samples<T>& points, const Dtw& metric) const {
    return {Sequences<T>(points), metric};
  }

  template <Real T, Metric<T> M>
    requires NormMetric<M> && (!EuclideanLikeMetric<M>)
  detail::Screened<T, M, detail::Scan> build(const Samples<T>& points, const M& metric) const {
    return {points, metric};
  }

  template <Real T, Metric<T> M>
    requires EuclideanLikeMetric<M>
  detail::OneOf<T, detail::EmbeddedSearcher<T, M, detail::Codes>, detail::Screened<T, M, detail::Scan>> build(
      const Samples<T>& points, const M& metric) const {
    if (detail::suits_codes(points)) {
      detail::EmbeddedSearcher<T, M, detail::Codes> coded(points, metric);
      if (detail::work_per_query(coded, points) < detail::scan_work(points)) {
        return coded;
      }
    }
    return detail::Screened<T, M, detail::Scan>(points, metric);
  }
};

}  // namespace discern
