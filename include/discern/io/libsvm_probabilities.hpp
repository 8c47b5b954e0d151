#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/memory.hpp>
#include <discern/io/libsvm_machines.hpp>

namespace discern::detail {

/// Finds the probabilities p that agree best with the pairwise ones, `wins(i, j)` = P(i | i or j), by minimising
/// p'Qp = sum over i < j of (wins(j, i) p_i - wins(i, j) p_j)^2 with sum(p) = 1.
///
/// This is the second method of Wu, Lin and Weng. It updates one class at a time and stops early, by LIBSVM's rule,
/// since the exact minimum would differ from what `svm-predict` prints.
template <Real T>
void couple_pairwise(Rows<T> wins, Eigen::Map<Vector<T>> p) {
  const Index classes = p.size();
  const ScratchRows<T> memory(classes + 1, classes);
  auto all = memory.output();
  auto Q = all.topRows(classes);
  Eigen::Map<Vector<T>> slopes(memory.row(classes), classes);
  Q = -wins.cwiseProduct(wins.transpose());
  Q.diagonal() = wins.colwise().squaredNorm();
  p.setConstant(1 / static_cast<double>(classes));
  for (Index sweep = 0; sweep < std::max<Index>(100, classes); ++sweep) {
    slopes = Q.lazyProduct(p);
    if ((slopes.array() - p.dot(slopes)).abs().maxCoeff() < 0.005 / static_cast<double>(classes)) return;
    for (Index i = 0; i < classes; ++i) {
      const double step = (p.dot(slopes) - slopes(i)) / Q(i, i);
      p(i) += step;
      p /= 1 + step;
      slopes = (slopes + step * Q.row(i).transpose()) / (1 + step);
    }
  }
}

/// Writes the probability of each place, given a query's decision for each pair of places.
template <Real T>
void libsvm_probabilities(const LibsvmHeader& header, const T* decisions, T* probabilities) {
  const int classes = header.size();
  const ScratchRows<T> memory(classes, classes);
  OutputRows<T> wins = memory.output();
  wins.setZero();
  for (int one = 0, pair = 0; one < classes; ++one) {
    for (int other = one + 1; other < classes; ++other, ++pair) {
      const double odds_against = std::exp(header.prob_a[pair] * decisions[pair] + header.prob_b[pair]);
      wins(one, other) = std::clamp(1 / (1 + odds_against), 1e-7, 1 - 1e-7);
      wins(other, one) = 1 - wins(one, other);
    }
  }
  if (classes == 2) {
    probabilities[0] = wins(0, 1);
    probabilities[1] = wins(1, 0);
  } else {
    couple_pairwise<T>(memory.input(), {probabilities, classes});
  }
}

}  // namespace discern::detail
