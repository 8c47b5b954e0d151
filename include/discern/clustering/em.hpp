#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/density_screen.hpp>
#include <discern/clustering/few_features.hpp>
#include <discern/clustering/gaussians.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/clustering/passes.hpp>
#include <discern/clustering/set_bits.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/row_source.hpp>
#include <discern/simd/moments.hpp>
#include <discern/simd/softmax.hpp>
#include <limits>
#include <numbers>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

/// \file
/// Expectation-maximisation for Gaussian mixtures. One pass over the rows gives both the likelihood of the current
/// Gaussians and the sums that the next are made of, so responsibilities exist only for a batch at a time.

namespace discern::detail {

/// The rows of a batch that count in a component.
template <Real T>
struct Members {
  const T* rows;
  const T* weights;  ///< For every row of the batch, its weight times its responsibility.
  std::span<const int> list;
  int component;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/em.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// What a pass adds up, over standardized differences from the current means. The rows' weights sum to 1.
template <Real T>
struct ComponentSums {
  double log_likelihood = 0;
  Index measured_pairs = 0;  ///< The pairs of a row and a component that passed the screen.
  // One of these two.
  std::vector<Scatter<T>> scatters{};
  ShiftedSums<T> powers{};

  ComponentSums& operator+=(const ComponentSums& other) {
    require(other.scatters.size() == scatters.size(), "GaussianMixture: the components differ");
    log_likelihood += other.log_likelihood;
    measured_pairs += other.measured_pairs;
    for (std::size_t i = 0; i < scatters.size(); ++i) {
      scatters[i] += other.scatters[i];
    }
    powers += other.powers;
    return *this;
  }
  static auto fields(auto& self) {
    return std::tie(self.log_likelihood, self.measured_pairs, self.scatters, self.powers.weights, self.powers.first,
                    self.powers.second);
  }
};

/// A mixture, as a run leaves it.
template <Real T>
struct Mixture {
  Gaussians<T> gaussians{};   ///< They ignore the features that are constant in the training rows.
  BasicMoments<T> moments{};  ///< What they were made of, before the floors.
  RowVector<T> floors{};
  double constant_variance = 0;  ///< What every component gives those features.
  Report report{};
  double rows = 0;  ///< That the weights stand for: their sum, or their number if they are shares of a row.
};

/// What the features that the Gaussians ignore add to the log density of a training row, if each has this variance.
template <Real T>
double constant_log_density(const Gaussians<T>& gaussians, double variance) {
  const auto ignored =
      static_cast<double>(std::count(gaussians.scales.data(), gaussians.scales.data() + gaussians.features(), 0.0));
  return ignored == 0 ? 0 : -0.5 * ignored * std::log(2 * std::numbers::pi * variance);
}

/// Whether one mean log-likelihood exceeds another by more than rounding.
inline bool is_likelier(double one, double other) { return one - other > objective_rounding * (1 + std::abs(other)); }

template <Real T>
class ExpectationMaximization {
  using Double = Precise<T>;
  using Sums = ComponentSums<Double>;

 public:
  /// Starts from the moments of a hard assignment, which gives each component some weight.
  ExpectationMaximization(const TrainingStream<T>& data, Covariance form, BasicMoments<Double> start,
                          double variance_floor)
      : data_(data),
        rows_(data.rows()),
        form_(form),
        total_weight_(start.weights.sum()),
        current_{.moments = std::move(start)} {
    current_.rows = std::max(total_weight_, current_.moments.counts.sum());
    current_.moments.weights /= total_weight_;
    const RowVector<Double> typical = typical_variances(current_.moments, 1);
    scales_ = inverse_roots(typical);
    current_.floors = variance_floor * typical;
    current_.constant_variance = variance_floor * (typical.isZero(0) ? 1 : typical.sum() / features_in_use(typical));
  }

