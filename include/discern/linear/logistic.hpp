#pragma once

#include <discern/core/concepts.hpp>
#include <discern/core/training_set.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/scorer.hpp>
#include <discern/simd/softmax.hpp>
#include <optional>
#include <string_view>
#include <utility>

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

/// Logistic regression: minimises |w|^2 / 2 - c sum(ln P(the row's class)), with biases that are not penalised.
///
/// Two classes share one hyperplane; more have one each, joined by the softmax. The rows may be sparse, and need no
/// scaling. See docs/linear.md for the cost.
struct Logistic {
  double c = 1;                           ///< Larger fits the training rows more closely.
  double tolerance = 1e-5;                ///< Ends once a step promises less than this fraction of the objective.
  std::optional<Index> max_iterations{};  ///< Newton steps. If it is unset, a fit that does not converge throws.

  template <Real Scalar, detail::LinearSamples Kind>
  LogisticScorer<Scalar> train(const TrainingSet<Scalar, Kind>& data) const {
    detail::NewtonLimits limits = detail::checked_newton_limits("Logistic", c, tolerance, max_iterations);
    if (data.classes > 2) {
      limits.reduction = 0.1;  // A softmax's line search often cuts the step short, which wastes a closer solution.
    }
    detail::check_linear_problem(data, "Logistic");
    const auto X = detail::make_design(data.X, detail::Passes::many);
    detail::Newton newton(X, detail::class_targets(data), 1, data.monitor);
    const Report report = newton.minimize(detail::LogLoss{c}, limits);
    detail::require_convergence("Logistic", report, max_iterations);
    return {newton.weights(), X.center(), report};
  }
};

}  // namespace discern
