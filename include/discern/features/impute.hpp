#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/features/column_fills.hpp>
#include <discern/features/transform.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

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