  /// Returns the likeliest iterate. That is the last, unless rounding in float has undone a tiny gain.
  /// Returns nothing if a covariance comes too near to singular for sums in float.
  std::optional<Mixture<Double>> run(Index max_iterations, double tolerance) && {
    Mixture<Double> best;
    double previous = -infinity<double>;
    for (Index iteration = 0;; ++iteration) {
      data_.monitor.update({.stage = "iterations", .done = iteration, .total = max_iterations});
      current_.gaussians = floored_gaussians(form_, current_.moments, current_.floors, covariance_noise<T>);
      if (std::same_as<T, float> && rounding_share() > 0.01) {
        return std::nullopt;
      }
      const Standardizers<T> units(current_.gaussians.means, scales_);
      const Sums sums = expect(units, iteration < max_iterations);
      require(std::isfinite(sums.log_likelihood),
              "GaussianMixture: the spread of the data is too large or too small to compute with: scale it");
      const double change = std::abs(sums.log_likelihood - std::exchange(previous, sums.log_likelihood));
      const bool is_last = iteration == max_iterations || change < tolerance;
      screen_pays_ = screen_pays_ && 2 * sums.measured_pairs < rows_ * current_.gaussians.count();
      BasicMoments<Double> moments = is_last ? BasicMoments<Double>{} : maximized(sums, units);
      std::swap(moments, current_.moments);
      if (iteration == 0 || !is_likelier(best.report.objective, sums.log_likelihood)) {
        best = {std::move(current_.gaussians),      std::move(moments), current_.floors, current_.constant_variance,
                {.objective = sums.log_likelihood}, current_.rows};
      }
      if (is_last) {
        best.report.iterations = iteration;
        best.report.converged = change <= tolerance;
        return best;
      }
    }
  }

 private:
  bool uses_scatters() const { return has_matrices(form_) || data_.features() <= few_features; }

  /// The largest share of a conditional variance that the rounding of the covariances could account for.
  double rounding_share() const {
    double largest = 0;
    for (std::size_t i = 0; i < current_.gaussians.whitenings.size(); ++i) {
      const RowVector<Double> variances = current_.moments.covariances[i].diagonal();
      for (Index j = 0; j < variances.size(); ++j) {
        largest = std::max(largest, whitened_variance(current_.gaussians.whitenings[i], j, variances));
      }
    }
    return largest * covariance_noise<T>;
  }

  Sums expect(const Standardizers<T>& units, bool with_sums) const {
    const LogDensities<T> densities(current_.gaussians);
    std::optional<DensityScreen<T>> screen;
    std::optional<SmallGaussians<T>> few;
    if (data_.features() <= few_features) {
      few.emplace(current_.gaussians, densities, units);
    } else if (screen_pays_ && DensityScreen<T>::suits(current_.gaussians)) {
      screen.emplace(current_.gaussians, densities);
    }
    const Index components = densities.count();
    Sums zero;
    if (uses_scatters()) {
      zero.scatters.assign(components, Scatter<Double>(data_.features()));
    } else {
      const RowMatrix<Double> zeros = RowMatrix<Double>::Zero(components, units.centers.cols());
      zero.powers = {Vector<Double>::Zero(components), zeros, zeros};
    }
    const auto add = [&](Sums& sums, const Batch<T>& batch) {
      const Index rows = batch.X.rows();
      const Index length = round_up(rows, panel_width) | panel_width;  // An odd multiple spreads over the cache's sets.
      const ScratchRows<T> shares(components, length);
      const ScratchRows<T> columns(few ? few_features : 0, length);
      if (few) {
        few->fill_columns(batch.X, columns.output());
        few->by_gaussian(columns.input(), shares.output());
      } else if (screen) {
        sums.measured_pairs += screen->by_gaussian(densities, batch.X, shares.output());
      } else {
        densities.by_gaussian(batch.X, shares.output());
      }
      const Scratch<T> log_sums(length);
      softmax_columns(shares.output(), rows, log_sums.data());
      const Scratch<T> weights(length);
      fill_weights(batch, weights.span());
      sums.log_likelihood +=
          dispatch([&](auto target) { return weigh_line(target, log_sums.data(), weights.data(), rows); });
      if (with_sums && few) {
        few->add_rows(columns.input(), shares.input(), weights.data(), sums.scatters);
      } else if (with_sums) {
        add_rows(sums, batch.X, shares.output(), weights.data(), units);
      }
    };
    Sums sums = sum_over_rows(data_.ignoring_labels(), zero, add,
                              std::max<Index>(1024, has_matrices(form_) ? 48 * data_.features() : 0));
    sums.log_likelihood += densities.level() + constant_log_density(current_.gaussians, current_.constant_variance);
    return sums;
  }

