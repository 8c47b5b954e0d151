#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/input.hpp>
#include <discern/core/training_set.hpp>
#include <discern/indexes/shortlist.hpp>
#include <discern/semisupervised/graph.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// The nearest rows from which each row picks its k edges.
constexpr Index edge_candidates(Index k) { return 3 * k; }

/// The `count` nearest other rows of each row, one list after another.
template <class SearchIndex, Real T, class Kind>
std::vector<Neighbor<T>> nearest_others(const SearchIndex& index, const TrainingSet<T, Kind>& data, Index count) {
  std::vector<Neighbor<T>> others(data.rows() * count);
  for_each_query_block<T>(data.X, data.features(), index.block_rows(count + 1), [&](Index first, const auto& block) {
    data.monitor.check_stop();
    index.for_each_nearest(block, count + 1, [&](Index query, std::span<const Neighbor<T>> nearest) {
      const Index row = first + query;
      for (Index found = 0, rank = 0; found < count; ++rank) {
        if (const auto [distance, other] = nearest[rank]; other != row) {
          others[row * count + found++] = {std::max<T>(distance, 0), other};  // A divergence can be negative.
        }
      }
    });
  });
  return others;
}

/// Joins two rows if either is among the k nearest of the other. An edge weighs the product of its rows' weights.
///
/// With many features, a few hubs are near to every row, whatever its class, and would get most edges. So a row's
/// squared distance from one whose own neighbours are closer counts as longer, by the ratio of their mean distances.
template <class SearchIndex, Real T, class Kind>
Graph<Precise<T>> neighbor_graph(const SearchIndex& index, const TrainingSet<T, Kind>& data, Index k) {
  constexpr double most_stretch = 4.0 / 3;  // With more, nothing would join a clump of equal rows.
  const Index count = std::min(edge_candidates(k), data.rows() - 1);
  const std::vector<Neighbor<T>> others = nearest_others(index, data, count);
  std::vector<double> spacings(data.rows());
  for (Index i = 0; i < data.rows() * k; ++i) {
    spacings[i / k] += others[i / k * count + i % k].distance / static_cast<double>(k);
  }
  const double heaviest = heaviest_weight(data.weights);
  std::vector<GraphEdge<Precise<T>>> edges(data.rows() * k);
  parallel_blocks(data.rows(), {1024, 64 * count}, [&](Index first, Index rows) {
    const Scratch<Neighbor<Precise<T>>> places(k);
    for (Index row = first; row < first + rows; ++row) {
      const auto candidates = std::span(others).subspan(row * count, count);
      Shortlist<Precise<T>> ranks(places.span());
      for (Index rank = 0; rank < count; ++rank) {
        const auto [distance, other] = candidates[rank];
        const double stretch = spacings[other] < spacings[row] ? spacings[row] / spacings[other] : 1;
        ranks.offer(rank, distance * std::sqrt(std::min(stretch, most_stretch)));
      }
      for (Index edge = row * k; const auto& chosen : ranks.finish()) {
        const auto [distance, other] = candidates[chosen.row];
        const double weight = (data.weight(row) / heaviest) * (data.weight(other) / heaviest);
        edges[edge++] = {other, std::isinf(distance) ? 0 : weight, distance};
      }
    }
  });
  return {edges, k};
}

}  // namespace discern::detail
