// Turns a CSV file into rows, a block at a time, on all threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/csv_layout.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

/// Some consecutive rows of a file.
template <Real Scalar>
struct CsvRows {
  Index count = 0;
  std::vector<Scalar> values;  ///< Row after row.
  std::string labels;          ///< Each ends in '\0', which no text holds.
  std::size_t lines = 0;       ///< Of the file, blank ones too.
};

/// Reads far enough into a file to find its layout, and uses nothing up.
inline std::string_view top_of(TextReader& text) {
  const auto has_lines = [&](int count) {
    std::string_view rest = text.lines();
    while (count > 0 && !rest.empty()) count -= take_line(rest).empty() ? 0 : 1;
    return count == 0;
  };
  constexpr int enough_lines = 10;
  while (!text.at_end() && !has_lines(enough_lines)) text.advance(0);
  return text.lines();
}

/// Reads a file or a pipe once, in memory that does not grow with its length.
template <Real Scalar>
class CsvReader {
 public:
  CsvReader(const std::filesystem::path& path, const CsvOptions& options,
            std::size_t block_size = TextReader::default_block_size)
      : CsvReader(TextReader(path, block_size), options, block_size) {}

  CsvReader(TextReader text, const CsvOptions& options, std::size_t block_size = TextReader::default_block_size)
      : text_(std::move(text)), piece_size_(block_size / pieces_in_block) {
    layout_ = find_csv_layout(top_of(text_), options, text_.name());
    used_ = layout_.data_start;
    line_ += std::ranges::count(text_.lines().substr(0, used_), '\n');
  }

  [[nodiscard]] const CsvLayout& layout() const { return layout_; }

  /// The names of the columns with a role.
  [[nodiscard]] std::vector<std::string> names_of(CsvLayout::Role role) const {
    std::vector<std::string> names;
    for (std::size_t column = 0; column < layout_.roles.size(); ++column) {
      if (layout_.roles[column] == role) names.push_back(layout_.name_of(column));
    }
    return names;
  }

