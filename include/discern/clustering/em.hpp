#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <discern/clustering/gaussians.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/training_set.hpp>
#include <discern/simd/moments.hpp>
#include <discern/simd/softmax.hpp>
#include <limits>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

/// \file
/// Expectation-maximisation for Gaussian mixtures. One pass over the rows gives both the likelihood of the current
/// Gaussians and the sums that the next are made of, so responsibilities exist only for a batch at a time.

#define DISCERN_KERNELS "discern/clustering/em.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// What a pass adds up, over standardized differences from the current means. The rows' weights sum to 1.
struct ComponentSums {
  double log_likelihood = 0;
  std::vector<Scatter> scatters{};  ///< With covariance matrices.
  ShiftedSums powers{};             ///< Without them.

  ComponentSums& operator+=(const ComponentSums& other) {
    log_likelihood += other.log_likelihood;
    for (std::size_t i = 0; i < scatters.size(); ++i) {
      scatters[i] += other.scatters[i];
    }
    powers += other.powers;
    return *this;
  }
};

/// A mixture, as a run leaves it.
struct Mixture {
  Gaussians gaussians{};  ///< They ignore the features that are constant in the training rows.
  Moments moments{};      ///< What they were made of, before the floors.
  Eigen::RowVectorXd floors{};
  double constant_variance = 0;  ///< What every component gives those features.
  Report report{};

  /// What the constant features add to the log density of a training row.
  double constant_log_density() const {
    return -0.5 * static_cast<double>((floors.array() == 0).count()) *
           std::log(2 * std::numbers::pi * constant_variance);
  }
};

template <Real T>
class ExpectationMaximization {
 public:
  /// Starts from a hard assignment, which gives each component some weight.
  ExpectationMaximization(const TrainingSet<T>& data, Covariance form, std::span<const int> assignments,
                          Index components, double variance_floor)
      : data_(data), form_(form) {
    current_.moments = group_moments(data, components, ClassOf{assignments}, spread_of(form));
    total_weight_ = current_.moments.weights.sum();
    current_.moments.weights /= total_weight_;
    const Eigen::RowVectorXd typical = typical_variances(current_.moments, 1);
    scales_ = inverse_roots(typical);
    current_.floors = variance_floor * typical;
    current_.constant_variance = variance_floor * (typical.isZero(0) ? 1 : typical.sum() / typical.cwiseSign().sum());
  }

  /// Returns the likeliest iterate. That is the last, unless rounding has undone a tiny gain.
  Mixture run(Index max_iterations, double tolerance) && {
    Mixture best;
    double previous = -infinity<double>;
    for (Index iteration = 0;; ++iteration) {
      data_.monitor.update({.stage = "iterations", .done = iteration, .total = max_iterations});
      current_.gaussians = floored_gaussians(form_, current_.moments, current_.floors, covariance_noise<T>);
      const Standardizers<T> units(current_.gaussians.means, scales_);
      const ComponentSums sums = expect(units, iteration < max_iterations);
      require(std::isfinite(sums.log_likelihood),
              "GaussianMixture: the spread of the data is too large or too small to compute with: scale it");
      if (iteration == 0 || sums.log_likelihood >= best.report.objective) {
        best = current_;
        best.report.objective = sums.log_likelihood;
      }
      const double gain = sums.log_likelihood - std::exchange(previous, sums.log_likelihood);
      if (iteration == max_iterations || (tolerance > 0 && gain < tolerance)) {
        best.report.iterations = iteration;
        best.report.converged = gain <= tolerance;
        return best;
      }
      maximize(sums, units);
    }
  }

 private:
  ComponentSums expect(const Standardizers<T>& units, bool with_sums) const {
    const LogDensities<T> densities(current_.gaussians);
    const Index components = densities.count();
    ComponentSums zero;
    if (has_matrices(form_)) {
      zero.scatters.assign(components, Scatter(data_.features()));
    } else {
      const RowMatrix<double> zeros = RowMatrix<double>::Zero(components, units.centers.cols());
      zero.powers = {Eigen::VectorXd::Zero(components), zeros, zeros};
    }
    const auto add = [&](ComponentSums& sums, const Batch<T>& batch) {
      const Index rows = batch.X.rows();
      const Index stride = round_up(rows, panel_width) | panel_width;  // An odd multiple spreads over the cache's sets.
      const ScratchRows<T> shares(components, stride);
      const Scratch<T> log_sums(stride);
      const Scratch<T> weights(rows);
      densities.by_gaussian(batch.X, shares.output());
      softmax_columns(shares.output(), rows, log_sums.data());
      double log_likelihood = 0;
      for (Index row = 0; row < rows; ++row) {
        const double weight = batch.weight(row) * (1 / total_weight_);
        weights[row] = static_cast<T>(weight);
        log_likelihood += weight > 0 ? weight * log_sums[row] : 0;
      }
      sums.log_likelihood += log_likelihood;
      for (int component = 0; with_sums && component < components; ++component) {
        add_members(sums, component, batch.X, shares.row(component), weights.data(), units);
      }
    };
    ComponentSums sums = sum_over_rows(data_, zero, add, 1024);
    sums.log_likelihood += densities.level() + current_.constant_log_density();
    return sums;
  }

  /// Skips the rows whose shares, even all together, are below the rounding of the component's weight.
  void add_members(ComponentSums& sums, int component, Rows<T> rows, const T* shares, const T* weights,
                   const Standardizers<T>& units) const {
    const auto least = static_cast<T>(epsilon<T> * current_.gaussians.weights(component));
    const Scratch<WeightedRow<T>> members(rows.rows());
    dispatch([&](auto target) {
      const Index count = list_members(target, rows, shares, weights, least, component, members.data());
      if (has_matrices(form_)) {
        sums.scatters[component].add(members.data(), count, units);
      } else if (count > 0) {
        auto& [weight, first, second] = sums.powers;
        weight(component) +=
            add_power_sums(target, members.data(), count, units, &first(component, 0), &second(component, 0));
      }
    });
  }

  /// A component that has lost all its rows keeps its shape, with a weight of 0.
  void maximize(const ComponentSums& sums, const Standardizers<T>& units) {
    auto& [weights, means, variances, covariances] = current_.moments;
    const Index features = data_.features();
    const Eigen::RowVectorXd deviations = units.deviations(0);
    if (form_ == Covariance::tied) {
      covariances[0].setZero();
    }
    for (Index i = 0; i < weights.size(); ++i) {
      weights(i) = has_matrices(form_) ? sums.scatters[i].weight() : sums.powers.weights(i);
      if (weights(i) < std::numeric_limits<T>::min()) {
        weights(i) = 0;
      } else if (has_matrices(form_)) {
        means.row(i) += sums.scatters[i].mean().cwiseProduct(deviations);
        const Eigen::MatrixXd covariance = sums.scatters[i].covariance(deviations);
        variances.row(i) = covariance.diagonal();
        if (form_ == Covariance::tied) {
          covariances[0] += weights(i) * covariance;
        } else {
          covariances[i] = covariance;
        }
      } else {
        for (Index j = 0; j < features; ++j) {
          const double step = sums.powers.first(i, j) / weights(i);
          means(i, j) += step * deviations(j);
          variances(i, j) = (sums.powers.second(i, j) / weights(i) - step * step) * deviations(j) * deviations(j);
        }
      }
    }
  }

  const TrainingSet<T>& data_;
  Covariance form_;
  double total_weight_;
  RowMatrix<double> scales_;
  Mixture current_;
};

}  // namespace discern::detail
