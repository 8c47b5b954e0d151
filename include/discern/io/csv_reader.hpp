// Turns a CSV file into rows, a block at a time, on all threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/csv_layout.hpp>
#include <discern/io/csv_row_parser.hpp>
#include <discern/io/row_feed.hpp>
#include <discern/io/text_source.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

/// Throws an Error that names a cell's place.
[[noreturn]] inline void refuse_cell(const CsvLayout& layout, std::size_t line, Index column,
                                     std::string_view problem) {
  const FileColumns& columns = layout.columns;
  const bool named = column < columns.size() && !columns.names[column].empty();
  const bool may_be_header = layout.header_guessed_absent && line == layout.first_line;
  fail(columns.file, ", line ", line, ", column ", column + 1,
       named ? concat(" (", excerpt(columns.names[column]), ")") : "", ": ", problem,
       may_be_header ? ". If this line names the columns, set the `header` option" : "");
}

/// One pass over a file or a pipe, in memory that does not grow with its length.
template <Real T>
class CsvReader {
 public:
  using Scalar = T;

  CsvReader(TextSource& source, CsvLayout layout, const CsvOptions& options, const CsvWords& words)
      : text_(source.start_pass()),
        piece_size_(source.block_size() / pieces_in_block),
        layout_(std::move(layout)),
        parser_(layout_, options, words),
        head_(head_of<Scalar>(layout_.columns, layout_.chosen, options.like)),
        used_(layout_.data_start) {
    head_.categories = words.categories;
    while (text_.lines().size() < used_ && !text_.at_end()) text_.advance(0);
    require(text_.lines().size() >= used_, text_.name(), " has changed since it was first read");
    line_ += std::ranges::count(text_.lines().substr(0, used_), '\n');
  }

  [[nodiscard]] const Dataset<Scalar>& head() const { return head_; }

  /// As a RowFeed gives them.
  std::span<const ParsedRows<Scalar>> next() {
    std::vector<std::string_view> texts;
    do {
      text_.advance(std::exchange(used_, 0));
      texts = split(text_.lines());
    } while (texts.empty() && !text_.at_end());

    rows_.resize(std::max(rows_.size(), texts.size()));
    pieces_.resize(texts.size());
    try {
      parallel_for(std::ssize(texts),
                   [&](Index i) { pieces_[i].lines = parser_.parse(texts[i], rows_[i], pieces_[i].findings); });
    } catch (const CsvFault& fault) {
      refuse_cell(layout_, line_ + std::count(text_.lines().data(), fault.place, '\n'), fault.column, fault.problem);
    }
    block_line_ = line_;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const bool has_blank_lines = blank_line_ || std::cmp_not_equal(pieces_[i].lines, rows_[i].count);
      if (layout_.columns.size() == 1 && has_blank_lines) refuse_gaps(texts[i]);
      layout_.watch.see(rows_[i].labels);
      row_count_ += rows_[i].count;
      unlabelled_ += rows_[i].unlabelled;
      used_ += texts[i].size();
      line_ += pieces_[i].lines;
    }
    if (texts.empty()) check_whole_file();
    return {rows_.data(), texts.size()};
  }

  /// Calls `use(finding, line)` for what a survey found in the last rows. `line()` counts up to the cell's line.
  template <class Use>
  void for_each_finding(const Use& use) const {
    const char* counted = text_.lines().data();
    std::size_t line = block_line_;
    for (const Piece& piece : pieces_) {
      for (const CsvFinding& finding : piece.findings) {
        use(finding, [&] {
          const char* const place = finding.cell.text.data();
          return line += std::count(std::exchange(counted, place), place, '\n');
        });
      }
    }
  }

 private:
  static constexpr std::size_t pieces_in_block = 32;

  struct alignas(64) Piece {
    std::vector<CsvFinding> findings;
    std::size_t lines = 0;  ///< Of the file, blank ones too.
  };

  /// Cuts the text between records. A record whose quotes are still open waits for the next block, if there is one.
  [[nodiscard]] std::vector<std::string_view> split(std::string_view lines) const {
    constexpr std::size_t longest_quote = std::size_t{64} << 20;
    std::vector<std::string_view> texts;
    CsvCursor cursor(lines, layout_.separator);
    while (!cursor.at_end()) {
      const std::size_t start = cursor.position();
      cursor.skip_records(start + piece_size_);
      if (cursor.position() == start) {
        if (text_.at_end() || lines.size() - start > longest_quote) texts.push_back(lines.substr(start));
        break;
      }
      texts.push_back(lines.substr(start, cursor.position() - start));
    }
    return texts;
  }

  /// In a file of one column, a blank line above a row may be how a spreadsheet saves a missing value.
  void refuse_gaps(std::string_view text) {
    for (CsvCursor cursor(text, layout_.separator); !cursor.at_end();) {
      const std::size_t line = line_ + cursor.lines_passed();
      if (cursor.skip_blank_record()) {
        blank_line_ = blank_line_.value_or(line);
        continue;
      }
      require(!blank_line_, text_.name(), ", line ", blank_line_.value_or(line),
              ": the value is missing. Fill it in, write NA, or remove the line");
      do {
        cursor.next();
      } while (!cursor.record_ended());
    }
  }

  void check_whole_file() const {
    require(row_count_ > 0 || unlabelled_ == 0, text_.name(), " has no row with a label in ", excerpt(head_.label_name),
            ". Check the `label` option");
    require(row_count_ > 0, text_.name(), " has a header at line ", layout_.first_line, ", but no rows");
    require(!layout_.watch.suspects_header(row_count_), text_.name(), ", line ", layout_.first_line,
            ": this could be a sample, or a header whose names are numbers. Set the `header` option");
  }

  TextReader text_;
  std::size_t piece_size_;
  CsvLayout layout_;
  CsvRowParser<Scalar> parser_;
  Dataset<Scalar> head_;
  std::size_t used_;                       ///< The bytes of text_ that are done with.
  std::size_t line_ = 1;                   ///< The number of the line that follows them.
  std::size_t block_line_ = 1;             ///< The number of the first line in text_.
  std::optional<std::size_t> blank_line_;  ///< The first in a file of one column.
  Index row_count_ = 0;
  Index unlabelled_ = 0;
  std::vector<ParsedRows<Scalar>> rows_;
  std::vector<Piece> pieces_;
};

}  // namespace discern::detail
