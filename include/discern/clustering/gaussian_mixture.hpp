#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/clustering/em.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/clustering/mixture_model.hpp>
#include <discern/core/fit.hpp>
#include <discern/core/random.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace discern {

/// A weighted sum of Gaussians with a locally largest likelihood, found by expectation-maximisation from k-means.
///
/// An iteration takes O(n components d^2) with covariance matrices, and O(n components d) without.
struct GaussianMixture {
  /// By default the rows of `start`, or else the number up to `max_components` with the least BIC.
  std::optional<Index> components{};
  Covariance covariance = Covariance::full;  ///< Fewer parameters need fewer rows, and less time.
  NumberMatrix start{};        ///< Means, one in each row. Each training row starts in the component of the nearest.
  Index max_iterations = 300;  ///< A run that reaches it returns, and is not `converged`.
  /// A run stops once an iteration changes the mean log-likelihood by less than this. With 0 it runs them all.
  double tolerance = 1e-4;
  Index restarts = 1;  ///< The runs from different k-means clusterings, of which the likeliest is kept.
  /// No variance falls below this share of its feature's variance within the first clusters.
  double variance_floor = 1e-6;
  Index max_components = 16;  ///< For the choice by BIC.
  std::uint64_t seed = 0;     ///< For k-means.

  template <RowSource Data>
  GaussianMixtureModel<typename Data::Scalar> learn(const Data& data) const;
};

