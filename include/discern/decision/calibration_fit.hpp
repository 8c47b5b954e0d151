#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/decision/calibration.hpp>
#include <discern/simd/scatter.hpp>
#include <discern/simd/softmax.hpp>
#include <discern/simd/whitening.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Knots where the rows have most to tell: at quantiles of the runner-up's gap, and of the true class's where it lost.
template <Real T>
std::vector<double> calibration_knots(const RowMatrix<T>& gaps, std::span<const int> y) {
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
      std::nth_element(values.begin(), quantile, values.end());
      knots.push_back(*quantile);
    }
  };
  add_quantiles(runners_up, 4);
  add_quantiles(losers, 5);
  std::sort(knots.begin(), knots.end());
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
template <Real T>
class CalibrationFit {
 public:
  /// `scores` are held out.
  CalibrationFit(RowMatrix<T> scores, std::span<const int> y, std::span<const double> weights)
      : y_(y), weights_(y.size()), classes_(scores.cols()), class_rows_(classes_) {
    for (Index row = 0; row < scores.rows(); ++row) {
      scores_to_gaps(&scores(row, 0), classes_);
      ++class_rows_[y[row]];
    }
    curve_.knots = calibration_knots(scores, y);
    places_.resize(scores.size());
    std::transform(scores.data(), scores.data() + scores.size(), places_.begin(),
                   [&](double gap) { return curve_.place_of(gap); });
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::transform(weights.begin(), weights.end(), weights_.begin(),
                   [&](double weight) { return weight / total * static_cast<double>(y.size()); });
    sum_targets();
  }

  Calibration solve(const Monitor& monitor) const {
    constexpr int most_trials = 500;
    constexpr double negligible_gain = 1e-4;  // In the log likelihood of all rows together.
    Vector<T> point = Vector<T>::Zero(unknowns());
    std::iota(point.begin(), point.begin() + heights(), 0.0);
    Expansion here = expand(point);
    Vector<T> step = newton_step(here);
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
    Vector<T> gradient;
    Matrix<T> hessian;
  };

  /// A logit is linear in three unknowns: a bias, and two heights whose shares sum to 1. A row's Hessian is the
  /// covariance of their factors under its probabilities. These are the weighted sums that make it up.
  struct RowSums {
    double log_sums;
    RowMatrix<T> shares;    ///< Of probability x share, for each class and height.
    RowMatrix<T> overlaps;  ///< Of probability x the shares of a height and of the next.
    Scatter<T> means;       ///< Of the rows' mean factors.

    RowSums& operator+=(const RowSums& other) {
      log_sums += other.log_sums;
      shares += other.shares;
      overlaps += other.overlaps;
      means += other.means;
      return *this;
    }
  };

  Index heights() const { return std::ssize(curve_.knots) + 1; }
  Index unknowns() const { return heights() + classes_; }

  void sum_targets() {
    const double doubt = 1 / static_cast<double>(y_.size() + 2);
    const double of_others = doubt / static_cast<double>(classes_ - 1);
    targets_.setZero(unknowns());
    for (Index row = 0; row < std::ssize(y_); ++row) {
      for (Index column = 0; column < classes_; ++column) {
        const auto [piece, share] = places_[row * classes_ + column];
        const double target = weights_[row] * (column == y_[row] ? 1 - doubt : of_others);
        targets_(piece) -= target * (1 - share);
        targets_(piece + 1) -= target * share;
        targets_(heights() + column) += target;
      }
    }
  }

  Expansion expand(const Vector<T>& point) const {
    const RowSums sums = sum_rows(point);
    Expansion total = expand_prior(point);
    total.value += sums.log_sums - targets_.dot(point);
    total.gradient += sums.means.weight() * sums.means.mean().transpose() - targets_;
    const auto add = [&](Index i, Index j, double term) { total.hessian(j, i) = total.hessian(i, j) += term; };
    for (Index column = 0; column < classes_; ++column) {
      for (Index height = 0; height < heights(); ++height) {
        const double share = sums.shares(column, height);
        add(heights() + column, heights() + column, share);
        add(heights() + column, height, -share);
        add(height, height, share);
        if (height > 0) {
          const double overlap = sums.overlaps(column, height - 1);
          add(height, height - 1, overlap);
          add(height, height, -overlap);
          add(height - 1, height - 1, -overlap);
        }
      }
    }
    for (Index i = 0; i < unknowns(); ++i) {
      for (Index j = 0; j <= i; ++j) {
        add(i, j, -sums.means.product(i, j));
      }
    }
    return total;
  }

