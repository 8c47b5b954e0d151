#pragma once

#include <Eigen/Cholesky>
#include <discern/core/matrix.hpp>
#include <discern/core/samples.hpp>
#include <discern/svm/kernels.hpp>
#include <limits>

namespace discern {

/// Whether the kernel's matrix on the rows of `X` is symmetric and positive semi-definite, up to rounding.
///
/// False proves that the kernel is no dot product in any space; true holds for these rows only. It takes O(n^3) time
/// and O(n^2) memory, so give it a sample of large data.
template <DenseMatrix Input, SvmKernel<typename Input::Scalar> Kernel>
[[nodiscard]] bool satisfies_mercer(const Kernel& kernel, const Input& X) {
  using Scalar = typename Input::Scalar;
  const Samples<Scalar> samples(X);
  samples.check_finite();
  const Index n = samples.rows();
  Matrix<detail::Precise<Scalar>> K(n, n);
  if constexpr (std::same_as<Kernel, Precomputed>) {
    detail::require(samples.cols() == n, "a precomputed kernel is square, but this one is ", n, " x ", samples.cols());
    K = samples.matrix().template cast<double>();
  } else {
    samples.with_rows(0, n, [&](Rows<Scalar> rows) {
      for (Index i = 0; i < K.size(); ++i) {
        K(i) = kernel(detail::row_of(rows, i % n), detail::row_of(rows, i / n));
      }
    });
  }
  if (n == 0 || !K.allFinite()) {
    return n == 0;
  }
  const double rounding = 16 * detail::epsilon<Scalar> * K.cwiseAbs().maxCoeff() + std::numeric_limits<double>::min();
  if ((K - K.transpose()).cwiseAbs().maxCoeff() > rounding) {
    return false;
  }
  K.diagonal().array() += static_cast<double>(n) * rounding;  // The most by which rounding can lower an eigenvalue.
  return K.llt().info() == Eigen::Success;
}

}  // namespace discern
