#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/clustering/em.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/core/input.hpp>
#include <discern/core/model.hpp>
#include <discern/core/random.hpp>
#include <discern/simd/softmax.hpp>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// -2 ln(likelihood) + parameters ln(rows).
template <Real T>
double information_criterion(const Mixture<T>& mixture) {
  const auto count = static_cast<double>(mixture.gaussians.count());
  const double d = features_in_use(mixture.floors);
  const Covariance form = mixture.gaussians.form;
  const double each = has_matrices(form) ? d * (d + 1) / 2 : form == Covariance::diagonal ? d : 1;
  const double parameters = count - 1 + count * d + (form == Covariance::tied ? 1 : count) * each;
  return -2 * mixture.rows * mixture.report.objective + parameters * std::log(mixture.rows);
}

inline void check_mixture_reach(bool within) {
  require(within, "GaussianMixture: a query lies too far from the training data: its density is 0 in every component");
}

}  // namespace detail

/// What `fit` returns for `GaussianMixture`: a density, and a soft clustering. Its parameters are in double.
template <Real T>
class GaussianMixtureModel {
  using Double = detail::Precise<T>;

 public:
  using Scalar = T;

  /// Every component has the variance `constant_variance` in the features that the Gaussians ignore.
  GaussianMixtureModel(detail::Gaussians<Double> gaussians, double constant_variance, const Report& report, double bic)
      : gaussians_(std::move(gaussians)),
        densities_(gaussians_),
        constant_variance_(constant_variance),
        level_(densities_.level() + detail::constant_log_density(gaussians_, constant_variance)),
        report_(report),
        bic_(bic) {
    for (Index j = 0; j < features(); ++j) {
      if (gaussians_.scales(0, j) == 0) {
        constant_features_.push_back(j);
      }
    }
  }

  Index components() const { return gaussians_.count(); }
  Index features() const { return gaussians_.features(); }
  /// The components' shares, which sum to 1.
  const Vector<Double>& weights() const { return gaussians_.weights; }
  /// One row for each component.
  const RowMatrix<Double>& means() const { return gaussians_.means; }
  /// Of the run that was kept. Its objective is this model's weighted mean log density of the training rows.
  const Report& report() const { return report_; }
  /// The Bayesian information criterion on the training rows: -2 ln(likelihood) + parameters ln(rows). Less is better.
  double bic() const { return bic_; }

  /// A component's covariance as a full matrix, whatever its form. O(d^3).
  Eigen::MatrixXd covariance(Index component) const {
    detail::require(component >= 0 && component < components(), "GaussianMixture: there is no component ", component,
                    " among ", components());
    RowMatrix<Double> root = RowMatrix<Double>::Identity(features(), features());
    for (Index j = 0; j < features(); ++j) {
      color(component, root.row(j).data());
    }
    return root.transpose().lazyProduct(root);
  }

  /// The logarithm of the mixture's density at each query.
  template <SampleMatrix Queries>
  Vector<T> log_density(const Queries& Q) const {
    return detail::map_queries<T>(detail::SamplesOf<Queries>(Q), features(), blocks(), 1,
                                  [&](Rows<T> rows, OutputRows<T> out) { log_density_block(rows, out.data()); });
  }

  /// For each query, the probability that it came from each component.
  template <SampleMatrix Queries>
  Matrix<T> responsibilities(const Queries& Q) const {
    return detail::map_queries<T>(detail::SamplesOf<Queries>(Q), features(), blocks(), components(),
                                  [&](Rows<T> rows, OutputRows<T> out) {
                                    densities_.by_sample(rows, out);
                                    detail::softmax_rows(out);
                                    detail::check_mixture_reach(!out.col(0).hasNaN());
                                  });
  }

  /// For each query, the component with the largest responsibility, and the first of equals.
  template <SampleMatrix Queries>
  std::vector<int> predict(const Queries& Q) const {
    std::vector<int> winners(Q.rows());
    detail::for_each_query_block<T>(detail::SamplesOf<Queries>(Q), features(), blocks(),
                                    [&](Index first, Rows<T> rows) { assign(rows, &winners[first]); });
    return winners;
  }

