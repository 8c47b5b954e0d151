#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/core/random.hpp>
#include <discern/decision/held_out.hpp>
#include <discern/indexes/auto.hpp>
#include <discern/indexes/index.hpp>
#include <discern/simd/moments.hpp>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Tells whether a sample lies further from its nearest training row than nearly all of those lie from theirs.
template <Real T>
class NoveltyTest {
 public:
  /// About `rate` of the samples from the rows' own source will be novel. It needs two rows.
  NoveltyTest(const TrainingSet<T>& data, double rate, bool standardize, std::uint64_t seed) {
    const Moments moments = overall_moments(data, Spread::diagonal);
    means_ = moments.means.cast<T>();
    scales_ = (standardize ? inverse_deviations(moments) : RowVector<double>::Ones(data.features())).template cast<T>();
    const auto points = Samples<T>::filled(data.rows(), data.features(), [&](OutputRows<T> out) {
      data.X.copy_rows(0, data.rows(), out.data());
      rescale(out);
    });
    index_.emplace(build_index(Auto{}, points, Euclidean{}));

    // A thousand rows beyond the threshold fix the rate to within a few hundredths of itself.
    std::vector<Index> rows(data.rows());
    std::iota(rows.begin(), rows.end(), 0);
    Random(seed).shuffle(std::span(rows));
    rows.resize(static_cast<std::size_t>(std::min(static_cast<double>(data.rows()), 1000 / rate)));
    std::vector<WeightedValue<T>> gaps(rows.size());
    for_each_query_block<T>(
        points.subset(rows), data.features(), index_->block_rows(2), [&](Index first, Rows<T> block) {
          data.monitor.check_stop();
          index_->for_each_nearest(block, 2, [&](Index i, std::span<const Neighbor<T>> nearest) {
            gaps[first + i] = {nearest[1].distance, data.weight(rows[first + i])};  // The nearest is the row itself.
          });
        });
    threshold_ = least_exceeded_by(rate, std::move(gaps));
  }

  /// Calls `visit(row)` for each novel row.
  template <class Visit>
  void for_each_novel(Rows<T> rows, const Visit& visit) const {
    const ScratchRows<T> scaled(rows.rows(), rows.cols());
    scaled.output() = rows;
    rescale(scaled.output());
    index_->for_each_nearest(scaled.input(), 1, [&](Index row, std::span<const Neighbor<T>> nearest) {
      if (nearest[0].distance > threshold_) {
        visit(row);
      }
    });
  }

 private:
  /// A feature that never varied has no deviation to count in, yet a change in it is news. It takes the least of the
  /// others' deviations.
  static RowVector<double> inverse_deviations(const Moments& moments) {
    const auto varies = moments.variances.array() > 0;
    const RowVector<double> inverses = varies.select(moments.variances.array().rsqrt(), 0.0);
    return varies.select(inverses, varies.any() ? inverses.maxCoeff() : 1.0);
  }

  void rescale(OutputRows<T> rows) const {
    constexpr T largest = std::numeric_limits<T>::max();
    rows = ((rows.rowwise() - means_) * scales_.asDiagonal()).cwiseMin(largest).cwiseMax(-largest);
  }

  RowVector<T> means_;
  RowVector<T> scales_;
  std::optional<decltype(build_index(Auto{}, std::declval<Samples<T>>(), Euclidean{}))> index_;
  T threshold_ = 0;
};

}  // namespace discern::detail
