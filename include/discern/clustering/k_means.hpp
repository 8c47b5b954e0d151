#pragma once

#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/core/random.hpp>
#include <optional>
#include <vector>

namespace discern {
namespace detail {

template <Real T, class Sample>
std::pair<int, T> nearest_center(const RowMatrix<T>& centers, const Sample& x) {
  Index center = 0;
  const T distance = (centers.rowwise() - x).rowwise().squaredNorm().minCoeff(&center);
  return {static_cast<int>(center), distance};
}

}  // namespace detail

/// Centres, and the training rows' places among them.
template <Real T>
class KMeansModel {
 public:
  using Scalar = T;

  KMeansModel(RowMatrix<T> centers, std::vector<int> assignments, Report report)
      : centers_(std::move(centers)), assignments_(std::move(assignments)), report_(report) {}

  const RowMatrix<T>& centers() const { return centers_; }
  const std::vector<int>& assignments() const { return assignments_; }
  double inertia() const { return report_.objective; }
  const Report& report() const { return report_; }
  Index features() const { return centers_.cols(); }

  template <SampleMatrix Queries>
  std::vector<int> predict(const Queries& Q) const {
    std::vector<int> nearest(Q.rows());
    detail::for_each_query_block<T>(detail::SamplesOf<Queries>(Q), features(), 256, [&](Index first, Rows<T> block) {
      for (Index row = 0; row < block.rows(); ++row) {
        nearest[first + row] = detail::nearest_center(centers_, block.row(row)).first;
      }
    });
    return nearest;
  }

  template <SampleVector Query>
  int predict_one(const Query& x) const {
    const detail::OneRow<T> sample(x);
    detail::check_width(sample.size(), features());
    return detail::nearest_center(centers_, sample.row()).first;
  }

 private:
  RowMatrix<T> centers_;
  std::vector<int> assignments_;
  Report report_;
};

/// Splits the rows into k clusters, by Lloyd's iterations.
struct KMeans {
  Index k = 8;                      ///< The number of clusters.
  NumberMatrix start{};             ///< The first centres, one in each row. By default k-means++ draws them.
  Index max_iterations = 300;       ///< An iteration moves each centre to the mean of its rows.
  double tolerance = 1e-5;          ///< Stop once a move gains less than this share of the inertia.
  std::optional<Index> restarts{};  ///< Runs from drawn starts, of which the best is kept.
  std::uint64_t seed = 0;           ///< For the drawn starts.

  template <Real T>
  KMeansModel<T> learn(const TrainingSet<T>& data) const {
    detail::require(k >= 1, "KMeans: k = ", k, ", but it must be at least 1");
    const RowMatrix<T> X = data.X.matrix();
    if (start.size() > 0) {
      return refine<T>(data, X, start.cast<T>());
    }
    detail::Random random(seed);
    std::optional<KMeansModel<T>> best;
    for (Index run = 0; run < restarts.value_or(10); ++run) {
      RowMatrix<T> centers(0, X.cols());
      for (Index center = 0; center < k; ++center) {
        double total = 0;
        Index drawn = 0;
        for (Index row = 0; row < X.rows(); ++row) {
          const double mass = data.weight(row) * (center == 0 ? 1 : detail::nearest_center(centers, X.row(row)).second);
          total += mass;
          drawn = random.uniform() * total < mass ? row : drawn;
        }
        detail::require(total > 0, "KMeans: k = ", k, ", but there are only ", center, " distinct rows");
        centers.conservativeResize(center + 1, Eigen::NoChange);
        centers.row(center) = X.row(drawn);
      }
      auto model = refine(data, X, centers);
      if (!best || model.inertia() < best->inertia()) {
        best = std::move(model);
      }
    }
    return best.value();
  }

 private:
  template <Real T>
  KMeansModel<T> refine(const TrainingSet<T>& data, const RowMatrix<T>& X, RowMatrix<T> centers) const {
    std::vector<int> assignments(X.rows(), -1);
    for (Report report;; ++report.iterations) {
      RowMatrix<double> sums = RowMatrix<double>::Zero(k, X.cols());
      Eigen::VectorXd weights = Eigen::VectorXd::Zero(k);
      report.objective = 0;
      report.converged = true;
      for (Index row = 0; row < X.rows(); ++row) {
        const auto [center, distance] = detail::nearest_center(centers, X.row(row));
        report.converged &= std::exchange(assignments[row], center) == center;
        report.objective += data.weight(row) * distance;
        sums.row(center) += data.weight(row) * X.row(row).template cast<double>();
        weights(center) += data.weight(row);
      }
      if (report.converged || report.iterations == max_iterations) {
        return {std::move(centers), std::move(assignments), report};
      }
      for (Index center = 0; center < k; ++center) {
        if (weights(center) > 0) {
          centers.row(center) = (sums.row(center) / weights(center)).template cast<T>();
        }
      }
    }
  }
};

}  // namespace discern
