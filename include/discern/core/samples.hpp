#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/archive.hpp>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace discern {
namespace detail {

template <Real Scalar>
bool all_finite(const Scalar* values, Index count) {
  return (Row<Scalar>(values, count) * Scalar{0}).sum() == 0;  // Zero times anything but a finite number is NaN.
}

/// Whether all values are finite, or NaN where that may mark a missing one.
template <Real Scalar>
bool all_admitted(const Scalar* values, Index count, bool missing_allowed) {
  return all_finite(values, count) ||
         (missing_allowed && std::none_of(values, values + count, [](Scalar value) { return std::isinf(value); }));
}

/// Throws for a value that is not finite, or not once it is converted to the model's scalar.
[[noreturn]] inline void fail_not_finite(double value, Index row, Index column) {
  require(!std::isfinite(value), "row ", row, ", column ", column, " is ", value, ", too large for a float model");
  fail("row ", row, ", column ", column, " is ", std::isnan(value) ? "NaN" : "infinite",
       ", but every value must be finite",
       std::isnan(value) ? ". A pipeline that starts with Impute fills NaN in" : "");
}

/// Rows that fit in the second-level cache, and are enough to amortise a call.
constexpr Index cache_block_rows(Index features) {
  return std::clamp<Index>(65536 / std::max<Index>(features, 1), 48, 512);
}

/// Blocks for work that only copies or rescales rows.
constexpr Blocks light_blocks(Index features) { return {cache_block_rows(features), 4 * features + 16}; }

}  // namespace detail

/// Dense samples in any layout, so that a method is compiled once for each scalar and not for each expression.
///
/// It borrows memory where it can and otherwise shares what it owns, so a copy is cheap. A model must not keep one.
template <Real T>
class Samples {
 public:
  using Scalar = T;
  /// What a scorer of `As` receives when these are queries.
  template <Real As>
  using Block = Rows<As>;
  using Strided = Eigen::Map<const Matrix<T>, Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

  /// Borrows a matrix, map or block; evaluates any other expression.
  template <DenseMatrix Input>
  explicit Samples(const Input& X) : rows_(X.rows()), cols_(X.cols()) {
    if constexpr ((Input::Flags & Eigen::DirectAccessBit) != 0 && std::is_same_v<typename Input::Scalar, T>) {
      data_ = X.derived().data();
      row_stride_ = X.derived().rowStride();
      col_stride_ = X.derived().colStride();
    } else {
      *this = filled(rows_, cols_, [&](OutputRows<T> out) { out = X.template cast<T>().matrix(); });
    }
  }

