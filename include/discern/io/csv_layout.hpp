// Works out, from the top of a CSV file, how the file is written and what each column is for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/text.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace discern {

/// A column, by its name or by its position. The first position is 0, and -1 is the last.
using CsvColumn = std::variant<Index, std::string>;

/// The `label` of a file that has none, such as one of queries or of rows to cluster.
inline constexpr std::nullopt_t no_label = std::nullopt;

/// A header, separator or decimal mark that is left unset is worked out from the top of the file.
struct CsvOptions {
  std::optional<CsvColumn> label = Index{-1};  ///< The column of labels, or `no_label`.
  std::vector<CsvColumn> ignore{};             ///< Columns to leave out, such as row names or notes.
  std::optional<bool> header{};                ///< Whether a row of column names stands above the data.
  std::optional<char> separator{};             ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal{};               ///< '.' or ','. The other one may then group thousands.
  Missing missing = Missing::refuse;
  Text text = Text::refuse;
  std::optional<Columns> like{};  ///< Reads the file for a model that was trained on these columns.
  Index batch_rows = 0;           ///< Of a stream. With 0, a batch takes a few megabytes.
};

namespace detail {

struct CsvLayout {
  /// A margin is a nameless, empty column, as beside a table that does not start in a spreadsheet's first column.
  enum class Role : char { feature, label, ignored, margin };

  char separator = ',';
  char decimal = '.';
  bool decimal_given = false;
  bool header_guessed_absent = false;
  std::vector<Role> roles;
  std::vector<std::string> names;  ///< Of all columns; empty strings where the file gives none.
  std::size_t first_line = 1;      ///< The line of the header, or else of the first row.
  std::size_t data_start = 0;      ///< The bytes above the first row.

  /// A column without a name is called by its place in the file, as "column 1".
  [[nodiscard]] std::string name_of(std::size_t column) const {
    return names[column].empty() ? concat("column ", column + 1) : names[column];
  }
};

/// One of a file's first records, without its trailing empty cells.
struct CsvRecord {
  std::vector<CsvCell> cells;
  std::size_t start = 0;
  std::size_t end = 0;
};

/// The first records that are not blank: a hundred, or fewer if they are long.
inline std::vector<CsvRecord> sample_records(std::string_view lines, char separator) {
  std::vector<CsvRecord> records;
  CsvCursor cursor(lines, separator);
  while (!cursor.at_end() && records.size() < (cursor.position() < 100'000 ? 100U : 10U)) {
    if (cursor.skip_blank_record()) continue;
    CsvRecord record{.cells = {}, .start = cursor.position()};
    do {
      record.cells.push_back(cursor.next());
    } while (!cursor.record_ended());
    while (record.cells.size() > 1 && record.cells.back().text.empty()) record.cells.pop_back();
    record.end = cursor.position();
    records.push_back(std::move(record));
  }
  return records;
}

/// The most common number of cells, and the larger of two equally common ones.
inline std::size_t usual_width(std::span<const CsvRecord> records) {
  std::map<std::size_t, int> counts;
  std::pair<int, std::size_t> best{0, 0};
  for (const CsvRecord& record : records) best = std::max(best, {++counts[record.cells.size()], record.cells.size()});
  return best.second;
}

inline bool holds_number(const CsvCell& cell) { return is_cell_number(cell.text); }

/// The separator that leaves the most text in cells that are numbers, and among equals the one that splits the
/// most lines. So "1,5;a" is split at the semicolon.
inline char guess_separator(std::string_view lines) {
  char best = ',';
  std::pair<std::size_t, int> best_score{0, 0};
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (lines.find(separator) == std::string_view::npos) continue;
    std::pair<std::size_t, int> score{0, 0};
    for (const CsvRecord& record : sample_records(lines, separator)) {
      if (record.cells.size() < 2) continue;
      for (const CsvCell& cell : record.cells) score.first += holds_number(cell) ? cell.text.size() : 0;
      ++score.second;
    }
    // Labels hold spaces, as in "12,5 stars", so spaces separate only where nothing else gives a number.
    if (separator == ' ' && (best_score.first > 0 || score.first == 0)) continue;
    if (score > best_score) {
      best_score = score;
      best = separator;
    }
  }
  return best;
}

/// Without a label, a file may have one column, and what looks like a separator may be part of a number or a name.
inline char guess_separator_without_label(std::string_view lines, std::optional<char> decimal, std::string_view file) {
  const char separator = guess_separator(lines);
  bool has_numbers = false;
  bool splits_phrase = false;
  std::string_view split_number;
  for (const CsvRecord& record : sample_records(lines, separator)) {
    const std::string_view line = trim(lines.substr(record.start, record.end - 1 - record.start));
    const bool starts_with_number = holds_number(record.cells.front());
    if (record.cells.size() == 1) {
      has_numbers = has_numbers || starts_with_number;
    } else if (decimal ? parse_cell_number<double>(line, *decimal).has_value() : is_cell_number(line)) {
      has_numbers = true;
      if (split_number.empty()) split_number = line;
    } else {
      // A phrase above the numbers, such as "Length, cm", does not show that there are several columns.
      const bool spaced = separator == ' ' || (separator == ',' && line.find(", ") != std::string_view::npos);
      if (has_numbers || starts_with_number || !spaced) return separator;
      splits_phrase = true;
    }
  }
  require(split_number.empty() || decimal == separator, file, ": ", excerpt(split_number),
          " could be one number or several. Set the `separator` option: '", separator,
          "' for several columns, or ';' for one");
  const bool one_column = !split_number.empty() || (has_numbers && splits_phrase);
  return one_column ? '\t' : separator;
}

/// Removes Excel's first line "sep=;" from the text, and returns the separator that it names.
inline std::optional<char> take_separator_line(std::string_view& lines) {
  std::string_view rest = lines;
  std::string_view line = take_line(rest);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !(line.starts_with("sep=") || line.starts_with("SEP="))) return std::nullopt;
  lines = rest;
  return line[4];
}

