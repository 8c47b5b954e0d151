#pragma once

#include <discern/clustering/bounded_assignment.hpp>
#include <discern/clustering/cluster_sums.hpp>
#include <discern/clustering/k_means_starts.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/row_source.hpp>
#include <utility>
#include <vector>

namespace discern::detail {

template <Real T>
struct Clustering {
  RowMatrix<T> centers;
  std::vector<int> labels;
  Report report;  ///< Its objective is the inertia.
};

/// Lloyd's algorithm: move each centre to the mean of its rows, give each row its nearest centre, and repeat.
///
/// Between calls the labels belong to the centres, and no cluster is empty. The data must have k distinct rows.
template <Real T>
class Lloyd {
 public:
  Lloyd(const TrainingSet<T>& data, RowMatrix<T> start)
      : data_(data),
        centers_(std::move(start)),
        assignment_(all_rows(data), centers_),
        sums_(all_rows(data), data.weights, centers_.rows()) {
    assign();
  }

  /// Iterates until no row moves, or moving the centres gains less than `tolerance` times the inertia.
  Clustering<T> run(Index max_iterations, double tolerance) && {
    Report report{.objective = infinity<double>};
    bool is_measured = false;
    while (!report.converged && report.iterations < max_iterations) {
      data_.monitor.update({.stage = "k-means iterations", .done = report.iterations, .total = max_iterations});
      const double gain = sums_.move_to_means(centers_);
      require(centers_.allFinite(), "KMeans: the sums of the rows overflow: scale the data or the weights down");
      const bool refilled = assign();
      ++report.iterations;
      // The inertia costs a pass. It only falls, so it is measured again only if its last value would stop the run.
      is_measured = !refilled && tolerance > 0 && gain < tolerance * report.objective;
      if (is_measured) {
        report.objective = inertia();
      }
      report.converged = sums_.is_settled() || (is_measured && gain < tolerance * report.objective);
    }
    if (!is_measured) {
      report.objective = inertia();
    }
    require_finite_spread(report.objective);
    return {std::move(centers_), std::move(assignment_).take_labels(), report};
  }

 private:
  /// Returns whether a cluster was refilled. A refilled centre keeps its row, so there are at most k rounds.
  bool assign() {
    for (bool refilled = false;; refilled = true) {
      sums_.apply(assignment_.assign(centers_, data_.monitor), assignment_.labels());
      std::vector<Index> empty;
      for (Index cluster = 0; cluster < centers_.rows(); ++cluster) {
        if (sums_.is_empty(cluster)) {
          empty.push_back(cluster);
        }
      }
      if (empty.empty()) {
        return refilled;
      }
      move_to_farthest_rows<T>(data_, empty, centers_);
    }
  }

  double inertia() const {
    return sum_over_rows(data_, 0.0, [&](double& sum, const Batch<T>& batch) {
      sum += dispatch([&](auto target) {
        return sum_of_squares_around(target, batch, all_rows(centers_), &assignment_.labels()[batch.first]);
      });
    });
  }

  const TrainingSet<T>& data_;
  RowMatrix<T> centers_;
  BoundedAssignment<T> assignment_;
  ClusterSums<T> sums_;
};

}  // namespace discern::detail
