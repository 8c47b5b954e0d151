#pragma once

#include <algorithm>
#include <discern/clustering/gaussians.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/simd/scatter.hpp>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

/// \file
/// Both steps of EM for rows of few features, which would leave most lanes idle: here the rows take the lanes, and the
/// number of features is fixed when the kernel is compiled, so that a component stays in registers.

namespace discern::detail {

/// Up to this many features, sums over all rows in the lanes beat sums over the rows that count.
inline constexpr Index few_features = 5;

/// A Gaussian of any form. Beyond its features all is 0.
template <Real T>
struct SmallGaussian {
  T centers[few_features]{};  ///< These three standardize a row, as `Standardizers` do.
  T scales[few_features]{};
  T biases[few_features]{};
  T whitening[few_features][few_features]{};  ///< Of the standardized row.
  T peak{};
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/few_features.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The components of a mixture. They take a batch as `columns`, and have a line of values for each.
template <Real T>
class SmallGaussians {
  using Double = Precise<T>;

 public:
  SmallGaussians(const Gaussians<Double>& gaussians, const LogDensities<T>& densities, const Standardizers<T>& units)
      : features_(gaussians.features()), components_(gaussians.count()) {
    const RowVector<Double> deviations = units.deviations(0);
    for (Index number = 0; number < gaussians.count(); ++number) {
      SmallGaussian<T>& own = components_[number];
      own.peak = densities.peak(number);
      for (Index i = 0; i < features_; ++i) {
        own.centers[i] = units.centers(number, i);
        own.scales[i] = units.scales(number, i);
        own.biases[i] = units.biases(number, i);
        own.whitening[i][i] = static_cast<T>(gaussians.scales(number, i) * deviations(i));
        for (Index j = 0; j < i && has_matrices(gaussians.form); ++j) {
          const RowMatrix<Double>& W = gaussians.whitenings[number % gaussians.whitenings.size()];
          own.whitening[i][j] = static_cast<T>(W(i, j) * deviations(j));
        }
      }
    }
  }

  /// Gives `columns`, which has `few_features` lines of whole panels, one feature in each and zeros for the rest.
  static void fill_columns(Rows<T> rows, OutputRows<T> columns) {
    std::fill_n(columns.data(), columns.size(), T{0});
    for (Index j = 0; j < rows.cols(); ++j) {
      T* line = &columns(j, 0);
      for (Index row = 0; row < rows.rows(); ++row) {
        line[row] = rows(row, j);
      }
    }
  }

  /// Does what `LogDensities::by_gaussian` does.
  void by_gaussian(Rows<T> columns, OutputRows<T> out) const {
    for_each_component([&](auto target, auto features, Index number) {
      fill_small_log_densities<features>(target, components_[number], columns, &out(number, 0));
    });
  }

  /// Adds the rows to each component's sums, with their weights times their shares in it. Spare lanes weigh 0.
  void add_rows(Rows<T> columns, Rows<T> shares, const T* weights, std::span<Scatter<Double>> sums) const {
    for_each_component([&](auto target, auto features, Index number) {
      add_small_products<features>(target, components_[number], columns, row_of(shares, number).data(), weights,
                                   features_, sums[number]);
    });
  }

 private:
  /// Kernels exist for three numbers of features, and take the others padded.
  void for_each_component(const auto& kernel) const {
    dispatch([&](auto target) {
      for (Index number = 0; number < std::ssize(components_); ++number) {
        if (features_ <= 2) {
          kernel(target, std::integral_constant<int, 2>{}, number);
        } else if (features_ == 3) {
          kernel(target, std::integral_constant<int, 3>{}, number);
        } else {
          kernel(target, std::integral_constant<int, few_features>{}, number);
        }
      }
    });
  }

  Index features_;
  std::vector<SmallGaussian<T>> components_;
};

}  // namespace discern::detail