/// How many records at the top are titles. Any text may stand above a header; above bare data, only lone phrases, since
/// anything else could be a damaged row.
inline std::size_t count_titles(std::span<const CsvRecord> records) {
  const std::size_t width = usual_width(records);
  const auto first_full = std::ranges::find(records, width, [](const auto& record) { return record.cells.size(); });
  const bool header = std::ranges::none_of(first_full->cells, holds_number);
  const auto is_title = [&](const CsvRecord& record) {
    const CsvCell& first = record.cells.front();
    if (header) return !holds_number(first);
    return record.cells.size() == 1 && first.text.find_first_of("0123456789+-.") != 0 && !first.is_missing();
  };
  return static_cast<std::size_t>(std::find_if_not(records.begin(), first_full, is_title) - records.begin());
}

inline std::size_t find_column(const CsvColumn& column, const CsvLayout& layout, std::string_view file) {
  const std::vector<std::string>& names = layout.names;
  if (const Index* position = std::get_if<Index>(&column)) {
    const Index width = std::ssize(names);
    require(*position >= -width && *position < width, file, " has only ", width, " columns, so there is no column ",
            *position < 0 ? concat(*position, " from the end") : concat(static_cast<std::size_t>(*position) + 1));
    return static_cast<std::size_t>((*position + width) % width);
  }
  const auto& name = std::get<std::string>(column);
  const auto matches = std::ranges::count(names, name);
  require(matches <= 1, file, " has ", matches, " columns named ", excerpt(name), ": give the column's position");
  if (matches == 0) {
    std::string known;
    for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 20); ++i) {
      known += concat(i == 0 ? "" : ", ", excerpt(names[i]));
    }
    fail(file, " has no column named ", excerpt(name), ": line ", layout.first_line, " has ", known,
         names.size() > 20 ? " and more" : "");
  }
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

/// Whether the record names the features: it has some text in their columns, and no number.
inline bool looks_like_header(const CsvRecord& record, std::span<const CsvLayout::Role> roles) {
  bool has_text = false;
  for (std::size_t column = 0; column < roles.size(); ++column) {
    if (roles[column] != CsvLayout::Role::feature) continue;
    const CsvCell& cell = record.cells[column];
    if (holds_number(cell)) return false;
    has_text = has_text || !(cell.is_missing() || cell.text == "inf" || cell.text == "-inf");
  }
  return has_text;
}