  /// Writes the rows' shares of the total weight, followed by zeros.
  void fill_weights(const Batch<T>& batch, std::span<T> weights) const {
    auto own = RowVector<T>::Map(weights.data(), batch.X.rows());
    if (batch.weights.empty()) {
      own.setConstant(static_cast<T>(1 / total_weight_));
    } else {
      own = (Row<Double>(batch.weights.data(), own.size()) / total_weight_).template cast<T>();
    }
    std::ranges::fill(weights.subspan(own.size()), T{0});
  }

  void add_rows(Sums& sums, Rows<T> rows, OutputRows<T> shares, const T* weights, const Standardizers<T>& units) const {
    const Scratch<int> list(round_up(rows.rows(), panel_width));
    for (int component = 0; component < shares.rows(); ++component) {
      T* line = &shares(component, 0);
      const double weight = dispatch([&](auto target) { return weigh_line(target, line, weights, shares.cols()); });
      // The rows below this, even all together, are lost in the rounding of the component's weight.
      const double least = epsilon<T> * current_.gaussians.weights(component) / static_cast<double>(rows_);
      const T positive = std::max(static_cast<T>(least), std::numeric_limits<T>::min());
      add_members(sums, {rows.data(), line, list_at_least(line, rows.rows(), positive, list.data()), component}, weight,
                  units);
    }
  }

  void add_members(Sums& sums, const Members<T>& members, double weight, const Standardizers<T>& units) const {
    const int component = members.component;
    if (!uses_scatters()) {
      sums.powers.weights(component) += weight;
      dispatch([&](auto target) {
        add_power_sums(target, members, units, &sums.powers.first(component, 0), &sums.powers.second(component, 0));
      });
      return;
    }
    const Scratch<WeightedRow<T>> weighted(std::ssize(members.list));
    std::ranges::transform(members.list, weighted.data(), [&](int row) {
      return WeightedRow<T>{members.rows + row * units.features, component, members.weights[row]};
    });
    sums.scatters[component].add(weighted.data(), std::ssize(members.list), units);
  }

  /// A component that has lost all its rows keeps its shape, with a weight of 0.
  BasicMoments<Double> maximized(const Sums& sums, const Standardizers<T>& units) const {
    const BasicMoments<Double>& before = current_.moments;
    const Index count = before.weights.size();
    const Index features = data_.features();
    const RowVector<Double> deviations = units.deviations(0);
    BasicMoments<Double> moments{before.weights, before.means, before.variances,
                                 std::vector<Matrix<Double>>(has_matrices(form_) ? count : 0), before.counts};
    parallel_for(count, has_matrices(form_) ? 64 * features * features : 0, [&](Index i) {
      moments.weights(i) = uses_scatters() ? sums.scatters[i].weight() : sums.powers.weights(i);
      if (moments.weights(i) < std::numeric_limits<T>::min()) {
        moments.weights(i) = 0;
        if (has_matrices(form_)) {
          moments.covariances[i] = before.covariances[i % before.covariances.size()];
        }
      } else if (uses_scatters()) {
        moments.means.row(i) += sums.scatters[i].mean().cwiseProduct(deviations);
        Matrix<Double> covariance = sums.scatters[i].covariance(deviations);
        moments.variances.row(i) = covariance.diagonal();
        if (has_matrices(form_)) {
          moments.covariances[i] = std::move(covariance);
        }
      } else {
        for (Index j = 0; j < features; ++j) {
          const double step = sums.powers.first(i, j) / moments.weights(i);
          moments.means(i, j) += step * deviations(j);
          moments.variances(i, j) =
              (sums.powers.second(i, j) / moments.weights(i) - step * step) * deviations(j) * deviations(j);
        }
      }
    });
    if (form_ == Covariance::tied) {
      moments.covariances[0] *= moments.weights(0);
      for (Index i = 1; i < count; ++i) {
        moments.covariances[0] += moments.weights(i) * moments.covariances[i];
      }
      moments.covariances.resize(1);
    }
    return moments;
  }

  const TrainingStream<T>& data_;
  Index rows_;
  Covariance form_;
  double total_weight_;
  Mixture<Double> current_;
  RowMatrix<Double> scales_;
  bool screen_pays_ = true;  ///< Until it has once let half of all pairs through.
};

}  // namespace discern::detail
