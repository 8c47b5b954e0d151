// discern tune: searches one method's options.
#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "command.hpp"
#include "figures.hpp"
#include "options.hpp"
#include "output.hpp"
#include "race.hpp"
#include "results.hpp"
#include "sample.hpp"
#include "saving.hpp"
#include "table.hpp"

namespace tool {
namespace {

struct TuneOptions {
  Source source;
  MethodChoice method;
  Judging judging;
  SavingOptions saving;
  ResultOptions results;
};

Json describe_settings(const Standing& standing) {
  Json settings = Json::object();
  for (const auto& [name, value] : standing.recipe.settings) {
    settings[name] = Json::accept(value) ? Json::parse(value) : Json(value);
  }
  return {{"options", settings}, {"arguments", standing.recipe.arguments()}};
}

/// The scores along the first two options that vary, with the others at their best.
report::Tuning heat_map(const std::vector<Standing>& standings, const Recipe& best, const Choices& choices) {
  std::vector<report::Tuning::Option> axes;
  Choices slice;
  for (const Option& option : best.method->options) {
    const auto values = choices.find(option.name);
    if (values == choices.end()) continue;
    const bool is_axis = values->second.size() > 1 && axes.size() < 2;
    if (is_axis) axes.push_back({option.name, values->second});
    slice[option.name] = is_axis ? values->second : Strings{best.settings.at(option.name)};
  }
  if (axes.empty()) return {};

  report::Tuning map{.across = axes[0]};
  if (axes.size() > 1) map.down = axes[1];
  for (const Recipe& recipe : combinations(*best.method, slice)) {
    const auto found = std::ranges::find(standings, recipe.title, [](const auto& each) { return each.recipe.title; });
    if (recipe.title == best.title) map.best = map.scores.size();
    map.scores.push_back(found->failure ? std::nan("") : found->score);
  }
  return map;
}

/// Points out a best value beyond which a better one may lie.
void note_edges(const Recipe& best, const Choices& choices, Notes& notes) {
  for (const Option& option : best.method->options) {
    const auto values = choices.find(option.name);
    if (values == choices.end() || values->second.size() < 3 || !option.words.empty()) continue;
    const std::string largest = std::ranges::max(values->second, {}, number_in);
    if (best.settings.at(option.name) == largest) {
      notes.add("the best --", option.name, " is the largest that was tried. To try others, give it a list");
    }
  }
}

void tune(const TuneOptions& options) {
  const Method& method = options.method.method();
  const Judging& judging = options.judging;
  check_outputs({options.saving.file, options.results.report}, {options.source.file, options.saving.loss_file});
  Table table = read_table(options.source);
  const Wrapping wrapping = wrapping_for(table, options.saving, judging.seed);
  note_small_classes(table, judging.folds);

  Race race(table.data, judging, judge_together);
  const Choices choices = with_grids(method, options.method.choices, total_variance(race.sample()));
  race.enter(combinations(method, choices));
  const std::vector<Standing> first_round = race.standings();
  race.finish(table.notes);
  const Standing& best = race.standings().front();
  note_edges(best.recipe, choices, table.notes);
  const Data judged = sample_of(table.data, best.rows, judging.seed);

  if (!options.saving.file.empty()) save_model(fit_model(best.recipe, table.data, wrapping), options.saving.file);
  if (!options.results.report.empty()) {
    report::Page page(concat("Tuning ", method.name, " on ", file_name(options.source.file)), headline(table, judging));
    page.add(report::Summary{{{"Best settings", best.recipe.arguments()},
                              {quantity_of(judging.measure).name, score_text(best.score, judging.measure)}}});
    report::Notes notes{table.notes.lines};
    if (first_round[0].rows < best.rows)
      notes.lines.emplace_back("the scores of all settings are those of the first round");
    page.add(notes);
    report::Tuning map = heat_map(first_round, best.recipe, choices);
    map.quantity = quantity_of(judging.measure);
    page.add(map);
    add_held_out_figures(page, best.recipe, judged, judging);
    write_page(page, options.results.report);
  }
  if (options.results.json) {
    Json json{{"method", method.name}};
    json.update(describe_settings(best));
    json["accuracy"] = discern::accuracy(judged.y, best.predictions);
    json[std::string(name_of(judging.measure))] = best.score;
    json.update(json_of(table, judging));
    json.update(json_of(race.standings(), judging.measure, describe_settings));
    print(json);
  } else {
    print(concat(printable(headline(table, judging)), "\n\n", text_of(race.standings(), judging.measure, false),
                 "\nBest: ", best.recipe.arguments(), '\n'));
  }
}

void define_tune(CLI::App& command) {
  const auto options = std::make_shared<TuneOptions>();
  command.description("Find the best options of one method");
  add_table_options(command, options->source);
  add_method_options(command, options->method)->required();
  add_judging_options(command, options->judging);
  add_saving_options(command, options->saving);
  add_result_options(command, options->results);
  add_examples(command, {"tune iris.csv --method svm --report svm.html",
                         "tune iris.csv --method knn --k 1,2,3,4 --metric euclidean -o iris.model"});
  command.callback([options] { tune(*options); });
}

const Command tune_command("tune", define_tune);

}  // namespace
}  // namespace tool
