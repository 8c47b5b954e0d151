#pragma once

#include <discern/clustering/bounded_assignment.hpp>
#include <discern/clustering/cluster_sums.hpp>
#include <discern/clustering/k_means_starts.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/row_source.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace discern::detail {

template <Real T>
struct Clustering {
  RowMatrix<T> centers;
  std::vector<int> labels;  ///< Of the rows that stay in this process's memory.
  Report report;            ///< Its objective is the inertia.
};

/// Lloyd's algorithm: give each row its nearest centre, move each centre to the mean of its rows, and repeat. It is a
/// run in the sense of `run_together`, and the data must have k distinct rows.
///
/// Rows that stay in memory keep their labels and bounds, and touch the sums only when they move. Others start afresh
/// in every pass.
template <Real T>
class Lloyd {
 public:
  /// It iterates until the centres are their clusters' means, or moving them gains less than `tolerance` times the
  /// inertia.
  Lloyd(const TrainingStream<T>& data, RowMatrix<T> start, Index max_iterations, double tolerance)
      : data_(data),
        max_iterations_(max_iterations),
        tolerance_(tolerance),
        centers_(std::move(start)),
        means_(centers_.rows(), centers_.cols()),
        sums_(centers_.rows(), centers_.cols()) {}

  bool done() const { return done_; }

  void add(const TrainingSet<T>& part, Index /*first*/) {
    BoundedAssignment<T>& assignment = assignment_ ? *assignment_ : assignment_.emplace(all_rows(part), centers_);
    sums_.apply(all_rows(part), part.weights, assignment.assign(centers_, part.monitor));
    if (!data_.resident()) {
      passing_inertia_ += inertia_of(part, assignment);
      assignment_.reset();
    }
  }

  void end_pass() {
    std::optional<ClusterSums<T>> of_team;
    if (data_.team().size() > 1) {
      of_team = sums_.of_team(data_.team());
    }
    const ClusterSums<T>& sums = of_team ? *of_team : sums_;
    if (const std::vector<Index> empty = sums.empty_clusters(); empty.empty()) {
      advance(sums.fill_means(centers_, means_));
    } else {
      // A refilled centre keeps its row, so this repeats at most k times.
      move_to_farthest_rows<T>(data_, empty, centers_);
      last_gain_ = infinity<double>;
    }
    if (!data_.resident()) {
      sums_ = {centers_.rows(), centers_.cols()};
      passing_inertia_ = 0;
    }
  }

  /// Once it is done. The labels belong to the centres, and no cluster is empty.
  Clustering<T> result() && {
    return {std::move(centers_), assignment_ ? std::move(*assignment_).take_labels() : std::vector<int>(), report_};
  }

 private:
  /// Ends the run, or moves the centres to the means, which lowers the inertia by `gain`.
  void advance(double gain) {
    // The inertia only falls, so it is measured again only if its last value would stop the run.
    const auto gained_little = [&] { return tolerance_ > 0 && last_gain_ < tolerance_ * report_.objective; };
    const bool settled = report_.iterations > 0 && means_ == centers_;
    const bool exhausted = report_.iterations == max_iterations_;
    if (settled || exhausted || gained_little()) {
      report_.objective = inertia();
    }
    report_.converged = settled || gained_little();
    done_ = report_.converged || exhausted;
    if (done_) {
      require_finite_spread(report_.objective);
      return;
    }
    data_.monitor.update({.stage = "k-means iterations", .done = report_.iterations++, .total = max_iterations_});
    require(means_.allFinite(), "KMeans: the sums of the rows overflow: scale the data or the weights down");
    centers_.swap(means_);
    last_gain_ = gain;
  }

  double inertia() const {
    double sum = assignment_ ? inertia_of(*data_.resident(), *assignment_) : passing_inertia_;
    data_.team().merge(sum);
    return sum;
  }

  double inertia_of(const TrainingSet<T>& part, const BoundedAssignment<T>& assignment) const {
    return sum_over_rows(part, 0.0, [&](double& sum, const Batch<T>& batch) {
      sum += dispatch([&](auto target) {
        return sum_of_squares_around(target, batch, all_rows(centers_), &assignment.labels()[batch.first]);
      });
    });
  }

  const TrainingStream<T>& data_;
  Index max_iterations_;
  double tolerance_;
  RowMatrix<T> centers_;
  RowMatrix<T> means_;
  ClusterSums<T> sums_;  ///< Of this process's rows.
  std::optional<BoundedAssignment<T>> assignment_;
  double passing_inertia_ = 0;  ///< Of the rows that do not stay, which are measured while they are at hand.
  double last_gain_ = infinity<double>;
  Report report_{.objective = infinity<double>};
  bool done_ = false;
};

}  // namespace discern::detail
