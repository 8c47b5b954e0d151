#pragma once

#include <discern/bayes/bayes.hpp>
#include <discern/decision/calibrated.hpp>
#include <discern/decision/minimax.hpp>
#include <discern/decision/neyman_pearson.hpp>
#include <discern/decision/reject.hpp>
#include <discern/features/impute.hpp>
#include <discern/features/one_hot.hpp>
#include <discern/features/polynomial.hpp>
#include <discern/features/principal_components.hpp>
#include <discern/features/scale_to_range.hpp>
#include <discern/features/select_features.hpp>
#include <discern/features/standardize.hpp>
#include <discern/features/transformed.hpp>
#include <discern/io/any_classifier.hpp>
#include <discern/io/libsvm_scorer.hpp>
#include <discern/linear/logistic.hpp>
#include <discern/nearest/k_nearest_means.hpp>
#include <discern/nearest/knn.hpp>
#include <discern/nearest/nearest_mean.hpp>
#include <discern/neural/network.hpp>
#include <discern/semisupervised/label_propagation.hpp>
#include <discern/semisupervised/self_training.hpp>
#include <discern/svm/model.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>

/// \file
/// Opens a model file of any type. Each part is loaded as the built-in class of its kind, and hidden behind virtual
/// calls from the part around it. So each class is compiled once, however the parts are nested.

namespace discern {
namespace detail {

/// Any fitted step.
template <Real T>
class AnyStep {
 public:
  using Scalar = T;

  template <Transformer Step>
  AnyStep(Step step, Shape /*shape*/) : held_(std::make_shared<const Held<Step>>(std::move(step))) {}

  Index outputs() const { return held_->outputs(); }
  bool takes_missing() const { return held_->takes_missing(); }
  void transform_block(const Rows<T>& rows, OutputRows<T> out) const { held_->transform_block(rows, out); }
  std::string kind() const { return held_->kind(); }
  void write_to(Writer& out) const { held_->write_to(out); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual Index outputs() const = 0;
    virtual bool takes_missing() const = 0;
    virtual void transform_block(const Rows<T>& rows, OutputRows<T> out) const = 0;
    virtual std::string kind() const = 0;
    virtual void write_to(Writer& out) const = 0;
  };

  template <class Step>
  struct Held final : Interface {
    explicit Held(Step fitted) : step(std::move(fitted)) {}
    Index outputs() const override { return step.outputs(); }
    bool takes_missing() const override { return detail::takes_missing(step); }
    void transform_block(const Rows<T>& rows, OutputRows<T> out) const override { step.transform_block(rows, out); }
    std::string kind() const override { return std::string(step.kind()); }
    void write_to(Writer& out) const override { step.write_to(out); }

    Step step;
  };

  std::shared_ptr<const Interface> held_;
};

/// Reads the next record as whichever of the offered classes has its kind.
template <class Any>
class RecordChoice {
 public:
  RecordChoice(Reader& in, Shape shape) : in_(in), shape_(shape), kind_(in.peek<std::string>()) {}

  template <class... Parts>
  void offer() {
    (offer_one<Parts>(), ...);
  }

  Any chosen() && {
    if (!chosen_) {
      fail(in_.name(), " has a part of the kind ", excerpt(kind_),
           ", which load_any does not know: load it by its type, or with the discern that saved it");
    }
    return std::move(*chosen_);
  }

 private:
  template <class Part>
  void offer_one() {
    if (kind_ == Part::kind()) chosen_.emplace(in_.record<Part>(shape_), shape_);
  }

  Reader& in_;
  Shape shape_;
  std::string kind_;
  std::optional<Any> chosen_;
};

template <Real T>
struct RecordOf<TransformModel<AnyStep<T>>> {
  static TransformModel<AnyStep<T>> read(Reader& in, Shape shape) {
    RecordChoice<AnyStep<T>> choice(in, shape);
    choice.template offer<Scaling<T>, RangeScaling<T>, Monomials<T>, PrincipalComponents<T>, Imputation<T>,
                          OneHotEncoding<T>, FeatureSelection<T>>();
    return {std::move(choice).chosen(), shape.features};
  }
};

template <Real T>
struct RecordOf<AnyScorer<T>> {
  using Any = AnyScorer<T>;

  static Any read(Reader& in, Shape shape) {
    RecordChoice<Any> choice(in, shape);
    offer_each_metric<Euclidean, Manhattan, Chebyshev, Minkowski, Cosine, Mahalanobis, KullbackLeibler, Dtw>(choice);
    using OnSequences = NeighborIndex<T, Dtw, Auto, Sequences<T>>;
    choice.template offer<NeighborVotes<OnSequences>, PropagatedLabels<OnSequences>>();
    choice.template offer<SvmScorer<T, Rbf>, SvmScorer<T, Linear>, SvmScorer<T, Polynomial>, SvmScorer<T, Sigmoid>,
                          SvmScorer<T, Precomputed>, LibsvmScorer<T>, MlpScorer<T>>();
    choice.template offer<BayesScorer<GaussianLikelihoods<T>>, BayesScorer<MixtureLikelihoods<T>>,
                          BayesScorer<MultinomialLikelihoods<T>>, BayesScorer<ParzenLikelihoods<T>>, LinearScorer<T>,
                          LogisticScorer<T>>();
    choice.template offer<Transformed<TransformModel<AnyStep<T>>, Any>, CalibratedScorer<Any>, LeastRiskScorer<Any>,
                          MinimaxScorer<Any>, NeymanPearsonScorer<Any>, RejectScorer<Any>, SelfTrainedScorer<Any>>();
    return std::move(choice).chosen();
  }

  /// The index changes no answer, so one policy serves all files.
  template <class... M>
  static void offer_each_metric(RecordChoice<Any>& choice) {
    choice.template offer<NeighborVotes<NeighborIndex<T, M, Auto>>..., ModeMeans<NeighborIndex<T, M, Auto>>...,
                          PropagatedLabels<NeighborIndex<T, M, Auto>>..., ClassMeans<T, M>...>();
  }
};

/// A template, so that only programs that call it compile every method.
template <Real Double = double, Real Float = float>
AnyClassifier any_classifier_in(const ModelContent& content) {
  Reader in(content.bytes, content.name);
  const auto header = ModelHeader::read(in);
  require(!header.labels.empty(), content.name, " holds ", excerpt(in.peek<std::string>()),
          ", which is no classifier: load it by its type");
  if (header.scalar == scalar_name<Float>) return {last_record<AnyScorer<Float>>(in, header), header};
  return {last_record<AnyScorer<Double>>(in, header), header};
}

}  // namespace detail

/// Loads whatever classifier a file or a stream holds.
///
/// The call compiles the prediction of every method, so give it a source file of its own.
[[nodiscard]] AnyClassifier load_any(ModelSource auto&& source) {
  return detail::any_classifier_in(detail::read_model_file(source));
}

}  // namespace discern
