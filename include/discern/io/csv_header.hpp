// Tells titles, the header and row names from the data of a CSV file.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/matrix.hpp>
#include <discern/io/category_index.hpp>
#include <discern/io/column_roles.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/csv_separator.hpp>
#include <discern/io/text.hpp>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace discern::detail {

using CsvTable = std::span<const CsvRecord>;

/// Whether the first record's cell in a column comes again below it, as a category does and a name does not.
template <class = void>
bool recurs(CsvTable table, std::size_t column) {
  const CsvCell first = table.front().at(column);
  const auto is_same = [&](const CsvRecord& row) { return row.at(column).text == first.text; };
  return !first.is_missing() && std::ranges::any_of(table.subspan(1), is_same);
}

/// How many records at the top are titles. Any text may stand above a header; above bare data, only lone phrases, since
/// anything else could be a damaged row.
template <class = void>
std::size_t count_titles(CsvTable records) {
  const std::size_t width = usual_width(records);
  auto full = std::ranges::find(records, width, [](const CsvRecord& record) { return record.cells.size(); });
  // Most rows may leave their last cells empty, which a header does not.
  while (full != records.begin() && full[-1].cells.size() > width && full[-1].cells.size() <= full->width) --full;
  const bool header = std::ranges::none_of(full->cells, holds_number) && !recurs({full, records.end()}, 0);
  const auto is_title = [&](const CsvRecord& record) {
    const CsvCell& first = record.cells.front();
    if (header) return !holds_number(first);
    return record.cells.size() == 1 && first.text.find_first_of("0123456789+-.") != 0 && !first.is_missing();
  };
  return static_cast<std::size_t>(std::find_if_not(records.begin(), full, is_title) - records.begin());
}

/// Whether the first record names the columns: it has some text above the features, no number, and nothing that the
/// rows below have too. Nothing, if that is not clear.
template <class = void>
std::optional<bool> looks_like_header(CsvTable table, const ChosenColumns& chosen) {
  int words = 0;
  int recurring = 0;
  int above_numbers = 0;
  for (const Index column : chosen.features) {
    const CsvCell cell = table.front().at(column);
    const auto is_plain_number = [&](const CsvRecord& row) { return is_cell_number(row.at(column).text); };
    // Above plain numbers, an amount such as 95% is a name.
    if (is_cell_number(cell.text) || (holds_number(cell) && std::ranges::none_of(table, is_plain_number))) return false;
    if (cell.is_missing() || cell.text == "inf" || cell.text == "-inf") continue;
    ++words;
    recurring += recurs(table, column) ? 1 : 0;
    above_numbers +=
        std::ranges::any_of(table, [&](const CsvRecord& row) { return holds_number(row.at(column)); }) ? 1 : 0;
  }
  if (words == 0) return false;
  // The second case is a header that comes again, as where files were joined.
  if (above_numbers > recurring || (above_numbers == words && words > 1)) return true;
  if (recurring == 0 && !(chosen.label && recurs(table, *chosen.label))) return true;
  return 2 * recurring >= words ? std::optional(false) : std::nullopt;
}

/// The same for a file that is read for a model, which may have a single row.
template <class = void>
bool looks_like_header_for(const CsvRecord& first, const Columns& like) {
  std::unordered_set<std::string> cells;
  for (const CsvCell& cell : first.cells) cells.insert(cell.word());
  const auto is_cell = [&](const std::string& word) { return cells.contains(word); };
  const auto is_named_cell = [&](const std::string& name) { return is_cell(name) && !is_cell_number(name); };
  if (std::ranges::all_of(like.feature_names, is_cell)) return true;
  if (std::ranges::any_of(like.categories, [&](const auto& words) { return std::ranges::any_of(words, is_cell); })) {
    return std::ranges::count_if(like.feature_names, is_named_cell) > std::ssize(like.feature_names) / 2;
  }
  if (std::ranges::any_of(like.feature_names, is_named_cell)) return true;
  const auto missing = std::ranges::count_if(first.cells, &CsvCell::is_missing);
  return std::ranges::none_of(first.cells, holds_number) && 2 * missing < std::ssize(first.cells);
}

/// Whether a column counts the rows: 0, 1, 2 or 1, 2, 3, and so on.
inline bool counts_rows(CsvTable rows, std::size_t column) {
  if (rows.size() < 3) return false;
  const auto number = [&](std::size_t row) { return parse_number<int>(rows[row].at(column).text); };
  const int start = number(0) == 0 ? 0 : 1;
  return number(0) == start && number(1) == start + 1 && number(2) == start + 2;
}

/// Whether a column could hold the rows' names: whole numbers or words that count or do not repeat.
template <class = void>
bool names_rows(CsvTable rows, std::size_t column) {
  std::unordered_set<std::string_view> names;
  for (const CsvRecord& row : rows) {
    const CsvCell cell = row.at(column);
    if (cell.text.empty() || (holds_number(cell) && !parse_number<Index>(cell.text))) return false;
    names.insert(cell.text);
  }
  return !rows.empty() && (names.size() == rows.size() || counts_rows(rows, column));
}

/// Whether the header has no cell above the row names, as R's `write.table` leaves it.
template <class = void>
bool header_skips_row_names(CsvTable table) {
  const CsvTable rows = table.subspan(1);
  const auto is_one_longer = [&](const CsvRecord& row) { return row.width == table.front().width + 1; };
  const auto starts_quoted = [](const CsvRecord& row) { return row.cells.front().kind == CsvCell::Kind::quoted; };
  return std::ranges::none_of(table.front().cells, holds_number) && std::ranges::all_of(rows, is_one_longer) &&
         usual_width(rows) > table.front().cells.size() && names_rows(rows, 0) &&
         (std::ranges::all_of(rows, starts_quoted) || counts_rows(rows, 0));
}

/// Watches for a first row that may be a header of numbers, such as years, wavelengths or the positions 0, 1, 2: it
/// counts the columns, or it has a class to itself where the others share a few.
class NumericHeaderWatch {
 public:
  NumericHeaderWatch() = default;

  /// `features` are the first row's cells, but for the label and the ignored ones.
  explicit NumericHeaderWatch(const std::vector<std::string_view>& features) : watching_(true) {
    // pandas leaves the cell above its index empty.
    const auto cells = std::span(features).subspan(features.front().empty() ? 1 : 0);
    counts_columns_ = cells.size() >= 3;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      counts_columns_ = counts_columns_ && parse_number<double>(cells[i]) == static_cast<double>(i);
    }
  }

  /// Each label ends in '\0'.
  template <class = void>
  void see(std::string_view labels) {
    constexpr std::size_t many_classes = 10'000;
    while (watching_ && !labels.empty()) {
      const std::string_view label = labels.substr(0, labels.find('\0'));
      labels.remove_prefix(label.size() + 1);
      watching_ = classes_.empty() || (label != first_label_ && classes_.size() < many_classes);
      if (classes_.empty()) first_label_ = label;
      if (!classes_.contains(label)) classes_.emplace(label);
    }
  }

  [[nodiscard]] bool suspects_header(Index rows) const {
    constexpr Index enough_rows = 10;
    const bool lone_label = watching_ && !classes_.empty() && 2 * std::ssize(classes_) <= rows;
    return rows >= enough_rows && (counts_columns_ || lone_label);
  }

 private:
  bool watching_ = false;
  bool counts_columns_ = false;
  std::string first_label_;
  std::unordered_set<std::string, WordHash, std::equal_to<>> classes_;
};

}  // namespace discern::detail
