#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/features/transform.hpp>
#include <discern/features/value_tally.hpp>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// A fitted `OneHot`. The outputs keep the columns' order, with a column's categories in its place.
template <Real T>
class OneHotEncoding {
 public:
  using Scalar = T;

  /// Where an output comes from.
  struct Source {
    Index column;
    std::optional<T> category;  ///< Empty if the column passes as it is.

    bool operator==(const Source&) const = default;
  };

  explicit OneHotEncoding(std::vector<std::vector<T>> categories)
      : categories_(std::move(categories)), outputs_(std::ssize(sources())) {}

  /// For each column its categories in ascending order, or none if it passes as it is.
  const std::vector<std::vector<T>>& categories() const { return categories_; }

  /// One for each output.
  std::vector<Source> sources() const {
    std::vector<Source> all;
    for (Index column = 0; column < std::ssize(categories_); ++column) {
      if (categories_[column].empty()) {
        all.push_back({column, std::nullopt});
      }
      for (const T category : categories_[column]) {
        all.push_back({column, category});
      }
    }
    return all;
  }

  Index outputs() const { return outputs_; }

  Index row_work() const { return 16 * outputs(); }

  void transform_block(const Rows<T>& rows, OutputRows<T> out) const {
    T* next = out.data();
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index column = 0; column < rows.cols(); ++column) {
        const T value = rows(row, column);
        if (categories_[column].empty()) {
          *next++ = value;
        }
        for (const T category : categories_[column]) {
          *next++ = static_cast<T>(value == category);
        }
      }
    }
  }

  static std::string_view kind() { return "one hot"; }
  void write_to(Writer& out) const { out.put(categories_); }
  static OneHotEncoding read_from(Reader& in, Shape shape) {
    auto categories = in.get<std::vector<std::vector<T>>>();
    in.expect(std::ssize(categories) == shape.features, "the list of categories has the wrong size");
    for (const std::vector<T>& values : categories) {
      in.expect(std::ranges::all_of(values, [](T value) { return std::isfinite(value); }) &&
                    std::ranges::adjacent_find(values, std::greater_equal{}) == values.end(),
                "a column's categories are not finite and ascending");
    }
    return OneHotEncoding(std::move(categories));
  }

 private:
  std::vector<std::vector<T>> categories_;
  Index outputs_;
};

/// Replaces each listed column by one output for each of its categories, which is 1 for that category and otherwise 0.
///
/// The categories are the distinct values in the training rows. Any other value gives only zeros. A stream is read
/// once.
struct OneHot {
  std::vector<Index> columns{};
  /// The most categories in all columns together. Each costs a number in every row, so a column of measurements or
  /// names that is listed by mistake gets an error before it fills the memory.
  Index max_categories = 4096;

  bool operator==(const OneHot&) const = default;

  template <RowSource Data, class Scalar = typename Data::Scalar>
  TransformModel<OneHotEncoding<Scalar>> learn(const Data& data) const {
    const std::vector<bool> listed = detail::listed_columns(columns, data.features(), "OneHot: columns");
    detail::ColumnSums<detail::ValueTally<Scalar>> tallies{std::vector<detail::ValueTally<Scalar>>(data.features())};
    if (!columns.empty()) {
      data.ignoring_labels().for_each_part(
          [&](const auto& part, Index /*first*/) { tally(part, listed, tallies.columns); });
      merge_over_team(data, tallies);
    }
    std::vector<std::vector<Scalar>> categories(data.features());
    for (Index column = 0; column < data.features(); ++column) {
      for (const auto& entry : tallies.columns[column].entries()) {
        categories[column].push_back(entry.value);
      }
      std::ranges::sort(categories[column]);
    }
    check_count(tallies.columns);
    return {OneHotEncoding<Scalar>(std::move(categories)), data.features()};
  }

 private:
  template <Real Scalar>
  void tally(const TrainingSet<Scalar>& part, const std::vector<bool>& listed,
             std::vector<detail::ValueTally<Scalar>>& tallies) const {
    const Index block_rows = detail::cache_block_rows(part.features());
    const detail::Scratch<detail::WeightedValue<Scalar>> room(block_rows);
    for (Index first = 0; first < part.rows(); first += block_rows) {
      part.monitor.check_stop();
      for (Index column = 0; column < part.features(); ++column) {
        if (listed[column]) {
          tallies[column].add(detail::column_values(part, column, first, room.span()));
        }
      }
      check_count(tallies);
    }
  }

  template <Real Scalar>
  void check_count(const std::vector<detail::ValueTally<Scalar>>& tallies) const {
    Index count = 0;
    for (const auto& each : tallies) {
      count += each.size();
    }
    if (count > max_categories) {
      const auto widest = std::ranges::max_element(tallies, {}, &detail::ValueTally<Scalar>::size);
      detail::fail("OneHot: there are more than max_categories = ", max_categories, " categories, and column ",
                   widest - tallies.begin(), " has at least ", widest->size(), ". Leave it out, or raise the limit");
    }
  }
};

}  // namespace discern
