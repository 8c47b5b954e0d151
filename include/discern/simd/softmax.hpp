#pragma once

#include <algorithm>
#include <discern/core/memory.hpp>
#include <discern/simd/panels.hpp>
#include <discern/simd/vector.hpp>

/// \file
/// Logits to probabilities, in place and on the calling thread.
///
/// A row's bits do not depend on the other rows. A logit may be minus infinity; a row with no finite logit, or with
/// NaN or plus infinity, becomes NaN.

namespace discern::detail {
enum class Softmax { plain, logarithm };
}  // namespace discern::detail

#define DISCERN_KERNELS "discern/simd/softmax.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// Turns the first `columns` values of each row into probabilities; the rest, such as a tile's spare lanes, stay.
/// `log_sums`, if given, receives each row's logarithm of the sum of exponentials.
template <Real T>
void softmax_rows(OutputRows<T> block, Index columns, T* log_sums = nullptr) {
  dispatch([&](auto target) {
    softmax_block<Softmax::plain>(target, block.data(), block.rows(), columns, block.cols(), log_sums);
  });
}
template <Real T>
void softmax_rows(OutputRows<T> block) {
  softmax_rows(block, block.cols());
}

/// The same for a block with one sample in each of its first `samples` columns, which saves two transpositions.
/// The block and `log_sums` are a whole number of panels wide.
template <Real T>
void softmax_columns(OutputRows<T> block, Index samples, T* log_sums) {
  dispatch([&](auto target) {
    softmax_lanes<Softmax::plain>(target, block.data(), block.rows(), samples, block.cols(), log_sums);
  });
}

/// Like `softmax_rows`, with the logarithms of the probabilities, which do not underflow.
template <Real T>
void log_softmax_rows(OutputRows<T> block, Index columns, T* log_sums = nullptr) {
  dispatch([&](auto target) {
    softmax_block<Softmax::logarithm>(target, block.data(), block.rows(), columns, block.cols(), log_sums);
  });
}
template <Real T>
void log_softmax_rows(OutputRows<T> block) {
  log_softmax_rows(block, block.cols());
}

}  // namespace discern::detail
