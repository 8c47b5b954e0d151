#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/clustering/em.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/clustering/mixture_model.hpp>
#include <discern/clustering/mixture_starts.hpp>
#include <discern/clustering/resolutions.hpp>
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

/// The same rows in double. It refers to `data`.
template <Real T, Real Double = Precise<T>>
TrainingStream<Double> widened(const TrainingStream<T>& data) {
  if (data.resident()) {
    Index first = 0;
    data.ignoring_labels().for_each_part([&](const TrainingSet<T>& /*part*/, Index own) { first = own; });
    return {rows_as<Double>(*data.resident()), first, {.rows = data.rows()}, data.team()};
  }
  const auto pass = [&data](typename TrainingStream<Double>::Visit visit) {
    data.ignoring_labels().for_each_part(
        [&](const TrainingSet<T>& part, Index first) { visit(rows_as<Double>(part), first); });
    return Census{.rows = data.rows()};
  };
  return {pass, data.features(), data.monitor};
}

/// One run of EM from a clustering of the rows as `seen`. Float data with nearly collinear features is run in double.
template <Real T>
Mixture<Precise<T>> refined_mixture(const GaussianMixture& em, const TrainingStream<T>& data,
                                    const RowsInUnits<T>& seen, const Clustering<T>& clustering) {
  const auto run = [&]<Real As>(const TrainingStream<As>& rows) {
    auto start =
        in_given_units<Precise<T>>(cluster_moments<As>(seen.rows, clustering, spread_of(em.covariance)), seen.units);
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

enum class MixtureUse {
  alone,     ///< The search guards against unlike units, and against collapse on discrete columns.
  in_class,  ///< It does neither. Bayes tempers narrow components, and gains from the further ones that they earn.
};

/// The runs of a fit, and the choice among them.
template <Real T>
class MixtureSearch {
  using Double = Precise<T>;

 public:
  MixtureSearch(const GaussianMixture& em, const TrainingStream<T>& data, MixtureUse use)
      : em_(em), data_(data), views_{{data, RowVector<Double>::Ones(data.features())}}, resolutions_(data.features()) {
    if (use == MixtureUse::in_class || em.start.size() > 0 || em.components == 1) {
      return;
    }
    if (auto other = em.covariance == Covariance::spherical ? std::nullopt : in_like_units(data)) {
      views_.push_back(std::move(*other));
    }
    if (!em.components || em.restarts > 1 || views_.size() > 1) {
      resolutions_ = column_resolutions(data);
    }
  }

  /// The likeliest of the runs with a given number of components. The data has as many distinct rows.
  Mixture<Double> likeliest(Index components) const {
    const bool drawn = em_.start.size() == 0;
    Random random(em_.seed);
    Mixture<Double> best;
    for (Index run = 0; run < (drawn && components > 1 ? em_.restarts * std::ssize(views_) : 1); ++run) {
      KMeans clustering{.k = components, .start = em_.start, .tolerance = 1e-3, .seed = random.bits()};
      if (!drawn) {
        clustering.max_iterations = 0;
      } else if (run >= std::ssize(views_)) {
        clustering.restarts = 1;  // The best of several clusterings would be the same one every time.
      }
      const RowsInUnits<T>& seen = views_[run % views_.size()];
      Mixture<Double> found = refined_mixture(em_, data_, seen, best_clustering(clustering, seen.rows));
      if (run == 0 || is_likelier(found.report.objective - unearned(found), best.report.objective - unearned(best))) {
        best = std::move(found);
      }
    }
    return best;
  }

  /// Tries ever more components, until three in a row fail to lower the BIC. A component with too few rows to span its
  /// covariance owes its likelihood to the floor, so a mixture that has one does not count.
  Mixture<Double> with_least_bic() const {
    constexpr Index patience = 3;
    const Index most = count_distinct_rows(data_, em_.max_components);
    const auto criterion = [&](const Mixture<Double>& one) {
      return information_criterion(one) + 2 * one.rows * unearned(one);
    };
    Mixture<Double> best = likeliest(1);
    const double too_few_rows = 0.5 + (em_.covariance == Covariance::full ? features_in_use(best.floors) : 1);
    for (Index components = 2; components <= std::min(most, best.gaussians.count() + patience); ++components) {
      Mixture<Double> found = likeliest(components);
      if (found.gaussians.weights.minCoeff() * found.rows > too_few_rows && criterion(found) < criterion(best)) {
        best = std::move(found);
      }
    }
    return best;
  }

 private:
  /// What a mixture's mean log-likelihood owes to the rounding of discrete columns. A value stands for an interval as
  /// wide as its column's resolution. Spread over that, the rows would add a twelfth of its square to each variance.
  double unearned(const Mixture<Double>& mixture) const {
    const Gaussians<Double>& gaussians = mixture.gaussians;
    double sum = 0;
    for (Index i = 0; i < gaussians.count(); ++i) {
      for (Index j = 0; j < gaussians.features(); ++j) {
        const double scale = gaussians.scales(i, j);
        const double growth = std::pow(resolutions_[j] * scale, 2) / 12;
        // Rows that a floor holds at the very peak would also move off it.
        const bool is_floored = scale * scale * mixture.floors(j) > 0.5;
        sum += gaussians.weights(i) * (std::log1p(growth) + (is_floored ? growth / (1 + growth) : 0)) / 2;
      }
    }
    return sum;
  }

  const GaussianMixture& em_;
  const TrainingStream<T>& data_;
  std::vector<RowsInUnits<T>> views_;  ///< What k-means clusters, in turn.
  std::vector<double> resolutions_;    ///< All 0 where they have no say.
};

template <RowSource Data, class T = typename Data::Scalar>
Mixture<Precise<T>> fit_mixture(const GaussianMixture& em, const Data& given, MixtureUse use) {
  check_options<T>(em, given.features());
  const TrainingStream<T> data = contiguous_stream(given);
  if (!em.components && em.start.size() == 0) {
    return MixtureSearch<T>(em, data, use).with_least_bic();
  }
  const Index components = em.components.value_or(em.start.rows());
  const Index distinct = count_distinct_rows(data, components);
  require(distinct == components, "GaussianMixture: components = ", components, ", but the distinct rows number only ",
          distinct);
  return MixtureSearch<T>(em, data, use).likeliest(components);
}

}  // namespace detail

template <RowSource Data>
GaussianMixtureModel<typename Data::Scalar> GaussianMixture::learn(const Data& data) const {
  auto found = detail::fit_mixture(*this, data, detail::MixtureUse::alone);
  const double bic = detail::information_criterion(found);
  return {std::move(found.gaussians), found.constant_variance, found.report, bic};
}

}  // namespace discern
