#pragma once

#include <algorithm>
#include <cmath>
#include <discern/bayes/gaussian_estimate.hpp>
#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/simd/softmax.hpp>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

/// \file
/// `GaussianMixture` as a class density for `Bayes`.

namespace discern::detail {

/// A copy of the listed rows, without labels.
template <Real T>
TrainingSet<T> unlabelled_rows(const TrainingSet<T>& data, std::span<const Index> rows) {
  TrainingSet<T> alone = data.subset(rows);
  alone.y.clear();
  alone.classes = 0;
  return alone;
}

template <Real T>
class MixtureLikelihoods {
 public:
  using Scalar = T;

  /// The Gaussians come class after class.
  MixtureLikelihoods(Gaussians<Precise<T>> gaussians, std::vector<Index> components)
      : gaussians_(std::move(gaussians)), densities_(gaussians_), components_(std::move(components)) {}

  /// The number of components of each class.
  const std::vector<Index>& components() const { return components_; }

  Index block_rows() const { return 4 * strip_multiple; }
  Index row_work() const { return densities_.row_work(); }
  void log_likelihood_block(Rows<T> rows, OutputRows<T> out) const {
    const Index stride = round_up(rows.rows(), panel_width);
    const ScratchRows<T> values(densities_.count(), stride);
    const Scratch<T> log_sums(stride);
    densities_.by_gaussian(rows, values.output());
    for (Index label = 0, first = 0; label < out.cols(); first += components_[label++]) {
      softmax_columns<T>({values.row(first), components_[label], stride}, rows.rows(), log_sums.data());
      for (Index row = 0; row < rows.rows(); ++row) {
        out(row, label) = std::isnan(log_sums[row]) ? -infinity<T> : log_sums[row];
      }
    }
  }

  static std::string_view kind() { return "gaussian mixture"; }
  void write_to(Writer& out) const { out.put(gaussians_, components_); }
  static MixtureLikelihoods read_from(Reader& in, Shape shape) {
    auto gaussians = Gaussians<Precise<T>>::read_from(in, shape);
    auto components = in.list<Index>(shape.classes, 1, gaussians.count(), "a class's number of components");
    in.expect(std::reduce(components.begin(), components.end()) == gaussians.count(),
              "the classes' components do not add up to the Gaussians");
    return {std::move(gaussians), std::move(components)};
  }

 private:
  Gaussians<Precise<T>> gaussians_;
  LogDensities<T> densities_;
  std::vector<Index> components_;
};

/// Finds each class's components by EM. A class with fewer distinct rows than components gets one for each row.
template <Real T>
std::vector<Mixture<Precise<T>>> class_mixtures(const GaussianMixture& em, const TrainingSet<T>& data) {
  require(em.start.size() == 0, "Bayes: a GaussianMixture cannot have a start, since each class needs its own");
  const std::vector<std::vector<Index>> members = data.rows_by_class();
  std::vector<Mixture<Precise<T>>> mixtures(data.classes);
  parallel_for(data.classes, [&](Index label) {
    data.monitor.update({.stage = "classes", .done = label, .total = data.classes});
    const TrainingSet<T> rows = unlabelled_rows(data, members[label]);
    GaussianMixture own = em;
    if (em.components > 1) {
      own.components = count_distinct_rows(rows, *em.components);
    }
    mixtures[label] = fit_mixture(own, rows, MixtureUse::in_class);
  });
  return mixtures;
}

/// The components of all classes are then tempered as `Gaussian` tempers classes, so that one with few rows is no
/// spike.
template <Real T>
MixtureLikelihoods<T> learn_likelihoods(const GaussianMixture& em, const TrainingSet<T>& data) {
  using Double = Precise<T>;
  const std::vector<Mixture<Double>> mixtures = class_mixtures(em, data);
  std::vector<Index> components;
  Index count = 0;
  for (const Mixture<Double>& mixture : mixtures) {
    count += components.emplace_back(mixture.gaussians.count());
  }
  const bool tied = em.covariance == Covariance::tied;
  const Vector<Double> class_rows = class_moments(data, Spread::none).support();
  BasicMoments<Double> all{
      Vector<Double>(count), {count, data.features()}, {count, data.features()}, {}, Vector<Double>(count)};
  Vector<Double> shares(count);
  for (Index label = 0, next = 0; label < data.classes; ++label) {
    const BasicMoments<Double>& own = mixtures[label].moments;
    for (Index i = 0; i < components[label]; ++i, ++next) {
      shares(next) = own.weights(i);
      all.weights(next) = class_rows(label) * shares(next);
      all.counts(next) = tied ? class_rows(label) : 1;
      all.means.row(next) = own.means.row(i);
      const RowVector<Double> variances = tied ? pooled_variances(own) : own.variances.row(i);
      all.variances.row(next) = (variances.array() > mixtures[label].floors.array()).select(variances, 0.0);
      if (has_matrices(em.covariance)) {
        all.covariances.push_back(own.covariances[tied ? 0 : i]);
      }
    }
  }
  // Components are tied within their class only.
  const Covariance form = tied ? Covariance::full : em.covariance;
  Gaussians<Double> gaussians = GaussianEstimate(form, std::move(all), covariance_noise<T>).finish({});
  gaussians.weights = shares;
  return {std::move(gaussians), std::move(components)};
}

}  // namespace discern::detail
