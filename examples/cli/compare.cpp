// discern compare: cross-validates every method on one file.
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
#include "table.hpp"

namespace tool {
namespace {

struct CompareOptions {
  Source source;
  Judging judging;
  ResultOptions results;
};

Json describe_method(const Standing& standing) {
  Json json{{"method", standing.recipe.title}, {"arguments", standing.recipe.arguments()}};
  if (!standing.failure) {
    json.update({{"fit_seconds", standing.fit_seconds}, {"predict_seconds", standing.predict_seconds}});
  }
  return json;
}

report::Ranking ranking_of(const std::vector<Standing>& standings, discern::Measure measure) {
  using Outcome = report::Ranking::Outcome;
  report::Ranking ranking{.quantity = quantity_of(measure)};
  for (const Standing& standing : standings) {
    auto& entry = ranking.entries.emplace_back(standing.recipe.title, standing.score, standing.deviation);
    if (standing.failure) {
      entry.outcome = Outcome::failed;
      entry.remark = *standing.failure;
    } else if (standing.rows < standings.front().rows) {
      entry.outcome = Outcome::dropped;
      entry.remark = concat("dropped after ", standing.rows, " rows");
    }
  }
  return ranking;
}

void compare(const CompareOptions& options) {
  check_outputs({options.results.report}, {options.source.file});
  const Judging& judging = options.judging;
  Table table = read_table(options.source);
  note_small_classes(table, judging.folds);
  Race race(table.data, judging, judge_each);
  race.enter(presets());
  race.finish(table.notes);
  const Standing& winner = race.standings().front();
  const Data judged = sample_of(table.data, winner.rows, judging.seed);
  const Confusion confusion = discern::confusion(judged.y, winner.predictions);

  if (!options.results.report.empty()) {
    report::Page page("Classifiers for " + file_name(options.source.file), headline(table, judging));
    page.add(report::Summary{{{"Best method", winner.recipe.title},
                              {quantity_of(judging.measure).name, score_text(winner.score, judging.measure)}}});
    page.add(report::Notes{table.notes.lines});
    page.add(ranking_of(race.standings(), judging.measure));
    add_held_out_figures(page, winner.recipe, judged, judging);
    write_page(page, options.results.report);
  }
  if (options.results.json) {
    Json json = json_of(table, judging);
    json.update(json_of(race.standings(), judging.measure, describe_method));
    json["confusion"] = json_of(confusion);
    print(json);
  } else {
    print(concat(printable(headline(table, judging)), "\n\n", text_of(race.standings(), judging.measure, true),
                 "\nConfusion matrix of ", winner.recipe.title, " (", winner.recipe.arguments(), "):\n",
                 text_of(confusion)));
  }
}

void define_compare(CLI::App& command) {
  const auto options = std::make_shared<CompareOptions>();
  command.description("Rank every classifier by its cross-validated accuracy");
  add_table_options(command, options->source);
  add_judging_options(command, options->judging);
  add_result_options(command, options->results);
  add_examples(command,
               {"compare iris.csv --report iris.html", "compare patients.csv --label diagnosis --ignore ward"});
  command.callback([options] { compare(*options); });
}

const Command compare_command("compare", define_compare);

}  // namespace
}  // namespace tool
