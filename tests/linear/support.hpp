// Data that is hard for linear methods, and ways to compare their models.
#pragma once

#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/core/sparse.hpp>
#include <utility>
#include <vector>

#include "support/data.hpp"

namespace linear_support {

using discern::Index;

template <class Scalar>
discern::SparseRowMatrix<Scalar> sparse(const discern::Matrix<Scalar>& X) {
  return X.sparseView();
}

/// -1 or 1 for each row and hyperplane.
inline Eigen::MatrixXd signs(const std::vector<int>& y, Index planes) {
  Eigen::MatrixXd b(y.size(), planes);
  for (Index row = 0; row < b.rows(); ++row) {
    for (Index plane = 0; plane < planes; ++plane) {
      b(row, plane) = y[row] == (planes == 1 ? 1 : plane) ? 1 : -1;
    }
  }
  return b;
}

/// One column for each hyperplane.
template <class Fitted, class Input>
Eigen::MatrixXd plane_scores(const Fitted& model, const Input& X) {
  return model.scores(X).rightCols(model.biases().size()).template cast<double>();
}

/// The largest difference of two entries.
template <class Scalar>
double distance(const discern::Matrix<Scalar>& found, const Eigen::MatrixXd& expected) {
  return (found.template cast<double>() - expected).cwiseAbs().template maxCoeff<Eigen::PropagateNaN>();
}

/// Multiplies column j by `least` times `ratio` to the power j.
inline Eigen::MatrixXd graded(Eigen::MatrixXd X, double least, double ratio) {
  for (Index j = 0; j < X.cols(); ++j) {
    X.col(j) *= least * std::pow(ratio, j);
  }
  return X;
}

/// Rows of `entries` ones in random columns, of which the first tells the class nine times in ten.
inline std::pair<discern::SparseRowMatrix<double>, std::vector<int>> words(Index rows, Index cols, int entries,
                                                                           int classes) {
  discern::detail::Random random(3);
  std::vector<Eigen::Triplet<double, Index>> triplets;
  std::vector<int> y(rows);
  for (Index row = 0; row < rows; ++row) {
    y[row] = static_cast<int>(row % classes);
    triplets.emplace_back(row, random.uniform() < 0.9 ? y[row] : random.below(classes), 1);
    for (int k = 1; k < entries; ++k) {
      triplets.emplace_back(row, random.below(cols), 1);
    }
  }
  discern::SparseRowMatrix<double> X(rows, cols);
  X.setFromTriplets(triplets.begin(), triplets.end());
  return {X, y};
}

}  // namespace linear_support
