#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/labels.hpp>
#include <discern/core/matrix.hpp>
#include <functional>
#include <numeric>
#include <queue>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

template <Real T>
struct GraphEdge {
  Index to;
  T weight;  ///< 0 if there is no edge.
  T length;
};

/// An undirected graph, with each edge listed at both its ends.
template <Real T>
class Graph {
 public:
  using Edge = GraphEdge<T>;

  /// Each node chooses `k` edges in `chosen`. One that both its ends choose counts once.
  Graph(std::span<const Edge> chosen, Index k) : starts_(chosen.size() / k + 1) {
    const auto for_each_edge = [&](const auto& visit) {
      for (Index i = 0; i < std::ssize(chosen); ++i) {
        const Index from = i / k;
        const auto [to, weight, length] = chosen[i];
        const auto leads_back = [&](const Edge& edge) { return edge.to == from && edge.weight > 0; };
        const auto theirs = chosen.subspan(to * k, k);
        if (weight > 0 && (from < to || std::none_of(theirs.begin(), theirs.end(), leads_back))) {
          visit(from, chosen[i]);
          visit(to, Edge{from, weight, length});
        }
      }
    };
    for_each_edge([&](Index node, const Edge& /*edge*/) { ++starts_[node]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    edges_.resize(starts_.back());
    for_each_edge([&](Index node, const Edge& edge) { edges_[--starts_[node]] = edge; });
  }

  Index nodes() const { return std::ssize(starts_) - 1; }
  std::span<const Edge> edges(Index node) const {
    return {edges_.data() + starts_[node], edges_.data() + starts_[node + 1]};
  }

  /// The same graph, in which each node has the number `places[node]`.
  Graph renumbered(std::span<const Index> places) const {
    Graph graph = *this;
    for (Index node = 0; node < nodes(); ++node) {
      graph.starts_[places[node] + 1] = std::ssize(edges(node));
    }
    std::partial_sum(graph.starts_.begin(), graph.starts_.end(), graph.starts_.begin());
    for (Index node = 0; node < nodes(); ++node) {
      for (Index next = graph.starts_[places[node]]; const Edge& edge : edges(node)) {
        graph.edges_[next++] = {places[edge.to], edge.weight, edge.length};
      }
    }
    return graph;
  }

 private:
  std::vector<Index> starts_;
  std::vector<Edge> edges_;
};

/// Each node's place in a breadth-first search, under which neighbours have close numbers.
template <Real T>
std::vector<Index> breadth_first_places(const Graph<T>& graph) {
  std::vector<Index> places(graph.nodes(), -1);
  std::vector<Index> order;
  const auto reach = [&](Index node) {
    if (places[node] < 0) {
      places[node] = std::ssize(order);
      order.push_back(node);
    }
  };
  for (Index start = 0, next = 0; start < graph.nodes(); ++start) {
    for (reach(start); next < std::ssize(order); ++next) {
      for (const auto& edge : graph.edges(order[next])) {
        reach(edge.to);
      }
    }
  }
  return places;
}

/// Gives each `unlabelled` node the label at the end of its shortest path to one, if it has a path (Dijkstra).
///
/// An edge is stretched by the geometric mean of its ends' numbers of edges. With many features a few rows are near to
/// everything, and the label closest to those would otherwise take all.
template <Real T>
std::vector<int> nearest_labels(const Graph<T>& graph, std::vector<int> labels) {
  using Reached = std::pair<T, Index>;
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> waiting;
  std::vector<T> paths(labels.size());
  for (Index node = 0; node < graph.nodes(); ++node) {
    if (labels[node] != unlabelled) {
      waiting.emplace(0.0, node);
    }
  }
  while (!waiting.empty()) {
    const auto [path, node] = waiting.top();
    waiting.pop();
    if (path > paths[node]) {
      continue;
    }
    for (const auto& edge : graph.edges(node)) {
      const T further = path + edge.length * std::sqrt(graph.edges(node).size() * graph.edges(edge.to).size());
      if (labels[edge.to] == unlabelled || further < paths[edge.to]) {
        labels[edge.to] = labels[node];
        paths[edge.to] = further;
        waiting.emplace(further, edge.to);
      }
    }
  }
  return labels;
}

}  // namespace discern::detail
