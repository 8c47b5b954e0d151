#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/memory.hpp>
#include <discern/core/sparse.hpp>
#include <discern/linear/design.hpp>
#include <span>
#include <utility>
#include <vector>

/// \file
/// The design matrix of sparse samples. design.hpp gives the contracts. All sums are in double.

namespace discern::detail {

template <Real T, Real Weight>
DISCERN_INLINE double sparse_dot(const SparseRow<T>& x, const Weight* weights) {
  const auto term = [&](Index k) { return double{x.values[k]} * weights[x.columns[k]]; };
  double sum = 0;
  Index k = 0;
  for (; k + 4 <= x.size; k += 4) {
    sum += (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
  }
  for (; k < x.size; ++k) {
    sum += term(k);
  }
  return sum;
}

/// sums += factor x.
template <Real T, Real Sum>
DISCERN_INLINE void add_sparse_row(const SparseRow<T> x, Sum factor, Sum* sums) {
  Index k = 0;
  for (; k + 2 <= x.size; k += 2) {
    // The columns differ, so both sums can be loaded before either is stored.
    const Index first = x.columns[k];
    const Index second = x.columns[k + 1];
    const Sum results[]{sums[first] + factor * x.values[k], sums[second] + factor * x.values[k + 1]};
    sums[first] = results[0];
    sums[second] = results[1];
  }
  if (k < x.size) {
    sums[x.columns[k]] += factor * x.values[k];
  }
}

/// Asks for a row that the processor cannot foresee, as when rows come in random order.
template <Real T>
DISCERN_INLINE void prefetch_row(const SparseRow<T>& x) {
  for (Index k = 0; k < x.size; k += 8) {
    baseline::prefetch(x.columns + k);
    baseline::prefetch(x.values + k);
  }
}

/// Adds the row's product with row-major `weights` to `outputs` sums.
template <Real T, Real Weight>
void add_sparse_product(const SparseRow<T>& x, const Weight* weights, Index outputs, double* sums) {
  for (Index k = 0; k < x.size; ++k) {
    RowVector<Precise<T>>::Map(sums, outputs) +=
        x.values[k] * Row<Weight>(weights + x.columns[k] * outputs, outputs).template cast<double>();
  }
}

template <Real T>
class SparseBlock {
 public:
  explicit SparseBlock(const SparseRows<T>& rows) : x_(rows) {}

  void multiply(const double* weights, Index outputs, double* out) const {
    const double* biases = weights + x_.cols() * outputs;
    if (outputs == 1) {
      for (Index i = 0; i < x_.rows(); ++i) {
        out[i] = *biases + sparse_dot(x_.row(i), weights);
      }
      return;
    }
    const Scratch<double> sums(outputs);
    for (Index i = 0; i < x_.rows(); ++i) {
      std::copy_n(biases, outputs, sums.data());
      add_sparse_product(x_.row(i), weights, outputs, sums.data());
      for (Index output = 0; output < outputs; ++output) {
        out[output * design_block_rows + i] = sums[output];
      }
    }
  }

  void add_transposed(const double* values, Index outputs, double* sums) const {
    if (outputs == 1) {
      sums[x_.cols()] +=
          for_each_used_row(values, [sums](const SparseRow<T>& x, double value) { add_sparse_row(x, value, sums); });
      return;
    }
    const ScratchRows<Precise<T>> of_row(1, outputs);
    OutputRows<Precise<T>> total(sums, x_.cols() + 1, outputs);
    for (Index i = 0; i < x_.rows(); ++i) {
      of_row.output() = Rows<Precise<T>>(values, outputs, design_block_rows).col(i).transpose();
      const SparseRow<T> x = x_.row(i);
      for (Index k = 0; k < x.size; ++k) {
        total.row(x.columns[k]) += x.values[k] * of_row.input().row(0);
      }
      total.row(x_.cols()) += of_row.input().row(0);
    }
  }

  void add_gram(const double* factors, double* lower) const {
    const Index width = x_.cols() + 1;
    double* const last = lower + x_.cols() * width;
    last[x_.cols()] += for_each_used_row(factors, [=](const SparseRow<T>& x, double factor) {
      // Two lines of the matrix at a time share their loads. The ones are the partner of an odd last entry.
      for (Index a = x.size; a >= 0; a -= 2) {
        double* const upper_line = a == x.size ? last : lower + x.columns[a] * width;
        const double upper_value = a == x.size ? factor : factor * x.values[a];
        if (a < x.size) {
          upper_line[x.columns[a]] += upper_value * x.values[a];
        }
        if (a > 0) {
          double* const line = lower + x.columns[a - 1] * width;
          const double value = factor * x.values[a - 1];
          for (Index b = 0; b < a; ++b) {
            const Index column = x.columns[b];
            const double other = x.values[b];
            upper_line[column] += upper_value * other;
            line[column] += value * other;
          }
        }
      }
    });
  }

  void add_squares(const double* factors, double* sums, Index stride) const {
    sums[x_.cols() * stride] += for_each_used_row(factors, [=](const SparseRow<T>& x, double factor) {
      for (Index k = 0; k < x.size; ++k) {
        sums[x.columns[k] * stride] += factor * x.values[k] * x.values[k];
      }
    });
  }

  double largest() const {
    return x_.entries() == 0 ? 0 : Row<T>(x_.values().data(), x_.entries()).cwiseAbs().maxCoeff();
  }

  void copy_to(Eigen::Ref<Matrix<Precise<T>>> out) const {
    out.setZero().col(x_.cols()).setOnes();
    for (Index i = 0; i < x_.rows(); ++i) {
      const SparseRow<T> x = x_.row(i);
      for (Index k = 0; k < x.size; ++k) {
        out(i, x.columns[k]) = x.values[k];
      }
    }
  }

 private:
  /// Calls `use(row, factor)` where the factor is not 0, and returns the sum of the factors. The rows are listed
  /// first, since a branch on the factor would often be mispredicted.
  template <class Use>
  double for_each_used_row(const double* factors, const Use& use) const {
    int used[design_block_rows];
    Index count = 0;
    for (int i = 0; i < x_.rows(); ++i) {
      used[count] = i;
      count += factors[i] != 0 ? 1 : 0;
    }
    double total = 0;
    for (Index i = 0; i < count; ++i) {
      total += factors[used[i]];
      use(x_.row(used[i]), factors[used[i]]);
    }
    return total;
  }

  SparseRows<T> x_;
};

/// Only the columns that are stored in every row are centred. No other can lie far off, measured by its own spread.
template <Real T>
Vector<T> rough_center(const SparseSamples<T>& X) {
  std::vector<int> full(X.row(0).columns, X.row(0).columns + X.row(0).size);
  for (Index row = 0; row < X.rows() && !full.empty(); ++row) {
    const SparseRow<T> x = X.row(row);
    std::erase_if(full, [&](int column) { return !std::binary_search(x.columns, x.columns + x.size, column); });
  }
  Vector<T> center = Vector<T>::Zero(X.cols());
  for (const int column : full) {
    center(column) = rough_median(X.rows(), [&](Index row) {
      const SparseRow<T> x = X.row(row);
      return x.values[std::lower_bound(x.columns, x.columns + x.size, column) - x.columns];
    });
  }
  return center;
}

template <Real Scalar>
class SparseDesign {
 public:
  using Work = double;
  static constexpr bool is_dense = false;

  /// The centre is 0 in each column that some row does not store.
  SparseDesign(const SparseSamples<Scalar>& X, Vector<Scalar> center) : X_(X), center_(std::move(center)) {
    for (Index row = 0; row < rows(); ++row) {
      gram_cost_ += (X.row(row).size + 1) * (X.row(row).size + 2);
    }
    if (!center_.isZero(0)) {
      X_ = X.with_values([&](int column, Scalar value) { return value - center_(column); });
    }
  }

  Index rows() const { return X_.rows(); }
  Index width() const { return X_.cols() + 1; }
  Index blocks() const { return divide_up(rows(), design_block_rows); }
  const Vector<Scalar>& center() const { return center_; }
  /// The rows less the centre.
  const SparseSamples<Scalar>& samples() const { return X_; }
  Index product_cost() const { return 3 * (X_.all().entries() + rows()); }
  Index gram_cost() const { return gram_cost_; }

  template <class Use>
  void with_block(Index block, const Use& use) const {
    use(SparseBlock<Scalar>(X_.all().slice(block * design_block_rows, rows_in_block(rows(), block))));
  }

  RowMatrix<Precise<Scalar>> gram(std::span<const double> factors, const Monitor& monitor) const {
    return sum_over_blocks<Precise<Scalar>>(blocks(), gram_cost_ / 4, width(), width(), [&](Index block, double* sums) {
      monitor.check_stop();
      with_block(block, [&](const auto& own) { own.add_gram(&factors[block * design_block_rows], sums); });
    });
  }

 private:
  SparseSamples<Scalar> X_;
  Vector<Scalar> center_;
  Index gram_cost_ = 0;
};

template <Real Scalar>
SparseDesign<Scalar> make_design(const SparseSamples<Scalar>& X, Vector<Scalar> center) {
  return {X, std::move(center)};
}

/// The kinds of samples that the linear methods take: dense and sparse rows.
template <class Kind>
concept LinearSamples = requires(const Kind& X) { rough_center(X); };

}  // namespace discern::detail