  /// The same for one sample. It starts no threads and, after its first call on a thread, allocates nothing.
  template <SampleVector Query>
  int predict_one(const Query& x) const {
    const detail::OneRow<T> row(x);
    detail::check_width(row.size(), features());
    int winner = 0;
    assign(row.block(), &winner);
    return winner;
  }

  /// Independent draws from the mixture, one in each row.
  Matrix<T> sample(Index count, std::uint64_t seed = 0) const {
    detail::require(count >= 0, "GaussianMixture: cannot draw ", count, " samples");
    detail::Random random(seed);
    std::vector<double> cumulative(components());
    std::partial_sum(weights().begin(), weights().end(), cumulative.begin());
    Matrix<T> drawn(count, features());
    RowVector<Double> offset(features());
    for (Index row = 0; row < count; ++row) {
      const Index component =
          std::upper_bound(cumulative.begin(), cumulative.end() - 1, random.uniform()) - cumulative.begin();
      std::ranges::generate(std::span(offset.data(), offset.size()), [&] { return random.normal(); });
      color(component, offset.data());
      drawn.row(row) = (means().row(component) + offset).template cast<T>();
    }
    return drawn;
  }

  static std::string_view kind() { return "gaussian mixture"; }
  void write_to(Writer& out) const { out.put(gaussians_, constant_variance_, report_, bic_); }
  static GaussianMixtureModel read_from(Reader& in, Shape shape) {
    auto gaussians = detail::Gaussians<Double>::read_from(in, shape);
    in.expect(std::abs(gaussians.weights.sum() - 1) < 1e-6, "the weights of a mixture do not sum to 1");
    const double variance = in.between(0.0, detail::most_of<double>, "the variance of a constant feature");
    const auto report = in.get<Report>();
    const auto bic = in.get<double>();
    in.expect(report.iterations >= 0 && std::isfinite(report.objective) && !std::isnan(bic),
              "the report of a mixture is out of range");
    GaussianMixtureModel model(std::move(gaussians), variance, report, bic);
    in.expect(std::isfinite(model.level_), "the density of a mixture is out of range");
    return model;
  }

 private:
  detail::Blocks blocks() const { return {4 * detail::strip_multiple, densities_.row_work()}; }

  /// Undoes a component's whitening: turns independent unit normals into an offset from its mean.
  void color(Index component, double* values) const {
    const auto& whitenings = gaussians_.whitenings;
    for (Index j = 0; j < features(); ++j) {
      if (!whitenings.empty()) {
        values[j] -= whitenings[component % whitenings.size()].row(j).head(j).dot(Row<Double>(values, j));
      }
      const double scale = gaussians_.scales(component, j);
      values[j] *= scale > 0 ? 1 / scale : std::sqrt(constant_variance_);
    }
  }

  void log_density_block(Rows<T> rows, T* out) const {
    const detail::ScratchRows<T> joint(rows.rows(), components());
    densities_.by_sample(rows, joint.output());
    detail::softmax_rows(joint.output(), components(), out);
    for (Index row = 0; row < rows.rows(); ++row) {
      double common = level_;
      for (const Index j : constant_features_) {
        common -= std::pow((rows(row, j) - means()(0, j)) / std::sqrt(constant_variance_), 2) / 2;
      }
      // Every component's density has overflowed to 0 where the sum is NaN.
      out[row] = std::isnan(out[row]) ? -detail::infinity<T> : static_cast<T>(out[row] + common);
    }
  }

  void assign(Rows<T> rows, int* winners) const {
    const detail::ScratchRows<T> joint(rows.rows(), components());
    densities_.by_sample(rows, joint.output());
    for (Index row = 0; row < rows.rows(); ++row) {
      winners[row] = detail::argmax(joint.row(row), components());
      detail::check_mixture_reach(std::isfinite(joint.row(row)[winners[row]]));
    }
  }

  detail::Gaussians<Double> gaussians_;
  detail::LogDensities<T> densities_;
  // Features that were constant in training are the same in all components, and so count only in the density.
  std::vector<Index> constant_features_;
  double constant_variance_;
  double level_;
  Report report_;
  double bic_;
};

}  // namespace discern
