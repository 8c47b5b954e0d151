#pragma once

#include <discern/core/fit.hpp>
#include <discern/semisupervised/labelled_rows.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// The last round's scorer, with the report of the rounds in place of its own.
template <class S>
class SelfTrainedScorer : public S {
 public:
  template <class Label>
  using Model = ClassifierModel<SelfTrainedScorer, Label>;

  SelfTrainedScorer(S last, const Report& report) : S(std::move(last)), report_(report) {}

  /// The rounds that added labels, and as the objective, the number of rows that are left without one.
  const Report& report() const { return report_; }

  static std::string_view kind() { return "self-training"; }
  void write_to(Writer& out) const
    requires Savable<S>
  {
    out.record<S>(*this);
    out.put(report_);
  }
  static SelfTrainedScorer read_from(Reader& in, Shape shape) { return {in.record<S>(shape), in.get<Report>()}; }

 private:
  Report report_;
};

}  // namespace detail

/// Learns from few labels by trusting its own confident answers.
///
/// Each round fits the trainer to the rows that have a label, and then labels the rows that it is sure of. A label
/// that is given is never changed. It has converged when a round adds none.
template <class T>
struct SelfTraining {
  static constexpr bool semisupervised = true;

  T trainer{};                   ///< Any trainer with probabilities.
  double min_probability = 0.9;  ///< For a row to get a label. Less spreads labels further, and mistakes with them.
  Index max_rounds = 30;         ///< Each costs a fit.

  bool takes_missing() const { return detail::takes_missing(trainer); }

  template <Real Scalar, class Kind>
    requires Trainer<T, Scalar, Kind>
  auto train(TrainingSet<Scalar, Kind> data) const {
    static_assert(ProbabilisticTrainer<T, Scalar, Kind>, "SelfTraining needs a trainer that gives probabilities");
    detail::require(min_probability >= 0 && min_probability <= 1, "SelfTraining: min_probability = ", min_probability,
                    ", but it must lie between 0 and 1");
    detail::require(max_rounds >= 0, "SelfTraining: max_rounds = ", max_rounds, ", but it must not be negative");
    for (Index round = 0;; ++round) {
      const auto [labelled, open] = detail::split_by_label(data, "SelfTraining");
      auto scorer = trainer.train(data.subset(labelled));
      const bool converged = open.empty() || label_confident_rows(scorer, open, data) == 0;
      if (converged || round == max_rounds) {
        return detail::SelfTrainedScorer<decltype(scorer)>(std::move(scorer),
                                                           {round, static_cast<double>(open.size()), converged});
      }
      data.monitor.update({.stage = "rounds", .done = round + 1, .total = max_rounds});
    }
  }

 private:
  /// Returns how many of the `open` rows got a label.
  template <class S, Real Scalar, class Kind>
  Index label_confident_rows(const S& scorer, const std::vector<Index>& open, TrainingSet<Scalar, Kind>& data) const {
    const Matrix<Scalar> probabilities =
        detail::probability_all(scorer, data.X.subset(open), data.features(), data.classes);
    Index added = 0;
    for (Index i = 0; i < probabilities.rows(); ++i) {
      int label = 0;
      if (probabilities.row(i).maxCoeff(&label) >= static_cast<Scalar>(min_probability)) {
        data.y[open[i]] = label;
        ++added;
      }
    }
    return added;
  }
};

}  // namespace discern
