// What is done to the features before any method sees them.
#pragma once

#include <cmath>
#include <discern/features/impute.hpp>
#include <discern/features/one_hot.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <utility>

#include "common.hpp"

namespace tool {

/// Imputes missing numbers. A missing category becomes one of its own, since a gap often says something.
struct FillIn {
  discern::Fill fill = discern::Fill::median;
  std::vector<Index> categorical{};

  bool operator==(const FillIn&) const = default;

  static constexpr bool takes_missing() { return true; }

  template <discern::RowSource Rows>
  discern::TransformModel<discern::Imputation<double>> learn(const Rows& data) const {
    Eigen::RowVectorXd fills = discern::Impute{.fill = fill}.learn(data).fills();
    fills(categorical).setConstant(-1);
    return {discern::Imputation<double>(fills), data.features()};
  }
};

/// Standardises the features, but only centres those that are 0 or 1. Dividing by its small deviation would let one
/// rare category outweigh all other features.
struct Scale {
  bool enabled = true;

  bool operator==(const Scale&) const = default;

  template <discern::RowSource Rows>
  discern::TransformModel<discern::Scaling<double>> learn(const Rows& data) const {
    const Index features = data.features();
    if (!enabled) return {{Eigen::RowVectorXd::Zero(features), Eigen::RowVectorXd::Ones(features)}, features};
    const auto standard = discern::Standardize{}.learn(data);
    Eigen::RowVectorXd scales = standard.scales();
    for (Index j = 0; j < features; ++j) {
      const double mean = standard.centers()(j);
      const double variance_of_indicator = mean * (1 - mean);
      if (std::abs(scales(j) * scales(j) - variance_of_indicator) < 1e-9 * variance_of_indicator) scales(j) = 1;
    }
    return {{standard.centers(), scales}, features};
  }
};

/// Fills in missing cells and encodes categories, and then goes on with the other steps.
template <class... Steps>
auto encoded(const std::vector<Strings>& categories, discern::Fill fill, Steps... steps) {
  const std::vector<Index> categorical = categorical_features(categories);
  return discern::Pipeline{FillIn{.fill = fill, .categorical = categorical}, discern::OneHot{.columns = categorical},
                           std::move(steps)...};
}

}  // namespace tool
