#include "options.hpp"

#include <algorithm>
#include <limits>

#include "terminal.hpp"

namespace tool {
namespace {

/// On the command line columns count from 1, as they do in messages.
discern::CsvColumn column_from(const std::string& text) {
  const auto position = parse_number<Index>(text);
  if (!position) return text;
  require(*position != 0, "there is no column 0: the first is 1, and the last is -1");
  return *position > 0 ? *position - 1 : *position;
}

void add_columns_option(CLI::App& command, const std::string& name, std::vector<discern::CsvColumn>& columns,
                        const std::string& meaning) {
  command.add_option(name)
      ->description(meaning + "; may be repeated")
      ->each([&columns](const std::string& text) { columns.push_back(column_from(text)); })
      ->type_name("COLUMN")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

std::string help_on_methods() {
  std::string help = "Methods and their options. A list, such as --c 1,10,100, is searched for its best value:\n";
  for (const auto& [name, method] : methods()) {
    help += concat("  ", name, "\n");
    for (const Option& option : method.options) {
      std::string usage = concat("    --", option.name);
      usage.resize(20, ' ');
      help += concat(usage, option.meaning, option.words.empty() ? "" : ": " + listed(option.words, "or"),
                     " (default: ", option.fallback.empty() ? "from the data" : option.fallback, ")\n");
    }
  }
  return help + '\n';
}

}  // namespace

void add_source_options(CLI::App& command, Source& source) {
  discern::CsvOptions& csv = source.csv;
  command
      .add_option("FILE", source.file,
                  "A CSV, LIBSVM or ARFF file with one sample in each row, or - for standard input")
      ->transform([](const std::string& file) { return file == "-" ? "/dev/stdin" : file; })
      ->required();
  command
      .add_option_function<std::string>(
          "--label", [&source](const std::string& text) { source.label = column_from(text); },
          "The column of classes: a name, or a number from 1 (default: the last)")
      ->type_name("COLUMN");
  add_columns_option(command, "--ignore", csv.ignore, "A column to leave out");
  command.add_flag_callback("--header", [&csv] { csv.header = true; }, "The first row names the columns");
  command.add_flag_callback(
             "--no-header", [&csv] { csv.header = false; }, "The first row is a sample")
      ->excludes("--header");
  command
      .add_option_function<std::string>(
          "--separator", [&csv](const std::string& text) { csv.separator = text == "tab" ? '\t' : text.front(); },
          "One of , ; | : or a space, or the word tab (default: detected)")
      ->check(CLI::IsMember({",", ";", "|", ":", " ", "tab"}).description(""));
  command
      .add_option_function<std::string>(
          "--decimal", [&csv](const std::string& text) { csv.decimal = text.front(); },
          "The decimal mark, . or , (default: detected)")
      ->check(CLI::IsMember({".", ","}).description(""));
}

void add_table_options(CLI::App& command, Source& source) {
  add_source_options(command, source);
  add_columns_option(command, "--categorical", source.csv.categorical, "A column whose numbers stand for categories");
  command.add_flag("--keep-ids", source.keep_ids, "Keep columns that seem only to number or name the rows");
}

void add_judging_options(CLI::App& command, Judging& judging) {
  const Strings measures(discern::measure_names.begin(), discern::measure_names.end());
  command.add_option("--folds", judging.folds, "The folds of the cross-validation")->capture_default_str();
  command.add_option("--seed", judging.seed, "The seed that draws folds and samples")->capture_default_str();
  command
      .add_option_function<std::string>(
          "--measure",
          [&judging, measures](const std::string& name) {
            judging.measure = static_cast<discern::Measure>(std::ranges::find(measures, name) - measures.begin());
          },
          "What to judge by: " + listed(measures, "or"))
      ->check(CLI::IsMember(measures).description(""))
      ->default_str("accuracy");
  command.add_option("--sample", judging.most_rows, "The most rows to judge on")
      ->check(CLI::Range(Index{10}, std::numeric_limits<Index>::max()).description(""))
      ->capture_default_str();
  command.add_flag_callback(
             "--no-race", [&judging] { judging.race = false; }, "Judge every candidate on all rows")
      ->excludes("--sample");
}

const Method& MethodChoice::method() const {
  try {
    check_choices(methods().at(name), choices);
  } catch (const discern::Error& error) {
    throw CLI::ValidationError(error.what());
  }
  return methods().at(name);
}

CLI::Option* add_method_options(CLI::App& command, MethodChoice& choice) {
  Strings names;
  for (const auto& [name, method] : methods()) names.push_back(name);
  CLI::Option* const chosen =
      command.add_option("--method", choice.name, "One of those below")->check(CLI::IsMember(names).description(""));
  for (const auto& [name, method] : methods()) {
    for (const Option& option : method.options) {
      if (command.get_option_no_throw("--" + option.name) != nullptr) continue;
      const auto keep = [&choice, &option](const std::string& list) {
        choice.choices[option.name] = CLI::detail::split(list, ',');
      };
      command.add_option_function<std::string>("--" + option.name, keep)->needs(chosen)->group("");
    }
  }
  command.footer(help_on_methods());
  return chosen;
}

void add_result_options(CLI::App& command, ResultOptions& results) {
  command.add_flag("--json", results.json, "Print JSON instead of tables");
  command.add_option("--report", results.report, "Also write a page of figures")->type_name("FILE.html");
}

void add_examples(CLI::App& command, const Strings& examples) {
  std::string footer = command.get_footer() + "Examples:";
  for (const std::string& example : examples) footer += "\n  discern " + example;
  command.footer(footer + '\n');
}

}  // namespace tool
