// The grammar that LIBSVM's data, model and range files share: words, numbers and `index:value` entries.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/line_pieces.hpp>
#include <discern/io/scan_number.hpp>
#include <discern/io/text.hpp>
#include <limits>
#include <optional>
#include <string_view>

namespace discern::detail {

using LibsvmText = TextPiece;

/// Takes one line apart, word by word. Spaces and tabs part the words, and '#' starts a comment.
class LibsvmLine {
 public:
  /// Below the largest int, so that the number of features is an int too.
  static constexpr int largest_index = std::numeric_limits<int>::max() - 1;

  /// `line` is a part of `text.lines`, as `take_line` returns it. `text` must outlive this.
  LibsvmLine(const LibsvmText& text, std::string_view line) : text_(&text), rest_(line.substr(0, line.find('#'))) {
    skip_blanks();
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool starts_with(std::string_view prefix) const { return rest_.starts_with(prefix); }

  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// The next word, which is empty at the end of the line.
  std::string_view word() {
    return take(static_cast<std::size_t>(std::find_if(rest_.begin(), rest_.end(), is_blank) - rest_.begin()));
  }

  /// The next word as a finite number. A message calls it `what`, as in "the label".
  template <class Number>
  Number number(std::string_view what) {
    return number_in<Number>(word(), what);
  }

  /// The number that `spelling`, a part of this line, spells.
  template <class Number>
  [[nodiscard]] Number number_in(std::string_view spelling, std::string_view what) const {
    const std::optional<Number> value = parse_number<Number>(spelling);
    if (value) return *value;
    if (spelling.empty()) refuse(what, " is missing");
    if (std::floating_point<Number> && parse_number<double>(spelling, TooLarge::infinity)) {
      refuse(what, " ", excerpt(spelling), " is too large for a ", std::same_as<Number, float> ? "float" : "double");
    }
    refuse(what, " ", excerpt(spelling), " is not a ",
           std::integral<Number> ? "whole number in range" : "finite number");
  }

  /// Calls `use(index, value)` on each `index:value` up to the end of the line. The indices must increase.
  template <Real Scalar, class Use>
  void for_each_entry(const Use& use) {
    for (int previous = -1; !at_end();) {
      const auto [index, value] = entry<Scalar>();
      if (index <= previous) refuse("index ", index, " follows index ", previous, ", but indices must increase");
      use(index, value);
      previous = index;
    }
  }

  /// Throws, naming the file and this line.
  template <Printable... Parts>
  [[noreturn]] void refuse(const Parts&... problem) const {
    text_->refuse(rest_.data(), problem...);
  }

 private:
  template <class Scalar>
  struct Entry {
    int index;
    Scalar value;
  };

  static bool is_blank(char c) { return c == ' ' || c == '\t'; }

  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken(rest_.data(), length);
    rest_.remove_prefix(length);
    skip_blanks();
    return taken;
  }

  /// Reads a plainly spelt entry in one scan, and leaves anything else to `unusual_entry`.
  template <Real Scalar>
  Entry<Scalar> entry() {
    const char* const end = rest_.data() + rest_.size();
    unsigned index = 0;
    const auto [colon, index_error] = std::from_chars(rest_.data(), end, index);
    if (index_error == std::errc{} && index <= unsigned{largest_index} && colon != end && *colon == ':') {
      Scalar value = 0;
      const char* const stop = scan_number(colon + 1, end, value);
      if (stop != nullptr && (stop == end || is_blank(*stop))) {
        take(static_cast<std::size_t>(stop - rest_.data()));
        return {static_cast<int>(index), value};
      }
    }
    return unusual_entry<Scalar>(word());
  }

  template <Real Scalar>
  [[nodiscard]] Entry<Scalar> unusual_entry(std::string_view spelling) const {
    const std::size_t colon = spelling.find(':');
    if (colon == std::string_view::npos) refuse("expected index:value, but found ", excerpt(spelling));
    const std::optional<int> index = parse_number<int>(spelling.substr(0, colon));
    if (!index || *index < 0 || *index > largest_index) {
      refuse("the index in ", excerpt(spelling), " is not a whole number from 0 to ", largest_index);
    }
    return {*index, number_in<Scalar>(spelling.substr(colon + 1), concat("index ", *index, "'s value"))};
  }

  const LibsvmText* text_;
  std::string_view rest_;
};

}  // namespace discern::detail
