#pragma once

#include <discern/core/model.hpp>
#include <discern/io/any_scorer.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/model_file.hpp>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace discern {

/// Holds any fitted classifier, of either scalar: what `load_any` returns.
///
/// Labels come as text, and keep the order that the model gave them. Scores come as double, and are those of the model.
/// Copies share the model.
class AnyClassifier {
 public:
  template <class S, SavableLabel Label>
  AnyClassifier(const ClassifierModel<S, Label>& model, const Columns& columns = {})
      : AnyClassifier(detail::AnyScorer<typename S::Scalar>(static_cast<const S&>(model),
                                                            {model.features(), std::ssize(model.classes())}),
                      detail::header_of(model, columns)) {}

  /// For `load_any`.
  template <Real T>
  AnyClassifier(detail::AnyScorer<T> scorer, detail::ModelHeader header)
      : header_(std::move(header)), model_(Held<T>(std::move(scorer), header_.labels, header_.features)) {
    header_.columns.takes_missing = std::get<Held<T>>(model_).takes_missing();
  }

  const std::vector<std::string>& classes() const { return header_.labels; }
  Index features() const { return header_.features; }

  /// The columns that were saved with the model. As a reader's `like` option, they match a file's columns by name.
  const Columns& columns() const { return header_.columns; }

  template <class = void>
  bool has_probabilities() const {
    return std::visit([](const auto& model) { return model.has_probabilities(); }, model_);
  }

  /// The kinds of its parts, from the outside in, such as "standardize, calibrated, SVM: rbf".
  template <class = void>
  std::string description() const {
    Writer out;
    std::visit([&](const auto& model) { out.record(model); }, model_);
    std::string text;
    for (const std::string& kind : out.kinds()) {
      if (kind != "pipeline") text.append(text.empty() ? "" : ", ").append(kind);
    }
    return text;
  }

  Eigen::MatrixXd scores(const SampleMatrix auto& Q) const {
    return std::visit([&](const auto& model) { return widened(model.scores(Q)); }, model_);
  }
  Eigen::MatrixXd probabilities(const SampleMatrix auto& Q) const {
    return std::visit([&](const auto& model) { return widened(model.probabilities(Q)); }, model_);
  }
  std::vector<std::string> predict(const SampleMatrix auto& Q) const {
    return std::visit([&](const auto& model) { return model.predict(Q); }, model_);
  }
  template <class Query>
    requires SampleVector<Query> || SparseInput<Query>
  const std::string& predict_one(const Query& x) const {
    return std::visit([&](const auto& model) -> const std::string& { return model.predict_one(x); }, model_);
  }

  /// The labels of `predict`, but none where a `Reject` in the model declines.
  std::vector<std::optional<std::string>> decide(const DenseMatrix auto& Q) const {
    return std::visit([&](const auto& model) { return model.decide(Q); }, model_);
  }
  std::optional<std::string> decide_one(const SampleVector auto& x) const {
    return std::visit([&](const auto& model) { return model.decide_one(x); }, model_);
  }

  /// For `save`.
  template <class = void>
  std::string content() const {
    return std::visit([&](const auto& model) { return detail::content_of(header_, model); }, model_);
  }

 private:
  template <Real T>
  using Held = ClassifierModel<detail::AnyScorer<T>, std::string>;

  template <Real T>
  static Eigen::MatrixXd widened(Matrix<T> values) {
    if constexpr (std::same_as<T, double>) {
      return values;
    } else {
      return values.template cast<double>();
    }
  }

  detail::ModelHeader header_;
  std::variant<Held<double>, Held<float>> model_;
};

/// Writes the same file as the held model does, with its `columns()`.
void save(const std::same_as<AnyClassifier> auto& model, ModelDestination auto&& destination) {
  detail::write_model_file(destination, model.content());
}

}  // namespace discern
