// The grammar of a line of ARFF: words, quotes, braces and comments.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/line_pieces.hpp>
#include <discern/io/scan_number.hpp>
#include <discern/io/text.hpp>
#include <string>
#include <string_view>

namespace discern::detail {

struct ArffWord {
  std::string_view text;  ///< Without its quotes and escapes.
  bool quoted = false;

  [[nodiscard]] bool is_missing() const { return !quoted && text == "?"; }
};

/// Takes one line apart. As in Weka, any run of commas, spaces and tabs parts two words, and '%' starts a comment.
class ArffLine {
 public:
  /// `line` is a part of `piece.lines`, as `take_line` returns it. `piece` must outlive this.
  ArffLine(const TextPiece& piece, std::string_view line) : piece_(&piece), rest_(line) { pass(0); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at_word() const { return !at_end() && rest_.front() != '{' && rest_.front() != '}'; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// Takes a brace, if it comes next.
  bool take(char brace) {
    if (!rest_.starts_with(brace)) return false;
    pass(1);
    return true;
  }

  /// The next word, which lasts until the next call. A message calls it `what`.
  ArffWord word(std::string_view what) {
    if (!at_word()) refuse(what, " is missing");
    if (rest_.front() == '\'' || rest_.front() == '"') return {quoted_text(), true};
    const std::string_view text(rest_.begin(), std::ranges::find_if(rest_, ends_word));
    pass(text.size());
    return {text};
  }

  /// Takes the next word only if it is a plainly spelt number. This spares most values a second scan.
  template <Real Scalar>
  bool take_if_number(Scalar& value) {
    const char* const end = rest_.data() + rest_.size();
    const char* const stop = scan_number(rest_.data(), end, value);
    if (stop == nullptr || (stop != end && !ends_word(*stop))) return false;
    pass(static_cast<std::size_t>(stop - rest_.data()));
    return true;
  }

  /// Throws, naming the file and this line.
  template <Printable... Parts>
  [[noreturn]] void refuse(const Parts&... problem) const {
    piece_->refuse(rest_.data(), problem...);
  }

 private:
  static bool is_gap(char c) { return c == ',' || c == ' ' || c == '\t'; }
  static bool ends_word(char c) { return is_gap(c) || c == '{' || c == '}' || c == '%'; }

  /// Moves past some characters, and the gap or the comment after them.
  void pass(std::size_t length) {
    while (length < rest_.size() && is_gap(rest_[length])) ++length;
    rest_.remove_prefix(length < rest_.size() && rest_[length] == '%' ? rest_.size() : length);
  }

  std::string_view quoted_text() {
    unescaped_.clear();
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      char c = rest_[at];
      if (c == rest_.front()) {
        if (at + 1 < rest_.size() && !ends_word(rest_[at + 1])) {
          refuse("text follows the closing quote in ", excerpt(rest_),
                 ". Within quotes, put a backslash before a quote");
        }
        pass(at + 1);
        return unescaped_;
      }
      if (c == '\\' && at + 1 < rest_.size()) {
        c = rest_[++at];
        c = c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
      }
      unescaped_ += c;
    }
    refuse("the quote that opens ", excerpt(rest_.substr(1)), " is never closed");
  }

  const TextPiece* piece_;
  std::string_view rest_;
  std::string unescaped_;
};

}  // namespace discern::detail
