#pragma once

#include <algorithm>
#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/decision/novelty.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// The trainer's own scorer, which can also decline.
template <class S>
class RejectScorer : public S {
 public:
  using Scalar = typename S::Scalar;
  template <class Label>
  using Model = ClassifierModel<RejectScorer, Label>;

  RejectScorer(S inner, double min_probability, std::optional<NoveltyTest<Scalar>> novelty)
      : S(std::move(inner)), min_probability_(static_cast<Scalar>(min_probability)), novelty_(std::move(novelty)) {}

  static std::string_view kind() { return "reject"; }
  void write_to(Writer& out) const
    requires Savable<S>
  {
    out.record<S>(*this);
    out.put(min_probability_, novelty_);
  }
  static RejectScorer read_from(Reader& in, Shape shape) {
    return {in.record<S>(shape), in.between<Scalar>(0, 1, "the least probability"),
            in.get<bool>() ? std::optional<NoveltyTest<Scalar>>(std::in_place, in, shape) : std::nullopt};
  }

  /// The distance to the training rows is not defined for a row with gaps.
  static bool takes_missing() { return false; }

  /// Writes each row's winning class, or `rejected`.
  void decide_block(Rows<Scalar> rows, Index classes, std::span<int> decisions) const {
    std::fill(decisions.begin(), decisions.end(), 0);
    if (novelty_) {
      novelty_->for_each_novel(rows, [&](Index row) { decisions[row] = rejected; });
    }
    // The trainer's scorer sees only the familiar rows: one that lies far enough away could make it throw.
    const ScratchRows<Scalar> familiar(rows.rows(), rows.cols());
    const Scratch<int> winners(rows.rows());
    Index count = 0;
    for (Index row = 0; row < rows.rows(); ++row) {
      if (decisions[row] != rejected) {
        familiar.output().row(count++) = rows.row(row);
      }
    }
    if (count > 0) {
      decide_familiar(Rows<Scalar>(familiar.data(), count, rows.cols()), classes, winners.span().first(count));
    }
    for (const int* winner = winners.data(); int& decision : decisions) {
      decision = decision == rejected ? rejected : *winner++;
    }
  }

 private:
  void decide_familiar(Rows<Scalar> rows, Index classes, std::span<int> decisions) const {
    detail::predict_block(static_cast<const S&>(*this), rows, classes, decisions);
    if constexpr (ProbabilisticScorer<S>) {
      if (min_probability_ > 0) {
        const ScratchRows<Scalar> probabilities(rows.rows(), classes);
        this->probability_block(rows, probabilities.output());
        for (Index row = 0; row < rows.rows(); ++row) {
          if (probabilities.row(row)[decisions[row]] < min_probability_) {
            decisions[row] = rejected;
          }
        }
      }
    }
  }

  Scalar min_probability_;
  std::optional<NoveltyTest<Scalar>> novelty_;
};

}  // namespace detail

/// Lets a classifier decline: the model's `decide` gives no label to a sample that is ambiguous or like none seen.
///
/// Probabilities alone cannot show a class that was never seen, since they sum to 1 however far away a sample lies. So
/// novelty is the distance to the nearest training row, and the model keeps those rows.
template <class T>
struct Reject {
  T trainer{};
  /// A sample whose best probability is lower gets no label. Above 0, the trainer must give probabilities.
  double min_probability = 0;
  /// A sample gets no label if it lies further from the training rows than all but this share of them lie from the
  /// others. So about this share of ordinary samples is lost. With 0, no sample is novel and no row is kept.
  double novelty_rate = 0.01;
  /// Measures that distance in each feature's deviations. Turn it off where all features share a unit, as pixels do.
  bool standardize = true;
  std::uint64_t seed = 0;  ///< Picks the rows that set the distance, when there are very many.

  template <Real Scalar>
    requires Trainer<T, Scalar>
  auto train(const TrainingSet<Scalar>& data) const {
    using detail::require;
    require(min_probability >= 0 && min_probability <= 1, "Reject: min_probability = ", min_probability,
            ", but it must lie between 0 and 1");
    require(novelty_rate >= 0 && novelty_rate < 1, "Reject: novelty_rate = ", novelty_rate,
            ", but it must be at least 0 and below 1");
    std::optional<detail::NoveltyTest<Scalar>> novelty;
    if (novelty_rate > 0) {
      require(data.rows() >= 2, "Reject: one training row cannot show how far is far: set novelty_rate = 0");
      novelty.emplace(detail::with_copies_merged(data), novelty_rate, standardize, seed);
    }
    auto scorer = trainer.train(data);
    require(min_probability == 0 || detail::has_probabilities<Rows<Scalar>>(scorer),
            "Reject: min_probability = ", min_probability,
            ", but the trainer gives no probabilities: wrap it in Calibrated");
    return detail::RejectScorer<decltype(scorer)>(std::move(scorer), min_probability, std::move(novelty));
  }
};

}  // namespace discern
