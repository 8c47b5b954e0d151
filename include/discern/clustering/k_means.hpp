#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/clustering/center_distances.hpp>
#include <discern/clustering/k_means_starts.hpp>
#include <discern/clustering/lloyd.hpp>
#include <discern/core/fit.hpp>
#include <discern/core/random.hpp>
#include <discern/simd/tile.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// What `fit` returns for `KMeans`. The assignments and the inertia belong to the centres, and no cluster is empty.
template <Real T>
class KMeansModel {
 public:
  using Scalar = T;

  explicit KMeansModel(detail::Clustering<T> clustering)
      : clustering_(std::move(clustering)),
        panels_(detail::rows_are_wide(features()) ? detail::Panels<T>() : detail::Panels<T>(centers())) {}

  /// One row for each cluster.
  const RowMatrix<T>& centers() const { return clustering_.centers; }
  /// The cluster of each training row, which is what `predict` gives for it.
  const std::vector<int>& assignments() const { return clustering_.labels; }
  /// The weighted sum of squared distances from the training rows to their centres.
  double inertia() const { return clustering_.report.objective; }
  /// Of the run that was kept. Its objective is the inertia.
  const Report& report() const { return clustering_.report; }
  Index features() const { return centers().cols(); }

  /// For each query, the nearest centre, and the first of equals.
  template <SampleMatrix Queries>
  std::vector<int> predict(const Queries& Q) const {
    std::vector<int> clusters(Q.rows());
    detail::for_each_query_block<T>(detail::SamplesOf<Queries>(Q), features(), detail::cache_block_rows(features()),
                                    [&](Index first, const Rows<T>& block) { assign(block, &clusters[first]); });
    return clusters;
  }

  /// The same for one sample. It starts no threads and, after its first call on a thread, allocates nothing.
  template <SampleVector Query>
  int predict_one(const Query& x) const {
    const detail::OneRow<T> sample(x);
    detail::check_width(sample.size(), features());
    return assign_one(sample.block());
  }

  static std::string_view kind() { return "k-means"; }
  void write_to(Writer& out) const { out.put(centers(), assignments(), report()); }
  static KMeansModel read_from(Reader& in, Shape shape) {
    auto centers = in.matrix<RowMatrix<T>>(Reader::any, shape.features, "a centre");
    auto labels = in.list_or_none(Reader::any, 0, static_cast<int>(centers.rows() - 1), "an assignment");
    const auto report = in.get<Report>();
    in.expect(report.iterations >= 0 && report.objective >= 0 && std::isfinite(report.objective),
              "the report of k-means is out of range");
    return KMeansModel({std::move(centers), std::move(labels), report});
  }

 private:
  static void require_in_range(T squared) {
    detail::require(std::isfinite(squared), "KMeans: a query's distances overflow: it lies too far from the centres");
  }

  void assign(const Rows<T>& rows, int* clusters) const {
    detail::for_each_nearest_center(rows, 0, rows.rows(), detail::all_rows(centers()),
                                    [&](Index row, int center, T squared) {
                                      require_in_range(squared);
                                      clusters[row] = center;
                                    });
  }

  /// A lone narrow row would leave most lanes idle, so the centres take them. The sums have the same bits.
  int assign_one(const Rows<T>& row) const {
    int cluster = 0;
    if (detail::rows_are_wide(features())) {
      assign(row, &cluster);
      return cluster;
    }
    const detail::Scratch<T> squared(panels_.padded_points());
    detail::fill_tiles(detail::SquaredDifference{}, detail::row_operand(row), panels_.operand(), {squared.data(), 0});
    const T least = Row<T>(squared.data(), panels_.points()).minCoeff();
    require_in_range(least);
    return static_cast<int>(std::ranges::find(squared.span(), least) - squared.span().begin());
  }

  detail::Clustering<T> clustering_;
  detail::Panels<T> panels_;
};

