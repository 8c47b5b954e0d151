#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/function_ref.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/random.hpp>
#include <discern/features/block_products.hpp>
#include <discern/features/eigenpairs.hpp>
#include <optional>
#include <vector>

namespace discern::detail {

template <Real T>
struct LeadingPairs {
  Vector<T> values;      ///< The largest first.
  RowMatrix<T> vectors;  ///< One of unit length in each row.
};

/// About the most vectors that `Lanczos` multiplies to find `count` pairs: those of noise, whose values lie close.
constexpr Index lanczos_vectors(Index count) { return 160 + 6 * count; }

/// Whether `Lanczos` should be faster than `Eigenpairs`.
constexpr bool suits_lanczos(Index size, Index count) { return lanczos_vectors(count) <= size * 3 / 4; }

/// The largest eigenpairs of a positive semidefinite matrix of trace 1, from its products with vectors alone: the block
/// Lanczos method with full reorthogonalisation (Golub and Underwood, 1977).
///
/// Each block of an orthonormal basis is what is new in the product of the matrix with the block before. In that basis
/// the matrix is small and banded, and its eigenpairs soon come close to the largest of the whole.
template <Real T>
class Lanczos {
 public:
  /// The product of a block, padded to `block_width`, with the matrix.
  using Multiply = FunctionRef<RowMatrix<T>(const RowMatrix<T>&)>;

  /// For a matrix of `size` columns, whose rank is at most `rank` and whose entries have the relative `precision`.
  Lanczos(Index size, Index rank, T precision)
      : size_(size), most_vectors_(rank * 3 / 4), precision_(precision), basis_(most_vectors_ * block_width(size)) {}

  /// The first `count` pairs, with residuals as small as the precision allows. It gives up where `Eigenpairs` would be
  /// sooner done, or is needed for a value that repeats more often than a block can show.
  std::optional<LeadingPairs<T>> find(Index count, Multiply multiply, const Monitor& monitor) && {
    RowMatrix<T> block = RowMatrix<T>::Zero(block_vectors, block_width(size_));
    Check last{0, -std::log(precision_)};
    for (Index next_check = 2 * count + 32; has_room();) {
      monitor.check_stop();
      extend_basis(block);
      block = new_part_of(multiply(block));
      if (vectors_ < next_check && has_room()) {
        continue;
      }
      const Eigenpairs<T> pairs(banded_matrix(), monitor);
      const Vector<T> values = pairs.values().head(count);
      const RowMatrix<T> coordinates = pairs.vectors(count);
      const Check check{vectors_, shortfall(values, coordinates, block)};
      if (check.shortfall <= 0) {
        if (may_hide_repeats(values)) {
          break;
        }
        return LeadingPairs<T>{values, combined_rows(coordinates, latest(vectors_), size_)};
      }
      next_check = vectors_ + vectors_to_wait(last, check);
      last = check;
    }
    return std::nullopt;
  }

 private:
  struct Check {
    Index vectors;
    T shortfall;
  };

  bool has_room() const { return vectors_ + block_vectors <= most_vectors_; }

  Rows<T> latest(Index count) const {
    return {basis_.data() + (vectors_ - count) * block_width(size_), count, block_width(size_)};
  }

  /// Takes from a product its parts along the last two blocks, and notes them. It has no others, but for rounding.
  RowMatrix<T> new_part_of(RowMatrix<T> product) {
    const Rows<T> recent = latest(std::min<Index>(vectors_, 2 * Index{block_vectors}));
    bands_.push_back(dots_with_block(recent, product));
    product -= block_through_rows(recent, product);
    return product;
  }

  /// Makes a block orthonormal to itself and to the basis, and appends it.
  void extend_basis(RowMatrix<T>& block) {
    orthonormalize(block, 1e-100);
    for (T kept = 0; kept < 0.5;) {  // Where much is taken away, the rounding of that is large in what is left.
      block -= block_through_rows(latest(vectors_), block);
      kept = orthonormalize(block, 1e-8);
    }
    std::copy_n(block.data(), block.size(), &basis_[vectors_ * block.cols()]);
    vectors_ += block_vectors;
  }

  /// Returns the least length that a vector had left. One with a `negligible` length gets a random direction.
  T orthonormalize(RowMatrix<T>& block, T negligible) {
    T least = infinity<T>;
    for (Index v = 0; v < block_vectors; ++v) {
      for (Index earlier = 0; earlier < v; ++earlier) {
        block.row(v) -= block.row(v).dot(block.row(earlier)) * block.row(earlier);
      }
      const T length = block.row(v).norm();
      least = std::min(least, length);
      if (length <= negligible) {
        std::generate_n(&block(v, 0), size_, [&] { return random_.uniform() - 0.5; });
      }
      block.row(v) *= 1 / block.row(v).norm();
    }
    return least;
  }

  /// The lower triangle of the matrix in the basis.
  Matrix<T> banded_matrix() const {
    Matrix<T> matrix = Matrix<T>::Zero(vectors_, vectors_);
    for (Index end = block_vectors; const RowMatrix<T>& band : bands_) {
      matrix.block(end - block_vectors, end - band.rows(), block_vectors, band.rows()) = band.transpose();
      end += block_vectors;
    }
    return matrix;
  }

  T allowed_residual(const Vector<T>& values, Index i) const {
    return std::max(8 * precision_ * values(i), 16 * epsilon<T> * values(0));
  }

  /// The logarithm of the largest ratio of a residual to what is allowed. Only the last block's products leave the
  /// basis, by `rest`.
  T shortfall(const Vector<T>& values, const RowMatrix<T>& coordinates, const RowMatrix<T>& rest) const {
    const RowMatrix<T> residuals =
        combined_rows<T>(coordinates.rightCols(block_vectors), {rest.data(), rest.rows(), rest.cols()}, size_);
    T largest = 0;
    for (Index i = 0; i < values.size(); ++i) {
      largest = std::max(largest, residuals.row(i).norm() / allowed_residual(values, i));
    }
    return std::log(largest);
  }

  /// A check costs several products, so the next comes a little before the pace so far would end the shortfall.
  static Index vectors_to_wait(Check last, Check now) {
    const T pace = (last.shortfall - now.shortfall) / static_cast<T>(now.vectors - last.vectors);
    const T most = static_cast<T>(now.vectors) / 2;
    return static_cast<Index>(pace > 0 ? std::min(0.9 * now.shortfall / pace, most) : most);
  }

  /// The basis reaches only `block_vectors` of the eigenvectors of one value. More would displace the smaller values.
  bool may_hide_repeats(const Vector<T>& values) const {
    for (Index i = 0; i + block_vectors < values.size(); ++i) {
      const T blur = allowed_residual(values, i);
      if (values(i) - values(i + block_vectors - 1) <= 100 * blur && values(i) - values(values.size() - 1) > blur) {
        return true;
      }
    }
    return false;
  }

  Index size_;
  Index most_vectors_;
  T precision_;
  Buffer<T> basis_;
  Index vectors_ = 0;
  std::vector<RowMatrix<T>> bands_;  ///< For each block, the dot products of its product with the last two.
  Random random_{0};
};

}  // namespace discern::detail
