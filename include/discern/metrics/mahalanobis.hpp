#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/archive.hpp>
#include <discern/core/error.hpp>
#include <discern/core/row_source.hpp>
#include <discern/metrics/norms.hpp>
#include <discern/simd/moments.hpp>
#include <discern/simd/whitening.hpp>
#include <string_view>
#include <vector>

namespace discern {

/// The distance in units of the data's own spread: the root of (a - b)' C^-1 (a - b), for a covariance matrix C.
///
/// `Mahalanobis{}` learns C from the training rows: pooled within the classes for k-NN, and one for each class for the
/// nearest mean. A learned C ignores constant features, and leans on the pooled variances where it has fewer than two
/// rows for each feature. A distance takes O(d^2), so indexes screen whitened rows with the Euclidean tile first.
class Mahalanobis {
 public:
  Mahalanobis() = default;

  /// `covariance` must be symmetric and positive definite.
  template <DenseMatrix Covariance>
  explicit Mahalanobis(const Covariance& covariance) {
    using Wide = detail::Precise<Covariance>;
    const auto C = covariance.template cast<double>().eval();
    detail::require(C.rows() == C.cols() && C.rows() > 0, "Mahalanobis: the covariance is ", C.rows(), " x ", C.cols(),
                    ", but must be square");
    for (Index i = 0; i < C.rows(); ++i) {
      for (Index j = 0; j <= i; ++j) {
        const double scale = std::sqrt(std::abs(C(i, i))) * std::sqrt(std::abs(C(j, j)));
        detail::require(std::abs(C(i, j) - C(j, i)) <= 1e-5 * scale,
                        "Mahalanobis: the covariance must be symmetric and finite, but is not at row ", i, ", column ",
                        j);
      }
    }
    RowMatrix<Wide> W(C.rows(), detail::round_up(C.rows(), detail::panel_width));
    std::fill_n(W.data(), W.size(), 0.0);
    Vector<Wide> variances(C.rows());
    for (Index i = 0; i < C.rows(); ++i) {
      for (Index j = 0; j < C.cols(); ++j) {
        W(i, j) = C(i, j);
      }
      variances(i) = C(i, i);
    }
    const std::vector<double> no_ridge(C.rows());
    bool definite = detail::whiten_in_place(W, C.rows(), no_ridge.data());
    for (Index i = 0; i < C.rows(); ++i) {
      constexpr double singular = 1e14;  // A feature's variance over what the earlier ones leave of it.
      definite = definite && W(i, i) * W(i, i) * variances(i) < singular;
    }
    detail::require(definite,
                    "Mahalanobis: the covariance is not positive definite; add a little to its diagonal, or let "
                    "Mahalanobis{} learn one");
    keep(W, variances);
  }

  /// This metric if it has a covariance, or else the one with the covariance within the classes of `data`.
  template <RowSource Data>
  Mahalanobis learn(const Data& data) const {
    if (has_covariance()) {
      check_features(data.features());
      return *this;
    }
    const auto moments = class_moments(data, Spread::pooled);
    const double spare_rows = moments.support().sum() - static_cast<double>(moments.weights.size());
    return learned<typename Data::Scalar>(moments.covariances[0], spare_rows, variances_of(moments));
  }

  /// The same with a covariance for each class, from moments of rows in T with the spread `class_spread()`.
  template <Real T>
  std::vector<Mahalanobis> learn_each_class(const BasicMoments<detail::Precise<T>>& moments) const {
    std::vector<Mahalanobis> metrics(moments.weights.size(), *this);
    if (has_covariance()) {
      check_features(moments.means.cols());
      return metrics;
    }
    const auto support = moments.support();
    const auto variances = variances_of(moments);
    detail::parallel_for(support.size(), [&](Index label) {
      metrics[label] = learned<T>(moments.covariances[label], support(label) - 1, variances);
    });
    return metrics;
  }
  Spread class_spread() const { return has_covariance() ? Spread::none : Spread::full; }

  template <SampleVector A, SampleVector B>
  auto operator()(const A& a, const B& b) const {
    return detail::measure_pair(*this, a, b);
  }

  template <Real T>
  T distance(const Row<T>& a, const Row<T>& b) const {
    T result = 0;
    distances(Rows<T>(a.data(), 1, a.size()), b, &result, 1);
    return result;
  }

  /// The distance of each row from `point`, written `stride` apart.
  template <Real T>
  void distances(const Rows<T>& rows, const Row<T>& point, T* out, Index stride) const {
    check_features(rows.cols());
    const detail::ScratchRows<detail::Precise<T>> differences(rows.rows(), rows.cols());
    subtract(rows, point, differences.output());
    const detail::ScratchRows<detail::Precise<T>> white(rows.rows(), whitening_.padded_points());
    whiten(differences.input(), white.output());
    for (Index row = 0; row < rows.rows(); ++row) {
      const double length = detail::length_of(Row<detail::Precise<T>>(white.row(row), rows.cols()));
      out[row * stride] = static_cast<T>(std::isnan(length) ? detail::infinity<double> : length);
    }
  }

