#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/features/transform.hpp>
#include <discern/features/value_tally.hpp>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace discern {

/// Which of a column's values, by weight, stands in for a missing one.
enum class Fill {
  median,  ///< Midway between the two middle values, if there are two.
  mean,
  most_frequent,  ///< The least of those that tie.
};

/// A fitted `Impute`: replaces NaN by its column's fill, and leaves other values as they are.
template <Real T>
class Imputation {
 public:
  using Scalar = T;

  explicit Imputation(RowVector<T> fills) : fills_(std::move(fills)) {}

  const RowVector<T>& fills() const { return fills_; }

  static constexpr bool takes_missing() { return true; }
  Index outputs() const { return fills_.size(); }

  Index row_work() const { return 16 * outputs(); }

  void transform_block(const Rows<T>& rows, OutputRows<T> out) const {
    for (Index row = 0; row < rows.rows(); ++row) {
      std::transform(fills_.begin(), fills_.end(), detail::row_of(rows, row).data(), &out(row, 0),
                     [](T fill, T value) { return std::isnan(value) ? fill : value; });
    }
  }

  static std::string_view kind() { return "impute"; }
  void write_to(Writer& out) const { out.put(fills_); }
  static Imputation read_from(Reader& in, Shape shape) {
    return Imputation(in.matrix<RowVector<T>>(1, shape.features, "the fill for missing values"));
  }

 private:
  RowVector<T> fills_;
};

namespace detail {

/// What a column's fill needs to know of its values.
template <Real T>
struct FillSummary {
  Fill fill = Fill::mean;
  double weight = 0;
  double mean = 0;  ///< A running mean, which for a constant column is exact.
  ValueTally<T> tally{};

  void add(T value, double its_weight) {
    if (fill == Fill::mean) {
      add_to_mean(value, its_weight);
    } else {
      tally.add(value, its_weight);
    }
  }

  FillSummary& operator+=(const FillSummary& other) {
    if (other.weight > 0) {
      add_to_mean(other.mean, other.weight);
    }
    tally += other.tally;
    return *this;
  }

  T result() {
    if (tally.entries().empty()) {
      require(std::isfinite(mean), "the spread of the data overflows: scale it down");
      return static_cast<T>(mean);
    }
    if (fill == Fill::median) {
      return weighted_median(tally.entries());
    }
    return std::ranges::max(tally.distinct(), {}, &WeightedValue<T>::weight).value;
  }

  static auto fields(auto& self) { return std::tie(self.fill, self.weight, self.mean, self.tally); }

 private:
  void add_to_mean(double value, double its_weight) {
    weight += its_weight;
    mean += its_weight / weight * (value - mean);
  }
};

/// Adds a part's values to each column's summary, and then calls `finish(column)` on the same thread.
template <Real T>
void summarize_columns(const TrainingSet<T>& part, std::vector<FillSummary<T>>& summaries,
                       FunctionRef<void(Index)> finish) {
  // Wide strips read faster, but a strip's tallies hold a copy of it.
  const Index strip = std::ranges::count(summaries, Fill::mean, &FillSummary<T>::fill) > 0 ? 256 : 16;
  parallel_blocks(part.features(), {strip, 128 * part.rows()}, [&](Index first, Index count) {
    part.monitor.check_stop();
    for (Index row = 0; row < part.rows(); ++row) {
      const double weight = part.weight(row);
      for (Index column = first; weight > 0 && column < first + count; ++column) {
        if (const T value = part.X(row, column); !std::isnan(value)) {
          summaries[column].add(value, weight);
        }
      }
    }
    for (Index column = first; column < first + count; ++column) {
      finish(column);
    }
  });
}

template <Real T>
RowVector<T> column_fills(const TrainingSet<T>& data, std::vector<FillSummary<T>> summaries) {
  RowVector<T> fills(data.features());
  summarize_columns(data, summaries,
                    [&](Index column) { fills(column) = std::exchange(summaries[column], {}).result(); });
  return fills;
}

template <Real T>
RowVector<T> column_fills(const TrainingStream<T>& data, std::vector<FillSummary<T>> summaries) {
  constexpr Index most_values = 1'000'000;
  ColumnSums<FillSummary<T>> sums{std::move(summaries)};
  data.for_each_unlabelled_part([&](const TrainingSet<T>& part, Index /*first*/) {
    summarize_columns(part, sums.columns, [&](Index column) { sums.columns[column].tally.limit_memory(); });
    Index values = 0;
    for (const FillSummary<T>& summary : sums.columns) {
      values += summary.tally.known_distinct();
    }
    require(values <= most_values,
            "Impute: the median and the most frequent value need all distinct values in memory, ",
            "but these batches have more than ", most_values, ". Use Fill::mean");
  });
  data.team().merge(sums);
  RowVector<T> fills(data.features());
  std::ranges::transform(sums.columns, fills.begin(), &FillSummary<T>::result);
  return fills;
}

}  // namespace detail

/// Fills in missing values, which are NaN, from the training rows. A column without any value gets 0.
///
/// A stream is read once. There, and on each MPI rank, the columns that take the median or the most frequent value may
/// have a million distinct values between them. So `Fill::mean` is the one that suits data of any size.
struct Impute {
  Fill fill = Fill::median;
  std::vector<Index> categorical{};  ///< Columns of category numbers, which always take the most frequent.

  bool operator==(const Impute&) const = default;

  static constexpr bool takes_missing() { return true; }

  template <RowSource Data, class Scalar = typename Data::Scalar>
  TransformModel<Imputation<Scalar>> learn(const Data& data) const {
    std::vector<detail::FillSummary<Scalar>> summaries;
    for (const bool is_categorical : detail::listed_columns(categorical, data.features(), "Impute: categorical")) {
      summaries.push_back({.fill = is_categorical ? Fill::most_frequent : fill});
    }
    return {Imputation<Scalar>(detail::column_fills(data, std::move(summaries))), data.features()};
  }
};

}  // namespace discern
