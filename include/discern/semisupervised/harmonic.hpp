#pragma once

#include <Eigen/SparseCore>
#include <algorithm>
#include <discern/core/matrix.hpp>
#include <discern/core/progress.hpp>
#include <span>
#include <utility>
#include <vector>

/// \file
/// Values spread over a graph until each free node holds the weighted mean of its neighbours.

namespace discern::detail {

/// The weights of an undirected graph's edges, as a symmetric matrix.
using Graph = Eigen::SparseMatrix<double, Eigen::RowMajor, Index>;

/// The nodes that a path joins to one of `sources`, in ascending order.
template <class = void>
std::vector<Index> reachable_from(const Graph& graph, std::vector<Index> sources) {
  std::vector<bool> seen(graph.rows());
  for (const Index node : sources) {
    seen[node] = true;
  }
  for (std::size_t next = 0; next < sources.size(); ++next) {
    for (Graph::InnerIterator edge(graph, sources[next]); edge; ++edge) {
      if (edge.value() > 0 && !seen[edge.col()]) {
        seen[edge.col()] = true;
        sources.push_back(edge.col());
      }
    }
  }
  std::sort(sources.begin(), sources.end());
  return sources;
}

/// Minimises the sum over the edges of weight |values(i) - values(j)|^2 by changing the `free` rows of `values`, each
/// of which must be joined to a fixed one. It stops when none is further than `tolerance` from its neighbours' mean.
///
/// This is conjugate gradients on the graph's Laplacian, preconditioned by the degrees, for all columns at once.
template <class = void>
Report make_harmonic(const Graph& graph, std::span<const Index> free, double tolerance, Index max_iterations,
                     const Monitor& monitor, RowMatrix<double>& values) {
  using Block = RowMatrix<double>;
  const Eigen::VectorXd degrees = graph * Eigen::VectorXd::Ones(graph.rows());
  Eigen::VectorXd mobility = Eigen::VectorXd::Zero(graph.rows());  // A fixed row has none, so no direction moves it.
  for (const Index node : free) {
    mobility(node) = 1 / degrees(node);
  }
  const auto apply_laplacian = [&](const Block& x, Block& out) {
    out = degrees.asDiagonal() * x;
    out.noalias() -= graph * x;
  };
  const auto dots = [](const Block& a, const Block& b) {
    Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(a.cols());
    for (Index row = 0; row < a.rows(); ++row) {
      sums += a.row(row).cwiseProduct(b.row(row));
    }
    return sums;
  };
  const auto ratios = [](const Eigen::RowVectorXd& a, const Eigen::RowVectorXd& b) -> Eigen::RowVectorXd {
    return (b.array() > 0).select(a.cwiseQuotient(b), 0.0);  // A column that is solved stays as it is.
  };

  Block gradient;
  apply_laplacian(values, gradient);
  Block gaps = mobility.asDiagonal() * gradient;
  Block direction = -gaps;
  Block image;
  Eigen::RowVectorXd size = dots(gradient, gaps);
  Report report;
  for (;; ++report.iterations) {
    report.converged = gaps.cwiseAbs().maxCoeff() <= tolerance;
    if (report.converged || report.iterations == max_iterations) {
      break;
    }
    monitor.update({.stage = "iterations", .done = report.iterations});
    apply_laplacian(direction, image);
    const Eigen::RowVectorXd steps = ratios(size, dots(direction, image));
    values += direction * steps.asDiagonal();
    gradient += image * steps.asDiagonal();
    gaps = mobility.asDiagonal() * gradient;
    const Eigen::RowVectorXd last_size = std::exchange(size, dots(gradient, gaps));
    direction = direction * ratios(size, last_size).asDiagonal() - gaps;
  }
  report.objective = dots(values, gradient).sum();
  return report;
}

}  // namespace discern::detail
