#pragma once

#include <discern/core/archive.hpp>
#include <discern/core/model.hpp>
#include <discern/features/transform.hpp>
#include <span>
#include <string_view>
#include <utility>

/// \file
/// What a `Pipeline` fits: a step, and after it the rest.

namespace discern {
namespace detail {

template <Transformer Step, class Next>
class StepAndRest {
 public:
  using Scalar = typename Step::Scalar;

  StepAndRest(Step step, Next next) : step_(std::move(step)), next_(std::move(next)) {}

  /// The fitted step at position N. The members of the last work on the transformed features.
  template <std::size_t N>
  const auto& step() const {
    if constexpr (N == 0) {
      return step_;
    } else if constexpr (requires { next_.template step<0>(); }) {
      return next_.template step<N - 1>();
    } else {
      static_assert(N == 1, "the pipeline has no such step");
      return next_;
    }
  }

  auto report() const
    requires requires(const Next& next) { next.report(); }
  {
    return next_.report();
  }

  bool takes_missing() const { return detail::takes_missing(step_); }

  static std::string_view kind() { return "pipeline"; }
  void write_to(Writer& out) const
    requires Savable<Step> && Savable<Next>
  {
    out.record(step_);
    out.record(next_);
  }

 protected:
  static std::pair<Step, Next> read_both(Reader& in, Shape shape) {
    auto step = in.record<Step>({shape.features, 0});
    auto next = in.record<Next>({step.outputs(), shape.classes});
    return {std::move(step), std::move(next)};
  }

  const Next& rest() const { return next_; }

  template <class Use>
  auto with_transformed(const Rows<Scalar>& rows, const Use& use) const {
    const ScratchRows<Scalar> transformed(rows.rows(), step_.outputs());
    step_.checked_block(rows, transformed.output());
    return use(transformed.input());
  }

 private:
  Step step_;
  Next next_;
};

}  // namespace detail

/// A fitted step in front of a scorer, which may be another of these.
template <Transformer Step, class Next>
class Transformed : public detail::StepAndRest<Step, Next> {
 public:
  using Scalar = typename Step::Scalar;

  Transformed(Step step, Next next, Index classes)
      : detail::StepAndRest<Step, Next>(std::move(step), std::move(next)), classes_(classes) {}

  void score_block(const Rows<Scalar>& rows, OutputRows<Scalar> scores) const {
    this->with_transformed(rows, [&](const Rows<Scalar>& seen) { this->rest().score_block(seen, scores); });
  }

  void probability_block(const Rows<Scalar>& rows, OutputRows<Scalar> out) const
    requires ProbabilisticScorer<Next>
  {
    this->with_transformed(rows, [&](const Rows<Scalar>& seen) { this->rest().probability_block(seen, out); });
  }

  void predict_block(const Rows<Scalar>& rows, std::span<int> winners) const {
    this->with_transformed(
        rows, [&](const Rows<Scalar>& seen) { detail::predict_block(this->rest(), seen, classes_, winners); });
  }

  /// See `Reject`.
  void decide_block(const Rows<Scalar>& rows, Index classes, std::span<int> decisions) const
    requires detail::Declines<Next>
  {
    this->with_transformed(rows,
                           [&](const Rows<Scalar>& seen) { this->rest().decide_block(seen, classes, decisions); });
  }

  const Eigen::VectorXd& priors() const
    requires requires(const Next& next) { next.priors(); }
  {
    return this->rest().priors();
  }

  bool has_probabilities() const { return detail::has_probabilities<Rows<Scalar>>(this->rest()); }
  Index block_rows() const { return detail::block_rows(this->rest(), this->template step<0>().outputs(), classes_); }

  Index row_work() const {
    return std::min(detail::row_work(this->template step<0>()) + detail::row_work(this->rest()), detail::unknown_work);
  }

  static Transformed read_from(Reader& in, Shape shape) {
    auto [step, next] = Transformed::read_both(in, shape);
    return {std::move(step), std::move(next), shape.classes};
  }

 private:
  Index classes_;
};

/// A fitted step in front of a clustering or of more steps. It has those of the members below that the last one has.
template <Transformer Step, class Next>
class Chained : public detail::StepAndRest<Step, Next> {
 public:
  using Scalar = typename Step::Scalar;
  using detail::StepAndRest<Step, Next>::StepAndRest;

  Index features() const { return first().features(); }

  auto transform(const DenseMatrix auto& X) const
    requires requires(const Next& next, const Matrix<Scalar>& seen) { next.transform(seen); }
  {
    return this->rest().transform(first().transform(X));
  }

  auto predict(const DenseMatrix auto& Q) const
    requires requires(const Next& next, const Matrix<Scalar>& seen) { next.predict(seen); }
  {
    return this->rest().predict(first().transform(Q));
  }

  auto responsibilities(const DenseMatrix auto& Q) const
    requires requires(const Next& next, const Matrix<Scalar>& seen) { next.responsibilities(seen); }
  {
    return this->rest().responsibilities(first().transform(Q));
  }

  auto predict_one(const SampleVector auto& x) const
    requires requires(const Next& next, const Rows<Scalar>& seen) { next.predict_one(seen); }
  {
    const detail::OneRow<Scalar> sample(x, this->takes_missing());
    detail::check_width(sample.size(), features());
    return this->with_transformed(sample.block(),
                                  [&](const Rows<Scalar>& seen) { return this->rest().predict_one(seen); });
  }

  static Chained read_from(Reader& in, Shape shape) {
    auto [step, next] = Chained::read_both(in, shape);
    return {std::move(step), std::move(next)};
  }

 private:
  const Step& first() const { return this->template step<0>(); }
};

}  // namespace discern
