// discern compare: cross-validates every method on one file.
#include <algorithm>
#include <discern/evaluation/confusion.hpp>
#include <exception>
#include <iomanip>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "command.hpp"
#include "methods.hpp"
#include "table.hpp"
#include "terminal.hpp"

namespace tool {
namespace {

struct CompareOptions {
  TableSource source;
  Folds folds;
  bool json = false;
};

struct Comparison {
  struct Result {
    std::string method;
    discern::CrossValidation<std::string> validation;
  };
  struct Failure {
    std::string method;
    std::string error;
  };

  std::vector<Result> results;  ///< Best first, and never empty.
  std::vector<Failure> failures;
};

Comparison compare_methods(const Table& table, const Folds& folds) {
  Comparison comparison;
  for (const Method& method : methods()) {
    try {
      comparison.results.push_back({method.name, method.validate(table.data, folds)});
    } catch (const std::exception& error) {
      comparison.failures.push_back({method.name, error.what()});
    }
  }
  if (comparison.results.empty()) discern::detail::fail("no method works: ", comparison.failures.front().error);
  std::ranges::sort(comparison.results, [](const auto& a, const auto& b) {
    return std::tie(b.validation.mean, a.method) < std::tie(a.validation.mean, b.method);
  });
  return comparison;
}

void note_small_classes(Table& table, const Folds& folds) {
  using discern::detail::concat;
  const auto is_small = [&](const auto& entry) { return entry.second < folds.count; };
  const auto small = std::ranges::count_if(table.class_sizes, is_small);
  if (small == 0) return;
  const std::string first = discern::detail::excerpt(std::ranges::find_if(table.class_sizes, is_small)->first);
  table.notes.push_back(
      concat(small == 1 ? concat("class ", first, " has") : concat(small, " classes, such as ", first, ", have"),
             " fewer rows than the ", folds.count, " folds, too few to be judged well"));
}

void print_json(const Table& table, const Folds& folds, const Comparison& comparison) {
  using Json = nlohmann::ordered_json;
  Json report{{"rows", table.data.X.rows()},    {"features", table.data.feature_names},
              {"label", table.data.label_name}, {"folds", folds.count},
              {"notes", table.notes},           {"results", Json::array()},
              {"failures", Json::array()}};
  for (const auto& [method, validation] : comparison.results) {
    report["results"].push_back({{"method", method},
                                 {"accuracy", validation.mean},
                                 {"deviation", validation.deviation},
                                 {"fit_seconds", validation.fit_seconds},
                                 {"predict_seconds", validation.predict_seconds}});
  }
  for (const auto& [method, error] : comparison.failures) {
    report["failures"].push_back({{"method", method}, {"error", error}});
  }
  const auto confusion = discern::confusion(table.data.y, comparison.results.front().validation.predictions);
  report["confusion"]["classes"] = confusion.classes;
  for (const auto& row : confusion.counts.rowwise()) {
    report["confusion"]["counts"].push_back(std::vector<discern::Index>(row.begin(), row.end()));
  }
  std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

std::vector<std::string> printable_labels(std::vector<std::string> labels) {
  for (std::string& label : labels) label = printable(label);
  return labels;
}

void print_text(const Table& table, const Folds& folds, const Comparison& comparison) {
  using std::setw;
  std::cout << table.data.X.rows() << " rows, " << table.data.X.cols() << " features, " << table.class_sizes.size()
            << " classes of '" << printable(table.data.label_name) << "', " << folds.count
            << "-fold cross-validation\n\n";

  int width = 0;
  for (const auto& result : comparison.results) width = std::max(width, static_cast<int>(result.method.size()));
  std::cout << std::left << setw(width) << "method" << std::right << "   accuracy  deviation     fit ms  predict ms\n";
  for (const auto& [method, validation] : comparison.results) {
    std::cout << std::left << setw(width) << method << std::right << std::fixed << std::setprecision(2)     //
              << setw(10) << 100 * validation.mean << '%' << setw(10) << 100 * validation.deviation << '%'  //
              << setw(11) << 1000 * validation.fit_seconds << setw(12) << 1000 * validation.predict_seconds << '\n';
  }
  if (!comparison.failures.empty()) std::cout << '\n';
  for (const auto& [method, error] : comparison.failures)
    std::cout << method << " failed: " << printable(error) << '\n';

  const auto& [winner, validation] = comparison.results.front();
  std::cout << "\nConfusion matrix of " << winner << ":\n"
            << discern::confusion(printable_labels(table.data.y), printable_labels(validation.predictions));
}

void compare(const CompareOptions& options) {
  Table table = read_table(options.source);
  note_small_classes(table, options.folds);
  for (const std::string& note : table.notes) tell(note);
  const Comparison comparison = compare_methods(table, options.folds);
  (options.json ? print_json : print_text)(table, options.folds, comparison);
}

void define_compare(CLI::App& command) {
  const auto options = std::make_shared<CompareOptions>();
  command.description("Rank every classifier by its cross-validated accuracy");
  add_table_options(command, options->source);
  command.add_option("--folds", options->folds.count, "The number of folds")->capture_default_str();
  command.add_option("--seed", options->folds.seed, "The seed that deals the rows into folds")->capture_default_str();
  command.add_flag("--json", options->json, "Print JSON instead of tables");
  command.callback([options] { compare(*options); });
}

const Command compare_command("compare", define_compare);

}  // namespace
}  // namespace tool
