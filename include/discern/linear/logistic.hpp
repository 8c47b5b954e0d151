#pragma once

#include <concepts>
#include <discern/core/concepts.hpp>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/scorer.hpp>
#include <discern/linear/streamed_newton.hpp>
#include <discern/simd/softmax.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// A linear model whose scores are logits, and which therefore has probabilities too.
template <Real T>
class LogisticScorer : public LinearScorer<T> {
 public:
  using LinearScorer<T>::LinearScorer;

  template <class Block>
    requires Scorer<LinearScorer<T>, Block>
  void probability_block(const Block& rows, OutputRows<T> probabilities) const {
    this->score_block(rows, probabilities);
    if (probabilities.cols() == 2) {
      probabilities.col(0).setZero();  // The one hyperplane's value is the whole log-odds.
    }
    detail::softmax_rows(probabilities);
  }

  static std::string_view kind() { return "logistic"; }
  static LogisticScorer read_from(Reader& in, Shape shape) {
    return LogisticScorer(LinearScorer<T>::read_from(in, shape));
  }

 private:
  explicit LogisticScorer(LinearScorer<T> logits) : LinearScorer<T>(std::move(logits)) {}
};

namespace detail {

/// The rows are in memory, in one process or in a team.
template <class Data>
LogisticScorer<typename Data::Scalar> resident_logistic(const Data& data, LogLoss loss, NewtonLimits limits) {
  check_linear_problem(data, "Logistic");
  const auto classes = static_cast<int>(class_count(data));
  if (classes > 2) {
    limits.reduction = 0.1;  // A softmax's line search often cuts the step short, which wastes a closer solution.
    limits.flatness = 0.6;   // Each of its tries costs as much as a product with the Hessian.
  }
  const auto X = resident_design(data);
  Newton newton(X, class_targets(*data.resident(), classes), 1, data.monitor, data.team());
  const Report report = newton.minimize(loss, limits);
  return {newton.weights(), X.center(), report};
}

/// The first pass draws a sample, for which there is room for this many values. It may turn out to hold all rows.
template <Real T>
LogisticScorer<T> streamed_logistic(const TrainingStream<T>& data, LogLoss loss, const NewtonLimits& limits,
                                    Index room = Index{1} << 23) {
  RowSampler<T> sampler(data.features(), room);
  const std::vector<int> arrivals = offer_by_weight(data, sampler);
  if (sampler.has_all_rows()) {
    return resident_logistic(std::move(sampler).sample(arrivals, data.monitor), loss, limits);
  }
  check_linear_problem(data, "Logistic");
  StreamedNewton<T> newton(data, std::move(sampler).sample(arrivals, data.monitor.silent()), loss, room);
  const Report report = newton.minimize(limits);
  return {newton.weights(), newton.center(), report};
}

}  // namespace detail

/// Logistic regression: minimises |w|^2 / 2 - c sum(ln P(the row's class)), with biases that are not penalised.
///
/// Two classes share one hyperplane; more have one each, joined by the softmax. The rows may be sparse, and need no
/// scaling. See docs/linear.md for the cost.
struct Logistic {
  double c = 1;  ///< Larger fits the training rows more closely.
  /// The fraction of the objective that may be left to gain. With this or less, a fit in double goes on to the minimum
  /// itself, so that a matrix, a file and an MPI job give the same model.
  double tolerance = 1e-5;
  std::optional<Index> max_iterations{};  ///< Newton steps. If it is unset, a fit that does not converge throws.

  template <RowSource Data, class Scalar = typename Data::Scalar>
  LogisticScorer<Scalar> train(const Data& data) const {
    const detail::NewtonLimits limits = checked_limits(std::same_as<Scalar, double>);
    if constexpr (std::same_as<Data, TrainingStream<Scalar>>) {
      if (!data.resident()) {
        return converged(detail::streamed_logistic(data, {c}, limits));
      }
    }
    return converged(detail::resident_logistic(data, {c}, limits));
  }

  /// With more than 2048 columns it ends at the tolerance in any case.
  template <Real Scalar>
  LogisticScorer<Scalar> train(const SparseTrainingSet<Scalar>& data) const {
    const bool precise = std::same_as<Scalar, double> && data.features() <= 2048;
    return converged(detail::resident_logistic(data, {c}, checked_limits(precise)));
  }

 private:
  detail::NewtonLimits checked_limits(bool precise) const {
    detail::NewtonLimits limits = detail::checked_newton_limits("Logistic", c, tolerance, max_iterations);
    limits.polish = precise && tolerance <= Logistic{}.tolerance;
    return limits;
  }

  template <Real Scalar>
  LogisticScorer<Scalar> converged(LogisticScorer<Scalar> model) const {
    detail::require_convergence("Logistic", model.report(), max_iterations);
    return model;
  }
};

}  // namespace discern
