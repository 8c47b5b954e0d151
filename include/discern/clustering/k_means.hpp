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
#include <span>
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
  /// The cluster of each training row, which is what `predict` gives for it. Empty after a fit to a source of batches
  /// or on MPI ranks.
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
    const detail::Blocks blocks(detail::cache_block_rows(features()), (centers().rows() + 8) * (features() + 8));
    detail::for_each_query_block<T>(detail::SamplesOf<Queries>(Q), features(), blocks,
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

  template <RowSource Data>
  KMeansModel<typename Data::Scalar> learn(const Data& given) const;
};

namespace detail {

template <Real T>
void check_options(const KMeans& options, Index features) {
  const auto& [k, start, max_iterations, tolerance, restarts, seed] = options;
  require(k >= 1, "KMeans: k = ", k, ", but it must be at least 1");
  require(max_iterations >= 0, "KMeans: max_iterations = ", max_iterations, ", but it must not be negative");
  require(std::isfinite(tolerance) && tolerance >= 0, "KMeans: tolerance = ", tolerance,
          ", but it must be finite and not negative");
  require(restarts.value_or(1) >= 1, "KMeans: restarts = ", restarts.value_or(1), ", but it must be at least 1");
  if (start.size() > 0) {
    require(start.rows() == k && start.cols() == features, "KMeans: start is ", start.rows(), " x ", start.cols(),
            ", but k = ", k, " and the data has ", features, " features");
    require(start.cast<T>().allFinite(), "KMeans: start has a value that is not finite in the data's scalar type");
  }
}

/// As many as take a few milliseconds together. Large data needs fewer, as its starts come from more candidates.
inline Index default_restarts(Index k, Index rows, Index features) {
  constexpr Index budget = Index{1} << 22;
  return k == 1 ? 1 : std::clamp<Index>(budget / rows / k / (features + 8), 1, 10);
}

/// One run for each seed, all on the same passes. With a given start there is one seed, which is not used.
template <Real T>
std::vector<Lloyd<T>> finished_runs(const KMeans& options, const TrainingStream<T>& data,
                                    std::span<const std::uint64_t> seeds) {
  std::vector<Lloyd<T>> runs;
  if (options.start.size() > 0) {
    runs.emplace_back(data, options.start.cast<T>(), options.max_iterations, options.tolerance);
  } else {
    std::vector<KMeansStart<T>> starts;
    starts.reserve(seeds.size());
    for (const std::uint64_t seed : seeds) {
      starts.emplace_back(data, options.k, seed);
    }
    run_together(data, starts);
    for (const KMeansStart<T>& start : starts) {
      runs.emplace_back(data, start.centers(), options.max_iterations, options.tolerance);
    }
  }
  run_together(data, runs);
  return runs;
}

/// The run with the least inertia. The options are valid, and the data has k distinct rows.
template <Real T>
Clustering<T> best_clustering(const KMeans& options, const TrainingStream<T>& data) {
  const Index restarts = options.restarts.value_or(default_restarts(options.k, data.rows(), data.features()));
  std::vector<std::uint64_t> seeds(options.start.size() > 0 ? 1 : restarts);
  std::ranges::generate(seeds, [random = Random(options.seed)]() mutable { return random.bits(); });
  // Runs share the passes over a file. On rows in memory they would only multiply the bounds.
  const Index together = data.resident() ? 1 : 10;
  const Index groups = divide_up(std::ssize(seeds), together);
  const auto run_group = [&](Index group) {
    const auto rest = std::span(seeds).subspan(group * together);
    std::vector<Clustering<T>> found;
    for (Lloyd<T>& run : finished_runs<T>(options, data, rest.first(std::min<Index>(together, std::ssize(rest))))) {
      found.push_back(std::move(run).result());
    }
    return found;
  };
  Clustering<T> best{{}, {}, {.objective = infinity<double>}};
  const auto keep_best = [&](std::vector<Clustering<T>> found) {
    for (Clustering<T>& clustering : found) {
      if (clustering.report.objective < best.report.objective * (1 - objective_rounding)) {
        best = std::move(clustering);
      }
    }
  };
  // A run on small data cannot keep the threads busy alone.
  if (data.resident() && data.team().size() == 1 && data.rows() * data.features() <= Index{1} << 18) {
    parallel_reduce(groups, run_group, keep_best);
  } else {
    for (Index group = 0; group < groups; ++group) {
      keep_best(run_group(group));
    }
  }
  return best;
}

}  // namespace detail

template <RowSource Data>
KMeansModel<typename Data::Scalar> KMeans::learn(const Data& given) const {
  using T = typename Data::Scalar;
  constexpr bool in_memory = std::same_as<Data, TrainingSet<T>>;
  detail::check_options<T>(*this, given.features());
  const TrainingStream<T> data = detail::contiguous_stream(given);
  const Index distinct = detail::count_distinct_rows(data, k);
  detail::require(distinct == k, "KMeans: k = ", k, ", but there ", distinct == 1 ? "is" : "are", " only ", distinct,
                  distinct == 1 ? " distinct row" : " distinct rows",
                  in_memory && given.resident()->weights.empty() ? "" : " of positive weight");
  detail::Clustering<T> found = detail::best_clustering(*this, data);
  if (!in_memory) {
    found.labels = std::vector<int>();  // A member's own labels would make its model differ from the others'.
  }
  return KMeansModel<T>(std::move(found));
}

}  // namespace discern
