#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/function_ref.hpp>
#include <discern/core/random.hpp>
#include <discern/core/row_source.hpp>
#include <discern/features/value_tally.hpp>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

/// \file
/// How `Impute` finds each column's fill.

namespace discern {

/// Which of a column's values, by weight, stands in for a missing one.
enum class Fill {
  median,  ///< Midway between the two middle values, if there are two.
  mean,
  most_frequent,  ///< The least of those that tie.
};

namespace detail {

/// What a column's fill needs to know of its values.
template <Real T>
struct FillSummary {
  Fill fill = Fill::mean;
  double weight = 0;
  double mean = 0;  ///< A running mean, which for a constant column is exact.
  ValueTally<T> tally{};
  // Only the values from `low` to `high` are tallied. Of those below and above, the weight is enough for a median.
  T low = -infinity<T>;
  T high = infinity<T>;
  double below = 0;
  double above = 0;

  /// It may overwrite them.
  void add(std::span<WeightedValue<T>> values) {
    if (fill != Fill::mean) {
      tally.add(fill == Fill::median ? within_bounds(values) : values);
    } else if (!values.empty()) {
      const double shift = values[0].value;
      double total = 0;
      for (const auto& each : values) {
        total += each.weight;
      }
      double offset = 0;
      for (const auto& each : values) {
        offset += each.weight / total * (each.value - shift);
      }
      add_to_mean(shift + offset, total);
    }
  }

  FillSummary& operator+=(const FillSummary& other) {
    if (other.weight > 0) {
      add_to_mean(other.mean, other.weight);
    }
    tally += other.tally;
    return *this;
  }

  /// It is not finite for a median that lies outside the bounds.
  T result() const {
    if (tally.size() == 0) {
      require(std::isfinite(mean), "the spread of the data overflows: scale it down");
      return static_cast<T>(mean);
    }
    if (fill == Fill::median) {
      std::vector<WeightedValue<T>> values = tally.entries();
      values.insert(values.end(), {{-infinity<T>, below}, {infinity<T>, above}});
      return weighted_median(values);
    }
    return std::ranges::max(tally.entries(), {}, [](auto each) { return std::pair(each.weight, -each.value); }).value;
  }

  static auto fields(auto& self) { return std::tie(self.fill, self.weight, self.mean, self.tally); }

 private:
  /// Keeps the values to tally, and weighs the others. A branch here would be the toss of a coin.
  std::span<WeightedValue<T>> within_bounds(std::span<WeightedValue<T>> values) {
    std::size_t kept = 0;
    double lower = 0;
    double higher = 0;
    for (const WeightedValue<T> each : values) {
      const int is_lower = each.value < low;
      const int is_higher = each.value > high;
      lower += each.weight * is_lower;
      higher += each.weight * is_higher;
      values[kept] = each;
      kept += 1 - is_lower - is_higher;
    }
    below += lower;
    above += higher;
    return values.first(kept);
  }

  void add_to_mean(double value, double its_weight) {
    weight += its_weight;
    mean += its_weight / weight * (value - mean);
  }
};

/// Adds a part's values to each column's summary, and then calls `finish(column)` on the same thread.
template <Real T>
void summarize_columns(const TrainingSet<T>& part, std::vector<FillSummary<T>>& summaries,
                       FunctionRef<void(Index)> finish) {
  // Wide strips read faster, but their tallies should fit the cache.
  const bool all_tallied = std::ranges::count(summaries, Fill::most_frequent, &FillSummary<T>::fill) == part.features();
  const Index strip = all_tallied ? 2 : 32;
  parallel_blocks(part.features(), {strip, 128 * part.rows()}, [&](Index first, Index count) {
    part.monitor.check_stop();
    constexpr Index block_rows = 128;
    const Scratch<WeightedValue<T>> room(block_rows);
    for (Index row = 0; row < part.rows(); row += block_rows) {
      for (Index column = first; column < first + count; ++column) {
        summaries[column].add(column_values(part, column, row, room.span()));
      }
    }
    for (Index column = first; column < first + count; ++column) {
      finish(column);
    }
  });
}

/// Bounds each median by two quantiles of a sample of the rows, which it lies between all but always.
template <Real T>
void bound_medians(const TrainingSet<T>& data, std::vector<FillSummary<T>>& summaries) {
  constexpr double deviations = 4.5;
  std::vector<Index> rows(static_cast<std::size_t>(std::pow(data.rows(), 2.0 / 3)));
  Random random(0);
  std::generate(rows.begin(), rows.end(), [&] { return random.below(data.rows()); });
  parallel_for(data.features(), 512 * std::ssize(rows), [&](Index column) {
    if (summaries[column].fill != Fill::median) {
      return;
    }
    std::vector<WeightedValue<T>> sample;
    for (const Index row : rows) {
      if (data.weight(row) > 0 && !std::isnan(data.X(row, column))) {
        sample.push_back({data.X(row, column), data.weight(row)});
      }
    }
    if (const double reach = deviations / 2 / std::sqrt(sample.size() + 1); reach < 0.4) {
      summaries[column].low = least_exceeded_by(0.5 + reach, sample);
      summaries[column].high = least_exceeded_by(0.5 - reach, sample);
    }
  });
}

template <Real T>
RowVector<T> column_fills(const TrainingSet<T>& data, std::vector<FillSummary<T>> summaries) {
  RowVector<T> fills(data.features());
  const auto fill_from = [&](std::vector<FillSummary<T>>& own) {
    summarize_columns(data, own, [&](Index column) { fills(column) = std::exchange(own[column], {}).result(); });
  };
  std::vector<FillSummary<T>> bounded = summaries;
  bound_medians(data, bounded);
  fill_from(bounded);
  if (!all_finite(fills.data(), fills.size())) {
    fill_from(summaries);
  }
  return fills;
}

template <Real T>
RowVector<T> column_fills(const TrainingStream<T>& data, std::vector<FillSummary<T>> summaries) {
  constexpr Index most_values = 1'000'000;
  ColumnSums<FillSummary<T>> sums{std::move(summaries)};
  data.ignoring_labels().for_each_part([&](const TrainingSet<T>& part, Index /*first*/) {
    summarize_columns(part, sums.columns, [](Index /*column*/) {});
    Index values = 0;
    for (const FillSummary<T>& summary : sums.columns) {
      values += summary.tally.size();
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

}  // namespace discern
