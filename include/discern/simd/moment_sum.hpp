#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace discern {

/// How much `class_moments` learns about the spread around the means.
enum class Spread {
  none,
  diagonal,  ///< Variances.
  pooled,    ///< Variances, and one covariance matrix around the class means.
  full,      ///< Variances, and a covariance matrix for each class.
  tails,     ///< The same, and skews and kurtoses.
};

/// Weighted moments, with one row for each class. Variances divide by the total weight, and are exactly 0 for a
/// feature that is constant in its class.
template <Real T>
struct BasicMoments {
  Vector<T> weights;
  RowMatrix<T> means;
  RowMatrix<T> variances;
  std::vector<Matrix<T>> covariances;
  Vector<T> counts{};  ///< The rows of positive weight.
  /// The mean third and fourth powers of the standardized values, or 0 for a constant feature. A Gaussian has 0 and 3.
  RowMatrix<T> skews{};
  RowMatrix<T> kurtoses{};

  /// The rows that stand behind each class: its weight, or its count if the weights are shares of a row.
  Vector<T> support() const { return counts.cwiseMax(weights); }
};

/// Moments are in double, whatever the data.
using Moments = BasicMoments<double>;

namespace detail {

/// A feature's skew and kurtosis, as a sum over parts of the rows.
struct Tails {
  double skew = 0;
  double kurtosis = 0;

  /// Adds a part with a `share` of the weight. Its deviation, `width`, and its mean's `shift` from the mean of all are
  /// in deviations of all, which keeps the powers in range.
  void add(Tails part, double share, double width, double shift) {
    const double square = share * width * width;
    const double cube = square * width * part.skew;
    skew += cube + shift * (3 * square + share * shift * shift);
    kurtosis +=
        square * width * width * part.kurtosis + shift * (4 * cube + shift * (6 * square + share * shift * shift));
  }
};

/// Joins the moments of parts of the rows (Chan, Golub and LeVeque, 1979). It works on differences of means, so it
/// keeps the digits of data far from the origin, and a constant feature keeps a variance of exactly 0.
template <Real T>
class MomentSum {
 public:
  MomentSum(Index features, Spread spread) : features_(features), spread_(spread) {
    if (spread == Spread::pooled) {
      pooled_.setZero(features, features);
    }
  }

  /// Row i of `part` belongs to the group `groups[i]`.
  void add(const BasicMoments<T>& part, std::span<const int> groups) {
    for (Index i = 0; i < std::ssize(groups); ++i) {
      const double weight = part.weights(i);
      Group other{weight, part.counts(i), part.means.row(i)};
      if (spread_ != Spread::none) {
        other.squares = weight * part.variances.row(i);
      }
      if (spread_ >= Spread::full) {
        other.products = weight * part.covariances[i];
      }
      if (spread_ == Spread::tails) {
        other.skews = part.skews.row(i);
        other.kurtoses = part.kurtoses.row(i);
      }
      join(groups[i], std::move(other));
    }
    if (spread_ == Spread::pooled && !groups.empty()) {
      pooled_ += part.weights.sum() * part.covariances[0];
    }
  }

  MomentSum& operator+=(const MomentSum& other) {
    for (Index group = 0; group < std::ssize(other.groups_); ++group) {
      join(group, other.groups_[group]);
    }
    pooled_ += other.pooled_;
    return *this;
  }

  /// The moments of the listed groups, each of which must have a row.
  BasicMoments<T> of(std::span<const int> groups) && {
    const Index count = std::ssize(groups);
    BasicMoments<T> all{Vector<T>(count),
                        RowMatrix<T>(count, features_),
                        RowMatrix<T>(spread_ == Spread::none ? 0 : count, features_),
                        {},
                        Vector<T>(count),
                        RowMatrix<T>(spread_ == Spread::tails ? count : 0, features_),
                        RowMatrix<T>(spread_ == Spread::tails ? count : 0, features_)};
    for (Index i = 0; i < count; ++i) {
      require(groups[i] < std::ssize(groups_) && groups_[groups[i]].weight > 0,
              "the source has changed since its first pass: a group has lost its rows");
      Group& group = groups_[groups[i]];
      all.weights(i) = group.weight;
      all.counts(i) = group.count;
      all.means.row(i) = group.mean;
      if (spread_ != Spread::none) {
        all.variances.row(i) = group.squares / group.weight;
      }
      if (spread_ >= Spread::full) {
        all.covariances.push_back(std::move(group.products /= group.weight));
      }
      if (spread_ == Spread::tails) {
        all.skews.row(i) = group.skews;
        all.kurtoses.row(i) = group.kurtoses;
      }
    }
    if (spread_ == Spread::pooled) {
      all.covariances.push_back(std::move(pooled_ /= all.weights.sum()));
    }
    require(all.means.allFinite() && all.variances.allFinite(), "the spread of the data overflows: scale it down");
    return all;
  }

  static auto fields(auto& self) { return std::tie(self.groups_, self.pooled_); }

 private:
  /// Weighted sums of differences from the mean.
  struct Group {
    double weight = 0;
    double count = 0;
    RowVector<T> mean{};
    RowVector<T> squares{};
    Matrix<T> products{};
    RowVector<T> skews{};
    RowVector<T> kurtoses{};

    static auto fields(auto& self) {
      return std::tie(self.weight, self.count, self.mean, self.squares, self.products, self.skews, self.kurtoses);
    }
  };

  /// Gives `group` the skews and kurtoses of both.
  static void join_tails(Group& group, const Group& other) {
    const double total = group.weight + other.weight;
    for (Index j = 0; j < group.skews.size(); ++j) {
      const double gap = other.mean(j) - group.mean(j);
      const double variance =
          (group.squares(j) + other.squares(j)) / total + gap * (group.weight / total) * gap * (other.weight / total);
      Tails both;
      const auto add = [&](const Group& side, double offset) {
        both.add({side.skews(j), side.kurtoses(j)}, side.weight / total,
                 std::sqrt(side.squares(j) / side.weight / variance), offset / std::sqrt(variance));
      };
      if (variance > 0) {
        add(group, -gap * (other.weight / total));
        add(other, gap * (group.weight / total));
      }
      group.skews(j) = both.skew;
      group.kurtoses(j) = both.kurtosis;
    }
  }

  void join(Index number, Group other) {
    if (other.weight == 0) {
      return;
    }
    groups_.resize(std::max(std::ssize(groups_), number + 1));
    Group& group = groups_[number];
    if (group.weight == 0) {
      group = std::move(other);
      return;
    }
    join_tails(group, other);
    const double share = other.weight / (group.weight + other.weight);
    const RowVector<T> gap = other.mean - group.mean;
    const RowVector<T> weighted_gap = group.weight * share * gap;
    group.weight += other.weight;
    group.count += other.count;
    group.mean += share * gap;
    if (spread_ != Spread::none) {
      group.squares += other.squares + gap.cwiseProduct(weighted_gap);
    }
    group.products += other.products;
    Matrix<T>& products = spread_ == Spread::pooled ? pooled_ : group.products;
    for (Index column = 0; column < products.cols(); ++column) {
      for (Index row = 0; row < products.rows(); ++row) {
        products(row, column) += gap(std::min(row, column)) * weighted_gap(std::max(row, column));
      }
    }
  }

  Index features_;
  Spread spread_;
  std::vector<Group> groups_;
  Matrix<T> pooled_;  ///< The products of all groups together.
};

}  // namespace detail
}  // namespace discern
