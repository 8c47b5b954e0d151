#pragma once

#include <algorithm>
#include <cmath>
#include <discern/indexes/prompt_judge.hpp>
#include <discern/indexes/stored_rows.hpp>
#include <discern/indexes/strips.hpp>
#include <discern/metrics/kullback_leibler.hpp>
#include <span>

namespace discern::detail {

/// Searches under the Kullback-Leibler divergence with the dot-product tile.
///
/// With t the largest entry of any row, the divergence is the sum of p ln(p / t), which depends on the query alone,
/// plus the dot product of p with ln(t / q), none of whose terms is negative.
template <Real T>
class DivergenceSearcher {
 public:
  DivergenceSearcher(const Samples<T>& points, const Monitor& monitor)
      : log_top_(std::log(std::max<double>(points.matrix().maxCoeff(), std::numeric_limits<T>::denorm_min()))),
        scan_(surprises(points, monitor), monitor),
        rows_(points, monitor) {}

  void search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    const ScratchRows<Single<T>> shares(queries.rows(), queries.cols());
    const Scratch<QueryPart> parts(queries.rows());
    for (Index query = 0; query < queries.rows(); ++query) {
      parts[query] = split(row_of(queries, query), shares.row(query));
    }
    const KeyMargin<float> margin(static_cast<double>(queries.cols()));
    const auto limit_of = [&](Index query) {
      const double bound = lists[query].bound();
      const double unrounded = bound + std::abs(bound) * epsilon<T> + least_positive<T>;
      return margin.limit(std::max(0.0, unrounded / parts[query].unit - parts[query].own_sum));
    };
    run_lower_bounds(scan_, Dot{}, shares.input(), queries.cols(), lists, limit_of,
                     [&](Index query, std::span<const Index> rows) {
                       return rows_.offer(KullbackLeibler{}, row_of(queries, query), rows, lists[query]);
                     });
  }

  Samples<T> points() const { return rows_.all(); }

 private:
  /// Stands in for the infinite surprise of q = 0, and exceeds that of any positive double.
  static constexpr double largest_surprise = 1500;

  struct QueryPart {
    double unit;     ///< The query's largest entry. Dividing by it brings the query into the range of float.
    double own_sum;  ///< No more than the sum of p ln(p / t), in that unit.
  };

  QueryPart split(const Row<T>& p, float* shares) const {
    const double unit = std::max(p.maxCoeff(), std::numeric_limits<T>::min());
    double own_sum = 0;
    double magnitude = 0;
    for (Index j = 0; j < p.size(); ++j) {
      shares[j] = static_cast<float>(p[j] / unit);
      own_sum += p[j] > 0 ? p[j] / unit * (std::log(double{p[j]}) - log_top_) : 0;
      magnitude += p[j] / unit * 2 * largest_surprise;
    }
    return {unit, own_sum - magnitude * static_cast<double>(p.size() + 8) * epsilon<double>};
  }

  Samples<Single<T>> surprises(const Samples<T>& points, const Monitor& monitor) const {
    const auto surprise = [&](T q) {
      return static_cast<float>(std::min(log_top_ - std::log(double{q}), largest_surprise));
    };
    return Samples<Single<T>>::filled(points.rows(), points.cols(), [&](OutputRows<Single<T>> out) {
      parallel_blocks(points.rows(), cache_block_rows(points.cols()), [&](Index first, Index count) {
        monitor.check_stop();
        points.with_rows(first, count,
                         [&](const Rows<T>& rows) { out.middleRows(first, count) = rows.unaryExpr(surprise); });
      });
    });
  }

  double log_top_;
  Scan<Single<T>> scan_;
  StoredRows<T> rows_;
};

}  // namespace discern::detail
