#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/decision/calibration.hpp>
#include <discern/simd/softmax.hpp>
#include <discern/simd/whitening.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Knots where the rows have most to tell: at quantiles of the runner-up's gap, and of the true class's where it lost.
template <class = void>
std::vector<double> calibration_knots(const RowMatrix<double>& gaps, std::span<const int> y) {
  std::vector<double> runners_up;
  std::vector<double> losers;
  for (Index row = 0; row < gaps.rows(); ++row) {
    double least = infinity<double>;
    for (const double gap : gaps.row(row)) {
      least = gap > 0 ? std::min(least, gap) : least;
    }
    runners_up.push_back(least);
    losers.push_back(gaps(row, y[row]));
  }
  std::vector<double> knots{0};
  const auto add_quantiles = [&](std::vector<double>& values, Index most) {
    constexpr Index values_per_knot = 10;
    std::erase_if(values, [](double gap) { return gap == 0 || std::isinf(gap); });
    const Index count = std::min(most, divide_up(std::ssize(values), values_per_knot));
    for (Index i = 0; i < count; ++i) {
      const auto quantile = values.begin() + (2 * i + 1) * std::ssize(values) / (2 * count);
      std::ranges::nth_element(values, quantile);
      knots.push_back(*quantile);
    }
  };
  add_quantiles(runners_up, 4);
  add_quantiles(losers, 5);
  std::ranges::sort(knots);
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  return knots.size() > 1 ? knots : std::vector<double>{0, 1};
}

/// Finds a calibration's heights h and biases b, by Newton's method on the convex
///
///     sum of weight * cross-entropy  +  sum of ridge * b^2 / 2  +  h[0]^2 / 2  +  sum of (r - log r) / 10,
///
/// where r runs over the rises of h. The last term keeps the curve rising, and h[0] only fixes its level. The weights
/// have a mean of 1. As with Platt (1999), the targets doubt each label a little, here by 1 / (rows + 2), so that
/// separable scores do not become certainties.
template <class = void>
class CalibrationFit {
 public:
  /// `scores` are held out. `weights` is empty if all are 1.
  CalibrationFit(RowMatrix<double> scores, std::span<const int> y, std::span<const double> weights)
      : y_(y), weights_(y.size(), 1.0), classes_(scores.cols()), class_rows_(classes_) {
    for (Index row = 0; row < scores.rows(); ++row) {
      scores_to_gaps(&scores(row, 0), classes_);
      ++class_rows_[y[row]];
    }
    curve_.knots = calibration_knots(scores, y);
    places_.resize(scores.size());
    std::transform(scores.data(), scores.data() + scores.size(), places_.begin(),
                   [&](double gap) { return curve_.place_of(gap); });
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::ranges::transform(weights, weights_.begin(),
                           [&](double weight) { return weight / total * static_cast<double>(y.size()); });
  }

  Calibration solve(const Monitor& monitor) const {
    constexpr int most_trials = 500;
    constexpr double negligible_gain = 1e-4;  // In the log likelihood of all rows together.
    Eigen::VectorXd point = Eigen::VectorXd::Zero(unknowns());
    std::iota(point.begin(), point.begin() + heights(), 0.0);
    Expansion here = expand(point);
    Eigen::VectorXd step = newton_step(here);
    double length = longest_step(point, step);
    for (int trial = 0; -here.gradient.dot(step) > negligible_gain; ++trial) {
      monitor.check_stop();
      require(trial < most_trials, "Calibrated: the fit to the held-out scores does not converge");
      if (Expansion there = expand(point + length * step); there.value < here.value) {
        point += length * step;
        here = std::move(there);
        step = newton_step(here);
        length = longest_step(point, step);
      } else {
        length /= 2;
      }
    }
    return {curve_.knots, {point.data(), &point(heights())}, {&point(heights()), point.data() + unknowns()}};
  }

 private:
  struct Expansion {
    double value;
    Eigen::VectorXd gradient;
    RowMatrix<double> hessian;  ///< Padded to whole panels.
  };

  Index heights() const { return std::ssize(curve_.knots) + 1; }
  Index unknowns() const { return heights() + classes_; }

  Expansion zero() const {
    return {0, Eigen::VectorXd::Zero(unknowns()),
            RowMatrix<double>::Zero(unknowns(), round_up(unknowns(), panel_width))};
  }

  Expansion expand(const Eigen::VectorXd& point) const {
    constexpr Index block_rows = 512;
    const Index rows = std::ssize(y_);
    Expansion total = expand_prior(point);
    parallel_reduce(
        divide_up(rows, block_rows),
        [&](Index block) {
          return expand_rows(point, block * block_rows, std::min(block_rows, rows - block * block_rows));
        },
        [&](const Expansion& part) {
          total.value += part.value;
          total.gradient += part.gradient;
          total.hessian += part.hessian;
        });
    return total;
  }

