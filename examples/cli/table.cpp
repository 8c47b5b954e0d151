#include "table.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <discern/io/csv.hpp>
#include <discern/io/libsvm_data.hpp>
#include <functional>
#include <iterator>
#include <set>
#include <string_view>
#include <utility>

namespace tool {
namespace {

using discern::Index;
using discern::detail::concat;
using discern::detail::excerpt;
using discern::detail::parse_number;
using discern::detail::require;

/// On the command line columns count from 1, as they do in messages.
discern::CsvColumn column_from(const std::string& text) {
  const auto position = parse_number<Index>(text);
  if (!position) return text;
  require(*position != 0, "there is no column 0: the first is 1, and the last is -1");
  return *position > 0 ? *position - 1 : *position;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool is_name_of_row_numbers(const std::string& name) {
  const std::string lower = lower_case(name);
  return lower == "id" || lower == "index" || lower == "row" || lower == "no" || lower == "#" ||
         lower.ends_with("_id") || lower.ends_with(" id") || lower.starts_with("unnamed");
}

/// Whether a column only numbers the rows. In a file sorted by class, such a column gives the class away.
///
/// It holds distinct whole numbers. It also says so in its name, or is in order, or packs its range more tightly than
/// measurements could without repeating one.
bool numbers_the_rows(const discern::Dataset<>& data, Index column) {
  const auto cells = data.X.col(column);
  if (!std::all_of(cells.begin(), cells.end(), [](double cell) { return cell == std::round(cell); })) return false;
  std::vector<double> values(cells.begin(), cells.end());
  const bool in_order = std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater{});
  std::ranges::sort(values);
  if (std::ranges::adjacent_find(values) != values.end()) return false;
  if (is_name_of_row_numbers(data.feature_names[column])) return true;

  // Among n random draws from a range of r, none repeats with a chance of about exp(-n^2 / 2r).
  const auto count = static_cast<double>(values.size());
  const double range = values.back() - values.front() + 1;
  return count >= 10 && (in_order || count * count / (2 * range) >= 5);
}

void leave_out_row_numbers(Table& table, const std::string& file) {
  discern::Dataset<>& data = table.data;
  std::vector<Index> kept;
  std::vector<std::string> kept_names;
  for (Index column = 0; column < data.X.cols(); ++column) {
    const std::string& name = data.feature_names[column];
    if (numbers_the_rows(data, column)) {
      table.notes.push_back(
          concat("left out ", excerpt(name), ", which seems only to number the rows (see --keep-ids)"));
    } else {
      kept.push_back(column);
      kept_names.push_back(name);
    }
  }
  require(!kept.empty(), file, " has no feature but ", excerpt(data.feature_names.front()),
          ", which seems only to number the rows. If it is a measurement, pass --keep-ids");
  if (std::ssize(kept) == data.X.cols()) return;
  data.X = data.X(Eigen::seqN(0, data.X.rows()), kept).eval();
  data.feature_names = std::move(kept_names);
}

void check_classes(const Table& table, const std::string& file) {
  const std::string label = excerpt(table.data.label_name);
  const Index classes = std::ssize(table.class_sizes);
  require(classes >= 2, file, ": every row has the label ", excerpt(table.data.y.front()), " in ", label,
          ". Choose the column of classes with --label");

  const auto is_fraction = [](const auto& entry) {
    const auto number = parse_number<double>(entry.first);
    return number && *number != std::round(*number);
  };
  const bool measured = classes > 20 && std::ranges::any_of(table.class_sizes, is_fraction);
  require(!measured && 2 * classes <= table.data.X.rows(), file, ": ", label, " has ", classes, " different values in ",
          table.data.X.rows(), " rows, too many to be classes. Choose the column of classes with --label");
}

/// Points out labels such as "Cat" and "cat", or "1" and "1.0".
void note_similar_labels(Table& table) {
  std::map<std::string, std::string_view> first_spellings;
  for (const auto& [label, size] : table.class_sizes) {
    const auto number = parse_number<double>(label);
    const auto [first, is_new] = first_spellings.emplace(number ? concat(*number) : lower_case(label), label);
    if (!is_new)
      table.notes.push_back(concat(excerpt(first->second), " and ", excerpt(label), " are separate classes"));
  }
}

/// The options for a file that needs no labels. A last column with text and no number at the top is left out.
discern::CsvOptions options_without_label(discern::detail::TextReader& text, const TableSource& source, Table& table) {
  using namespace discern::detail;
  discern::CsvOptions options = source.csv;
  options.label = discern::no_label;
  const std::string_view top = top_of(text);
  const CsvLayout layout = find_csv_layout(top, options, text.name());
  if (layout.roles.back() != CsvLayout::Role::feature) return options;

  const std::size_t last = layout.roles.size() - 1;
  bool has_text = false;
  for (const CsvRecord& row : sample_records(top.substr(layout.data_start), layout.separator)) {
    if (last >= row.cells.size() || row.cells[last].is_missing()) continue;
    if (holds_number(row.cells[last])) return options;
    has_text = true;
  }
  if (has_text) {
    options.ignore.emplace_back(Index{-1});
    table.notes.push_back(concat("left out ", excerpt(layout.name_of(last)), ", which holds text"));
  }
  return options;
}

/// Points out a last column of numbers that may well be classes.
void note_possible_classes(Table& table) {
  const auto last = table.data.X.col(table.data.X.cols() - 1);
  const Index values = std::ssize(std::set<double>(last.begin(), last.end()));
  if (table.data.X.cols() > 1 && values <= 10 && 10 * values <= last.size()) {
    table.notes.push_back(concat(excerpt(table.data.feature_names.back()),
                                 " has few different values. If they are classes, leave it out with --label"));
  }
}

/// Whether the first line with two words has a number and then `index:`, as no table of numbers does.
bool is_libsvm(discern::detail::TextReader& text) {
  while (text.lines().empty() && !text.at_end()) text.advance(0);
  const discern::detail::LibsvmText start{text.name(), text.lines()};
  for (std::string_view rest = start.lines; !rest.empty();) {
    discern::detail::LibsvmLine line(start, discern::detail::take_line(rest));
    const std::string_view label = line.word();
    if (!label.empty() && !parse_number<double>(label)) return false;
    if (line.at_end()) continue;
    const std::string_view entry = line.word();
    const std::string_view index = entry.substr(0, entry.find(':'));
    return index != entry && (index == "qid" || parse_number<Index>(index));
  }
  return false;
}

/// Each feature is called by its index.
discern::Dataset<> read_libsvm_table(discern::detail::TextReader text, const TableSource& source) {
  const discern::CsvOptions& csv = source.csv;
  require(!source.label_given && csv.ignore.empty() && !csv.header && !csv.separator && !csv.decimal, source.file,
          " is a LIBSVM file, so the options for the columns and marks of CSV do not apply");
  const discern::detail::LibsvmFile<double> file(std::move(text), {}, false);
  discern::Dataset<> data{.X = file.dense(), .y = file.labels<std::string>(), .label_name = "label"};
  for (Index column = 0; column < data.X.cols(); ++column) {
    data.feature_names.push_back(concat("feature ", column + *file.layout().first_index));
  }
  return data;
}

}  // namespace

void add_table_options(CLI::App& command, TableSource& source) {
  discern::CsvOptions& csv = source.csv;
  command.add_option("FILE", source.file, "A CSV or LIBSVM file with one sample in each row")->required();
  command
      .add_option_function<std::string>(
          "--label",
          [&source](const std::string& text) {
            source.csv.label = column_from(text);
            source.label_given = true;
          },
          "The column of classes: a name, or a number from 1 (default: the last)")
      ->type_name("COLUMN");
  command.add_option("--ignore", "A column to leave out; may be repeated")
      ->each([&csv](const std::string& text) { csv.ignore.push_back(column_from(text)); })
      ->type_name("COLUMN")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  command.add_flag("--keep-ids", source.keep_ids, "Keep columns that seem only to number the rows");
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

Table read_table(const TableSource& source) {
  Table table;
  discern::detail::TextReader text(source.file);
  table.data = is_libsvm(text) ? read_libsvm_table(std::move(text), source)
                               : discern::detail::read_csv_text<double>(std::move(text), source.csv);
  for (const std::string& label : table.data.y) ++table.class_sizes[label];
  check_classes(table, source.file);
  note_similar_labels(table);
  if (!source.keep_ids) leave_out_row_numbers(table, source.file);
  return table;
}

Table read_samples(const TableSource& source) {
  Table table;
  discern::detail::TextReader text(source.file);
  if (is_libsvm(text)) {
    table.data = read_libsvm_table(std::move(text), source);
  } else {
    const discern::CsvOptions options = source.label_given ? source.csv : options_without_label(text, source, table);
    table.data = discern::detail::read_csv_text<double>(std::move(text), options);
    if (!options.label && options.ignore == source.csv.ignore) note_possible_classes(table);
  }
  if (!source.keep_ids) leave_out_row_numbers(table, source.file);
  return table;
}

}  // namespace tool
