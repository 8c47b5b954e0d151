#pragma once

#include <cmath>
#include <concepts>
#include <discern/bayes/decision_theory.hpp>
#include <discern/bayes/gaussian.hpp>
#include <discern/bayes/mixture_likelihoods.hpp>
#include <discern/bayes/multinomial.hpp>
#include <discern/bayes/parzen.hpp>
#include <discern/core/fit.hpp>
#include <discern/simd/softmax.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discern {

/// A density that is fitted to all classes at once. `learn_classes(data)` returns an object whose
/// `log_likelihood_block(rows, out)` writes each row's log density in each class, up to a term that is the same for all
/// classes. It keeps the contract of `score_block`.
template <class D, class Scalar = double, class Kind = Samples<Scalar>>
concept JointDensity =
    requires(const D& density, const TrainingSet<Scalar, Kind>& data) { density.learn_classes(data); };

/// A density that is fitted to each class alone. `learn(data)` gets the rows of one class, and returns an object whose
/// `log_density(x)` is a number.
template <class D, class Scalar = double>
concept SingleDensity = requires(const D& density, const TrainingSet<Scalar>& data, const Row<Scalar>& x) {
  { density.learn(data).log_density(x) } -> std::convertible_to<double>;
};

namespace detail {

/// One fitted density for each class.
template <Real T, class Fitted>
class SeparateLikelihoods {
 public:
  using Scalar = T;

  explicit SeparateLikelihoods(std::vector<Fitted> densities) : densities_(std::move(densities)) {}

  /// The fitted densities, in the order of the classes.
  const std::vector<Fitted>& densities() const { return densities_; }

  void log_likelihood_block(Rows<T> rows, OutputRows<T> out) const {
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index label = 0; label < out.cols(); ++label) {
        out(row, label) = static_cast<T>(densities_[label].log_density(row_of(rows, row)));
      }
    }
  }

 private:
  std::vector<Fitted> densities_;
};

template <Real T, class Kind, JointDensity<T, Kind> D>
auto learn_likelihoods(const D& density, const TrainingSet<T, Kind>& data) {
  return density.learn_classes(data);
}

/// A density takes streams if its `learn_classes` takes any `RowSource`.
template <Real T, class D>
auto learn_likelihoods(const D& density, const TrainingStream<T>& data) -> decltype(density.learn_classes(data)) {
  return density.learn_classes(data);
}

template <Real T, SingleDensity<T> D>
auto learn_likelihoods(const D& density, const TrainingSet<T>& data) {
  std::vector<decltype(density.learn(data))> densities;
  for (const std::vector<Index>& rows : data.rows_by_class()) {
    data.monitor.update({.stage = "classes", .done = std::ssize(densities), .total = data.classes});
    densities.push_back(density.learn(unlabelled_rows(data, rows)));
  }
  return SeparateLikelihoods<T, decltype(density.learn(data))>(std::move(densities));
}

/// Bayes's rule on blocks of rows, dense or sparse as the likelihoods take them.
template <class Likelihoods>
class BayesScorer : public Likelihoods {
 public:
  using Scalar = typename Likelihoods::Scalar;

  template <class Block>
  static constexpr bool takes = requires(const Likelihoods& own, const Block& rows, OutputRows<Scalar> out) {
    own.log_likelihood_block(rows, out);
  };

  BayesScorer(Likelihoods likelihoods, Vector<Precise<Scalar>> priors)
      : Likelihoods(std::move(likelihoods)), priors_(std::move(priors)), log_priors_(priors_.size()) {
    for (Index label = 0; label < priors_.size(); ++label) {
      log_priors_(label) = static_cast<Scalar>(std::log(priors_(label)));
    }
  }

  /// In the order of the classes.
  const Vector<Precise<Scalar>>& priors() const { return priors_; }

  template <class Block>
    requires takes<Block>
  void score_block(const Block& rows, OutputRows<Scalar> scores) const {
    log_joint_block(rows, scores);
    log_softmax_rows(scores);
    check_posteriors(scores);
  }

  template <class Block>
    requires takes<Block>
  void probability_block(const Block& rows, OutputRows<Scalar> probabilities) const {
    log_joint_block(rows, probabilities);
    softmax_rows(probabilities);
    check_posteriors(probabilities);
  }

  /// Normalising would not change the winner.
  template <class Block>
    requires takes<Block>
  void predict_block(const Block& rows, std::span<int> winners) const {
    const ScratchRows<Scalar> joint(rows.rows(), priors_.size());
    log_joint_block(rows, joint.output());
    for (Index row = 0; row < rows.rows(); ++row) {
      winners[row] = argmax(joint.row(row), priors_.size());
      check_reach(std::isfinite(joint.row(row)[winners[row]]));
    }
  }

  static std::string kind()
    requires Savable<Likelihoods>
  {
    return concat("Bayes: ", Likelihoods::kind());
  }
  void write_to(Writer& out) const
    requires Savable<Likelihoods>
  {
    out.put(priors_);
    Likelihoods::write_to(out);
  }
  static BayesScorer read_from(Reader& in, Shape shape) {
    auto priors = in.matrix<Vector<Precise<Scalar>>>(shape.classes, 1, "a prior");
    in.expect((priors.array() >= 0).all() && std::abs(priors.sum() - 1) <= 1e-5, "the priors are no probabilities");
    return {Likelihoods::read_from(in, shape), std::move(priors)};
  }

 private:
  template <class Block>
  void log_joint_block(const Block& rows, OutputRows<Scalar> out) const {
    this->log_likelihood_block(rows, out);
    out.rowwise() += log_priors_;
  }

  static void check_posteriors(OutputRows<Scalar> block) { check_reach(!block.col(0).hasNaN()); }
  static void check_reach(bool within) {
    require(within, "Bayes: a query lies too far from the training data: its density is 0 in every class");
  }

  Vector<Precise<Scalar>> priors_;
  RowVector<Scalar> log_priors_;
};

}  // namespace detail

/// What `Bayes` takes as its density.
template <class D>
concept ClassDensity = requires(const D& density, const TrainingSet<double>& data) {
  detail::learn_likelihoods(density, data);
} || requires(const D& density, const TrainingSet<float>& data) { detail::learn_likelihoods(density, data); };

/// Labels a sample by the largest posterior: a class's prior times its density at the sample, normalised.
///
/// No rule errs less if the densities are right. Scores are log posteriors.
template <ClassDensity D = Gaussian>
struct Bayes {
  D density{};       ///< `Gaussian`, `GaussianMixture`, `Parzen`, `Multinomial`, or a `SingleDensity` of your own.
  Numbers priors{};  ///< One for each class, in sorted order, summing to 1. By default the classes' shares of the rows.

  template <class Data>
    requires requires(const D& own, const Data& data) { detail::learn_likelihoods(own, data); }
  auto train(const Data& data) const {
    if (data.resident()) {
      check_priors(class_count(data));
    }
    auto likelihoods = detail::learn_likelihoods(density, data);
    check_priors(class_count(data));  // A file has shown its classes only now.
    const Numbers masses = priors.empty() ? Numbers(data.class_weights()) : priors;
    const auto shares = Vector<detail::Precise<Data>>::Map(masses.data(), std::ssize(masses));
    return detail::BayesScorer(std::move(likelihoods), shares / shares.sum());
  }

 private:
  void check_priors(Index classes) const {
    if (!priors.empty()) {
      detail::check_distribution(priors, classes, "Bayes", "priors");
    }
  }
};

}  // namespace discern
