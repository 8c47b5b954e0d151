// What every reader of a text format needs: the file's lines, and numbers that ignore the locale.
#pragma once

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <discern/core/error.hpp>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace discern::detail {

/// Removes the first line from `text`, and returns it without its '\n'.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline std::ifstream open_to_read(const std::filesystem::path& path) {
  std::error_code unknown;
  require(!std::filesystem::is_directory(path, unknown), "cannot read ", path.string(), ": it is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot open ", path.string(), ": ", std::generic_category().message(errno));
  return file;
}

/// Reads a file or a pipe once, a block at a time.
///
/// The text has no byte-order mark, and each of its lines, the last too, ends in a plain '\n'.
class TextReader {
 public:
  static constexpr std::size_t default_block_size = std::size_t{1} << 20;

  /// Opens the file and reads its first block.
  explicit TextReader(const std::filesystem::path& path, std::size_t block_size = default_block_size)
      : name_(path.string()), file_(open_to_read(path)) {
    std::error_code no_size;  // a pipe's size reads as the largest number
    start(block_size, std::filesystem::file_size(path, no_size));
  }

  /// Reads a file's bytes from memory.
  TextReader(std::string name, std::shared_ptr<const std::string> bytes, std::size_t block_size)
      : name_(std::move(name)), bytes_(std::move(bytes)), unread_(*bytes_) {
    start(block_size, unread_.size());
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The whole lines that have been read and not yet dropped. There may be none, though the file goes on.
  [[nodiscard]] std::string_view lines() const { return {buffer_.data(), buffer_.rfind('\n') + 1}; }

  /// Whether lines() holds all the rest of the file.
  [[nodiscard]] bool at_end() const { return bytes_ ? unread_.empty() : file_.eof(); }

  /// The first lines, of which ten are not empty if the file has so many. It uses nothing up.
  std::string_view top() {
    const auto has_lines = [&](int count) {
      std::string_view rest = lines();
      while (count > 0 && !rest.empty()) count -= take_line(rest).empty() ? 0 : 1;
      return count == 0;
    };
    while (!at_end() && !has_lines(10)) advance(0);
    return lines();
  }

  /// Drops the first `used` bytes of lines(), and reads on. What is kept at least doubles, so that a caller who waits
  /// for the end of a long record spends linear time.
  void advance(std::size_t used) {
    buffer_.erase(0, used);
    if (at_end()) return;
    const std::size_t kept = buffer_.size();
    require(kept <= longest_line || kept - lines().size() <= longest_line, name_,
            " has a line of more than 64 MiB. Check its line ends");
    const std::size_t wanted = std::max(block_size_, kept);
    if (bytes_) {
      take_from_memory(wanted);
    } else {
      take_from_file(wanted);
    }
    require(buffer_.find('\0', kept) == std::string::npos, name_,
            " is not plain text: it may be UTF-16, a workbook or an archive. Save it as UTF-8 text");
    unify_line_ends(kept);
    if (at_end() && !buffer_.empty() && !buffer_.ends_with('\n')) buffer_ += '\n';
  }

 private:
  static constexpr std::size_t longest_line = std::size_t{64} << 20;
  static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

  void start(std::size_t block_size, std::uintmax_t file_size) {
    block_size_ = std::min<std::uintmax_t>(block_size, file_size) + byte_order_mark.size();
    advance(0);
    if (buffer_.starts_with(byte_order_mark)) buffer_.erase(0, byte_order_mark.size());
  }

  // Neither of these two ends a block within a CRLF.
  void take_from_file(std::size_t wanted) {
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + wanted);
    file_.read(buffer_.data() + kept, static_cast<std::streamsize>(wanted));
    if (file_.bad()) fail("cannot read ", name_, ": ", std::generic_category().message(errno));
    buffer_.resize(kept + static_cast<std::size_t>(file_.gcount()));
    if (buffer_.ends_with('\r') && file_.peek() == '\n') file_.ignore();
  }

  void take_from_memory(std::size_t wanted) {
    buffer_ += unread_.substr(0, wanted);
    unread_.remove_prefix(std::min(wanted, unread_.size()));
    if (buffer_.ends_with('\r') && unread_.starts_with('\n')) unread_.remove_prefix(1);
  }

  /// Turns CRLF and CR into LF, from `start` on.
  void unify_line_ends(std::size_t start) {
    std::size_t from = buffer_.find('\r', start);
    if (from == std::string::npos) return;
    std::size_t to = from;
    while (from < buffer_.size()) {
      from += buffer_[from + 1] == '\n' ? 2 : 1;
      buffer_[to++] = '\n';
      const std::size_t length = std::min(buffer_.find('\r', from), buffer_.size()) - from;
      std::memmove(buffer_.data() + to, buffer_.data() + from, length);
      from += length;
      to += length;
    }
    buffer_.resize(to);
  }

  std::string name_;
  std::ifstream file_;
  std::shared_ptr<const std::string> bytes_;  ///< In place of a file.
  std::string_view unread_;
  std::size_t block_size_ = 0;
  std::string buffer_;
};

/// A whole file, with TextReader's line ends.
inline std::string read_text(const std::filesystem::path& path) {
  TextReader reader(path);
  while (!reader.at_end()) reader.advance(0);
  return std::string(reader.lines());
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Changes only ASCII letters, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Strips spaces, tabs and no-break spaces from both ends.
inline std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  while (true) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else if (text.ends_with(' ') || text.ends_with('\t')) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      return text;
    }
  }
}

/// A user's text for an error message: in quotes, on one line, and cut short if it is long.
inline std::string excerpt(std::string_view text) {
  std::size_t length = std::min({text.size(), text.find('\n'), std::size_t{40}});
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // keep characters whole
  std::string shown(1, '\'');
  return shown.append(text.substr(0, length)).append(length < text.size() ? "...'" : "'");
}

/// For a decimal number that is out of a type's range: whether it is so by being too close to zero.
inline bool is_below_one(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find_first_of("eE"));
  const std::string_view power = number.substr(std::min(digits.size() + 1, number.size()));
  double exponent = 0;
  for (const char digit : power.substr(power.starts_with('-') || power.starts_with('+') ? 1 : 0)) {
    exponent = 10 * exponent + (digit - '0');
  }
  const auto point = static_cast<double>(std::min(digits.find('.'), digits.size()));
  const auto first_digit = static_cast<double>(digits.find_first_of("123456789"));
  return point - first_digit + (power.starts_with('-') ? -exponent : exponent) <= 0;
}

/// What a number that is too large for its floating-point type reads as.
enum class TooLarge { nothing, infinity };

/// The finite number that all of `text` spells, as in C, or nothing. A plus sign may lead. A number too close to zero
/// for the type reads as zero.
template <class Number>
  requires std::integral<Number> || std::floating_point<Number>
std::optional<Number> parse_number(std::string_view text, [[maybe_unused]] TooLarge too_large = TooLarge::nothing) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end) return std::nullopt;
  if constexpr (std::floating_point<Number>) {
    if (error == std::errc::result_out_of_range) {
      if (is_below_one(text)) return Number{0};
      if (too_large == TooLarge::infinity) return std::numeric_limits<Number>::infinity();
    }
    if (!std::isfinite(value)) return std::nullopt;
  }
  return error == std::errc{} ? std::optional(value) : std::nullopt;
}

}  // namespace discern::detail
