#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/core/random.hpp>
#include <discern/decision/held_out.hpp>
#include <discern/decision/wrapping_scorer.hpp>
#include <discern/features/weighted_values.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// How many held-out negatives a threshold may let through, and the chance that it then keeps the bound.
struct Allowance {
  Index exceedances;
  double confidence;
};

/// A threshold that k of n fresh negatives exceed breaks the bound with probability P(Binomial(n, rate) <= k) at most
/// (Tong, Feng and Li, 2018). This gives the largest k that reaches `confidence`, or 0 if none does.
inline Allowance allowance_for(Index n, double rate, double confidence) {
  double log_term = static_cast<double>(n) * std::log1p(-rate);
  Allowance allowed{0, -std::expm1(log_term)};
  for (Index k = 1; k < n; ++k) {
    log_term += std::log(static_cast<double>(n - k + 1) / static_cast<double>(k) * rate / (1 - rate));
    const double next = allowed.confidence - std::exp(log_term);
    if (next < confidence) {
      break;
    }
    allowed = {k, next};
  }
  return allowed;
}

/// The second class's score less the first's, kept so small that the difference of two is finite.
template <Real T>
T positive_lead(T negative, T positive) {
  constexpr T largest = std::numeric_limits<T>::max() / 2;
  return positive == negative ? 0 : std::clamp(positive - negative, -largest, largest);  // Both may be infinite.
}

template <class S>
class NeymanPearsonScorer : public WrappingScorer<S> {
 public:
  using Scalar = typename S::Scalar;

  NeymanPearsonScorer(S inner, Scalar threshold, double confidence)
      : WrappingScorer<S>(std::move(inner)), threshold_(threshold), confidence_(confidence) {}

  /// A sample is positive if the trainer's score for `classes()[1]` leads that for `classes()[0]` by more than this.
  Scalar threshold() const { return threshold_; }
  /// The least probability, over the draw of the training rows, that this model keeps the bound.
  double confidence() const { return confidence_; }

  template <class Block>
    requires Scorer<S, Block>
  void score_block(const Block& rows, OutputRows<Scalar> scores) const {
    this->wrapped().score_block(rows, scores);
    for (Index row = 0; row < scores.rows(); ++row) {
      scores(row, 1) = positive_lead(scores(row, 0), scores(row, 1)) - threshold_;
      scores(row, 0) = 0;  // A tie goes to the first class, which keeps the bound.
    }
  }

  static std::string_view kind() { return "neyman-pearson"; }
  void write_to(Writer& out) const
    requires Savable<S>
  {
    out.record(this->wrapped());
    out.put(threshold_, confidence_);
  }
  static NeymanPearsonScorer read_from(Reader& in, Shape shape) {
    in.expect(shape.classes == 2, "a threshold needs two classes");
    return {in.record<S>(shape), in.finite<Scalar>("the threshold"), in.between(0.0, 1.0, "the confidence")};
  }

 private:
  Scalar threshold_;
  double confidence_;
};

}  // namespace detail

/// Misses the fewest positives while the false-positive rate on new data stays within a bound.
///
/// The positive class is `classes()[1]`. About half of the negative rows are kept from the trainer, and their scores
/// set the threshold. The model is not fitted again afterwards, so the guarantee holds for any trainer and any data.
template <class T>
struct NeymanPearson {
  T trainer{};                            ///< Any trainer. Finely graded scores miss the fewest.
  double max_false_positive_rate = 0.05;  ///< The share of negatives that may be called positive.
  /// The chance that the fitted model keeps the bound. By default 0.95, or as near as few rows allow, as long as the
  /// bound still holds on average. A value that is set is reached, or `fit` throws.
  std::optional<double> confidence{};
  std::uint64_t seed = 0;  ///< Picks the held-out rows.

  bool takes_missing() const { return detail::takes_missing(trainer); }

  template <Real Scalar, class Kind>
    requires Trainer<T, Scalar, Kind>
  auto train(const TrainingSet<Scalar, Kind>& data) const {
    using detail::require;
    require(data.classes == 2, "NeymanPearson: it needs exactly two classes, but there are ", data.classes);
    require(max_false_positive_rate > 0 && max_false_positive_rate < 1,
            "NeymanPearson: max_false_positive_rate = ", max_false_positive_rate,
            ", but it must lie strictly between 0 and 1");
    require(wanted_confidence() > 0 && wanted_confidence() < 1, "NeymanPearson: confidence = ", wanted_confidence(),
            ", but it must lie strictly between 0 and 1");

    const std::vector<Index> held_out = pick_held_out(data.rows_by_class()[0]);
    const Index count = effective_count(data, held_out);
    require(static_cast<double>(count) >= fewest_rows(), "NeymanPearson: the weights are so uneven that the ",
            held_out.size(), " held-out negative rows count as ", count, ", but the bound needs ", fewest_rows());
    auto scorer = detail::train_without(trainer, data, held_out);
    const Matrix<Scalar> scores = detail::score_all(scorer, data.X.subset(held_out), data.features(), 2);
    require(!scores.hasNaN(), "NeymanPearson: the scores of a held-out row overflow: scale the data down");
    std::vector<detail::WeightedValue<Scalar>> leads;
    for (Index i = 0; i < scores.rows(); ++i) {
      leads.push_back({detail::positive_lead(scores(i, 0), scores(i, 1)), data.weight(held_out[i])});
    }
    const auto allowed = detail::allowance_for(count, max_false_positive_rate, wanted_confidence());
    const double share = static_cast<double>(allowed.exceedances) / static_cast<double>(count);
    return detail::NeymanPearsonScorer(std::move(scorer), detail::least_exceeded_by(share, std::move(leads)),
                                       allowed.confidence);
  }

 private:
  double wanted_confidence() const { return confidence.value_or(0.95); }

  /// The held-out negatives whose largest score is a threshold with the wanted confidence.
  double confident_rows() const {
    return std::ceil(std::log1p(-wanted_confidence()) / std::log1p(-max_false_positive_rate));
  }
  /// The fewest that will do. A new negative exceeds the largest of n with probability 1 / (n + 1).
  double fewest_rows() const { return confidence ? confident_rows() : std::ceil(1 / max_false_positive_rate - 1); }

  /// Half of the negatives, up to two thirds if the confidence needs them, and no more than pin the rate down well.
  template <class = void>
  std::vector<Index> pick_held_out(std::vector<Index> negatives) const {
    const auto all = static_cast<double>(negatives.size());
    const double most = std::floor(all * 2 / 3);
    detail::require(most >= fewest_rows(), "NeymanPearson: max_false_positive_rate = ", max_false_positive_rate,
                    " needs at least ", std::ceil(fewest_rows() * 3 / 2), " negative rows, but there are only ",
                    negatives.size(), confidence ? ": raise the rate or lower the confidence" : ": raise the rate");
    const double usual = std::min(all / 2, 1000 / max_false_positive_rate);
    detail::Random(seed).shuffle(std::span(negatives));
    negatives.resize(static_cast<std::size_t>(std::min(std::max(usual, confident_rows()), most)));
    return negatives;
  }

  /// The number of equal rows that would tell as much as these do with their weights (Kish's effective sample size).
  template <class Data>
  static Index effective_count(const Data& data, std::span<const Index> rows) {
    Eigen::Array<detail::Precise<Data>, Eigen::Dynamic, 1> weights(rows.size());
    std::ranges::transform(rows, weights.begin(), [&](Index row) { return data.weight(row); });
    weights /= weights.maxCoeff();
    return static_cast<Index>(weights.sum() * weights.sum() / weights.square().sum());
  }
};

}  // namespace discern
