#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>

namespace discern::detail {

/// Turns the machines' decisions into the scores that `SvmScorer` describes.
template <Real T>
void score_votes(Rows<double> decisions, OutputRows<T> scores) {
  const Index classes = scores.cols();
  if (classes == 2) {
    for (Index row = 0; row < scores.rows(); ++row) {
      scores(row, 1) = static_cast<T>(decisions(row, 0));
      scores(row, 0) = -scores(row, 1);
    }
    return;
  }
  const Scratch<int> votes(classes);
  const Scratch<double> sums(classes);
  for (Index row = 0; row < scores.rows(); ++row) {
    std::fill_n(votes.data(), classes, 0);
    std::fill_n(sums.data(), classes, 0.0);
    const double* decision = decisions.data() + row * decisions.cols();
    for (Index low = 0; low < classes; ++low) {
      int wins = votes[low];
      double sum = sums[low];
      for (Index high = low + 1; high < classes; ++high, ++decision) {
        const int lost = static_cast<int>(*decision > 0);
        votes[high] += lost;
        wins += 1 - lost;
        sums[high] += *decision;
        sum -= *decision;
      }
      scores(row, low) = static_cast<T>(wins + sum / (3 * (std::abs(sum) + 1)));
    }
  }
}

}  // namespace discern::detail