/// The mark of the first number that can be read in one way only. Where there is none, the separator's usual partner.
inline char guess_decimal(std::span<const CsvRecord> rows, const CsvLayout& layout) {
  for (const CsvRecord& row : rows) {
    for (std::size_t column = 0; column < std::min(row.cells.size(), layout.roles.size()); ++column) {
      if (layout.roles[column] != CsvLayout::Role::feature) continue;
      const bool point = parse_cell_number<double>(row.cells[column].text, '.').has_value();
      const bool comma = parse_cell_number<double>(row.cells[column].text, ',').has_value();
      if (point != comma) return point ? '.' : ',';
    }
  }
  return layout.separator == ';' ? ',' : '.';
}

/// Fills in the names and roles of the columns, and returns whether the table starts with a header.
inline bool describe_columns(CsvLayout& layout, std::span<const CsvRecord> table, const CsvOptions& options,
                             std::string_view file) {
  using enum CsvLayout::Role;
  const std::vector<CsvCell>& first = table.front().cells;
  const auto is_name = [](const CsvColumn& column) { return std::holds_alternative<std::string>(column); };
  const bool uses_names = (options.label && is_name(*options.label)) || std::ranges::any_of(options.ignore, is_name);
  require(!uses_names || options.header != false, file, ": without a header, give columns by position, not by name");

  layout.names.resize(first.size());
  layout.roles.assign(first.size(), feature);
  for (std::size_t column = 0; column < first.size(); ++column) first[column].append_to(layout.names[column]);
  for (const CsvColumn& column : options.ignore) layout.roles[find_column(column, layout, file)] = ignored;
  if (options.label) layout.roles[find_column(*options.label, layout, file)] = label;

  const bool header = options.header.value_or(uses_names || looks_like_header(table.front(), layout.roles));
  for (std::size_t column = 0; column < first.size(); ++column) {
    const auto is_empty = [&](const CsvRecord& row) {
      return column >= row.cells.size() || row.cells[column].text.empty();
    };
    if (!header) {
      layout.names[column].clear();
      continue;
    }
    require(first[column].kind <= CsvCell::Kind::quoted, file, ", line ", layout.first_line, ", column ", column + 1,
            ": the quotes around this name do not match");
    if (layout.roles[column] == feature && std::ranges::all_of(table, is_empty)) layout.roles[column] = margin;
  }
  require(std::ranges::count(layout.roles, feature) > 0, file, " has no column left for features");
  return header;
}

/// `lines` is the top of the file.
inline CsvLayout find_csv_layout(std::string_view lines, const CsvOptions& options, std::string_view file) {
  std::string_view body = lines;
  const std::optional<char> declared = take_separator_line(body);
  CsvLayout layout;
  if (const std::optional<char> given = options.separator ? options.separator : declared) {
    layout.separator = *given;
  } else {
    layout.separator =
        options.label ? guess_separator(body) : guess_separator_without_label(body, options.decimal, file);
  }
  require(std::string_view(",;\t |:~^").find(layout.separator) != std::string_view::npos, file,
          ": the separator must be a tab, a space or one of , ; | : ~ ^");
  require(!options.decimal || options.decimal == '.' || options.decimal == ',', file,
          ": the decimal mark must be '.' or ','");

  const std::vector<CsvRecord> records = sample_records(body, layout.separator);
  require(!records.empty(), file, " is empty");
  const auto table = std::span(records).subspan(count_titles(records));
  const std::size_t body_start = lines.size() - body.size();
  layout.first_line += std::ranges::count(lines.substr(0, body_start + table.front().start), '\n');
  require(!options.label || table.front().cells.size() >= 2, file, ", line ", layout.first_line,
          ": there is only one column, but a row needs a feature and a label. Check the `separator` option");

  const bool header = describe_columns(layout, table, options, file);
  layout.header_guessed_absent = !header && !options.header;
  layout.data_start = body_start + (header ? table.front().end : table.front().start);
  layout.decimal_given = options.decimal.has_value();
  layout.decimal = options.decimal ? *options.decimal : guess_decimal(table.subspan(header ? 1 : 0), layout);
  return layout;
}

}  // namespace detail
}  // namespace discern
