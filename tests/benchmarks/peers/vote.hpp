// The vote of k-NN, for the peers that only search.
#pragma once

#include <algorithm>
#include <vector>

namespace bench {

/// The commonest label among `neighbors`, which come nearest first. A tie goes to the nearest.
template <class Row>
int vote(const std::vector<Row>& neighbors, const std::vector<int>& y) {
  const auto votes = [&](Row row) {
    return std::ranges::count(neighbors, y[row], [&](Row other) { return y[other]; });
  };
  return y[*std::ranges::max_element(neighbors, {}, votes)];
}

}  // namespace bench