  /// A class of few rows is much weakened by holding one out. A bias that followed those scores would overrule the
  /// model of all rows for the worse, so it stays near 0.
  double bias_ridge(Index column) const {
    constexpr double few_rows = 20;
    return 1 + std::pow(few_rows / class_rows_[column], 2);
  }

  Expansion expand_prior(const Eigen::VectorXd& point) const {
    constexpr double strength = 0.1;
    Expansion prior = zero();
    for (Index i = 0; i < unknowns(); ++i) {
      if (i == 0 || i >= heights()) {
        const double ridge = i == 0 ? 1 : bias_ridge(i - heights());
        prior.value += ridge * point(i) * point(i) / 2;
        prior.gradient(i) = ridge * point(i);
        prior.hessian(i, i) = ridge;
      } else {
        const double rise = point(i) - point(i - 1);
        const double slope = strength * (1 - 1 / rise);
        const double bend = strength / (rise * rise);
        prior.value += strength * (rise - std::log(rise));
        prior.gradient(i - 1) -= slope;
        prior.gradient(i) = slope;
        prior.hessian(i - 1, i - 1) += bend;
        prior.hessian(i, i) = bend;
        prior.hessian(i - 1, i) = prior.hessian(i, i - 1) = -bend;
      }
    }
    return prior;
  }

  /// A logit is linear in three unknowns. A row's Hessian is the covariance of their factors under its probabilities.
  Expansion expand_rows(const Eigen::VectorXd& point, Index first, Index count) const {
    const double doubt = 1 / static_cast<double>(y_.size() + 2);
    const CurvePlace* places = &places_[first * classes_];
    const auto logit = [&](Index row, Index column) {
      return point(heights() + column) - places[row * classes_ + column].height(point.data());
    };
    const ScratchRows<double> probabilities(count, classes_);
    const Scratch<double> log_sums(round_up(count, panel_width));
    probabilities.output() = RowMatrix<double>::NullaryExpr(count, classes_, logit);
    softmax_rows(probabilities.output(), classes_, log_sums.data());

    Expansion sum = zero();
    const Index padded = sum.hessian.cols();
    RowMatrix<double> means = RowMatrix<double>::Zero(count, padded);
    RowMatrix<double> weighted_means(count, padded);
    for (Index row = 0; row < count; ++row) {
      const double weight = weights_[first + row];
      for (Index column = 0; column < classes_; ++column) {
        const auto [piece, share] = places[row * classes_ + column];
        const std::array<std::pair<Index, double>, 3> factors{
            {{piece, share - 1}, {piece + 1, -share}, {heights() + column, 1}}};
        const double probability = probabilities.row(row)[column];
        const double target = column == y_[first + row] ? 1 - doubt : doubt / static_cast<double>(classes_ - 1);
        sum.value += weight * target * (log_sums[row] - logit(row, column));
        for (const auto& [i, factor] : factors) {
          sum.gradient(i) += weight * (probability - target) * factor;
          means(row, i) += probability * factor;
          for (const auto& [j, other] : factors) {
            sum.hessian(i, j) += weight * probability * factor * other;
          }
        }
      }
      weighted_means.row(row) = -weight * means.row(row);
    }
    fill_tiles(Dot{}, RowOperand<double>{weighted_means.data(), unknowns(), 1, padded},
               {means.data(), padded / panel_width, count, panel_width, padded},
               {sum.hessian.data(), padded, Start::output});
    return sum;
  }

  Eigen::VectorXd newton_step(const Expansion& here) const {
    const RowMatrix<double> W =
        whitening_of(here.hessian.leftCols(unknowns()), Eigen::RowVectorXd::Constant(unknowns(), 1e-9));
    const Eigen::VectorXd whitened = W.lazyProduct(here.gradient);
    return -W.transpose().lazyProduct(whitened);
  }

  /// The share of a step, up to all of it, that leaves each rise a tenth of what it is.
  double longest_step(const Eigen::VectorXd& point, const Eigen::VectorXd& step) const {
    double length = 1;
    for (Index i = 1; i < heights(); ++i) {
      if (step(i) < step(i - 1)) {
        length = std::min(length, 0.9 * (point(i) - point(i - 1)) / (step(i - 1) - step(i)));
      }
    }
    return length;
  }

  std::span<const int> y_;
  std::vector<double> weights_;
  Index classes_;
  std::vector<double> class_rows_;
  Calibration curve_;               ///< Its knots alone.
  std::vector<CurvePlace> places_;  ///< For each row and class.
};

}  // namespace discern::detail
