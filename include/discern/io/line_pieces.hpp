#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/text.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

/// Whole lines of a file, and what a message needs to name one of them.
struct TextPiece {
  std::string_view file;
  std::string_view lines;
  std::size_t first_line = 1;

  /// Throws, naming the file and the line of a place in `lines`.
  template <Printable... Parts>
  [[noreturn]] void refuse(const char* place, const Parts&... problem) const {
    fail(file, ", line ", first_line + static_cast<std::size_t>(std::count(lines.data(), place, '\n')), ": ",
         problem...);
  }
};

/// Hands out the lines of a file with one record on each, in pieces for the threads to share.
class LinePieces {
 public:
  explicit LinePieces(TextReader text) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& name() const { return text_.name(); }

  /// The next line alone, which has no text at the end of the file. It lasts until the next call.
  TextPiece next_line() {
    read_on();
    return cut(1);
  }

  /// The next pieces, which last until the next call. At the end there are none.
  ///
  /// A short line may stand for a long row of zeros, so the wider the rows are, the fewer lines a piece has.
  std::vector<TextPiece> next(Index row_width = 1) {
    read_on();
    const Index most_lines = std::max<Index>(1, most_cells / std::max<Index>(1, row_width));
    std::vector<TextPiece> pieces;
    for (Index cells = 0; !unused_.empty() && cells < most_pieces * most_cells;
         cells += std::max(most_cells, row_width)) {
      pieces.push_back(cut(most_lines));
    }
    return pieces;
  }

 private:
  static constexpr Index most_pieces = 32;
  static constexpr Index most_cells = Index{1} << 15;
  static constexpr std::size_t enough_bytes = TextReader::default_block_size / most_pieces + 1024;

  void read_on() {
    while (unused_.empty()) {
      if (handed_out_) text_.advance(text_.lines().size());
      handed_out_ = true;
      unused_ = text_.lines();
      if (text_.at_end()) return;
    }
  }

  TextPiece cut(Index most_lines) {
    const TextPiece rest{name(), unused_, line_};
    const auto taken = [&] { return rest.lines.size() - unused_.size(); };
    for (Index lines = 0; lines < most_lines && !unused_.empty() && taken() < enough_bytes; ++lines, ++line_) {
      take_line(unused_);
    }
    return {rest.file, rest.lines.substr(0, taken()), rest.first_line};
  }

  TextReader text_;
  bool handed_out_ = false;  ///< Whether `unused_` has been given the lines that `text_` holds.
  std::string_view unused_;
  std::size_t line_ = 1;
};

}  // namespace discern::detail