  /// A class of few rows is much weakened by holding one out. A bias that followed those scores would overrule the
  /// model of all rows for the worse, so it stays near 0.
  double bias_ridge(Index column) const {
    constexpr double few_rows = 20;
    return 1 + std::pow(few_rows / class_rows_[column], 2);
  }

  Expansion expand_prior(const Vector<T>& point) const {
    constexpr double strength = 0.1;
    Expansion prior{0, Vector<T>::Zero(unknowns()), Matrix<T>::Zero(unknowns(), unknowns())};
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

  RowSums sum_rows(const Vector<T>& point) const {
    const Index rows = std::ssize(y_);
    const Index parts = std::clamp<Index>(rows / std::max<Index>(512, 2 * unknowns()), 1, 64);
    const RowMatrix<T> zeros = RowMatrix<T>::Zero(classes_, heights());
    const Standardizers<T> as_they_are(RowMatrix<T>::Zero(1, unknowns()), RowMatrix<T>::Ones(1, unknowns()));
    RowSums total{0, zeros, zeros, Scatter<T>(unknowns())};
    const auto sum_part = [&](Index part) {
      RowSums sums{0, zeros, zeros, Scatter<T>(unknowns())};
      const Index end = rows * (part + 1) / parts;
      for (Index first = rows * part / parts; first < end; first += Scatter<T>::block_rows) {
        add_rows(point.data(), first, std::min(Scatter<T>::block_rows, end - first), as_they_are, sums);
      }
      return sums;
    };
    parallel_reduce(parts, sum_part, [&](const RowSums& sums) { total += sums; });
    return total;
  }

  void add_rows(const double* point, Index first, Index count, const Standardizers<T>& as_they_are,
                RowSums& sums) const {
    const CurvePlace* places = &places_[first * classes_];
    const Index biases = heights();
    const ScratchRows<T> means(count, unknowns());  // The biases' mean factors are the probabilities.
    for (Index row = 0; row < count; ++row) {
      std::fill_n(means.row(row), biases, 0.0);
      for (Index column = 0; column < classes_; ++column) {
        means.row(row)[biases + column] = point[biases + column] - places[row * classes_ + column].height(point);
      }
    }
    const Scratch<T> log_sums(count);
    softmax_rows<T>({means.data() + biases, count, unknowns()}, classes_, log_sums.data());

    const Scratch<WeightedRow<T>> weighted(count);
    for (Index row = 0; row < count; ++row) {
      const double weight = weights_[first + row];
      double* mean = means.row(row);
      for (Index column = 0; column < classes_; ++column) {
        const auto [piece, share] = places[row * classes_ + column];
        const double upper = mean[biases + column] * share;
        const double lower = mean[biases + column] - upper;
        mean[piece] -= lower;
        mean[piece + 1] -= upper;
        sums.shares(column, piece) += weight * lower;
        sums.shares(column, piece + 1) += weight * upper;
        sums.overlaps(column, piece) += weight * lower * share;
      }
      sums.log_sums += weight * log_sums[row];
      weighted[row] = {mean, 0, weight};
    }
    sums.means.add(weighted.data(), count, as_they_are);
  }

  Vector<T> newton_step(const Expansion& here) const {
    const RowMatrix<T> W = whitening_of(here.hessian, RowVector<T>::Constant(unknowns(), 1e-9));
    const Vector<T> whitened = W.lazyProduct(here.gradient);
    return -W.transpose().lazyProduct(whitened);
  }

  /// The share of a step, up to all of it, that leaves each rise a tenth of what it is.
  double longest_step(const Vector<T>& point, const Vector<T>& step) const {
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
  Vector<T> targets_;               ///< The weighted sum of the mean factors under the targets.
};

}  // namespace discern::detail
