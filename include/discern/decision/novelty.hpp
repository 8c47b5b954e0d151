#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/core/random.hpp>
#include <discern/decision/row_copies.hpp>
#include <discern/features/standardize.hpp>
#include <discern/features/weighted_values.hpp>
#include <discern/indexes/auto.hpp>
#include <discern/indexes/index.hpp>
#include <discern/simd/moments.hpp>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// One of each set of equal rows, with the weight of them all.
template <Real T>
TrainingSet<T> with_copies_merged(const TrainingSet<T>& data) {
  RowCopies copies = row_copies(data, {}, data.rows());
  return {.X = std::ssize(copies.firsts) < data.rows() ? data.X.subset(copies.firsts) : data.X,
          .weights = std::move(copies.weights),
          .monitor = data.monitor};
}

/// Tells whether a sample lies further from its nearest training row than nearly all of those lie from theirs.
template <Real T>
class NoveltyTest {
 public:
  /// About `rate` of the samples from the rows' own source will be novel. No two rows are equal.
  NoveltyTest(const TrainingSet<T>& data, double rate, bool standardize, std::uint64_t seed)
      : scaling_(scaling_for(data, standardize)),
        index_(build_index(Auto{}, scaled(data.X), Euclidean{}, data.monitor)) {
    if (data.rows() == 1) {
      return;
    }
    // A thousand rows beyond the threshold fix the rate to within a few hundredths of itself.
    std::vector<Index> rows = positions(data.rows());
    Random(seed).shuffle(std::span(rows));
    rows.resize(static_cast<std::size_t>(std::min(static_cast<double>(data.rows()), 1000 / rate)));

    std::vector<WeightedValue<T>> gaps(rows.size());
    const auto measure = [&](Index first, const Rows<T>& block) {
      data.monitor.check_stop();
      index_.for_each_nearest(block, 2, [&](Index i, std::span<const Neighbor<T>> nearest) {
        gaps[first + i] = {nearest[1].distance, data.weight(rows[first + i])};  // The nearest is the row itself.
      });
    };
    for_each_query_block<T>(scaled(data.X.subset(rows)), data.features(), index_.block_rows(2), measure);
    threshold_ = least_exceeded_by(rate, std::move(gaps));
  }

  /// Calls `visit(row)` for each novel row.
  template <class Visit>
  void for_each_novel(Rows<T> rows, const Visit& visit) const {
    check_width(rows.cols(), index_.features());  // A model of any width has left this to its parts.
    constexpr T largest = std::numeric_limits<T>::max();
    const ScratchRows<T> queries(rows.rows(), rows.cols());
    scaling_.transform_block(rows, queries.output());
    queries.output() = queries.input().cwiseMin(largest).cwiseMax(-largest);  // An overflow is novel, not an error.
    index_.for_each_nearest(queries.input(), 1, [&](Index row, std::span<const Neighbor<T>> nearest) {
      if (nearest[0].distance > threshold_) {
        visit(row);
      }
    });
  }

  void write_to(Writer& out) const { out.put(scaling_, index_, threshold_); }
  NoveltyTest(Reader& in, Shape shape)
      : scaling_(Scaling<T>::read_from(in, shape)),
        index_(decltype(index_)::read_from(in, shape)),
        threshold_(in.between<T>(0, infinity<T>, "the distance of novelty")) {}

 private:
  /// A feature that never varied has no deviation to count in, yet a change in it is news. It takes the least of the
  /// others' deviations.
  static Scaling<T> scaling_for(const TrainingSet<T>& data, bool standardize) {
    const auto moments = overall_moments(data, Spread::diagonal);
    const auto varies = moments.variances.array() > 0;
    if (!standardize || !varies.any()) {
      return {moments.means, RowVector<Precise<T>>::Ones(data.features())};
    }
    const double least = varies.select(moments.variances, infinity<double>).minCoeff();
    return {moments.means, moments.variances.cwiseMax(least).cwiseSqrt()};
  }

  Samples<T> scaled(const Samples<T>& X) const {
    return Samples<T>::filled(X.rows(), X.cols(), [&](OutputRows<T> out) {
      parallel_blocks(X.rows(), light_blocks(X.cols()), [&](Index first, Index count) {
        X.with_rows(first, count,
                    [&](const Rows<T>& rows) { scaling_.transform_block(rows, {&out(first, 0), count, X.cols()}); });
      });
    });
  }

  Scaling<T> scaling_;
  NeighborIndex<T, Euclidean, Auto> index_;
  T threshold_ = 0;
};

}  // namespace discern::detail
