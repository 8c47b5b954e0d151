#pragma once

#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/fit.hpp>
#include <discern/features/transform.hpp>
#include <string_view>
#include <tuple>
#include <utility>

namespace discern {

/// Each feature's least and largest value, and what they become.
struct FeatureRanges {
  double lower = -1;
  double upper = 1;
  Eigen::RowVectorXd minima{};
  Eigen::RowVectorXd maxima{};
};

/// Maps each feature's range onto a common one, without clamping. A feature whose range is one point becomes 0.
template <Real T>
class RangeScaling {
 public:
  using Scalar = T;

  explicit RangeScaling(FeatureRanges ranges) : ranges_(std::move(ranges)) {
    for (Index j = 0; j < outputs(); ++j) {
      detail::require(std::isfinite(ranges_.maxima(j) - ranges_.minima(j)),
                      "the range of a feature overflows: scale it down");
    }
  }

  const FeatureRanges& ranges() const { return ranges_; }
  Index outputs() const { return ranges_.minima.size(); }

  Index row_work() const { return 32 * outputs(); }

  void transform_block(const Rows<T>& rows, OutputRows<T> out) const {
    const auto& [lower, upper, minima, maxima] = ranges_;
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index j = 0; j < outputs(); ++j) {
        const double length = maxima(j) - minima(j);
        const double share = (rows(row, j) - minima(j)) / length;
        out(row, j) = length > 0 ? static_cast<T>(share * upper + (1 - share) * lower) : 0;  // Exact at both ends.
      }
    }
  }

  static std::string_view kind() { return "scale to range"; }
  void write_to(Writer& out) const { out.put(ranges_.lower, ranges_.upper, ranges_.minima, ranges_.maxima); }
  static RangeScaling read_from(Reader& in, Shape shape) {
    return RangeScaling({in.finite<double>("a range"), in.finite<double>("a range"),
                         in.matrix<Eigen::RowVectorXd>(1, shape.features, "a range"),
                         in.matrix<Eigen::RowVectorXd>(1, shape.features, "a range")});
  }

 private:
  FeatureRanges ranges_;
};

/// Scales each feature so that the training rows span `lower` to `upper`, as LIBSVM's svm-scale does.
///
/// One outlier squeezes all other values together, so prefer `Standardize` where there may be some.
struct ScaleToRange {
  double lower = -1;  ///< What a feature's least value becomes.
  double upper = 1;   ///< What its largest becomes.

  bool operator==(const ScaleToRange&) const = default;

  template <RowSource Data, class Scalar = typename Data::Scalar>
  TransformModel<RangeScaling<Scalar>> learn(const Data& data) const {
    detail::require(lower < upper && std::isfinite(upper - lower), "ScaleToRange: lower = ", lower,
                    " and upper = ", upper, ", but they must be finite and ascend");
    using Double = detail::Precise<Scalar>;
    const RowVector<Double> endless = RowVector<Double>::Constant(data.features(), detail::infinity<double>);
    const auto add = [](Extremes<Double>& sum, const Batch<Scalar>& batch) {
      for (Index row = 0; row < batch.X.rows(); ++row) {
        if (batch.weight(row) > 0) {
          sum.minima = sum.minima.cwiseMin(batch.X.row(row).template cast<double>());
          sum.maxima = sum.maxima.cwiseMax(batch.X.row(row).template cast<double>());
        }
      }
    };
    auto found = sum_over_rows(data.ignoring_labels(), Extremes<Double>{endless, -endless}, add);
    return {RangeScaling<Scalar>({lower, upper, std::move(found.minima), std::move(found.maxima)}), data.features()};
  }

 private:
  template <Real T>
  struct Extremes {
    RowVector<T> minima;
    RowVector<T> maxima;

    static auto fields(auto& self) { return std::tie(self.minima, self.maxima); }

    Extremes& operator+=(const Extremes& other) {
      minima = minima.cwiseMin(other.minima);
      maxima = maxima.cwiseMax(other.maxima);
      return *this;
    }
  };
};

}  // namespace discern
