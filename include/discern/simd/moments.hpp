#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/training_set.hpp>
#include <discern/simd/tile.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#define DISCERN_KERNELS "discern/simd/moments.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {

/// How much `class_moments` learns about the spread around the means.
enum class Spread {
  none,
  diagonal,  ///< Variances.
  pooled,    ///< Variances, and one covariance matrix around the class means.
  full,      ///< Variances, and a covariance matrix for each class.
};

/// Weighted moments, with one row for each class. Variances divide by the total weight, and are exactly 0 for a
/// feature that is constant in its class.
struct Moments {
  Eigen::VectorXd weights;
  RowMatrix<double> means;
  RowMatrix<double> variances;
  std::vector<Eigen::MatrixXd> covariances;
};

namespace detail {

/// Sums of differences from a row of each class, which keep the digits of data that lies far from the origin.
struct ShiftedSums {
  Eigen::VectorXd weights;
  RowMatrix<double> first;
  RowMatrix<double> second;

  ShiftedSums& operator+=(const ShiftedSums& other) {
    weights += other.weights;
    first += other.first;
    second += other.second;
    return *this;
  }
};

/// `group_of(row)` numbers the groups from 0, and each must have a row of positive weight.
template <Real Scalar, class GroupOf>
Moments means_and_variances(const TrainingSet<Scalar>& data, Index groups, const GroupOf& group_of, bool variances) {
  const Index features = data.features();
  RowMatrix<double> shifts(groups, features);
  std::vector<bool> seen(groups);
  for (Index row = 0, missing = groups; missing > 0 && row < data.rows(); ++row) {
    if (data.weight(row) > 0 && !seen[group_of(row)]) {
      seen[group_of(row)] = true;
      --missing;
      data.X.copy_rows(row, 1, &shifts(group_of(row), 0));
    }
  }
  const ShiftedSums zero{Eigen::VectorXd::Zero(groups), RowMatrix<double>::Zero(groups, features),
                         RowMatrix<double>::Zero(variances ? groups : 0, features)};
  const auto add = [&](ShiftedSums& sums, const Batch<Scalar>& batch) {
    dispatch([&](auto target) {
      for (Index row = 0; row < batch.X.rows(); ++row) {
        const Index group = group_of(batch.first + row);
        sums.weights(group) += batch.weight(row);
        add_shifted_row(target, batch.X.data() + row * features, &shifts(group, 0), features, batch.weight(row),
                        &sums.first(group, 0), variances ? &sums.second(group, 0) : nullptr);
      }
    });
  };
  ShiftedSums sums = sum_over_rows(data, zero, add, std::max<Index>(1024, 32 * groups));
  sums.first.array().colwise() /= sums.weights.array();
  if (variances) {
    sums.second = (sums.second.array().colwise() / sums.weights.array() - sums.first.array().square()).max(0.0);
  }
  require(sums.first.allFinite() && sums.second.allFinite(), "the spread of the data overflows: scale it down");
  return {std::move(sums.weights), shifts + sums.first, std::move(sums.second), {}};
}

/// The covariance of the listed rows, each around `moments.means.row(group_of(row))`.
///
/// Rows are divided by `deviations` and by the total weight first, so that products in float neither overflow nor
/// vanish. Tiles sum a block in the data's scalar, and the blocks add up in double.
template <Real Scalar, class GroupOf>
Eigen::MatrixXd covariance_of(const TrainingSet<Scalar>& data, std::span<const Index> rows, const Moments& moments,
                              const GroupOf& group_of, const Eigen::RowVectorXd& deviations, double total_weight) {
  constexpr Index block_rows = 256;
  const Index features = data.features();
  const Index padded = round_up(features, panel_width);
  const Index blocks = divide_up(std::ssize(rows), block_rows);
  const Index parts = std::clamp<Index>(blocks / 8, 1, 16);
  const Eigen::RowVectorXd inverse = (deviations.array() > 0).select(deviations.cwiseInverse(), 0.0);
  const auto sum_part = [&](Index part) {
    RowMatrix<double> lower = RowMatrix<double>::Zero(padded, padded);
    const ScratchRows<Scalar> raw(block_rows, features);
    const Scratch<Scalar> columns(block_rows * padded);
    std::ranges::fill(columns.span(), Scalar{0});
    for (Index block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
      data.monitor.check_stop();
      const auto members =
          rows.subspan(block * block_rows, std::min(block_rows, std::ssize(rows) - block * block_rows));
      data.X.gather_rows(members, raw.data());
      dispatch([&](auto target) {
        for (Index i = 0; i < std::ssize(members); ++i) {
          pack_scaled_row(target, raw.row(i), &moments.means(group_of(members[i]), 0), inverse.data(), features,
                          std::sqrt(data.weight(members[i]) / total_weight), columns.data() + i * panel_width,
                          block_rows * panel_width);
        }
        const PanelOperand<Scalar> packed{columns.data(), padded / panel_width, std::ssize(members),
                                          block_rows * panel_width};
        add_lower_products(target, packed, lower.data());
      });
    }
    return lower;
  };
  RowMatrix<double> lower;
  parallel_reduce(parts, sum_part, [&](RowMatrix<double>&& sum) {
    lower = lower.size() == 0 ? std::move(sum) : RowMatrix<double>(lower + sum);
  });
  Eigen::MatrixXd covariance(features, features);
  for (Index i = 0; i < features; ++i) {
    for (Index j = 0; j <= i; ++j) {
      covariance(i, j) = covariance(j, i) = lower(i, j) * deviations(i) * deviations(j);
    }
  }
  return covariance;
}

template <Real Scalar, class GroupOf>
Moments group_moments(const TrainingSet<Scalar>& data, Index groups, const GroupOf& group_of, Spread spread) {
  Moments moments = means_and_variances(data, groups, group_of, spread != Spread::none);
  if (spread == Spread::none || spread == Spread::diagonal) {
    return moments;
  }
  const bool pooled = spread == Spread::pooled;
  std::vector<std::vector<Index>> members(pooled ? 1 : groups);
  for (Index row = 0; row < data.rows(); ++row) {
    if (data.weight(row) > 0) {
      members[pooled ? 0 : group_of(row)].push_back(row);
    }
  }
  moments.covariances.resize(members.size());
  parallel_for(std::ssize(members), [&](Index group) {
    const double weight = pooled ? moments.weights.sum() : moments.weights(group);
    Eigen::RowVectorXd variances = moments.variances.row(group);
    if (pooled) {
      variances = (moments.variances.array().colwise() * (moments.weights.array() / weight)).colwise().sum();
    }
    moments.covariances[group] = covariance_of(data, members[group], moments, group_of, variances.cwiseSqrt(), weight);
  });
  return moments;
}

/// Numbers each row's class, or puts all rows in group 0 if there are no labels.
struct ClassOf {
  std::span<const int> y;
  Index operator()(Index row) const { return y.empty() ? 0 : y[row]; }
};

}  // namespace detail

/// The moments of each class, summed in double around a shift. O(n d), or O(n d^2) with covariances.
template <Real Scalar>
Moments class_moments(const TrainingSet<Scalar>& data, Spread spread) {
  return detail::group_moments(data, std::max(data.classes, 1), detail::ClassOf{data.y}, spread);
}

/// The moments of all rows, as one class.
template <Real Scalar>
Moments overall_moments(const TrainingSet<Scalar>& data, Spread spread) {
  return detail::group_moments(data, 1, detail::ClassOf{}, spread);
}

}  // namespace discern
