#pragma once

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/input.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/samples.hpp>
#include <discern/core/training_set.hpp>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

/// \file
/// Sparse samples. A method takes them if it has `train(const SparseTrainingSet<Scalar>&)`, and its model answers
/// sparse queries if the scorer has `score_block(const SparseRows<Scalar>&, OutputRows<Scalar>)`.

namespace discern {

/// Any sparse Eigen matrix, vector or expression of float or double.
template <class T>
concept SparseInput = Real<typename T::Scalar> && std::same_as<typename T::StorageKind, Eigen::Sparse>;

template <class T>
using SparseRowMatrix = Eigen::SparseMatrix<T, Eigen::RowMajor>;

/// The stored entries of one sample. Their columns ascend, and a value may be 0.
template <Real T>
struct SparseRow {
  const int* columns;
  const T* values;
  Index size;
};

/// A block of sparse samples, as methods receive it. It borrows its memory.
template <Real T>
class SparseRows {
 public:
  SparseRows() = default;
  /// Row i has the entries from `starts[i]` up to `starts[i + 1]` of `columns` and `values`.
  SparseRows(Index rows, Index cols, const int* starts, const int* columns, const T* values)
      : rows_(rows), cols_(cols), starts_(starts), columns_(columns), values_(values) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  SparseRow<T> row(Index row) const {
    return {columns_ + starts_[row], values_ + starts_[row], starts_[row + 1] - starts_[row]};
  }
  SparseRows slice(Index first, Index count) const { return {count, cols_, starts_ + first, columns_, values_}; }

  /// The number of stored entries.
  Index entries() const { return starts_[rows_] - starts_[0]; }
  /// The columns and the values of all entries, row after row.
  std::span<const int> columns() const { return {columns_ + starts_[0], columns_ + starts_[rows_]}; }
  std::span<const T> values() const { return {values_ + starts_[0], values_ + starts_[rows_]}; }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  const int* starts_ = nullptr;
  const int* columns_ = nullptr;
  const T* values_ = nullptr;
};

namespace detail {

inline void check_sparse_size(Index count, const char* of) {
  constexpr int most = std::numeric_limits<int>::max();
  require(count <= most, "the sparse matrix has ", count, " ", of, ", but at most ", most, " are supported");
}

/// Throws unless the columns ascend within the width, and every value is finite as an `As`. Row 0 is called `first`.
template <Real As, Real T>
void check_sparse_rows(const SparseRows<T>& rows, Index first) {
  const bool finite = sizeof(As) >= sizeof(T) && all_finite(rows.values().data(), rows.entries());
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto [columns, values, size] = rows.row(i);
    bool ordered = size == 0 || (columns[0] >= 0 && columns[size - 1] < rows.cols());
    for (Index k = 1; k < size; ++k) {
      ordered &= columns[k - 1] < columns[k];
    }
    require(ordered, "the column indices of sparse row ", first + i, " must ascend, and lie below ", rows.cols());
    for (Index k = 0; !finite && k < size; ++k) {
      if (!std::isfinite(static_cast<As>(values[k]))) {
        fail_not_finite(values[k], first + i, columns[k]);
      }
    }
  }
}

}  // namespace detail

/// Sparse samples as compressed rows: what `Samples` is to dense ones. A model must not keep one.
template <Real T>
class SparseSamples {
 public:
  using Scalar = T;
  template <Real As>
  using Block = SparseRows<As>;

  /// Borrows compressed rows; copies any other layout or expression.
  template <SparseInput Input>
  explicit SparseSamples(const Input& X) {
    detail::check_sparse_size(X.cols(), "columns");
    if constexpr (requires { X.outerIndexPtr(); }) {
      detail::check_sparse_size(X.nonZeros(), "entries");
      if constexpr (Input::IsRowMajor && requires { SparseRows<T>(0, 0, X.outerIndexPtr(), nullptr, X.valuePtr()); }) {
        if (X.isCompressed() && X.outerIndexPtr() != nullptr) {
          all_ = {X.rows(), X.cols(), X.outerIndexPtr(), X.innerIndexPtr(), X.valuePtr()};
          return;
        }
      }
    }
    if constexpr (Input::IsRowMajor && requires { X.outerIndexPtr(); }) {
      // Eigen's own assignment would reserve room for two entries in every column, however few are in use.
      auto copy = std::make_shared<SparseRowMatrix<T>>(X.rows(), X.cols());
      copy->reserve(X.nonZeros());
      for (Index row = 0; row < X.rows(); ++row) {
        copy->startVec(row);
        for (Eigen::InnerIterator<Input> entry(X, row); entry; ++entry) {
          copy->insertBackByOuterInnerUnordered(row, entry.index()) = static_cast<T>(entry.value());
        }
      }
      copy->finalize();
      own(std::move(copy));
    } else {
      own(std::make_shared<SparseRowMatrix<T>>(X.template cast<T>()));
    }
  }

  Index rows() const { return all_.rows(); }
  Index cols() const { return all_.cols(); }
  SparseRow<T> row(Index row) const { return all_.row(row); }
  /// All samples as one block.
  const SparseRows<T>& all() const { return all_; }

