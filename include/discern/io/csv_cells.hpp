// The grammar of CSV: records, cells, and numbers as spreadsheets spell them.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <discern/core/matrix.hpp>
#include <discern/io/scan_number.hpp>
#include <discern/io/text.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace discern::detail {

inline bool is_missing_mark(std::string_view text) {
  static constexpr auto marks = std::to_array<std::string_view>(
      {"?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "#N/A", "#DIV/0!", "#NUM!", "#VALUE!"});
  return !text.empty() && (text.size() <= 4 || text.front() == '#') && !is_digit(text.front()) &&
         std::ranges::find(marks, text) != marks.end();
}

struct CsvCell {
  enum class Kind { plain, quoted, unclosed_quote, text_after_quote };

  std::string_view text;  ///< Without the quotes and spaces around it. Quotes within are still doubled.
  Kind kind = Kind::plain;

  /// Appends what the cell says.
  void append_to(std::string& out) const {
    if (kind == Kind::plain) {
      out += text;
      return;
    }
    for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) out += text[i];
  }

  [[nodiscard]] std::string word() const {
    std::string out;
    append_to(out);
    return out;
  }

  /// Whether the cell is empty or holds a mark for "no value". In quotes, such a mark is ordinary text.
  [[nodiscard]] bool is_missing() const { return text.empty() || (kind == Kind::plain && is_missing_mark(text)); }
};

/// Where the quoted cell that opens at `quote` closes, or npos.
inline std::size_t closing_quote(std::string_view text, std::size_t quote) {
  quote = text.find('"', quote + 1);
  while (quote != std::string_view::npos && text[quote + 1] == '"') quote = text.find('"', quote + 2);
  return quote;
}

/// Walks through whole lines, cell by cell. A space as the separator stands for any run of spaces and tabs.
class CsvCursor {
 public:
  CsvCursor(std::string_view lines, char separator) : text_(lines), separator_(separator) {}

  [[nodiscard]] bool at_end() const { return at_ == text_.size(); }
  /// Whether the last cell ended its record.
  [[nodiscard]] bool record_ended() const { return record_ended_; }
  [[nodiscard]] std::size_t position() const { return at_; }
  [[nodiscard]] const char* last_character() const { return text_.data() + at_ - 1; }
  [[nodiscard]] std::size_t lines_passed() const { return lines_passed_; }

  CsvCell next() {
    skip_blanks();
    CsvCell cell;
    if (text_[at_] == '"') {
      cell = quoted_part();
      if (!trim(plain_part()).empty()) cell.kind = CsvCell::Kind::text_after_quote;
    } else {
      cell.text = trim(plain_part());
    }
    pass_separator();
    return cell;
  }

  /// Takes the next cell only if it is a plainly spelt number. This spares most cells a second scan.
  template <Real Scalar>
  bool next_if_number(Scalar& value, char decimal) {
    const char* const stop = scan_number(text_.data() + at_, text_.data() + text_.size(), value, decimal);
    if (stop == nullptr || (*stop != separator_ && *stop != '\n')) return false;
    at_ = static_cast<std::size_t>(stop - text_.data());
    pass_separator();
    return true;
  }

  /// Takes the next record only if all its cells are empty.
  bool skip_blank_record() {
    if (is_digit(text_[at_])) return false;
    CsvCursor ahead = *this;
    do {
      const CsvCell cell = ahead.next();
      if (!cell.text.empty() || cell.kind > CsvCell::Kind::quoted) return false;
    } while (!ahead.record_ended());
    *this = ahead;
    return true;
  }

  /// Moves to the first start of a record beyond `target`, or else to the last one in the text, without splitting the
  /// cells on the way. The cursor must be at the start of a record. It does not count the lines that it passes.
  void skip_records(std::size_t target) {
    std::size_t outside = at_;  // the text from here to the next quote is outside quotes
    std::size_t line_end = 0;   // the first one at or beyond both `target` and `outside`
    while (outside < text_.size()) {
      if (line_end <= outside) line_end = text_.find('\n', std::clamp(target, outside, text_.size() - 1));
      const std::size_t quote = text_.substr(0, line_end).find('"', outside);
      if (quote == std::string_view::npos) {
        at_ = line_end + 1;
        return;
      }
      const std::size_t passed = text_.substr(outside, quote - outside).rfind('\n');
      if (passed != std::string_view::npos) at_ = outside + passed + 1;
      const std::size_t close = starts_cell(quote) ? closing_quote(text_, quote) : quote;
      if (close == std::string_view::npos) return;
      outside = close + 1;
    }
  }

 private:
  [[nodiscard]] bool is_separator(char c) const { return c == separator_ || (separator_ == ' ' && c == '\t'); }
  [[nodiscard]] bool is_blank(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }

  /// A quote opens a quoted cell only at the cell's start. Elsewhere it is a character like any other, as in `5" disk`.
  [[nodiscard]] bool starts_cell(std::size_t at) const {
    for (; at > 0; --at) {
      const char before = text_[at - 1];
      if (before == '\n' || is_separator(before)) return true;
      if (!is_blank(before)) return false;
    }
    return true;
  }

  void skip_blanks() {
    while (is_blank(text_[at_])) ++at_;
  }

  std::string_view plain_part() {
    const std::size_t start = at_;
    while (text_[at_] != '\n' && !is_separator(text_[at_])) ++at_;
    return {text_.data() + start, at_ - start};
  }

  CsvCell quoted_part() {
    const std::size_t close = closing_quote(text_, at_);
    if (close == std::string_view::npos) return {plain_part(), CsvCell::Kind::unclosed_quote};
    const std::string_view inside = text_.substr(at_ + 1, close - at_ - 1);
    lines_passed_ += static_cast<std::size_t>(std::ranges::count(inside, '\n'));
    at_ = close + 1;
    return {trim(inside), CsvCell::Kind::quoted};
  }

  void pass_separator() {
    if (separator_ == ' ') skip_blanks();
    record_ended_ = text_[at_] == '\n';
    if (record_ended_) ++lines_passed_;
    if (record_ended_ || separator_ != ' ') ++at_;
  }

  std::string_view text_;
  char separator_;
  std::size_t at_ = 0;
  std::size_t lines_passed_ = 0;
  bool record_ended_ = false;
};

inline char other_decimal_mark(char decimal) { return decimal == '.' ? ',' : '.'; }

inline std::size_t leading_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

/// The length of the mark between groups of digits that `text` starts with, or 0.
inline std::size_t group_mark_length(std::string_view text, char decimal) {
  if (text.starts_with(other_decimal_mark(decimal))) return 1;
  // A space, an apostrophe, a no-break space, a narrow one, and a typographic apostrophe.
  for (const std::string_view mark : {" ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

/// Reads a number with the given decimal mark, a typographic minus sign, or digits in groups of three.
template <std::floating_point Scalar>
std::optional<Scalar> parse_cell_number(std::string_view text, char decimal, TooLarge too_large = TooLarge::nothing) {
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  std::string spelling;
  if (text.starts_with(minus_sign)) {
    spelling += '-';
    text.remove_prefix(minus_sign.size());
  } else if (text.starts_with('-') || text.starts_with('+')) {
    spelling += text.front();
    text.remove_prefix(1);
  }

  std::size_t digits = leading_digits(text);
  if (digits >= 1 && digits <= 3 && text.front() != '0' && digits < text.size() && text[digits] != decimal) {
    while (const std::size_t mark = group_mark_length(text.substr(digits), decimal)) {
      spelling += text.substr(0, digits);
      text.remove_prefix(digits + mark);
      digits = leading_digits(text);
      if (digits != 3) return std::nullopt;
    }
  }

  if (text.ends_with(',') || text.find(other_decimal_mark(decimal)) != std::string_view::npos) return std::nullopt;
  spelling += text;
  std::ranges::replace(spelling, ',', '.');
  return parse_number<Scalar>(spelling, too_large);
}

/// Whether the text is a number with either decimal mark.
inline bool is_cell_number(std::string_view text) {
  return parse_cell_number<double>(text, '.') || parse_cell_number<double>(text, ',');
}

}  // namespace discern::detail
