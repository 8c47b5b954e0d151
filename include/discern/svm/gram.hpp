#pragma once

#include <algorithm>
#include <array>
#include <discern/core/function_ref.hpp>
#include <discern/svm/kernel_space.hpp>
#include <span>
#include <vector>

/// \file
/// The kernel's matrix over the training rows, which is never stored. The solver packs a chunk of its columns as
/// `Points`, and asks `fill` for at most `kernel_batch` rows of them at a time.

namespace discern::detail {

/// The matrix of a built-in kernel.
template <Real T>
class FormulaGram {
 public:
  using Scalar = T;
  using Points = KernelPoints<T>;

  template <class Kind>
  FormulaGram(const KernelFormula& formula, const Kind& X)
      : space_(space_for(formula, X)), rows_(space_.storage(), X.cols(), X.rows()), squared_norms_(X.rows()) {
    std::vector<T> values(space_.room());
    std::vector<int> columns(space_.room());
    for_each_any_row<T>(X, [&](AnyRow<T> row) {
      const PreparedRow<T> x = space_.prepare(row, values.data(), columns.data());
      squared_norms_[rows_.rows()] = x.squared_norm;
      rows_.push(x.row);
    });
  }

  const KernelSpace<T>& space() const { return space_; }
  Index chunk_points() const { return space_.chunk_points(); }
  double cost() const { return space_.cost(); }
  double diagonal(Index row) const { return space_.diagonal(prepared(row)); }

  void pack(std::span<const Index> columns, Points& points) const {
    space_.pack(std::ssize(columns), [&](Index i) { return prepared(columns[i]); }, points);
  }

  void fill(std::span<const Index> rows, const Points& points, T* const* out,
            KernelOutput output = KernelOutput::values) const {
    std::array<PreparedRow<T>, kernel_batch> batch;
    std::transform(rows.begin(), rows.end(), batch.begin(), [&](Index row) { return prepared(row); });
    space_.fill(std::span(batch).first(rows.size()), points, out, output);
  }

 private:
  template <class Kind>
  static KernelSpace<T> space_for(const KernelFormula& formula, const Kind& X) {
    const RowStore<T> typical = RowStore<T>::copy_of(X.subset(typical_rows(X.rows())));
    return {formula, typical, typical_rows(typical.rows())};
  }

  PreparedRow<T> prepared(Index row) const { return {rows_[row], squared_norms_[row], 0}; }

  KernelSpace<T> space_;
  RowStore<T> rows_;  ///< In the coordinates of the space.
  std::vector<double> squared_norms_;
};

/// A matrix that gives one entry at a time: a user's kernel, or a precomputed one.
template <Real T>
class EntryGram {
 public:
  using Scalar = T;
  using Points = std::vector<Index>;

  /// `entry(row, column)` must outlive this. `cost` is as in `KernelSpace`.
  EntryGram(FunctionRef<double(Index, Index)> entry, double cost) : entry_(entry), cost_(cost) {}

  Index chunk_points() const { return 256; }
  double cost() const { return cost_; }
  double diagonal(Index row) const { return entry_(row, row); }

  void pack(std::span<const Index> columns, Points& points) const { points.assign(columns.begin(), columns.end()); }

  void fill(std::span<const Index> rows, const Points& points, T* const* out) const {
    for (Index r = 0; r < std::ssize(rows); ++r) {
      const auto value = [&](Index column) { return static_cast<T>(entry_(rows[r], column)); };
      std::fill(std::ranges::transform(points, out[r], value).out, out[r] + round_up(std::ssize(points), panel_width),
                T{0});
    }
  }

 private:
  FunctionRef<double(Index, Index)> entry_;
  double cost_;
};

}  // namespace discern::detail