/// Splits the rows into k clusters with a locally least inertia: the sum of squared distances to their centres.
///
/// The iterates are those of Lloyd's algorithm. A cluster that loses all its rows starts again at the row farthest
/// from all centres. An iteration takes O(n k d) at most, and far less once the centres move little.
struct KMeans {
  Index k = 8;                 ///< The number of clusters; `elbow` finds one.
  NumberMatrix start{};        ///< The first centres, one in each row. Without them, greedy k-means++ draws some.
  Index max_iterations = 300;  ///< A run that reaches it returns, and is not `converged`.
  /// A run stops once moving the centres gains less than this share of the inertia. With 0, only when no row moves.
  double tolerance = 1e-5;
  /// The runs from drawn starts, of which the best is kept. By default 10 on small data, falling to 1 on large data.
  std::optional<Index> restarts{};
  std::uint64_t seed = 0;  ///< For the drawn starts.

  template <Real T>
  KMeansModel<T> learn(const TrainingSet<T>& given) const {
    check(given);
    const TrainingSet<T> data = detail::with_contiguous_rows(given);
    return KMeansModel<T>(start.size() > 0 ? refine<T>(data, start.cast<T>()) : best_of_drawn_starts(data));
  }

 private:
  template <Real T>
  void check(const TrainingSet<T>& data) const {
    using detail::require;
    require(k >= 1, "KMeans: k = ", k, ", but it must be at least 1");
    require(max_iterations >= 0, "KMeans: max_iterations = ", max_iterations, ", but it must not be negative");
    require(std::isfinite(tolerance) && tolerance >= 0, "KMeans: tolerance = ", tolerance,
            ", but it must be finite and not negative");
    require(restarts.value_or(1) >= 1, "KMeans: restarts = ", restarts.value_or(1), ", but it must be at least 1");
    if (start.size() > 0) {
      require(start.rows() == k && start.cols() == data.features(), "KMeans: start is ", start.rows(), " x ",
              start.cols(), ", but k = ", k, " and the data has ", data.features(), " features");
      require(start.cast<T>().allFinite(), "KMeans: start has a value that is not finite in the data's scalar type");
    }
    const Index distinct = detail::count_distinct_rows(data, k);
    require(distinct == k, "KMeans: k = ", k, ", but there ", distinct == 1 ? "is" : "are", " only ", distinct,
            distinct == 1 ? " distinct row" : " distinct rows", data.weights.empty() ? "" : " of positive weight");
  }

  template <Real T>
  detail::Clustering<T> refine(const TrainingSet<T>& data, RowMatrix<T> centers) const {
    return detail::Lloyd<T>(data, std::move(centers)).run(max_iterations, tolerance);
  }

  /// As many as take a few milliseconds together. Large data needs fewer, as its starts come from more candidates.
  Index default_restarts(Index rows, Index features) const {
    constexpr Index budget = Index{1} << 22;
    return k == 1 ? 1 : std::clamp<Index>(budget / rows / k / (features + 8), 1, 10);
  }

  template <Real T>
  detail::Clustering<T> best_of_drawn_starts(const TrainingSet<T>& data) const {
    std::vector<std::uint64_t> seeds(restarts.value_or(default_restarts(data.rows(), data.features())));
    std::ranges::generate(seeds, [random = detail::Random(seed)]() mutable { return random.bits(); });
    const auto run = [&](Index restart) {
      detail::Random random(seeds[restart]);
      return refine(data, detail::draw_k_means_start(data, k, random));
    };
    std::optional<detail::Clustering<T>> best;
    const auto keep_if_best = [&](detail::Clustering<T>&& found) {
      if (!best || found.report.objective < best->report.objective) {
        best = std::move(found);
      }
    };
    // Runs on small data cannot keep the threads busy alone. Those on large data would multiply the memory.
    if (data.rows() * data.features() <= Index{1} << 18) {
      detail::parallel_reduce(std::ssize(seeds), run, keep_if_best);
    } else {
      for (Index restart = 0; restart < std::ssize(seeds); ++restart) {
        keep_if_best(run(restart));
      }
    }
    return std::move(*best);
  }
};

}  // namespace discern
