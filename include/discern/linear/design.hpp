#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <discern/linear/dense_row.hpp>
#include <discern/simd/panels.hpp>
#include <span>
#include <utility>

/// \file
/// The design matrix of a linear model: the samples less a centre, and a last column of ones for the bias.
///
/// Solvers see it a block of rows at a time, through the members of `DenseBlock`, which `SparseBlock` has too. What
/// they keep for the rows lies in lines of `design_block_rows` values, one line for each block and output. Weights and
/// their gradients are row-major, with a row for each column of the design and a column for each output.

namespace discern::detail {

/// Not a power of two, or a block's lines would all compete for the same sets of the cache.
inline constexpr Index design_block_rows = 240;

constexpr Index rows_in_block(Index rows, Index block) {
  return std::min(design_block_rows, rows - block * design_block_rows);
}

/// `count` lines of `length` values, a multiple of `panel_width`, that lie `stride` apart.
template <Real T>
struct Lines {
  const T* data;
  Index count;
  Index length;
  Index stride = length;

  const T* line(Index i) const { return data + i * stride; }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/linear/design.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The median of a few rows' values. Taking it off keeps the digits of a far-off column, whatever its outliers.
template <class ValueAt>
auto rough_median(Index rows, const ValueAt& value_at) {
  std::array<decltype(value_at(0)), 15> values{};
  const Index count = std::min(rows, std::ssize(values));
  for (Index i = 0; i < count; ++i) {
    values[i] = value_at(i * rows / count);
  }
  std::nth_element(values.begin(), values.begin() + count / 2, values.begin() + count);
  return values[count / 2];
}

template <Real T>
Vector<T> rough_center(const Samples<T>& X) {
  Vector<T> center(X.cols());
  for (Index j = 0; j < X.cols(); ++j) {
    center(j) = rough_median(X.rows(), [&](Index row) { return X(row, j); });
  }
  return center;
}

/// A matrix of the given shape to which `add(block, sums)` has added every block, at a total of `cost` cycles.
///
/// The blocks are shared out in parts that depend on the sizes alone, so the bits do not depend on the threads.
template <Real T>
RowMatrix<T> sum_over_blocks(Index blocks, Index cost, Index rows, Index cols, FunctionRef<void(Index, double*)> add) {
  const Index part_cost = 16384 + 8 * rows * cols;
  const auto parts = static_cast<Index>(std::bit_floor(
      static_cast<std::size_t>(std::clamp<Index>(cost / part_cost, 1, std::clamp<Index>(blocks, 1, 32)))));
  RowMatrix<T> total;
  parallel_reduce(
      parts,
      [&](Index part) {
        RowMatrix<T> sums = RowMatrix<T>::Zero(rows, cols);
        for (Index block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
          add(block, sums.data());
        }
        return sums;
      },
      [&](RowMatrix<T>&& sums) {
        if (total.size() == 0) {
          total = std::move(sums);
        } else {
          total += sums;
        }
      });
  return total;
}

template <Real T>
class DenseBlock {
 public:
  explicit DenseBlock(const Lines<T>& columns) : x_(columns) {}

  /// out = X weights.
  template <Real Work>
  void multiply(const Work* weights, Index outputs, Work* out) const {
    dispatch([&](auto target) { combine_lines(target, x_, weights, outputs, out); });
  }

  /// The same with the squares of X.
  void multiply_squares(const double* weights, Index outputs, double* out) const {
    const ScratchRows<Precise<T>> squares(x_.count, x_.length);
    squares.output() = Rows<T>(x_.data, x_.count, x_.length).template cast<double>().cwiseAbs2();
    DenseBlock<Precise<T>>({squares.data(), x_.count, x_.length}).multiply(weights, outputs, out);
  }

  /// sums += X' values.
  template <Real Work>
  void add_transposed(const Work* values, Index outputs, double* sums) const {
    const Lines<Work> lines{values, outputs, x_.length, design_block_rows};
    dispatch([&](auto target) { add_line_dots(target, x_, lines, false, sums); });
  }

  /// Adds X' diag(factors) X to the lower triangle of a row-major matrix.
  template <Real Work>
  void add_gram(const Work* factors, double* lower) const {
    const Scratch<Work> scaled(x_.count * x_.length);
    dispatch([&](auto target) {
      scale_lines(target, x_, factors, scaled.data());
      add_line_dots(target, x_, Lines<Work>{scaled.data(), x_.count, x_.length}, true, lower);
    });
  }

  /// Adds the diagonal of that matrix to `sums`, whose entries lie `stride` apart.
  void add_squares(const double* factors, double* sums, Index stride) const {
    dispatch([&](auto target) { add_scaled_squares(target, x_, factors, sums, stride); });
  }

  /// The largest absolute value of a feature.
  double largest() const { return Row<T>(x_.data, (x_.count - 1) * x_.length).cwiseAbs().maxCoeff(); }

  /// Calls `use` on the same block in float.
  template <class Use>
  void in_float(const Use& use) const {
    if constexpr (std::same_as<T, float>) {
      use(*this);
    } else {
      const Scratch<float> lines(x_.count * x_.length);
      dispatch([&](auto target) { narrow_values(target, x_.data, x_.count * x_.length, lines.data()); });
      use(DenseBlock<float>({lines.data(), x_.count, x_.length}));
    }
  }

