#include "fitting.hpp"

#include <cmath>
#include <discern/decision/calibrated.hpp>
#include <discern/decision/min_risk.hpp>
#include <exception>
#include <utility>

#include "classifier.hpp"
#include "preparation.hpp"
#include "terminal.hpp"

namespace tool {
namespace {

Classifier classifier_of(const Recipe& recipe) { return recipe.method->make(recipe.settings); }

Scale scale_for(const Recipe& recipe) { return {.enabled = !recipe.method->on_counts}; }

auto pipeline_of(const Recipe& recipe, const Data& data) {
  return encoded(data.categories, discern::Fill::median, scale_for(recipe), classifier_of(recipe));
}

discern::CrossValidationOptions validation_of(const Data& data, const Judging& judging, const std::string& task) {
  return {.folds = judging.folds,
          .seed = judging.seed,
          .measure = judging.measure,
          .weights = data.weights,
          .progress = progress_of(concat(task, " on ", data.X.rows(), " rows"))};
}

}  // namespace

void judge_each(std::span<Standing> field, const Data& data, const Judging& judging) {
  const auto judge = [&](Index number) {
    Standing& standing = field[number];
    const std::string task = concat("[", number + 1, "/", field.size(), "] ", standing.recipe.title);
    standing.rows = data.X.rows();
    try {
      auto result = discern::cross_validate(pipeline_of(standing.recipe, data), data.X, data.y,
                                            validation_of(data, judging, task));
      standing.score = result.mean;
      standing.deviation = result.deviation;
      standing.fit_seconds = result.fit_seconds;
      standing.predict_seconds = result.predict_seconds;
      standing.predictions = std::move(result.predictions);
    } catch (const std::exception& error) {
      standing.failure = error.what();
    }
  };
  // One fit to few rows cannot keep all threads busy.
  if (data.X.rows() <= 5000) {
    discern::detail::parallel_for(std::ssize(field), judge);
  } else {
    for (Index number = 0; number < std::ssize(field); ++number) judge(number);
  }
}

void judge_together(std::span<Standing> field, const Data& data, const Judging& judging) {
  std::vector<decltype(pipeline_of(field[0].recipe, data))> grid;
  for (Standing& standing : field) {
    grid.push_back(pipeline_of(standing.recipe, data));
    standing.rows = data.X.rows();
    standing.predictions.clear();
  }
  const auto found = discern::grid_search(
      grid, data.X, data.y, validation_of(data, judging, "trying " + counted(std::ssize(grid), "setting")));
  for (std::size_t i = 0; i < field.size(); ++i) {
    const double best = found.scores[found.best];
    field[i].score = std::abs(found.scores[i] - best) <= 1e-12 ? best : found.scores[i];  // so that the same one leads
    field[i].deviation = found.deviations[i];
  }
  field[found.best].predictions = found.predictions;
  for (const auto& [number, message] : found.failures) field[number].failure = message;
}

discern::AnyClassifier fit_model(const Recipe& recipe, const Data& data, const Wrapping& wrapping) {
  using Trainer = discern::AnyTrainer<>;
  const Classifier classifier = classifier_of(recipe);
  Trainer trainer = classifier.in_memory();
  if (wrapping.calibrate && !classifier.has_probabilities()) {
    // With many rows, half of them make a model that scores much like the whole.
    trainer = discern::Calibrated<Trainer>{trainer, data.X.rows() > 10'000 ? 2 : 5, wrapping.seed};
  }
  if (wrapping.loss) trainer = discern::MinRisk<Trainer>{trainer, *wrapping.loss};
  const auto pipeline = encoded(data.categories, discern::Fill::median, scale_for(recipe), trainer);
  const discern::FitOptions options{.weights = data.weights, .progress = progress_of("fitting " + recipe.title)};
  return {discern::fit(pipeline, data.X, data.y, options), wrapping.columns};
}

void check_streams(const Recipe& recipe, bool needs_probabilities) {
  const auto streams = [&](const Recipe& each) {
    const Classifier classifier = classifier_of(each);
    return classifier.on_streams() && (classifier.has_probabilities() || !needs_probabilities);
  };
  if (streams(recipe)) return;
  Strings able;
  for (const auto& [name, method] : methods()) {
    if (streams({method, {}})) able.push_back(name);
  }
  fail(recipe.method->name, " needs all rows at once", needs_probabilities ? " to weigh a loss" : "",
       ". With --stream, choose ", listed(able, "or"));
}

discern::AnyClassifier fit_on_batches(const Recipe& recipe, const Batches& batches, const Wrapping& wrapping) {
  using Trainer = discern::AnyStreamTrainer<>;
  Trainer trainer = classifier_of(recipe).on_streams().value();
  if (wrapping.loss) trainer = discern::MinRisk<Trainer>{trainer, *wrapping.loss};
  // A median would need every value in memory.
  const auto pipeline = encoded(wrapping.columns.categories, discern::Fill::mean, scale_for(recipe), trainer);
  return {discern::fit(pipeline, batches, {.progress = progress_of("fitting " + recipe.title)}), wrapping.columns};
}

Points prepared_features(const Data& data, bool scaled) {
  return discern::fit(encoded(data.categories, discern::Fill::median, Scale{scaled}), data.X).transform(data.X);
}

}  // namespace tool
