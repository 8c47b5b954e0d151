// Works out, from the top of a CSV file, how the file is written and what each column is for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/column_roles.hpp>
#include <discern/io/csv_amounts.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/csv_header.hpp>
#include <discern/io/csv_options.hpp>
#include <discern/io/csv_separator.hpp>
#include <discern/io/text.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace discern::detail {

/// How a column's numbers are written.
struct NumberStyle {
  std::string_view symbol{};      ///< That of its amounts, if the options allow those.
  bool groups_thousands = false;  ///< Whether 1,234 can be trusted to be whole, or 1.234 with a decimal comma.
};

struct CsvLayout {
  char separator = ',';
  char decimal = '.';
  bool reads_amounts = false;
  bool header_guessed_absent = false;
  FileColumns columns;
  ChosenColumns chosen;
  /// Nameless, empty columns, as beside a table that does not start in a spreadsheet's first column.
  std::vector<Index> margins;
  std::vector<bool> has_words;      ///< For each feature, whether the top of the file shows any.
  std::vector<NumberStyle> styles;  ///< For each of the file's columns.
  NumericHeaderWatch watch;
  std::size_t first_line = 1;  ///< The line of the header, or else of the first row.
  std::size_t data_start = 0;  ///< The bytes above the first row.
};

template <class = void>
char find_separator(std::string_view& lines, const CsvOptions& options, std::string_view file) {
  const std::optional<char> declared = take_separator_line(lines);
  if (const std::optional<char> given = options.separator ? options.separator : declared) {
    require(std::string_view(",;\t |:~^").find(*given) != std::string_view::npos, file,
            ": the separator must be a tab, a space or one of , ; | : ~ ^");
    return *given;
  }
  const bool several = options.like ? options.like->feature_names.size() > 1 : options.label.has_value();
  return several ? guess_separator(lines) : guess_separator_without_label(lines, options.decimal, file);
}

/// The mark of the first number that can be read in one way only.
inline std::optional<char> evident_decimal(CsvTable rows, const CsvLayout& layout) {
  for (const CsvRecord& row : rows) {
    for (const Index column : layout.chosen.features) {
      const std::string number = amount_in(row.at(column).text).number;
      const bool point = parse_cell_number<double>(number, '.').has_value();
      const bool comma = parse_cell_number<double>(number, ',').has_value();
      if (point != comma) return point ? '.' : ',';
    }
  }
  return std::nullopt;
}

/// Fills in the decimal mark and the styles.
template <class = void>
void describe_numbers(CsvLayout& layout, CsvTable rows, const CsvOptions& options) {
  const std::optional<char> known = options.decimal ? options.decimal : evident_decimal(rows, layout);
  layout.decimal = known.value_or(layout.separator == ';' ? ',' : '.');
  layout.reads_amounts = options.text != Text::refuse || options.like;
  layout.styles.resize(layout.columns.size());
  for (const Index column : layout.chosen.features) {
    const auto has_value = [&](const CsvRecord& row) {
      return !row.at(column).text.empty() && !is_missing_mark(row.at(column).text);
    };
    const auto first = std::ranges::find_if(rows, has_value);
    if (layout.reads_amounts && first != rows.end())
      layout.styles[column].symbol = amount_in(first->at(column).text).symbol;
    // Among fractions, 1,234 may be a slip for 1.234.
    const auto has_fraction = [&](const CsvRecord& row) {
      return row.at(column).text.find(layout.decimal) != std::string_view::npos;
    };
    layout.styles[column].groups_thousands = options.decimal || (known && std::ranges::none_of(rows, has_fraction));
  }
}

template <class = void>
bool starts_with_header(CsvTable table, const CsvLayout& layout, const CsvOptions& options) {
  const std::string& file = layout.columns.file;
  const auto is_name = [](const CsvColumn& column) { return std::holds_alternative<std::string>(column); };
  const bool uses_names = (options.label && is_name(*options.label)) || std::ranges::any_of(options.ignore, is_name) ||
                          std::ranges::any_of(options.categorical, is_name);
  if (options.like) return options.header.value_or(looks_like_header_for(table.front(), *options.like));
  require(!uses_names || options.header != false, file, ": without a header, give columns by position, not by name");
  if (options.header || uses_names) return options.header.value_or(true);
  if (header_skips_row_names(table)) return true;

  const FileColumns nameless{file, std::vector<std::string>(std::max(table.front().cells.size(), usual_width(table)))};
  const std::optional<bool> header = looks_like_header(table, choose_columns(nameless, options));
  require(header.has_value(), file, ", line ", layout.first_line,
          ": this could be a header, or a sample whose features are words. Set the `header` option");
  return *header;
}

