#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/decision/held_out.hpp>
#include <discern/decision/min_risk.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// The rule of least risk under some priors, and how it fares on held-out rows.
template <Real T>
struct PriorTrial {
  Vector<T> priors;
  Matrix<T> weighted_loss;  ///< Each column times its class's new prior over its old one.
  Vector<T> class_risks;
};

/// Looks for the priors under which the rule of least risk has the least worst class risk.
template <Real T>
class PriorSearch {
  using Double = Precise<T>;

 public:
  /// The features of `data` are held-out posteriors under `model_priors`.
  PriorSearch(TrainingSet<T> data, Vector<Double> model_priors, Matrix<Double> loss)
      : data_(std::move(data)),
        model_priors_(std::move(model_priors)),
        loss_(std::move(loss)),
        class_weights_(data_.class_weights()) {}

  /// The least Bayes risk is concave in the priors, and the class risks are its gradient. So from equal priors, each
  /// move raises those of the classes that fare worse than the mean. The risks of finitely many rows move in jumps, so
  /// the step halves in stages, and each stage sets out from the best priors so far.
  PriorTrial<Double> run() const {
    constexpr int stages = 10;
    constexpr int moves = 16;
    PriorTrial<Double> best = attempt(Vector<Double>::Ones(data_.classes));
    for (int stage = 0; stage < stages; ++stage) {
      data_.monitor.update({.stage = "priors", .done = stage, .total = stages});
      const double step = std::ldexp(4.0, -stage);
      PriorTrial<Double> trial = best;
      for (int move = 0; move < moves; ++move) {
        const double mean = trial.priors.dot(trial.class_risks);
        const double most_excess = trial.class_risks.maxCoeff() - mean;
        if (most_excess <= 0) {
          break;
        }
        for (Index label = 0; label < data_.classes; ++label) {
          trial.priors(label) *= std::exp(step * std::max(trial.class_risks(label) - mean, 0.0) / most_excess);
        }
        trial = attempt(trial.priors);
        if (trial.class_risks.maxCoeff() < best.class_risks.maxCoeff()) {
          best = trial;
        }
      }
    }
    return best;
  }

 private:
  PriorTrial<Double> attempt(const Vector<Double>& masses) const {
    const Vector<Double> priors = masses / masses.sum();
    PriorTrial<Double> trial{priors, loss_ * priors.cwiseQuotient(model_priors_).asDiagonal(),
                             Vector<Double>::Zero(data_.classes)};
    const NegatedRisks<T> risks(trial.weighted_loss);
    std::vector<int> decisions(data_.rows());
    parallel_blocks(data_.rows(), {1024, data_.classes * (data_.classes + 32)}, [&](Index first, Index count) {
      const ScratchRows<T> scores(count, data_.classes);
      data_.X.with_rows(first, count, [&](const Rows<T>& rows) { risks.compute(rows, scores.output()); });
      for (Index i = 0; i < count; ++i) {
        decisions[first + i] = argmax(scores.row(i), data_.classes);
      }
    });
    for (Index row = 0; row < data_.rows(); ++row) {
      trial.class_risks(data_.y[row]) += data_.weight(row) * loss_(decisions[row], data_.y[row]);
    }
    trial.class_risks.array() /= Row<Double>(class_weights_.data(), data_.classes).transpose().array();
    return trial;
  }

  TrainingSet<T> data_;
  Vector<Double> model_priors_;
  Matrix<Double> loss_;
  std::vector<double> class_weights_;
};

/// The priors behind a scorer's probabilities: its own if it names them, or else the classes' shares of the rows.
template <class S, Real T, class Kind>
Eigen::VectorXd priors_behind(const S& scorer, const TrainingSet<T, Kind>& data) {
  if constexpr (requires { scorer.priors(); }) {
    require(scorer.priors().minCoeff() > 0, "Minimax: the trainer gives a class a prior of 0, so it can never win");
    return scorer.priors();
  } else {
    const Vector<Precise<T>> totals = Vector<Precise<T>>::Map(data.class_weights().data(), data.classes);
    return totals / totals.sum();
  }
}

template <class S>
class MinimaxScorer : public LeastRiskScorer<S> {
 public:
  MinimaxScorer(LeastRiskScorer<S> rule, Eigen::VectorXd priors, Eigen::VectorXd class_risks)
      : LeastRiskScorer<S>(std::move(rule)), priors_(std::move(priors)), class_risks_(std::move(class_risks)) {}

  /// The least favourable priors.
  const Eigen::VectorXd& priors() const { return priors_; }
  /// Each class's mean loss on its held-out rows.
  const Eigen::VectorXd& class_risks() const { return class_risks_; }

  static std::string_view kind() { return "minimax"; }
  void write_to(Writer& out) const
    requires Savable<S>
  {
    LeastRiskScorer<S>::write_to(out);
    out.put(priors_, class_risks_);
  }
  static MinimaxScorer read_from(Reader& in, Shape shape) {
    return {LeastRiskScorer<S>::read_from(in, shape), in.matrix<Eigen::VectorXd>(shape.classes, 1, "a prior"),
            in.matrix<Eigen::VectorXd>(shape.classes, 1, "a class's risk")};
  }

 private:
  Eigen::VectorXd priors_;
  Eigen::VectorXd class_risks_;
};

}  // namespace detail

/// Makes the worst class's risk least, so that the risk is bounded whatever the classes' shares turn out to be.
///
/// It is the rule of least risk under the least favourable priors, which it finds on held-out rows. Its scores are the
/// negated risks under those priors, up to a positive factor for each row. It costs `folds` + 1 fits.
template <class T>
struct Minimax {
  T trainer{};             ///< Any trainer with probabilities.
  Eigen::MatrixXd loss{};  ///< As for `MinRisk`. By default every error costs 1.
  Index folds = 5;         ///< For the held-out probabilities.
  std::uint64_t seed = 0;  ///< Deals the rows into folds.

  bool takes_missing() const { return detail::takes_missing(trainer); }

  template <Real Scalar, class Kind>
    requires Trainer<T, Scalar, Kind>
  auto train(const TrainingSet<Scalar, Kind>& data) const {
    static_assert(ProbabilisticTrainer<T, Scalar, Kind>, "Minimax needs a trainer that gives probabilities");
    const Eigen::MatrixXd costs =
        loss.size() > 0 ? loss : Eigen::MatrixXd(1 - Eigen::MatrixXd::Identity(data.classes, data.classes).array());
    detail::check_loss(costs, data.classes, "Minimax");
    auto scorer = trainer.train(data);
    const detail::PriorSearch<Scalar> search(
        detail::held_out_answers<detail::HeldOut::probabilities>(trainer, data, folds, seed, "Minimax"),
        detail::priors_behind(scorer, data), costs);
    const auto best = search.run();
    return detail::MinimaxScorer<decltype(scorer)>({std::move(scorer), best.weighted_loss}, best.priors,
                                                   best.class_risks);
  }
};

}  // namespace discern
