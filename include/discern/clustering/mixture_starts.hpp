#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/lloyd.hpp>
#include <discern/clustering/passes.hpp>
#include <discern/simd/moments.hpp>
#include <optional>
#include <utility>
#include <vector>

/// \file
/// Where EM begins: the moments of a k-means clustering.

namespace discern::detail {

/// The rows as k-means sees them: each column divided by its unit, which is a power of 2.
template <Real T>
struct RowsInUnits {
  TrainingStream<T> rows;
  RowVector<Precise<T>> units;
};

/// The rows in units near their columns' deviations, unless these are all alike.
///
/// k-means follows the widest columns, and EM seldom recovers if those are noise. But a column may also be wide because
/// it parts the clusters, so these rows give a further start, and do not replace the given ones.
template <Real T>
std::optional<RowsInUnits<T>> in_like_units(const TrainingStream<T>& data) {
  const auto variances = overall_moments(data, Spread::diagonal).variances;
  RowVector<Precise<T>> units(data.features());
  double least = infinity<double>;
  for (Index j = 0; j < units.size(); ++j) {
    units(j) = variances(j) > 0 ? std::exp2(std::round(std::log2(variances(j)) / 2)) : 1;
    least = variances(j) > 0 ? std::min(least, variances(j)) : least;
  }
  if (variances.maxCoeff() <= 16 * least) {
    return std::nullopt;
  }
  const auto divided = [units](const TrainingSet<T>& part) {
    return Samples<T>::filled(part.rows(), part.features(), [&](OutputRows<T> out) {
      for (Index row = 0; row < out.rows(); ++row) {
        for (Index j = 0; j < out.cols(); ++j) {
          out(row, j) = static_cast<T>(part.X(row, j) / units(j));
        }
      }
    });
  };
  return RowsInUnits<T>{data.with_features(data.features(), divided), units};
}

/// Turns the moments of rows in these units into those of the given rows.
template <Real T>
BasicMoments<T> in_given_units(BasicMoments<T> moments, const RowVector<T>& units) {
  for (Index j = 0; j < units.size(); ++j) {
    for (Index group = 0; group < moments.means.rows(); ++group) {
      moments.means(group, j) *= units(j);
      moments.variances(group, j) = moments.variances(group, j) * units(j) * units(j);
    }
    for (Matrix<T>& covariance : moments.covariances) {
      for (Index i = 0; i < units.size(); ++i) {
        covariance(i, j) = covariance(i, j) * units(i) * units(j);
      }
    }
  }
  return moments;
}

/// The rows and weights of a part: borrowed, or copied if their scalar is another.
template <Real As, Real T>
TrainingSet<As> rows_as(const TrainingSet<T>& part) {
  return {.X = Samples<As>(part.X.matrix()), .weights = part.weights, .monitor = part.monitor};
}

/// The moments of the clusters, summed in `As`, from one pass.
template <Real As, Real T>
Moments cluster_moments(const TrainingStream<T>& data, const Clustering<T>& clustering, Spread spread) {
  MomentSum<Precise<T>> sum(data.features(), spread);
  data.ignoring_labels().for_each_part([&](const TrainingSet<T>& part, Index /*first*/) {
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

}  // namespace discern::detail