  /// The next rows, in pieces that last until the next call. After the last row there are no pieces.
  std::span<const CsvRows<Scalar>> next() {
    std::vector<std::string_view> texts;
    do {
      text_.advance(std::exchange(used_, 0));
      texts = split(text_.lines());
    } while (texts.empty() && !text_.at_end());

    pieces_.resize(std::max(pieces_.size(), texts.size()));
    parallel_for(std::ssize(texts), [&](Index i) { pieces_[i] = parse(texts[i], std::move(pieces_[i])); });
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (layout_.roles.size() == 1) refuse_gaps(texts[i], pieces_[i]);
      used_ += texts[i].size();
      line_ += pieces_[i].lines;
    }
    return {pieces_.data(), texts.size()};
  }

 private:
  static constexpr std::size_t pieces_in_block = 32;

  /// Cuts the text between records. A record whose quotes are still open waits for the next block, if there is one.
  [[nodiscard]] std::vector<std::string_view> split(std::string_view lines) const {
    std::vector<std::string_view> texts;
    CsvCursor cursor(lines, layout_.separator);
    while (!cursor.at_end()) {
      const std::size_t start = cursor.position();
      cursor.skip_records(start + piece_size_);
      if (cursor.position() == start) {
        if (text_.at_end()) texts.push_back(lines.substr(start));
        break;
      }
      texts.push_back(lines.substr(start, cursor.position() - start));
    }
    return texts;
  }

  /// Reuses the memory of `rows`, and works on it here, away from the cache lines of other threads' pieces.
  [[nodiscard]] CsvRows<Scalar> parse(std::string_view text, CsvRows<Scalar> rows) const {
    rows.count = 0;
    rows.values.clear();
    rows.labels.clear();
    CsvCursor cursor(text, layout_.separator);
    while (!cursor.at_end()) {
      if (cursor.skip_blank_record()) continue;
      parse_row(cursor, rows);
      ++rows.count;
    }
    rows.lines = cursor.lines_passed();
    return rows;
  }

  /// In a file of one column, a blank line above a row is how a spreadsheet saves a missing value.
  void refuse_gaps(std::string_view text, const CsvRows<Scalar>& rows) {
    if (!blank_line_ && std::cmp_equal(rows.lines, rows.count)) return;
    for (CsvCursor cursor(text, layout_.separator); !cursor.at_end();) {
      const std::size_t line = line_ + cursor.lines_passed();
      if (cursor.skip_blank_record()) {
        blank_line_ = blank_line_.value_or(line);
        continue;
      }
      require(!blank_line_, text_.name(), ", line ", blank_line_.value_or(line),
              ": the value is missing. Fill it in, or remove the line");
      do {
        cursor.next();
      } while (!cursor.record_ended());
    }
  }

  void parse_row(CsvCursor& cursor, CsvRows<Scalar>& rows) const {
    using enum CsvLayout::Role;
    const std::size_t width = layout_.roles.size();
    const bool spelt_as_in_c = layout_.decimal == '.';
    std::size_t column = 0;
    do {
      const CsvLayout::Role role = column < width ? layout_.roles[column] : margin;
      Scalar value{};
      if (role == feature && spelt_as_in_c && cursor.next_if_number(value)) {
        rows.values.push_back(value);
      } else {
        take_cell(cursor.next(), role, column, rows);
      }
      ++column;
      if (cursor.record_ended() && column < width) {
        refuse(cursor.last_character(), column,
               concat("the row ends here, but line ", layout_.first_line, " has ", width, " columns"));
      }
    } while (!cursor.record_ended());
  }

  void take_cell(const CsvCell& cell, CsvLayout::Role role, std::size_t column, CsvRows<Scalar>& rows) const {
    using enum CsvLayout::Role;
    const char* const place = cell.text.data();
    if (cell.kind == CsvCell::Kind::unclosed_quote) refuse(place, column, "the quote that opens here is never closed");
    if (cell.kind == CsvCell::Kind::text_after_quote) {
      refuse(place, column, "text follows the closing quote. Within quotes, write a quote twice");
    }
    if (role == feature) {
      rows.values.push_back(number_in(cell, column));
    } else if (role == label) {
      if (cell.text.empty()) refuse(place, column, "the label is missing. Fill it in, or remove the row");
      if (cell.is_missing()) {
        refuse(place, column, concat("the label is missing. If ", excerpt(cell.text), " is a class, put it in quotes"));
      }
      cell.append_to(rows.labels);
      rows.labels += '\0';
    } else if (role == margin && !cell.text.empty()) {
      refuse(place, column,
             concat(excerpt(cell.text), " stands in a column that line ", layout_.first_line, " does not have"));
    }
  }

  [[nodiscard]] Scalar number_in(const CsvCell& cell, std::size_t column) const {
    const std::optional<Scalar> value = parse_cell_number<Scalar>(cell.text, layout_.decimal);
    const char other = other_decimal_mark(layout_.decimal);
    const bool fits_other =
        cell.text.find(other) != std::string_view::npos && parse_cell_number<Scalar>(cell.text, other).has_value();
    if (value && (!fits_other || layout_.decimal_given)) return *value;

    const std::string shown = excerpt(cell.text);
    std::string problem;
    if (value) {
      problem = concat("in ", shown, ", '", other, "' could mark decimals or thousands. Set the `decimal` option");
    } else if (fits_other) {
      problem = concat(shown, " has the decimal mark '", other, "', but the file's is taken to be '", layout_.decimal,
                       "'. Use one mark throughout, and set the `decimal` option");
    } else if (cell.is_missing()) {
      problem = "the value is missing. Fill it in, remove the row, or `ignore` the column";
    } else if (parse_cell_number<long double>(cell.text, layout_.decimal)) {
      problem = concat(shown, " is too large for a ", std::same_as<Scalar, float> ? "float" : "double");
    } else {
      problem = concat(shown, " is not a finite number. Correct it, make this column the `label`, or `ignore` it");
    }
    if (layout_.header_guessed_absent && line_of(cell.text.data()) == layout_.first_line) {
      problem += ". If this line names the columns, set the `header` option";
    }
    refuse(cell.text.data(), column, problem);
  }

  [[nodiscard]] std::size_t line_of(const char* place) const {
    return line_ + static_cast<std::size_t>(std::count(text_.lines().data(), place, '\n'));
  }

  [[noreturn]] void refuse(const char* place, std::size_t column, std::string_view problem) const {
    const bool named = column < layout_.names.size() && !layout_.names[column].empty();
    fail(text_.name(), ", line ", line_of(place), ", column ", column + 1,
         named ? concat(" (", excerpt(layout_.names[column]), ")") : "", ": ", problem);
  }

  TextReader text_;
  std::size_t piece_size_;
  CsvLayout layout_;
  std::size_t used_ = 0;                   ///< The bytes of text_ that are done with.
  std::size_t line_ = 1;                   ///< The number of the line that follows them.
  std::optional<std::size_t> blank_line_;  ///< The first in a file of one column.
  std::vector<CsvRows<Scalar>> pieces_;
};

}  // namespace discern::detail
