#pragma once

#include <algorithm>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/semisupervised/graph.hpp>
#include <span>
#include <utility>
#include <vector>

/// \file
/// Values spread over a graph until each free node holds a blend of its first value and its neighbours' weighted mean.

namespace discern::detail {

struct HarmonicOptions {
  double anchoring;  ///< The first value's part in the blend, below 1.
  double tolerance;  ///< How far a node may end from its blend.
  Index max_iterations;
};

/// Conjugate gradients on the graph's Laplacian, preconditioned by its diagonal, for `Width` columns side by side.
template <Real T, int Width>
class HarmonicSolver {
 public:
  using Values = Eigen::Array<T, Width, 1>;

  /// A path must join each of the `free` nodes to one that is not.
  HarmonicSolver(const Graph<T>& graph, std::span<const Index> free, const HarmonicOptions& options)
      : graph_(graph), free_(free), options_(options), diagonal_(graph.nodes()) {
    for (const Index node : free) {
      for (const auto& edge : graph.edges(node)) {
        diagonal_[node] += edge.weight / (1 - options.anchoring);
      }
    }
  }

  Report solve(std::vector<Values>& values, const Monitor& monitor) const {
    const std::vector<Values> zeros(values.size(), Values::Zero());
    std::vector<Values> gaps = zeros;  // From each node to its blend.
    std::vector<Values> direction = zeros;
    std::vector<Values> image = zeros;
    for (const Index node : free_) {
      gaps[node] = neighbors_part(values, node) - (1 - options_.anchoring) * values[node];
    }
    Report report;
    for (Values size = Values::Zero();; ++report.iterations) {
      const Values last_size = std::exchange(size, dot(gaps, gaps));
      report.converged = std::all_of(free_.begin(), free_.end(),
                                     [&](Index node) { return gaps[node].abs().maxCoeff() <= options_.tolerance; });
      if (report.converged || report.iterations == options_.max_iterations) {
        report.objective = roughness(values);
        return report;
      }
      monitor.update({.stage = "iterations", .done = report.iterations});
      const Values kept = ratio(size, last_size);
      for (const Index node : free_) {
        direction[node] = gaps[node] + kept * direction[node];
      }
      for (const Index node : free_) {
        image[node] = direction[node] - neighbors_part(direction, node);
      }
      const Values step = ratio(size, dot(direction, image));
      for (const Index node : free_) {
        values[node] += step * direction[node];
        gaps[node] -= step * image[node];
      }
    }
  }

 private:
  /// A column that is solved stays as it is.
  static Values ratio(const Values& a, const Values& b) { return (b > 0).select(a / b, 0.0); }

  Values neighbors_part(const std::vector<Values>& values, Index node) const {
    Values sum = Values::Zero();
    for (const auto& edge : graph_.edges(node)) {
      sum += edge.weight * values[edge.to];
    }
    return sum / diagonal_[node];
  }

  Values dot(const std::vector<Values>& a, const std::vector<Values>& b) const {
    Values sum = Values::Zero();
    for (const Index node : free_) {
      sum += diagonal_[node] * a[node] * b[node];
    }
    return sum;
  }

  /// The sum over the edges of weight |values(i) - values(j)|^2.
  double roughness(const std::vector<Values>& values) const {
    double sum = 0;
    for (Index node = 0; node < graph_.nodes(); ++node) {
      for (const auto& edge : graph_.edges(node)) {
        sum += edge.weight * (values[node] - values[edge.to]).square().sum();
      }
    }
    return sum / 2;
  }

  const Graph<T>& graph_;
  std::span<const Index> free_;
  HarmonicOptions options_;
  std::vector<double> diagonal_;
};

/// Starts each node with all of its label and none of the others, and spreads those shares to the `free` nodes.
/// Calls `keep(node, label, share)` for every node and class, from several threads.
template <int Width = 8, Real T, class Keep>
Report spread_shares(const Graph<T>& graph, std::span<const int> labels, Index classes, std::span<const Index> free,
                     const HarmonicOptions& options, const Monitor& monitor, const Keep& keep) {
  using Values = typename HarmonicSolver<T, Width>::Values;
  // In this numbering, a pass over a large graph finds each node's neighbours in the cache.
  const std::vector<Index> places = breadth_first_places(graph);
  const Graph<T> local = graph.renumbered(places);
  std::vector<Index> free_places = pick(places, free);
  std::sort(free_places.begin(), free_places.end());
  const HarmonicSolver<T, Width> solver(local, free_places, options);
  const auto spread = [&](Index part) {
    std::vector<Values> shares(labels.size(), Values::Zero());
    for (Index node = 0; node < graph.nodes(); ++node) {
      if (labels[node] != unlabelled && labels[node] / Width == part) {
        shares[places[node]][labels[node] % Width] = 1;
      }
    }
    const Report report = solver.solve(shares, monitor);
    for (Index node = 0; node < graph.nodes(); ++node) {
      for (Index label = part * Width; label < std::min(classes, (part + 1) * Width); ++label) {
        keep(node, label, std::max(0.0, shares[places[node]][label % Width]));
      }
    }
    return report;
  };
  Report all{.converged = true};
  parallel_reduce(divide_up(classes, Width), spread, [&](const Report& part) {
    all = {std::max(all.iterations, part.iterations), all.objective + part.objective, all.converged && part.converged};
  });
  return all;
}

}  // namespace discern::detail