  /// Each row less `point`, in double.
  template <Real T>
  static void subtract(const Rows<T>& rows, const Row<T>& point, OutputRows<detail::Precise<T>> out) {
    for (Index row = 0; row < rows.rows(); ++row) {
      out.row(row) = rows.row(row).template cast<double>() - point.template cast<double>();
    }
  }

  /// Maps differences to ones whose Euclidean length is the distance. `out` is whole panels wide.
  template <Real T>
  void whiten(const Rows<T>& differences, OutputRows<T> out) const {
    // The matrix is triangular, so a group of its rows needs only the features up to the group's end.
    constexpr Index group = 4;
    for (Index panel = 0; panel < whitening_.panels(); panel += group) {
      auto part = whitening_.operand().slice(panel, std::min(group, whitening_.panels() - panel));
      part.features = std::min(part.features, (panel + group) * detail::panel_width);
      detail::fill_tiles(detail::Dot{}, detail::row_operand(differences), part,
                         {out.data() + panel * detail::panel_width, out.cols()});
    }
  }

  /// A bound on the rounding error of `whiten`, relative to the length of its result.
  double whitening_error() const { return whitening_error_; }

  static std::string_view kind() { return "mahalanobis"; }
  template <class = void>
  void write_to(Writer& out) const {
    out.put(whitening_.unpacked(), variances_);
  }
  template <Real T = double>
  static Mahalanobis read_from(Reader& in, Shape shape) {
    const auto W = in.matrix<RowMatrix<T>>(shape.features, shape.features, "a whitening");
    const auto variances = in.matrix<Vector<T>>(shape.features, 1, "the variances behind a whitening");
    in.expect(variances.minCoeff() >= 0, "a variance is negative");
    Mahalanobis metric;
    metric.keep(W, variances);
    return metric;
  }

 private:
  /// A feature's variance within the classes, and that of their means.
  struct Variance {
    double within = 0;
    double between = 0;
  };

  bool has_covariance() const { return whitening_.points() > 0; }

  void check_features(Index features) const {
    detail::require(has_covariance(), "Mahalanobis: there is no covariance yet; give one, or let fit learn one");
    detail::require(features == whitening_.points(), "Mahalanobis: the covariance is for ", whitening_.points(),
                    " features, but the data has ", features);
  }

  template <Real T>
  static std::vector<Variance> variances_of(const BasicMoments<T>& moments) {
    const RowVector<T> within = detail::pooled_variances(moments);
    std::vector<Variance> variances(within.size());
    for (Index j = 0; j < within.size(); ++j) {
      variances[j] = {within(j), detail::variance_of_means(moments, j)};
    }
    return variances;
  }

  template <Real T>
  static Mahalanobis learned(Matrix<detail::Precise<T>> C, double spare_rows, const std::vector<Variance>& variances) {
    using Wide = detail::Precise<T>;
    const double shrinkage = std::clamp(1 - spare_rows / (2 * static_cast<double>(C.rows())), 0.0, 1.0);
    constexpr double variance_floor = 1e-10;
    C *= 1 - shrinkage;
    RowVector<Wide> ridge(C.rows());
    Vector<Wide> diagonal(C.rows());
    for (Index j = 0; j < C.rows(); ++j) {
      const auto [within, between] = variances[j];
      C(j, j) += shrinkage * (within > 0 ? within : between) + variance_floor * (within + between);
      // The ridge covers the rounding that collinear features leave.
      ridge(j) = C(j, j) > 0 ? (16 * detail::epsilon<T> + variance_floor) * C(j, j) : 1;
      diagonal(j) = C(j, j) + ridge(j);
    }
    RowMatrix<Wide> W = detail::whitening_of(C, ridge);
    for (Index j = 0; j < C.rows(); ++j) {
      W(j, j) = C(j, j) > 0 ? W(j, j) : 0;  // Constant features are dropped.
    }
    Mahalanobis metric;
    metric.keep(W, diagonal);
    return metric;
  }

  /// Columns of `W` beyond the square are ignored.
  template <Real T>
  void keep(const RowMatrix<T>& W, const Vector<T>& variances) {
    const Index features = W.rows();
    whitening_ = detail::Panels<T>(features, features);
    variances_ = variances;
    double squares = 0;
    for (Index i = 0; i < features; ++i) {
      whitening_.set(i, &W(i, 0));
      for (Index j = 0; j < features; ++j) {
        squares += W(i, j) * variances(j) * W(i, j);
      }
    }
    const double condition = std::sqrt(squares * static_cast<double>(features));
    whitening_error_ = 4 * static_cast<double>(features + 2) * condition * detail::epsilon<double>;
  }

  detail::Panels<double> whitening_;
  Eigen::VectorXd variances_;
  double whitening_error_ = 0;
};

}  // namespace discern
