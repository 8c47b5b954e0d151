#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/samples.hpp>
#include <discern/simd/tile.hpp>

/// \file
/// Products of a large matrix with a few vectors, whose bits do not depend on the threads. All rows and vectors are
/// padded with zeros to `block_width`.

namespace discern::detail {

/// The vectors in a block. Fewer leave the processor waiting for memory, and more make Lanczos's method do more work.
inline constexpr int block_vectors = 4;

/// A whole number of three vectors on every target.
constexpr Index block_width(Index features) { return round_up(features, 3 * panel_width); }

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/features/block_products.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// A B', for a block B.
template <Real T>
RowMatrix<T> dots_with_block(const Rows<T>& A, const RowMatrix<T>& B) {
  RowMatrix<T> dots(A.rows(), block_vectors);
  parallel_blocks(A.rows(), {512, 2 * B.size()}, [&](Index first, Index count) {
    const Rows<T> rows(A.data() + first * A.cols(), count, A.cols());
    dispatch([&](auto target) { dot_with_block(target, rows, B.data(), &dots(first, 0)); });
  });
  return dots;
}

/// B A'A, for a block B, in A's scalar. It reads A from memory once.
template <Real T>
RowMatrix<Precise<T>> block_through_rows(const Rows<T>& A, const RowMatrix<Precise<T>>& B) {
  constexpr Index cached_rows = 24;
  const auto parts = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(std::sqrt(A.rows()) / 6 + 1)));
  const ScratchRows<T> block(block_vectors, A.cols());
  block.output() = B.template cast<T>();
  const ScratchRows<T> sums(parts, B.size());
  parallel_for(parts, 4 * A.rows() / parts * B.size(), [&](Index part) {
    std::fill_n(sums.row(part), B.size(), T{0});
    const Index end = A.rows() * (part + 1) / parts;
    for (Index first = A.rows() * part / parts; first < end; first += cached_rows) {
      const Rows<T> rows(A.data() + first * A.cols(), std::min(cached_rows, end - first), A.cols());
      T dots[cached_rows * block_vectors];
      dispatch([&](auto target) {
        dot_with_block(target, rows, block.data(), dots);
        add_rows_to_block(target, rows, dots, sums.row(part));
      });
    }
  });
  block.output().setZero();
  for (Index part = 0; part < parts; ++part) {
    block.output() += Rows<T>(sums.row(part), block_vectors, A.cols());
  }
  return block.output().template cast<Precise<T>>();
}

/// The dot product of each row of `left` with each of the first `points` points.
template <Real T>
RowMatrix<T> products_with_points(const RowOperand<T>& left, const PanelOperand<T>& right, Index points) {
  RowMatrix<T> padded(left.rows, right.panels * panel_width);
  parallel_blocks(left.rows, {cache_block_rows(right.features), 2 * points * right.features},
                  [&](Index first, Index count) {
                    fill_tiles(Dot{}, left.slice(first, count), right, {&padded(first, 0), padded.cols()});
                  });
  return padded.leftCols(points);
}

/// The first `columns` columns of F A.
template <Real T>
RowMatrix<T> combined_rows(const RowMatrix<T>& F, const Rows<T>& A, Index columns) {
  return products_with_points<T>({F.data(), F.rows(), F.cols()},
                                 {A.data(), A.cols() / panel_width, A.rows(), panel_width, A.cols()}, columns);
}

}  // namespace discern::detail
