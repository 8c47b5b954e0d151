// discern train: fits a classifier, and saves it with the preparation of its features.
#include <memory>
#include <optional>
#include <string>

#include "command.hpp"
#include "options.hpp"
#include "output.hpp"
#include "race.hpp"
#include "results.hpp"
#include "sample.hpp"
#include "saving.hpp"
#include "table.hpp"

namespace tool {
namespace {

struct TrainOptions {
  Source source;
  MethodChoice method;
  Judging judging;
  SavingOptions saving;
  bool stream = false;
};

/// The best of the recipes, or of all methods if there are none.
Standing find_best(Table& table, const std::vector<Recipe>& recipes, const Judging& judging) {
  note_small_classes(table, judging.folds);
  Race race(table.data, judging, judge_together);
  recipes.empty() ? enter_best_guesses(race) : race.enter(recipes);
  race.finish(table.notes);
  return race.standings().front();
}

/// Returns what it did.
std::string train_in_memory(const TrainOptions& options, const std::vector<Recipe>& recipes) {
  const Judging& judging = options.judging;
  Table table = read_table(options.source);
  const Wrapping wrapping = wrapping_for(table, options.saving, judging.seed);
  const bool searches = recipes.size() != 1;
  const Standing best = searches ? find_best(table, recipes, judging) : Standing{recipes.front()};
  std::string summary = concat(printable(size_of(table)), '\n', best.recipe.arguments());
  if (searches) {
    summary += concat(" is best: ", name_of(judging.measure), ' ', score_text(best.score, judging.measure), " in ",
                      judging.folds, "-fold cross-validation");
  }

  if (const Index most = best.recipe.method->most_rows; recipes.empty() && table.data.X.rows() > most) {
    table.notes.add("fitted a sample of ", most, " rows, since this method is slow on more. To fit all, pass ",
                    best.recipe.arguments());
    table.data = sample_of(table.data, most, judging.seed);
  }
  save_model(fit_model(best.recipe, table.data, wrapping), options.saving.file);
  return summary;
}

std::string train_on_stream(const TrainOptions& options, const std::vector<Recipe>& recipes) {
  require(recipes.size() == 1, "--stream searches no lists: give each option one value");
  const Recipe& recipe = recipes.front();
  check_streams(recipe, !options.saving.loss_file.empty());
  const auto [table, batches] = stream_table(options.source);
  save_model(fit_on_batches(recipe, batches, wrapping_for(table, options.saving, 0)), options.saving.file);
  return concat(printable(size_of(table)), '\n', recipe.arguments());
}

void train(const TrainOptions& options) {
  const auto recipes = options.method.name.empty() ? std::vector<Recipe>{}
                                                   : combinations(options.method.method(), options.method.choices);
  check_outputs({options.saving.file}, {options.source.file, options.saving.loss_file});
  const std::string summary = (options.stream ? train_on_stream : train_in_memory)(options, recipes);
  print(concat(summary, "\nsaved as ", printable(options.saving.file), '\n'));
}

void define_train(CLI::App& command) {
  const auto options = std::make_shared<TrainOptions>();
  command.description("Fit a classifier and save it. Without --method, pick and tune the best");
  add_table_options(command, options->source);
  add_saving_options(command, options->saving)->required();
  CLI::Option* const method = add_method_options(command, options->method);
  command.add_flag("--stream", options->stream, "Read the file in batches, for one that is larger than memory")
      ->needs(method);
  add_judging_options(command, options->judging);
  add_examples(command, {"train iris.csv -o iris.model", "train iris.csv -o iris.model --method svm --c 4 --gamma 0.25",
                         "train huge.csv -o huge.model --method bayes --stream"});
  command.callback([options] { train(*options); });
}

const Command train_command("train", define_train);

}  // namespace
}  // namespace tool
