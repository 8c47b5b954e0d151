#pragma once

#include <algorithm>
#include <cmath>
#include <discern/indexes/judge.hpp>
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
  explicit DivergenceSearcher(const Samples<T>& points)
      : log_top_(std::log(std::max<double>(points.matrix().maxCoeff(), std::numeric_limits<T>::denorm_min()))),
        scan_(surprises(points)),
        rows_(points) {}

  void search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    const ScratchRows<float> shares(queries.rows(), queries.cols());
    const KeyMargin<float> margin(static_cast<double>(queries.cols()));
    // Each query is divided by its largest entry, which brings it into the range of float.
    run_screen(scan_, Dot{}, shares.input(), [&](Index query) {
      const Row<T> p = row_of(queries, query);
      const double unit = std::max(p.maxCoeff(), std::numeric_limits<T>::min());
      double own_part = 0;
      double magnitude = 0;
      for (Index j = 0; j < p.size(); ++j) {
        shares.row(query)[j] = static_cast<float>(p[j] / unit);
        own_part += p[j] > 0 ? p[j] / unit * (std::log(double{p[j]}) - log_top_) : 0;
        magnitude += p[j] / unit * 2 * largest_surprise;
      }
      const double rounding = magnitude * static_cast<double>(p.size() + 8) * epsilon<double>;
      Judge judge{{}, this, margin, p.data(), &lists[query], unit, own_part - rounding};
      judge.tighten();
      return judge;
    });
  }

  Samples<T> points() const { return rows_.all(); }

 private:
  /// Stands in for the infinite surprise of q = 0, and exceeds that of any positive double.
  static constexpr double largest_surprise = 1500;

  struct Judge : PromptJudge {
    const DivergenceSearcher* searcher;
    KeyMargin<float> margin;
    const T* query;
    Shortlist<T>* list;
    double unit;
    double own_part;

    void tighten() {
      const double bound = list->bound();
      const double unrounded = bound + std::abs(bound) * epsilon<T> + std::numeric_limits<T>::denorm_min();
      limit = margin.limit(std::max(0.0, unrounded / unit - own_part));
    }

    template <class Target>
    void consider(Target /*target*/, Index row) {
      const Row<T> reference = searcher->rows_[row];
      list->offer(row, KullbackLeibler{}.distance(Row<T>(query, reference.size()), reference));
      tighten();
    }
  };

  Samples<float> surprises(const Samples<T>& points) const {
    const auto surprise = [&](T q) {
      return static_cast<float>(std::min(log_top_ - std::log(double{q}), largest_surprise));
    };
    return Samples<float>::filled(points.rows(), points.cols(), [&](OutputRows<float> out) {
      parallel_blocks(points.rows(), cache_block_rows(points.cols()), [&](Index first, Index count) {
        points.with_rows(first, count,
                         [&](const Rows<T>& rows) { out.middleRows(first, count) = rows.unaryExpr(surprise); });
      });
    });
  }

  double log_top_;
  Scan<float> scan_;
  StoredRows<T> rows_;
};

}  // namespace discern::detail
