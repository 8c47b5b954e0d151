#pragma once

#include <algorithm>
#include <discern/core/function_ref.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/sparse.hpp>
#include <discern/linear/dense_row.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// A borrowed sample, dense or sparse.
template <Real T>
struct AnyRow {
  const T* values;
  const int* columns;  ///< Ascending. Null for a dense row.
  Index size;

  /// Calls `use(column, value)` on each entry that is not 0, in order.
  template <class Use>
  void for_each_entry(const Use& use) const {
    for (Index k = 0; k < size; ++k) {
      if (values[k] != 0) {
        use(columns == nullptr ? k : Index{columns[k]}, values[k]);
      }
    }
  }

  double squared_norm() const { return squared_norm_of(std::span(values, size)); }

  /// Writes the first `width` features to `out`, and returns the rest.
  AnyRow expand(Index width, T* out) const {
    Index used = 0;
    if (columns == nullptr) {
      used = std::min(size, width);
      std::fill(std::copy_n(values, used, out), out + width, T{0});
      return {values + used, nullptr, size - used};
    }
    std::fill_n(out, width, T{0});
    for (; used < size && columns[used] < width; ++used) {
      out[columns[used]] = values[used];
    }
    return {values + used, columns + used, size - used};
  }
};

template <Real T>
AnyRow<T> any_row(const Rows<T>& rows, Index row) {
  return {rows.data() + row * rows.cols(), nullptr, rows.cols()};
}
template <Real T>
AnyRow<T> any_row(const SparseRows<T>& rows, Index row) {
  const auto [columns, values, size] = rows.row(row);
  return {values, columns, size};
}

/// Calls `use(AnyRow<As>)` on each row of dense or sparse samples, in order.
template <Real As, class Kind>
void for_each_any_row(const Kind& X, FunctionRef<void(AnyRow<As>)> use) {
  const Index block_rows = cache_block_rows(X.cols());
  for (Index first = 0; first < X.rows(); first += block_rows) {
    X.template with_rows<As>(first, std::min(block_rows, X.rows() - first), [&](const auto& block) {
      for (Index row = 0; row < block.rows(); ++row) {
        use(any_row(block, row));
      }
    });
  }
}

enum class Storage { dense, sparse };

/// Owned samples, dense or sparse.
template <Real T>
class RowStore {
 public:
  RowStore() = default;
  RowStore(Storage storage, Index features, Index expected_rows = 0) : storage_(storage), features_(features) {
    values_.reserve(storage == Storage::dense ? expected_rows * features : 0);
  }

  /// A copy of `Samples` or `SparseSamples`, stored as they are.
  template <class Kind>
  static RowStore copy_of(const Kind& X) {
    constexpr bool dense = std::same_as<Kind, Samples<typename Kind::Scalar>>;
    RowStore store(dense ? Storage::dense : Storage::sparse, X.cols(), X.rows());
    for_each_any_row<T>(X, [&](AnyRow<T> row) { store.push(row); });
    return store;
  }

  Storage storage() const { return storage_; }
  Index rows() const { return std::ssize(starts_) - 1; }
  Index features() const { return features_; }
  Index entries() const { return starts_.back(); }

  AnyRow<T> operator[](Index row) const {
    const Index start = starts_[row];
    return {values_.data() + start, storage_ == Storage::dense ? nullptr : columns_.data() + start,
            starts_[row + 1] - start};
  }

  std::vector<AnyRow<T>> all() const {
    std::vector<AnyRow<T>> views(rows());
    for (Index row = 0; row < rows(); ++row) {
      views[row] = (*this)[row];
    }
    return views;
  }

  RowMatrix<T> dense() const {
    RowMatrix<T> matrix(rows(), features_);
    for (Index row = 0; row < rows(); ++row) {
      (*this)[row].expand(features_, matrix.data() + row * features_);
    }
    return matrix;
  }

  void push(AnyRow<T> row) {
    Index end = starts_.back();
    if (storage_ == Storage::dense) {
      values_.resize(end + features_);
      row.expand(features_, values_.data() + end);
      end += features_;
    } else {
      values_.resize(end + row.size);
      row.for_each_entry([&](Index column, T value) {
        values_[end++] = value;
        columns_.push_back(static_cast<int>(column));
      });
    }
    starts_.push_back(end);
  }

 private:
  Storage storage_ = Storage::dense;
  Index features_ = 0;
  std::vector<Index> starts_{0};
  Buffer<T> values_;
  std::vector<int> columns_;
};

}  // namespace discern::detail
