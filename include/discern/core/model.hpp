#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/concepts.hpp>
#include <discern/core/error.hpp>
#include <discern/core/input.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/misuse.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// The class that a scorer's `decide_block` gives a row that it declines.
inline constexpr int rejected = -1;

template <class S>
concept Declines = requires(const S& scorer, const Rows<typename S::Scalar>& rows, std::span<int> decisions) {
  scorer.decide_block(rows, Index{}, decisions);
};

/// The position of the largest score, and the first of equals.
template <Real Scalar>
int argmax(const Scalar* scores, Index count) {
  Index best = 0;
  Scalar largest = scores[0];
  bool ordered = true;
  for (Index i = 0; i < count; ++i) {
    ordered &= !std::isnan(scores[i]);
    best = scores[i] > largest ? i : best;
    largest = std::max(largest, scores[i]);
  }
  require(ordered, "a query's scores overflow: it lies too far from the training data");
  return static_cast<int>(best);
}

/// Each row's winning class: the scorer's own choice if it makes one, or else the argmax of its scores.
template <class S, class Block>
void predict_block(const S& scorer, const Block& rows, Index classes, std::span<int> winners) {
  if constexpr (requires { scorer.predict_block(rows, winners); }) {
    scorer.predict_block(rows, winners);
  } else {
    const ScratchRows<typename S::Scalar> scores(rows.rows(), classes);
    scorer.score_block(rows, scores.output());
    for (Index row = 0; row < rows.rows(); ++row) {
      winners[row] = argmax(scores.row(row), classes);
    }
  }
}

/// Whether `probability_block` works. A scorer that knows only when it runs has a member `has_probabilities()`.
template <class Block, class S>
bool has_probabilities([[maybe_unused]] const S& scorer) {
  if constexpr (requires { scorer.has_probabilities(); }) {
    return scorer.has_probabilities();
  } else {
    return ProbabilisticScorer<S, Block>;
  }
}

/// The rows to hand a scorer at once: what it asks for, as long as a block and its scores stay within a few MiB.
template <class S>
Index block_rows(const S& scorer, Index features, Index classes) {
  if constexpr (requires { scorer.block_rows(); }) {
    constexpr Index most_values = Index{1} << 20;
    return std::min(scorer.block_rows(), std::max(most_values / (features + classes), cache_block_rows(features)));
  } else {
    return cache_block_rows(features + classes);
  }
}

/// The multiply-adds that a scorer spends on a row, if it says so.
template <class S>
Index row_work([[maybe_unused]] const S& scorer) {
  if constexpr (requires { scorer.row_work(); }) {
    return scorer.row_work();
  } else {
    return unknown_work;
  }
}

template <class S>
Blocks query_blocks(const S& scorer, Index features, Index classes) {
  return {block_rows(scorer, features, classes), row_work(scorer) + light_blocks(features + classes).item_work};
}

/// Each query's winning class.
template <class S, class Queries>
std::vector<int> predict_all(const S& scorer, const Queries& queries, Index features, Index classes) {
  std::vector<int> winners(queries.rows());
  for_each_query_block<typename S::Scalar>(
      admitted_by(scorer, queries), features, query_blocks(scorer, features, classes),
      [&](Index first, const auto& block) {
        predict_block(scorer, block, classes, std::span(winners).subspan(first, block.rows()));
      });
  return winners;
}

template <class S, class Queries>
Matrix<typename S::Scalar> score_all(const S& scorer, const Queries& queries, Index features, Index classes) {
  return map_queries<typename S::Scalar>(admitted_by(scorer, queries), features,
                                         query_blocks(scorer, features, classes), classes,
                                         [&](const auto& block, auto out) { scorer.score_block(block, out); });
}

template <class S, class Queries>
Matrix<typename S::Scalar> probability_all(const S& scorer, const Queries& queries, Index features, Index classes) {
  return map_queries<typename S::Scalar>(admitted_by(scorer, queries), features,
                                         query_blocks(scorer, features, classes), classes,
                                         [&](const auto& block, auto out) { scorer.probability_block(block, out); });
}

}  // namespace detail

/// The model that users see: a method's scorer, with the labels, checks and threads that all methods share.
///
/// It is an immutable value that owns what it needs, and is safe to call from many threads at once.
template <class S, class LabelType>
class ClassifierModel : public S {
 public:
  using Scalar = typename S::Scalar;
  using Label = LabelType;

  ClassifierModel(S scorer, std::vector<Label> classes, Index features)
      : S(std::move(scorer)), classes_(std::move(classes)), features_(features) {}

  /// The sorted labels. Columns of scores and probabilities follow this order.
  const std::vector<Label>& classes() const { return classes_; }
  Index features() const { return features_; }