  /// New samples that own their memory, written by `fill(OutputRows)`.
  template <class Fill>
  static Samples filled(Index rows, Index cols, const Fill& fill) {
    auto values = std::make_shared<detail::Buffer<T>>(rows * cols);
    fill(OutputRows<T>(values->data(), rows, cols));
    Samples samples(Rows<T>(values->data(), rows, cols));
    samples.owner_ = std::move(values);
    return samples;
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  T operator()(Index row, Index col) const { return data_[row * row_stride_ + col * col_stride_]; }

  /// The same samples, whose checks let NaN pass as a missing value, or not.
  Samples with_missing(bool allowed) const {
    Samples samples = *this;
    samples.missing_allowed_ = allowed;
    return samples;
  }

  /// All samples as an Eigen matrix. Blocks from `with_rows` are faster to walk.
  Strided matrix() const { return {data_, rows_, cols_, {col_stride_, row_stride_}}; }
  /// Whether the rows lie one after another, so that `with_rows` copies nothing.
  bool is_contiguous() const { return (col_stride_ == 1 || cols_ == 1) && (row_stride_ == cols_ || rows_ == 1); }

  /// Calls `use(Rows<As>)` on `count` rows from `first`.
  template <Real As = T, class Use>
  void with_rows(Index first, Index count, const Use& use) const {
    if constexpr (std::is_same_v<As, T>) {
      if (is_contiguous()) {
        use(Rows<T>(data_ + first * cols_, count, cols_));
        return;
      }
    }
    const detail::ScratchRows<As> block(count, cols_);
    copy_rows(first, count, block.data());
    use(block.input());
  }

  /// The same for queries, which are checked on the way.
  template <Real As, class Use>
  void with_checked_rows(Index first, Index count, const Use& use) const {
    with_rows<As>(first, count, [&](Rows<As> block) {
      if (!detail::all_admitted(block.data(), block.size(), missing_allowed_)) {
        find_refused<As>(first, 0);
      }
      use(block);
    });
  }

  /// Writes `count` rows from `first` to `out`, one after another.
  template <Real As>
  void copy_rows(Index first, Index count, As* out) const {
    copy(count, [first](Index i) { return first + i; }, out);
  }
  /// Writes the listed rows to `out`, one after another.
  void gather_rows(std::span<const Index> rows, T* out) const {
    copy(std::ssize(rows), [rows](Index i) { return rows[i]; }, out);
  }

  /// A contiguous copy of the listed rows.
  Samples subset(std::span<const Index> rows) const {
    return filled(std::ssize(rows), cols_, [&](OutputRows<T> out) {
      detail::parallel_blocks(out.rows(), detail::light_blocks(cols_), [&](Index first, Index count) {
        gather_rows(rows.subspan(first, count), out.data() + first * cols_);
      });
    });
  }

  /// Throws, naming the first value that is NaN or infinite. The first row is called `row_offset`.
  void check_finite(Index row_offset = 0) const {
    const auto check = [&](const T* values, Index count) {
      if (!detail::all_admitted(values, count, missing_allowed_)) {
        find_refused<T>(0, row_offset);
      }
    };
    if (is_contiguous() || (row_stride_ == 1 && col_stride_ == rows_)) {
      constexpr Index chunk = 1 << 16;
      detail::parallel_for(detail::divide_up(rows_ * cols_, chunk),
                           [&](Index i) { check(data_ + i * chunk, std::min(chunk, rows_ * cols_ - i * chunk)); });
    } else if (row_stride_ == 1) {
      detail::parallel_for(cols_, 4 * rows_, [&](Index col) { check(data_ + col * col_stride_, rows_); });
    } else {
      detail::parallel_blocks(rows_, detail::light_blocks(cols_), [&](Index first, Index count) {
        with_rows(first, count, [&](Rows<T> block) { check(block.data(), block.size()); });
      });
    }
  }

  void write_to(Writer& out) const { out.put(matrix()); }
  /// At least one row.
  static Samples read_from(Reader& in, Shape shape) {
    auto values = std::make_shared<const RowMatrix<T>>(in.matrix<RowMatrix<T>>(Reader::any, shape.features, "a row"));
    Samples samples(*values);
    samples.owner_ = std::move(values);
    return samples;
  }

 private:
  template <class RowAt, Real As>
  void copy(Index count, const RowAt& row_at, As* out) const {
    if (col_stride_ == 1 && cols_ >= 24) {  // Shorter rows do not repay a call to memcpy.
      for (Index i = 0; i < count; ++i) {
        std::copy_n(data_ + row_at(i) * row_stride_, cols_, out + i * cols_);
      }
      return;
    }
    // A few columns at a time, so that both the reads and the writes use whole cache lines.
    const auto copy_columns = [&]<Index Width>(Index first, std::integral_constant<Index, Width>) {
      const Index down = row_stride_;
      const Index across = col_stride_;
      for (Index i = 0; i < count; ++i) {
        const T* from = data_ + row_at(i) * down + first * across;
        As* to = out + i * cols_ + first;
        [&]<Index... J>(std::integer_sequence<Index, J...>) {
          const As values[]{static_cast<As>(from[J * across])...};
          ((to[J] = values[J]), ...);
        }(std::make_integer_sequence<Index, Width>{});
      }
    };
    Index col = 0;
    for (; col + 8 <= cols_; col += 8) {
      copy_columns(col, std::integral_constant<Index, 8>{});
    }
    for (; col < cols_; ++col) {
      copy_columns(col, std::integral_constant<Index, 1>{});
    }
  }

  template <Real As>
  void find_refused(Index first, Index row_offset) const {
    for (Index row = first; row < rows_; ++row) {
      for (Index col = 0; col < cols_; ++col) {
        if (const auto value = static_cast<As>((*this)(row, col)); !detail::all_admitted(&value, 1, missing_allowed_)) {
          detail::fail_not_finite((*this)(row, col), row_offset + row, col);
        }
      }
    }
  }

  const T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index row_stride_ = 0;
  Index col_stride_ = 0;
  bool missing_allowed_ = false;
  std::shared_ptr<const void> owner_;
};

}  // namespace discern
