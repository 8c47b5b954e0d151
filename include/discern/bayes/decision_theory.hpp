#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/concepts.hpp>
#include <discern/core/error.hpp>
#include <discern/core/input.hpp>
#include <discern/core/labels.hpp>
#include <numeric>
#include <string_view>

/// \file
/// Bayes's rule and the risks of decisions, on plain numbers.

namespace discern {
namespace detail {

/// Throws unless there is one value for each class, and they are probabilities that sum to 1 up to rounding.
inline void check_distribution(const Numbers& values, Index classes, std::string_view caller, std::string_view name) {
  require(std::ssize(values) == classes, caller, ": there are ", values.size(), " ", name, " for ", classes,
          " classes");
  for (const double value : values) {
    require(value >= 0, caller, ": one of the ", name, " is ", value, ", but they must lie between 0 and 1");
  }
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  require(std::abs(sum - 1) <= 1e-5, caller, ": the ", name, " sum to ", sum, ", but must sum to 1");
}

}  // namespace detail

/// Each class's probability given a sample, from its prior and the sample's likelihood in it.
inline Eigen::VectorXd posteriors(const Numbers& priors, const Numbers& likelihoods) {
  detail::check_distribution(priors, std::ssize(likelihoods), "posteriors", "priors");
  Eigen::VectorXd joint(priors.size());  // In logarithms at first, since a product of small numbers can vanish.
  double largest = -detail::infinity<double>;
  for (Index i = 0; i < joint.size(); ++i) {
    detail::require(std::isfinite(likelihoods[i]) && likelihoods[i] >= 0, "posteriors: likelihood ", i, " is ",
                    likelihoods[i], ", but it must be finite and not negative");
    joint(i) = std::log(priors[i]) + std::log(likelihoods[i]);
    largest = std::max(largest, joint(i));
  }
  detail::require(std::isfinite(largest), "posteriors: every class has a prior or a likelihood of 0");
  double sum = 0;
  for (Index i = 0; i < joint.size(); ++i) {
    joint(i) = std::exp(joint(i) - largest);
    sum += joint(i);
  }
  for (Index i = 0; i < joint.size(); ++i) {
    joint(i) /= sum;
  }
  return joint;
}

/// The expected loss of each decision, where `loss(i, j)` is the cost of deciding i when the truth is class j. The
/// matrix may have more rows than classes, such as one for declining to decide.
template <DenseMatrix Loss>
Eigen::VectorXd conditional_risks(const Loss& loss, const Numbers& posterior) {
  detail::check_distribution(posterior, loss.cols(), "conditional_risks", "posteriors");
  detail::require(loss.allFinite(), "conditional_risks: every loss must be finite");
  return loss.matrix().template cast<double>().lazyProduct(
      Vector<detail::Precise<Loss>>::Map(posterior.data(), loss.cols()));
}

/// The mean of 1 - the largest posterior over the rows of `X`. It needs no labels: if the model is right and the rows
/// are a fair sample, it estimates the least error rate that any classifier can have.
template <class C, SampleMatrix Input>
  requires requires(const C& model, const Input& X) { model.probabilities(X); }
double bayes_error(const C& model, const Input& X) {
  detail::require(X.rows() > 0, "bayes_error: there are no rows");
  auto shares = model.probabilities(X);
  double sum = 0;
  for (Index row = 0; row < shares.rows(); ++row) {
    // The other classes' sum keeps the digits of a small error, which 1 - the largest would round away.
    Index best = 0;
    shares.row(row).maxCoeff(&best);
    shares(row, best) = 0;
    sum += shares.row(row).sum();
  }
  return sum / static_cast<double>(shares.rows());
}

}  // namespace discern
