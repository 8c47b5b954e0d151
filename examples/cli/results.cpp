#include "results.hpp"

#include <algorithm>
#include <iostream>
#include <sstream>

#include "terminal.hpp"

namespace tool {

void print(const std::string& text) {
  clear_progress();
  require(static_cast<bool>(std::cout << text << std::flush), "cannot write to standard output");
}

void print(const Json& json) { print(json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n'); }

Json json_of(const Confusion& confusion) {
  Json json{{"classes", confusion.classes}};
  for (const auto& row : confusion.counts.rowwise())
    json["counts"].push_back(std::vector<Index>(row.begin(), row.end()));
  return json;
}

std::string text_of(Confusion confusion) {
  for (std::string& label : confusion.classes) label = printable(label);
  std::ostringstream text;
  text << confusion;
  return text.str();
}

Json json_of(const Table& table, const Judging& judging) {
  return {{"rows", table.data.X.rows()}, {"features", table.data.feature_names}, {"label", table.data.label_name},
          {"folds", judging.folds},      {"measure", name_of(judging.measure)},  {"notes", table.notes.lines}};
}

Json json_of(const std::vector<Standing>& standings, discern::Measure measure, Json (*describe)(const Standing&)) {
  Json json{{"results", Json::array()}, {"failures", Json::array()}};
  for (const Standing& standing : standings) {
    Json entry = describe(standing);
    if (standing.failure) {
      entry["error"] = *standing.failure;
    } else {
      entry.update({{name_of(measure), standing.score}, {"deviation", standing.deviation}, {"rows", standing.rows}});
    }
    json[standing.failure ? "failures" : "results"].push_back(entry);
  }
  return json;
}

std::string headline(const Table& table, const Judging& judging) {
  return concat(size_of(table), ", ", judging.folds, "-fold cross-validation");
}

std::string score_text(double score, discern::Measure measure) {
  return quantity_of(measure).percent ? as_percent(score) : with_decimals(score, 4);
}

std::string text_of(const std::vector<Standing>& standings, discern::Measure measure, bool with_times) {
  const bool raced = std::ranges::any_of(standings, [&](const auto& each) { return each.rows != standings[0].rows; });
  std::vector<Strings> lines{{"method", std::string(name_of(measure)), "deviation"}};
  if (with_times) lines[0].insert(lines[0].end(), {"fit ms", "predict ms"});
  if (raced) lines[0].emplace_back("rows");
  std::string failures;
  for (const Standing& standing : standings) {
    if (standing.failure) {
      failures += concat(standing.recipe.title, " failed: ", printable(*standing.failure), '\n');
      continue;
    }
    Strings cells{standing.recipe.title, score_text(standing.score, measure), score_text(standing.deviation, measure)};
    if (with_times) {
      cells.push_back(with_decimals(1000 * standing.fit_seconds, 2));
      cells.push_back(with_decimals(1000 * standing.predict_seconds, 2));
    }
    if (raced) cells.push_back(concat(standing.rows));
    lines.push_back(cells);
  }
  return concat(aligned(lines), failures.empty() ? "" : "\n", failures);
}

}  // namespace tool