namespace detail {

template <Real T>
void check_options(const GaussianMixture& em, Index features) {
  for (const auto& [name, value] : {std::pair{"components", em.components.value_or(1)},
                                    {"max_components", em.max_components},
                                    {"restarts", em.restarts}}) {
    require(value >= 1, "GaussianMixture: ", name, " = ", value, ", but it must be at least 1");
  }
  require(em.max_iterations >= 0, "GaussianMixture: max_iterations = ", em.max_iterations,
          ", but it must not be negative");
  require(em.tolerance >= 0, "GaussianMixture: tolerance = ", em.tolerance, ", but it must not be negative");
  require(em.variance_floor > 0 && std::isfinite(em.variance_floor),
          "GaussianMixture: variance_floor = ", em.variance_floor, ", but it must be positive and finite");
  if (em.start.size() > 0) {
    const Index components = em.components.value_or(em.start.rows());
    require(em.start.rows() == components && em.start.cols() == features, "GaussianMixture: start is ", em.start.rows(),
            " x ", em.start.cols(), ", but there are ", components, " components and ", features, " features");
    require(em.start.cast<T>().allFinite(),
            "GaussianMixture: start has a value that is not finite in the data's scalar type");
  }
}

/// The rows and weights of a part: borrowed, or copied if their scalar is another.
template <Real As, Real T>
TrainingSet<As> rows_as(const TrainingSet<T>& part) {
  return {.X = Samples<As>(part.X.matrix()), .weights = part.weights, .monitor = part.monitor};
}

/// The same rows in double. It refers to `data`.
template <Real T, Real Double = Precise<T>>
TrainingStream<Double> widened(const TrainingStream<T>& data) {
  if (data.resident()) {
    Index first = 0;
    data.for_each_unlabelled_part([&](const TrainingSet<T>& /*part*/, Index own) { first = own; });
    return {rows_as<Double>(*data.resident()), first, {.rows = data.rows()}, data.team()};
  }
  const auto pass = [&data](typename TrainingStream<Double>::Visit visit) {
    data.for_each_unlabelled_part(
        [&](const TrainingSet<T>& part, Index first) { visit(rows_as<Double>(part), first); });
    return Census{.rows = data.rows()};
  };
  return {pass, data.features(), data.monitor};
}

/// The moments of the clusters, summed in `As`, from one pass.
template <Real As, Real T>
Moments cluster_moments(const TrainingStream<T>& data, const Clustering<T>& clustering, Spread spread) {
  MomentSum<Precise<T>> sum(data.features(), spread);
  data.for_each_unlabelled_part([&](const TrainingSet<T>& part, Index /*first*/) {
    TrainingSet<As> rows = rows_as<As>(part);
    rows.y = clustering.labels;
    if (!data.resident()) {
      rows.y.resize(part.rows());
      parallel_blocks(part.rows(), cache_block_rows(part.features()), [&](Index first, Index count) {
        for_each_nearest_center(all_rows(part), first, count, all_rows(clustering.centers),
                                [&](Index row, int center, T /*squared*/) { rows.y[row] = center; });
      });
    }
    if (const std::vector<int> present = drop_weightless_rows(rows); !present.empty()) {
      sum.add(group_moments(rows, std::ssize(present), ClassOf{rows.y}, spread), present);
    }
  });
  data.team().merge(sum);
  return std::move(sum).of(positions(static_cast<int>(clustering.centers.rows())));
}

/// One run of EM from a clustering. Float data with nearly collinear features is run in double.
template <Real T>
Mixture<Precise<T>> refined_mixture(const GaussianMixture& em, const TrainingStream<T>& data,
                                    const Clustering<T>& clustering) {
  const auto run = [&]<Real As>(const TrainingStream<As>& rows) {
    BasicMoments<Precise<T>> start = cluster_moments<As>(data, clustering, spread_of(em.covariance));
    return ExpectationMaximization<As>(rows, em.covariance, std::move(start), em.variance_floor)
        .run(em.max_iterations, em.tolerance);
  };
  std::optional<Mixture<Precise<T>>> found = run(data);
  if constexpr (std::same_as<T, float>) {
    if (!found) {
      found = run(widened(data));
    }
  }
  return std::move(found).value();  // NOLINT(bugprone-unchecked-optional-access): a run in double always has one.
}

/// The likeliest of the runs with a given number of components. The data has as many distinct rows.
template <Real T>
Mixture<Precise<T>> likeliest_mixture(const GaussianMixture& em, const TrainingStream<T>& data, Index components) {
  const bool drawn = em.start.size() == 0;
  Random random(em.seed);
  Mixture<Precise<T>> best;
  for (Index run = 0; run < (drawn && components > 1 ? em.restarts : 1); ++run) {
    KMeans clustering{.k = components, .start = em.start, .tolerance = 1e-3, .seed = random.bits()};
    if (!drawn) {
      clustering.max_iterations = 0;
    } else if (run > 0) {
      clustering.restarts = 1;  // The best of several clusterings would be the same one every time.
    }
    Mixture<Precise<T>> found = refined_mixture(em, data, best_clustering(clustering, data));
    if (run == 0 || is_likelier(found.report.objective, best.report.objective)) {
      best = std::move(found);
    }
  }
  return best;
}

/// Tries ever more components, until three in a row fail to lower the BIC. A component with too few rows to span its
/// covariance owes its likelihood to the floor, so a mixture that has one does not count.
template <Real T>
Mixture<Precise<T>> mixture_with_least_bic(const GaussianMixture& em, const TrainingStream<T>& data) {
  constexpr Index patience = 3;
  const Index most = count_distinct_rows(data, em.max_components);
  Mixture<Precise<T>> best = likeliest_mixture(em, data, 1);
  const double too_few_rows = 0.5 + (em.covariance == Covariance::full ? features_in_use(best.floors) : 1);
  for (Index components = 2; components <= std::min(most, best.gaussians.count() + patience); ++components) {
    Mixture<Precise<T>> found = likeliest_mixture(em, data, components);
    if (found.gaussians.weights.minCoeff() * found.rows > too_few_rows &&
        information_criterion(found) < information_criterion(best)) {
      best = std::move(found);
    }
  }
  return best;
}

template <RowSource Data, class T = typename Data::Scalar>
Mixture<Precise<T>> fit_mixture(const GaussianMixture& em, const Data& given) {
  check_options<T>(em, given.features());
  const TrainingStream<T> data = contiguous_stream(given);
  if (!em.components && em.start.size() == 0) {
    return mixture_with_least_bic(em, data);
  }
  const Index components = em.components.value_or(em.start.rows());
  const Index distinct = count_distinct_rows(data, components);
  require(distinct == components, "GaussianMixture: components = ", components, ", but the distinct rows number only ",
          distinct);
  return likeliest_mixture(em, data, components);
}

}  // namespace detail

template <RowSource Data>
GaussianMixtureModel<typename Data::Scalar> GaussianMixture::learn(const Data& data) const {
  auto found = detail::fit_mixture(*this, data);
  const double bic = detail::information_criterion(found);
  return {std::move(found.gaussians), found.constant_variance, found.report, bic};
}

}  // namespace discern
