// Every fit of a classifier. Each prepares the features from its own training rows.
#pragma once

#include <cstdint>
#include <discern/evaluation/cross_validate.hpp>
#include <discern/io/any_classifier.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common.hpp"
#include "input.hpp"
#include "methods.hpp"

namespace tool {

/// How recipes are judged.
struct Judging {
  int folds = 5;
  std::uint64_t seed = 0;
  discern::Measure measure = discern::Measure::accuracy;
  Index most_rows = 20'000;  ///< Of the race's last round.
  bool race = true;
};

/// How a recipe did in the last round that it took part in.
struct Standing {
  Recipe recipe;
  Index rows = 0;  ///< Of that round.
  double score = 0;
  double deviation = 0;
  double fit_seconds = 0;
  double predict_seconds = 0;
  Strings predictions{};  ///< For each row, by the model that did not see it.
  std::optional<std::string> failure{};
};

/// Cross-validates each recipe alone, for its times and predictions.
void judge_each(std::span<Standing> field, const Data& data, const Judging& judging);

/// Sooner, since the recipes share work. It gives no times, and only the best recipe's predictions.
void judge_together(std::span<Standing> field, const Data& data, const Judging& judging);

/// What is put around a recipe's classifier.
struct Wrapping {
  discern::Columns columns{};
  bool calibrate = false;  ///< If the method has no probabilities of its own.
  std::optional<Eigen::MatrixXd> loss{};
  std::uint64_t seed = 0;
};

discern::AnyClassifier fit_model(const Recipe& recipe, const Data& data, const Wrapping& wrapping = {});

/// Throws unless `fit_on_batches` can follow the recipe.
void check_streams(const Recipe& recipe, bool needs_probabilities);

/// It does not calibrate.
discern::AnyClassifier fit_on_batches(const Recipe& recipe, const Batches& batches, const Wrapping& wrapping);

/// The features as the methods see them, or only filled in and encoded.
Points prepared_features(const Data& data, bool scaled = true);

}  // namespace tool
