// Rows in the form that LIBSVM and LIBLINEAR take.
#pragma once

#include <vector>

#include "../harness/program.hpp"

namespace bench {

/// Each row as its non-zero (index from 1, value) pairs, then `tail`, which ends with the index -1.
template <class Node>
std::vector<std::vector<Node>> nodes(const Rows<float>& X, const std::vector<Node>& tail) {
  std::vector<std::vector<Node>> rows(X.rows());
  for (Index row = 0; row < X.rows(); ++row) {
    for (int column = 0; column < X.cols(); ++column) {
      if (X(row, column) != 0) rows[row].push_back({column + 1, X(row, column)});
    }
    rows[row].insert(rows[row].end(), tail.begin(), tail.end());
  }
  return rows;
}

}  // namespace bench
