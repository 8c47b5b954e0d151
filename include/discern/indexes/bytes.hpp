#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/indexes/prompt_judge.hpp>
#include <discern/indexes/sieve.hpp>
#include <discern/indexes/stored_rows.hpp>
#include <functional>
#include <iterator>
#include <limits>
#include <span>

/// \file
/// The Manhattan screen for all but narrow rows: sums of absolute differences between bytes, one for each feature.
///
/// All features share one unit, and each has its own window of 256 units. A value is a byte, an error of rounding, and
/// an excess beyond the window. Two rows are at least as far apart as their bytes, less both rows' errors, plus the
/// difference of their total excesses.

namespace discern::detail {

/// What is kept of a row beside its bytes, in units.
struct ByteRemainder {
  float error;  ///< With a margin for all rounding.
  float excess;
};

/// Panels of points as bytes. A word holds eight features, and each line of words has the even points first.
struct BytePanels {
  static constexpr Index word_features = 8;

  Index points;
  Index words;
  Buffer<std::uint64_t> values;
  Buffer<float> errors;
  Buffer<float> excesses;
};

/// Queries as bytes, each with its words together.
struct ByteQueries {
  const std::uint64_t* words;
  Index stride;
  const ByteRemainder* remainders;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/indexes/bytes.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

class Bytes {
 public:
  /// `read(first, count, out)` writes some of the points in units, with `round_up(features, panel_width)` values each.
  Bytes(Index points, Index features, const auto& read)
      : panels_{points, divide_up(features, BytePanels::word_features), {}, {}, {}} {
    const Index padded = round_up(points, panel_width);
    panels_.values.resize(padded * panels_.words);
    panels_.errors.resize(padded);
    panels_.excesses.resize(padded);
    read_panel_blocks(points, round_up(features, panel_width), read, [&](Index first, const RowOperand<float>& rows) {
      dispatch([&](auto target) { pack_bytes(target, rows, first, panels_); });
    });
  }

  /// What the screen alone costs a query, in features of a float tile.
  static Index work(Index points, Index features) { return points * (features / 3 + 4); }

  template <Real T, class Judge>
  void search(AbsoluteDifference /*step*/, const Rows<T>& queries, std::span<Judge> judges) const {
    const Index stride = queries.cols() / BytePanels::word_features;
    const Scratch<std::uint64_t> words(queries.rows() * stride);
    const Scratch<ByteRemainder> remainders(queries.rows());
    for (Index query = 0; query < queries.rows(); ++query) {
      remainders[query] = dispatch([&](auto target) {
        return round_to_bytes(target, row_of(queries, query).data(), queries.cols(), &words[query * stride]);
      });
      judges[query].work += work(panels_.points, queries.cols());
    }
    const ByteQueries bytes{words.data(), stride, remainders.data()};
    sift(panels_.points, queries.cols(), judges,
         [&](const KeyBlock& block) { dispatch([&](auto target) { fill_byte_keys(target, panels_, bytes, block); }); });
  }

 private:
  BytePanels panels_;
};

/// Each feature's window: the map from values to units.
template <Real T>
class ByteWindows {
 public:
  /// The windows are a little wider than the bulk of the widest feature, so outliers do not coarsen them.
  explicit ByteWindows(const Samples<T>& points) : origins_(points.cols()) {
    Matrix<T> sample = bounded(evenly_spaced(points, std::min<Index>(points.rows(), 128)));
    const Index tail = sample.rows() / 50;
    for (Index feature = 0; feature < sample.cols(); ++feature) {
      // Only the two tails of a feature need to be in order.
      T* const values = &sample(0, feature);
      T* const end = values + sample.rows();
      std::partial_sort(values, values + tail + 1, end);
      std::partial_sort(std::reverse_iterator(end), std::reverse_iterator(end - tail - 1),
                        std::reverse_iterator(values + tail + 1), std::greater{});
    }
    const Index last = sample.rows() - 1;
    const auto widest = [&](Index inset) { return (sample.row(last - inset) - sample.row(inset)).maxCoeff(); };
    const T half = T{0.625} * (widest(tail) > 0 ? widest(tail) : widest(0));
    for (Index feature = 0; feature < sample.cols(); ++feature) {
      // The window is centred on the whole range, as far as it can be and still hold the bulk.
      const T middle = (sample(0, feature) + sample(last, feature)) / 2;
      origins_(feature) =
          std::min(std::max(middle, sample(last - tail, feature) - half), sample(tail, feature) + half) - half;
    }
    per_unit_ = std::clamp(T{127.5} / half, std::numeric_limits<T>::min(), most_of<T>);
  }

  double in_units(double distance) const { return distance * per_unit_; }

  /// Writes the rows in units, each padded with zeros to a multiple of `panel_width`.
  void apply(const Rows<T>& rows, float* units) const {
    constexpr T far = 0x1p60;
    const Index width = round_up(rows.cols(), panel_width);
    for (Index row = 0; row < rows.rows(); ++row, units += width) {
      const auto exact = (bounded(rows.row(row)) - origins_) * per_unit_;
      Eigen::Map<RowVector<Single<T>>>(units, rows.cols()) = exact.cwiseMax(-far).cwiseMin(far).template cast<float>();
      std::fill(units + rows.cols(), units + width, 0.0F);
    }
  }

 private:
  /// So that no difference overflows. Like every clamp, it can only shorten a distance.
  static auto bounded(const auto& values) { return values.cwiseMax(-most_of<T> / 8).cwiseMin(most_of<T> / 8); }

  RowVector<T> origins_;
  T per_unit_ = 0;
};

/// Searches the bytes, and judges by the rows themselves.
template <Real T>
class ByteSearcher {
 public:
  ByteSearcher(const Samples<T>& points, const Manhattan& /*metric*/, const Monitor& monitor)
      : rows_(points, monitor),
        windows_(points),
        bytes_(points.rows(), points.cols(), [&](Index first, Index count, float* out) {
          monitor.check_stop();
          windows_.apply(Rows<T>(rows_[first].data(), count, points.cols()), out);
        }) {}

  Index search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    const ScratchRows<Single<T>> units(queries.rows(), round_up(queries.cols(), panel_width));
    windows_.apply(queries, units.data());
    const KeyMargin<float> margin(static_cast<double>(queries.cols()));
    return run_lower_bounds(
        bytes_, AbsoluteDifference{}, units.input(), queries.cols(), lists,
        [&](Index query) { return margin.limit(windows_.in_units(double{lists[query].bound()} + least_positive<T>)); },
        [&](Index query, std::span<const Index> rows) {
          return rows_.offer(Manhattan{}, row_of(queries, query), rows, lists[query]);
        });
  }

  Samples<T> points() const { return rows_.all(); }

 private:
  StoredRows<T> rows_;
  ByteWindows<T> windows_;
  Bytes bytes_;
};

}  // namespace discern::detail