  /// Writes the block's first `out.rows()` rows.
  void copy_to(Eigen::Ref<Matrix<Precise<T>>> out) const {
    out = Matrix<T>::Map(x_.data, x_.length, x_.count).topRows(out.rows()).template cast<double>();
  }

 private:
  Lines<T> x_;
};

/// Writes `count` rows from `first` as the lines of a `DenseBlock`.
template <Real T, Real Stored>
void pack_design_rows(const Samples<T>& samples, Index first, Index count, const Vector<T>& center, Stored* lines) {
  const auto X = samples.matrix();
  dispatch([&](auto target) {
    pack_design_block(target, X.data() + first * X.rowStride(), count, X.rowStride(), X.colStride(), center.data(),
                      X.cols(), lines, round_up(count, panel_width));
  });
}

/// Whether a design packs its blocks once, for a solver that makes many passes, or whenever they are needed.
enum class Passes { few, many };

template <Real Scalar, Real Stored = Scalar>
class DenseDesign {
 public:
  /// The narrowest type in which its blocks can sum products.
  using Work = Stored;
  static constexpr bool is_dense = true;

  DenseDesign(const Samples<Scalar>& X, Vector<Scalar> center, Passes passes = Passes::few)
      : X_(X), center_(std::move(center)) {
    if (passes == Passes::many) {
      packed_.resize(round_up(rows(), panel_width) * width());
      parallel_for(blocks(), [&](Index block) { pack(block, packed_.data() + block * design_block_rows * width()); });
    }
  }

  Index rows() const { return X_.rows(); }
  Index width() const { return X_.cols() + 1; }
  Index blocks() const { return divide_up(rows(), design_block_rows); }
  const Vector<Scalar>& center() const { return center_; }

  /// Roughly the processor cycles of a product with one vector, and of a Gram matrix.
  Index product_cost() const { return rows() * width() / 4; }
  Index gram_cost() const { return rows() * width() * (width() + 16) / 32; }

  template <class Use>
  void with_block(Index block, const Use& use) const {
    const Index length = round_up(rows_in(block), panel_width);
    if (packed_.empty()) {
      const Scratch<Stored> lines(width() * length);
      pack(block, lines.data());
      use(DenseBlock<Stored>({lines.data(), width(), length}));
    } else {
      use(DenseBlock<Stored>({packed_.data() + block * design_block_rows * width(), width(), length}));
    }
  }

  /// The lower triangle of X' diag(factors) X. Rows whose factor is 0 cost little. `factors` fills whole blocks.
  template <Real Sum>
  RowMatrix<Precise<Sum>> gram(std::span<const Sum> factors, const Monitor& monitor) const {
    Buffer<Index> used(rows());
    Index count = 0;
    for (Index row = 0; row < rows(); ++row) {
      used[count] = row;
      count += factors[row] != 0 ? 1 : 0;
    }
    // Picking a row costs about as much as its products with 64 columns.
    const bool picking = count * (width() + 64) < rows() * width();
    const Index groups = picking ? divide_up(count, design_block_rows) : blocks();
    const Index cost = gram_cost() / std::max<Index>(blocks(), 1) * groups;
    return sum_over_blocks<Precise<Sum>>(groups, cost / 4, width(), width(), [&](Index group, double* sums) {
      monitor.check_stop();
      const Index first = group * design_block_rows;
      if (picking) {
        add_gram_of(std::span(used).subspan(first, rows_in_block(count, group)), factors, sums);
      } else {
        add_gram(group, &factors[first], sums);
      }
    });
  }

 private:
  void add_gram(Index block, const double* factors, double* sums) const {
    with_block(block, [&](const auto& lines) { lines.add_gram(factors, sums); });
  }
  void add_gram(Index block, const float* factors, double* sums) const {
    with_block(block,
               [&](const auto& wide) { wide.in_float([&](const auto& lines) { lines.add_gram(factors, sums); }); });
  }

  template <Real Sum>
  void add_gram_of(std::span<const Index> listed, std::span<const Sum> factors, double* sums) const {
    const ScratchRows<Scalar> picked(std::ssize(listed), X_.cols());
    X_.gather_rows(listed, picked.data());
    std::array<Sum, design_block_rows> own{};
    std::ranges::transform(listed, own.begin(), [&](Index row) { return factors[row]; });
    DenseDesign(Samples<Scalar>(picked.input()), center_).add_gram(0, own.data(), sums);
  }

  Index rows_in(Index block) const { return rows_in_block(rows(), block); }

  void pack(Index block, Stored* lines) const {
    pack_design_rows(X_, block * design_block_rows, rows_in(block), center_, lines);
  }

  Samples<Scalar> X_;
  Vector<Scalar> center_;
  Buffer<Stored> packed_;
};

template <Real Scalar>
DenseDesign<Scalar> make_design(const Samples<Scalar>& X, Vector<Scalar> center) {
  return {X, std::move(center), Passes::many};
}

}  // namespace discern::detail
