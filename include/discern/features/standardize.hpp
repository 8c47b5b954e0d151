#pragma once

#include <cmath>
#include <discern/core/fit.hpp>
#include <discern/features/transform.hpp>
#include <discern/simd/moments.hpp>
#include <limits>
#include <string_view>

namespace discern {

/// Subtracts a centre from each feature and divides by a scale. A feature whose scale is 0 becomes 0.
template <Real T>
class Scaling {
  using Double = detail::Precise<T>;

 public:
  using Scalar = T;

  Scaling(const RowVector<Double>& centers, const RowVector<Double>& scales)
      : centers_(centers),
        center_(centers.template cast<T>()),
        center_rest_((centers - center_.template cast<double>()).template cast<T>()),
        divisor_((scales.array() > 0)
                     .select(scales.template cast<T>().array().max(std::numeric_limits<T>::denorm_min()),
                             detail::infinity<T>)) {}

  const RowVector<Double>& centers() const { return centers_; }
  RowVector<Double> scales() const {
    return divisor_.array().isFinite().select(divisor_, T{0}).template cast<double>();
  }

  Index outputs() const { return center_.size(); }

  Index row_work() const { return 8 * outputs(); }

  void transform_block(const Rows<T>& rows, OutputRows<T> out) const {
    for (Index row = 0; row < rows.rows(); ++row) {
      out.row(row) = (rows.row(row) - center_ - center_rest_).cwiseQuotient(divisor_);
    }
  }

  static std::string_view kind() { return "standardize"; }
  void write_to(Writer& out) const { out.put(centers(), scales()); }
  static Scaling read_from(Reader& in, Shape shape) {
    const auto centers = in.matrix<RowVector<Double>>(1, shape.features, "the centre of a scaling");
    return {centers, in.matrix<RowVector<Double>>(1, shape.features, "the scale of a scaling")};
  }

 private:
  RowVector<Double> centers_;
  RowVector<T> center_;
  RowVector<T> center_rest_;  ///< The digits of the centre that T cannot hold.
  RowVector<T> divisor_;
};

/// Gives each feature mean 0 and variance 1 on the training rows.
///
/// A feature that is constant there, but for its last bit, becomes 0 for every sample: the training rows say nothing
/// about it.
struct Standardize {
  bool operator==(const Standardize&) const = default;

  template <RowSource Data, class Scalar = typename Data::Scalar>
  TransformModel<Scaling<Scalar>> learn(const Data& data) const {
    const auto moments = overall_moments(data, Spread::diagonal);
    RowVector<detail::Precise<Scalar>> deviations = moments.variances.cwiseSqrt();
    for (Index j = 0; j < deviations.size(); ++j) {
      const bool only_rounding = deviations(j) <= detail::epsilon<Scalar> * std::abs(moments.means(0, j));
      deviations(j) = only_rounding ? 0 : deviations(j);
    }
    return {{moments.means, deviations}, data.features()};
  }
};

}  // namespace discern