template <class = void>
std::vector<std::string> names_in_header(CsvTable table, const CsvLayout& layout) {
  std::vector<std::string> names(header_skips_row_names(table) ? 1 : 0);
  for (const CsvCell& cell : table.front().cells) {
    require(cell.kind <= CsvCell::Kind::quoted, layout.columns.file, ", line ", layout.first_line, ", column ",
            names.size() + 1, ": the quotes around this name do not match");
    names.push_back(cell.word());
  }
  return names;
}

/// The first row's last cells may be missing, so the rows below it have a say.
inline std::size_t width_without_header(CsvTable table, const std::optional<Columns>& like) {
  std::size_t width = like ? like->feature_names.size() : 0;
  for (const CsvRecord& row : table) width = std::max(width, row.cells.size());
  return std::min(width, table.front().width);
}

/// Notes the margins, and returns them with the columns of row names, which R and pandas save under no name.
template <class = void>
std::vector<Index> find_columns_without_data(CsvTable rows, bool header, CsvLayout& layout) {
  std::vector<Index> unused;
  for (Index column = 0; column < layout.columns.size(); ++column) {
    const std::string& name = layout.columns.names[column];
    const bool leads = std::ssize(unused) == column;
    const auto is_empty = [&](const CsvRecord& row) { return row.at(column).text.empty(); };
    if (name.empty() && (header || (leads && rows.size() > 1)) && std::ranges::all_of(rows, is_empty)) {
      layout.margins.push_back(column);
      unused.push_back(column);
    } else if (header && leads && (name.empty() || name.starts_with("Unnamed: 0")) && names_rows(rows, column)) {
      unused.push_back(column);
    }
  }
  return unused;
}

/// Fills in the names of the columns, and chooses among them.
template <class = void>
void describe_columns(CsvLayout& layout, CsvTable table, bool header, CsvOptions options) {
  layout.columns.names =
      header ? names_in_header(table, layout) : std::vector<std::string>(width_without_header(table, options.like));
  require(options.like || !options.label || layout.columns.size() >= 2, layout.columns.file, ", line ",
          layout.first_line, ": there is only one column, but a row needs a feature and a label. ",
          table.front().cells.front().kind == CsvCell::Kind::quoted ? "If whole lines are in quotes, remove those"
                                                                    : "Check the `separator` option");
  // A model's columns are found by name, or else an empty one may be a feature that these rows all lack.
  if (!options.like || (header && !has_real_names(*options.like))) {
    const std::vector<Index> unused = find_columns_without_data(table.subspan(header ? 1 : 0), header, layout);
    options.ignore.insert(options.ignore.end(), unused.begin(), unused.end());
  }
  layout.chosen = choose_columns(layout.columns, options);
}

/// `lines` is the top of the file.
template <class = void>
CsvLayout find_csv_layout(std::string_view lines, const CsvOptions& options, const std::string& file) {
  require(!options.decimal || options.decimal == '.' || options.decimal == ',', file,
          ": the decimal mark must be '.' or ','");
  std::string_view body = lines;
  CsvLayout layout;
  layout.columns.file = file;
  layout.separator = find_separator(body, options, file);
  const std::vector<CsvRecord> records = sample_records(body, layout.separator);
  require(!records.empty(), file, " is empty");
  const CsvTable table = std::span(records).subspan(count_titles(records));
  const std::size_t body_start = lines.size() - body.size();
  layout.first_line += std::ranges::count(lines.substr(0, body_start + table.front().start), '\n');

  // A spreadsheet that expects semicolons leaves them after the lines of a file with commas.
  const auto ends_in_semicolon = [&](const CsvRecord& row) { return row.cells.back().text.ends_with(';'); };
  require(options.separator || layout.separator == ';' || !std::ranges::all_of(table, ends_in_semicolon), file,
          ": each line ends in ';', which is not the separator. Remove those, or set the `separator` option if they "
          "belong to the cells");

  const bool lone_column = !options.like && options.label && table.front().width < 2;
  const bool header = !lone_column && starts_with_header(table, layout, options);
  describe_columns(layout, table, header, options);
  layout.header_guessed_absent = !header && !options.header;
  layout.data_start = body_start + (header ? table.front().end : table.front().start);

  const CsvTable rows = table.subspan(header ? 1 : 0);
  describe_numbers(layout, rows, options);
  std::vector<std::string_view> first_features;
  for (const Index column : layout.chosen.features) {
    first_features.push_back(table.front().at(column).text);
    layout.has_words.push_back(std::ranges::any_of(rows, [&](const CsvRecord& row) {
      const CsvCell cell = row.at(column);
      return !cell.text.empty() && !is_missing_mark(cell.text) && !holds_number(cell);
    }));
  }
  if (layout.header_guessed_absent) layout.watch = NumericHeaderWatch(first_features);
  return layout;
}

}  // namespace discern::detail