  /// Calls `use(SparseRows<As>)` on `count` rows from `first`.
  template <Real As = T, class Use>
  void with_rows(Index first, Index count, const Use& use) const {
    const SparseRows<T> block = all_.slice(first, count);
    if constexpr (std::same_as<As, T>) {
      use(block);
    } else {
      const detail::Scratch<int> starts(count + 1);
      const detail::Scratch<As> values(block.entries());
      starts[0] = 0;
      for (Index i = 0; i < count; ++i) {
        starts[i + 1] = starts[i] + static_cast<int>(block.row(i).size);
      }
      std::ranges::transform(block.values(), values.data(), [](T value) { return static_cast<As>(value); });
      use(SparseRows<As>(count, cols(), starts.data(), block.columns().data(), values.data()));
    }
  }

  /// The same for queries, which are checked on the way.
  template <Real As, class Use>
  void with_checked_rows(Index first, Index count, const Use& use) const {
    detail::check_sparse_rows<As>(all_.slice(first, count), first);
    with_rows<As>(first, count, use);
  }

  /// A copy of the listed rows.
  SparseSamples subset(std::span<const Index> rows) const { return SparseSamples(copy_of(rows)); }

  /// A copy in which each stored value is `change(column, value)`.
  template <class Change>
  SparseSamples with_values(const Change& change) const {
    std::vector<Index> every_row(rows());
    std::iota(every_row.begin(), every_row.end(), Index{0});
    auto copy = copy_of(every_row);
    std::ranges::transform(all_.columns(), all_.values(), copy->valuePtr(), change);
    return SparseSamples(std::move(copy));
  }

  /// Throws, naming the first value that is NaN or infinite.
  void check_finite() const {
    detail::parallel_blocks(
        rows(), 4096, [&](Index first, Index count) { detail::check_sparse_rows<T>(all_.slice(first, count), first); });
  }

 private:
  explicit SparseSamples(std::shared_ptr<SparseRowMatrix<T>> X) { own(std::move(X)); }

  std::shared_ptr<SparseRowMatrix<T>> copy_of(std::span<const Index> rows) const {
    Index entries = 0;
    for (const Index source : rows) {
      entries += row(source).size;
    }
    detail::check_sparse_size(entries, "entries");
    auto copy = std::make_shared<SparseRowMatrix<T>>(std::ssize(rows), cols());
    copy->resizeNonZeros(entries);
    int* start = copy->outerIndexPtr();
    for (const Index source : rows) {
      const auto [columns, values, size] = row(source);
      std::copy_n(columns, size, copy->innerIndexPtr() + *start);
      std::copy_n(values, size, copy->valuePtr() + *start);
      start[1] = start[0] + static_cast<int>(size);
      ++start;
    }
    return copy;
  }

  void own(std::shared_ptr<SparseRowMatrix<T>> X) {
    X->makeCompressed();
    all_ = {X->rows(), X->cols(), X->outerIndexPtr(), X->innerIndexPtr(), X->valuePtr()};
    owner_ = std::move(X);
  }

  SparseRows<T> all_;
  std::shared_ptr<const void> owner_;
};

template <Real Scalar>
using SparseTrainingSet = TrainingSet<Scalar, SparseSamples<Scalar>>;

namespace detail {

/// One sparse sample, checked and converted to `Scalar`. It starts no threads, and lives in scratch memory.
template <Real Scalar>
class OneSparseRow {
 public:
  /// There is room for a full row, so that a denser sample than the last does not allocate.
  template <SparseInput Input>
  explicit OneSparseRow(const Input& x) : size_(width_of(x)), columns_(size_), values_(size_) {
    for (Index outer = 0; outer < x.outerSize(); ++outer) {
      for (Eigen::InnerIterator<Input> entry(x, outer); entry && starts_[1] < size_; ++entry, ++starts_[1]) {
        const Index column = outer + entry.index();  // In a vector, one of the two is 0.
        columns_[starts_[1]] = static_cast<int>(column);
        values_[starts_[1]] = static_cast<Scalar>(entry.value());
        if (!std::isfinite(values_[starts_[1]])) {
          fail_not_finite(entry.value(), 0, column);
        }
      }
    }
    check_sparse_rows<Scalar>(block(), 0);
  }

  Index size() const { return size_; }
  SparseRows<Scalar> block() const { return {1, size_, starts_, columns_.data(), values_.data()}; }

 private:
  template <class Input>
  static Index width_of(const Input& x) {
    require(x.rows() == 1 || x.cols() == 1, "expected one sample, but got a ", x.rows(), " x ", x.cols(), " matrix");
    check_sparse_size(x.size(), "columns");
    return x.size();
  }

  Index size_;
  int starts_[2]{};
  Scratch<int> columns_;
  Scratch<Scalar> values_;
};

template <SparseInput Input>
struct Door<Input> {
  using Type = SparseSamples<typename Input::Scalar>;
};

template <SparseInput Input, Real Scalar, class S>
struct DoorForOne<Input, Scalar, S> {
  using Type = OneSparseRow<Scalar>;
};

}  // namespace detail
}  // namespace discern