  /// One row for each query and one column for each class; larger is better.
  template <SampleMatrix Queries>
    requires Scorer<S, detail::BlockOf<Queries, S>>
  Matrix<Scalar> scores(const Queries& Q) const {
    const detail::SamplesOf<Queries> queries(Q);
    return detail::score_all(scorer(), queries, width_for(queries), std::ssize(classes_));
  }

  /// One row for each query, which sums to 1.
  template <SampleMatrix Queries>
    requires ProbabilisticScorer<S, detail::BlockOf<Queries, S>>
  Matrix<Scalar> probabilities(const Queries& Q) const {
    const detail::SamplesOf<Queries> queries(Q);
    return detail::probability_all(scorer(), queries, width_for(queries), std::ssize(classes_));
  }

  /// For each query, a label with the largest score.
  template <SampleMatrix Queries>
    requires Scorer<S, detail::BlockOf<Queries, S>>
  std::vector<Label> predict(const Queries& Q) const {
    const detail::SamplesOf<Queries> queries(Q);
    return detail::pick(classes_, detail::predict_all(scorer(), queries, width_for(queries), std::ssize(classes_)));
  }

  /// The same for one sample. It starts no threads and, after its first call on a thread, allocates nothing.
  /// The label that it returns lives as long as the model.
  template <class Query>
    requires Scorer<S, detail::BlockOfOne<Query, S>>
  typename std::vector<Label>::const_reference predict_one(const Query& x) const {
    const auto sample = detail::one_sample_for(scorer(), x);
    detail::check_width(sample.size(), width_for(sample.block()));
    int winner = 0;
    detail::predict_block(scorer(), sample.block(), std::ssize(classes_), {&winner, 1});
    return classes_[winner];
  }

  /// With a `Reject` in the model: for each query the label of `predict`, or nothing if it is ambiguous or novel.
  template <DenseMatrix Queries>
    requires detail::Declines<S>
  std::vector<std::optional<Label>> decide(const Queries& Q) const {
    std::vector<std::optional<Label>> labels(Q.rows());
    detail::for_each_query_block<Scalar>(
        detail::samples_for(scorer(), Q), width_for(Q), detail::block_rows(scorer(), features_, std::ssize(classes_)),
        [&](Index first, const Rows<Scalar>& block) { decide_rows(block, &labels[first]); });
    return labels;
  }

  /// The same for one sample, on the calling thread.
  template <SampleVector Query>
    requires detail::Declines<S>
  std::optional<Label> decide_one(const Query& x) const {
    const auto sample = detail::one_sample_for(scorer(), x);
    detail::check_width(sample.size(), width_for(sample.block()));
    std::optional<Label> label;
    decide_rows(sample.block(), &label);
    return label;
  }

  /// \cond
  template <SampleMatrix Queries,
            detail::Misuse Cause = "this is no ProbabilisticScorer: fit the method inside Calibrated">
    requires(!ProbabilisticScorer<S, detail::BlockOf<Queries, S>>) && Scorer<S, detail::BlockOf<Queries, S>>
  auto probabilities(const Queries&) const = delete;

  template <class Queries,
            detail::Misuse Cause = "predict_one takes one sample, and predict a SampleMatrix of float or double">
    requires(!SampleMatrix<Queries>)
  auto predict(const Queries&) const = delete;
  /// \endcond

 protected:
  const S& scorer() const { return *this; }

 private:
  template <class Queries>
  Index width_for(const Queries& Q) const {
    if constexpr (requires { typename S::AnyWidth; }) {
      return Q.cols();
    } else {
      return features_;
    }
  }

  void decide_rows(const Rows<Scalar>& rows, std::optional<Label>* labels) const {
    const detail::Scratch<int> decisions(rows.rows());
    scorer().decide_block(rows, std::ssize(classes_), decisions.span());
    for (Index row = 0; row < rows.rows(); ++row) {
      if (decisions[row] != detail::rejected) {
        labels[row] = classes_[decisions[row]];
      }
    }
  }

  std::vector<Label> classes_;
  Index features_;
};

namespace detail {

template <class S, class Label>
struct ModelFor {
  using Type = ClassifierModel<S, Label>;
};
template <class S, class Label>
  requires requires { typename S::template Model<Label>; }
struct ModelFor<S, Label> {
  using Type = typename S::template Model<Label>;
};

template <class S, class Label>
typename ModelFor<S, Label>::Type make_model(S scorer, std::vector<Label> classes, Index features) {
  return {std::move(scorer), std::move(classes), features};
}

}  // namespace detail
}  // namespace discern
