// Samples the top of a CSV file, and finds its separator.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/io/csv_amounts.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/text.hpp>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

inline constexpr std::size_t most_csv_columns = std::size_t{1} << 21;

/// One of a file's first records, without its trailing empty cells.
struct CsvRecord {
  std::vector<CsvCell> cells;
  std::size_t width = 0;  ///< With those cells.
  std::size_t start = 0;
  std::size_t end = 0;

  [[nodiscard]] CsvCell at(std::size_t column) const { return column < cells.size() ? cells[column] : CsvCell{}; }
};

/// The first records that are not blank: a hundred, or fewer if they are long.
template <class = void>
std::vector<CsvRecord> sample_records(std::string_view lines, char separator) {
  std::vector<CsvRecord> records;
  CsvCursor cursor(lines, separator);
  while (!cursor.at_end() && records.size() < (cursor.position() < 100'000 ? 100U : 10U)) {
    if (cursor.skip_blank_record()) continue;
    CsvRecord record{.cells = {}, .start = cursor.position()};
    do {
      require(record.cells.size() < most_csv_columns, "a CSV file may have ", most_csv_columns,
              " columns, but this one has more. Check its line ends");
      record.cells.push_back(cursor.next());
    } while (!cursor.record_ended());
    record.width = record.cells.size();
    while (record.cells.size() > 1 && record.cells.back().text.empty()) record.cells.pop_back();
    record.end = cursor.position();
    records.push_back(std::move(record));
  }
  return records;
}

/// The most common number of cells, and the larger of two equally common ones.
template <class = void>
std::size_t usual_width(std::span<const CsvRecord> records) {
  std::map<std::size_t, int> counts;
  std::pair<int, std::size_t> best{0, 0};
  for (const CsvRecord& record : records) best = std::max(best, {++counts[record.cells.size()], record.cells.size()});
  return best.second;
}

inline bool holds_number(const CsvCell& cell) { return is_number_or_amount(cell.text); }

/// How well a character does as the separator.
struct SeparatorScore {
  std::size_t number_text = 0;  ///< The length of the cells that are numbers.
  int split_records = 0;
  bool splits_all = true;

  template <class = void>
  SeparatorScore(std::string_view lines, char separator) {
    for (const CsvRecord& record : sample_records(lines, separator)) {
      splits_all = splits_all && record.width >= 2;
      if (record.cells.size() < 2) continue;
      for (const CsvCell& cell : record.cells) number_text += holds_number(cell) ? cell.text.size() : 0;
      ++split_records;
    }
  }
};

/// The separator that leaves the most text in cells that are numbers, and among equals the one that splits the
/// most lines. So "1,5;a" is split at the semicolon.
template <class = void>
char guess_separator(std::string_view lines) {
  char chosen = ',';
  SeparatorScore best({}, chosen);
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (lines.find(separator) == std::string_view::npos) continue;
    const SeparatorScore score(lines, separator);
    // The commas of "1,5 kg;a" would give a number, but they leave the header whole.
    if (best.splits_all && best.split_records >= 2 && best.number_text == 0 && !score.splits_all) continue;
    // Labels hold spaces, as in "12,5 stars", so spaces separate only where nothing else does as well.
    const bool needs_spaces =
        best.number_text == 0 && score.number_text > 0 && score.split_records > best.split_records;
    if (separator == ' ' && !needs_spaces) continue;
    if (std::pair(score.number_text, score.split_records) > std::pair(best.number_text, best.split_records)) {
      best = score;
      chosen = separator;
    }
  }
  return chosen;
}

/// Without a label, a file may have one column, and what looks like a separator may be part of a number or a name.
template <class = void>
char guess_separator_without_label(std::string_view lines, std::optional<char> decimal, std::string_view file) {
  const char separator = guess_separator(lines);
  bool has_numbers = false;
  bool splits_phrase = false;
  std::string_view split_number;
  for (const CsvRecord& record : sample_records(lines, separator)) {
    const std::string_view line = trim(lines.substr(record.start, record.end - 1 - record.start));
    const std::string whole = amount_in(line).number;
    const bool starts_with_number = holds_number(record.cells.front());
    if (record.cells.size() == 1) {
      has_numbers = has_numbers || starts_with_number;
    } else if (decimal ? parse_cell_number<double>(whole, *decimal).has_value() : is_cell_number(whole)) {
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

}  // namespace discern::detail
