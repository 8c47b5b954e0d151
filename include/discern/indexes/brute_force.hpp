#pragma once

#include <discern/core/assignable.hpp>
#include <discern/indexes/bytes.hpp>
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
  PlainSearcher(const Samples<T>& points, const M& metric, const Monitor& monitor)
      : metric_(metric), rows_(points, monitor) {}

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
  return points.cols() >= 12 && points.rows() >= 512;
}

/// What brute force is expected to cost a query.
template <class M, Real T>
Index brute_work(const Samples<T>& points) {
  if (EuclideanLikeMetric<M> && suits_codes(points)) {
    return Codes::work(points.rows(), points.cols());
  }
  return std::same_as<M, Manhattan> && suits_codes(points) ? Bytes::work(points.rows(), points.cols())
                                                           : scan_work(points);
}

/// The searcher with short codes, unless a trial shows that they exclude too few rows to beat a scan.
template <class Coded, Real T, class M>
OneOf<T, Coded, Screened<T, M, Scan>> coded_or_scan(const Samples<T>& points, const M& metric, const Monitor& monitor) {
  if (suits_codes(points)) {
    if (Coded coded(points, metric, monitor); work_per_query(coded, points) < scan_work(points)) {
      return coded;
    }
  }
  return Screened<T, M, Scan>(points, metric, monitor);
}

}  // namespace detail

/// Compares each query with every row: O(n d) for a query, with any metric.
///
/// The built-in metrics run in tiles. Under Manhattan or a Euclidean-like metric, all but narrow rows are screened by
/// a byte for each feature first.
struct BruteForce {
  static std::string_view kind() { return "brute force"; }

  template <Real T, Metric<T> M>
  detail::PlainSearcher<T, M> build(const Samples<T>& points, const M& metric, const Monitor& monitor = {}) const {
    return {points, metric, monitor};
  }

  template <Real T>
  detail::DivergenceSearcher<T> build(const Samples<T>& points, const KullbackLeibler& /*metric*/,
                                      const Monitor& monitor = {}) const {
    return {points, monitor};
  }

  template <Real T>
  detail::DtwSearcher<T, SequenceBlock<T>> build(const Sequences<T>& points, const Dtw& metric,
                                                 const Monitor& monitor = {}) const {
    monitor.check_stop();
    return {points, metric};
  }

  template <Real T>
  detail::DtwSearcher<T, Rows<T>> build(const Samples<T>& points, const Dtw& metric,
                                        const Monitor& monitor = {}) const {
    monitor.check_stop();
    return {Sequences<T>(points), metric};
  }

  template <Real T, Metric<T> M>
    requires NormMetric<M> && (!EuclideanLikeMetric<M>)
  detail::Screened<T, M, detail::Scan> build(const Samples<T>& points, const M& metric,
                                             const Monitor& monitor = {}) const {
    return {points, metric, monitor};
  }

  template <Real T>
  detail::OneOf<T, detail::ByteSearcher<T>, detail::Screened<T, Manhattan, detail::Scan>> build(
      const Samples<T>& points, const Manhattan& metric, const Monitor& monitor = {}) const {
    return detail::coded_or_scan<detail::ByteSearcher<T>>(points, metric, monitor);
  }

  template <Real T, Metric<T> M>
    requires EuclideanLikeMetric<M>
  detail::OneOf<T, detail::EmbeddedSearcher<T, M, detail::Codes>, detail::Screened<T, M, detail::Scan>> build(
      const Samples<T>& points, const M& metric, const Monitor& monitor = {}) const {
    return detail::coded_or_scan<detail::EmbeddedSearcher<T, M, detail::Codes>>(points, metric, monitor);
  }
};

}  // namespace discern
