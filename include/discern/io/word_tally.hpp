// Decides whether a column with words in it holds categories, or numbers and something that is wrong.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/category_index.hpp>
#include <discern/io/csv_amounts.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/text.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

inline constexpr std::string_view decimal_digits = "0123456789";

/// Whether a word is spelt like 2024-01-31, 31/1/24, 12:30 or 31 Jan 2024.
template <class = void>
bool is_date_or_time(std::string_view word) {
  std::string shape;  // '9' for a run of digits that could be a part of a date, '#' for any other
  for (std::string_view rest = word; !rest.empty();) {
    const std::size_t digits = leading_digits(rest);
    shape += digits == 0 ? rest.front() : digits == 3 || digits > 4 ? '#' : '9';
    rest.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  constexpr std::array starts{"9-9-9", "9/9/9", "9.9.9", "9:9"};
  if (std::ranges::any_of(starts, [&](const char* start) { return shape.starts_with(start); })) return true;
  constexpr std::array months{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"};
  const std::string lower = lower_case(shape);
  return std::ranges::count(shape, '9') >= 2 && word.size() <= 32 &&
         std::ranges::any_of(months, [&](const char* month) { return lower.find(month) != std::string::npos; });
}

/// What is left of a word such as 12 kg or USD 1,200.50 without its number. A code such as A11 gives nothing.
template <class = void>
std::optional<std::string> unit_of(std::string_view word) {
  const std::size_t first = word.find_first_of(decimal_digits);
  if (first == std::string_view::npos) return std::nullopt;
  const std::size_t end = std::min(word.find_first_not_of("0123456789.,' ", first), word.size());
  const std::string_view number = trim(word.substr(first, end - first));
  std::string before(word.substr(0, first));
  std::erase(before, '-');
  const bool lettered = std::ranges::any_of(lower_case(before), [](char c) { return c >= 'a' && c <= 'z'; });
  if (!is_cell_number(number) || (lettered && leading_digits(number) == number.size())) return std::nullopt;
  return concat(before, ' ', word.substr(end));
}

/// A fault in a column, and the line of a cell that shows it.
struct WordProblem {
  std::size_t line;
  std::string text;
  bool about_dates = false;
};

/// Counts the different cells of one column.
class WordTally {
 public:
  /// `line` gives the cell's line, and is called only for a new word. Returns whether there is room for more.
  template <class Line>
  bool add(std::string_view word, const Line& line) {
    constexpr std::size_t most_bytes = std::size_t{16} << 20;
    auto entry = entries_.find(word);
    if (entry == entries_.end()) {
      entry = entries_.emplace(word, Entry{.line = line(), .is_number = is_number_or_amount(word)}).first;
      bytes_ += word.size();
    }
    ++entry->second.count;
    return std::ssize(entries_) <= most_categories && bytes_ <= most_bytes;
  }

  /// Starts a new count, but keeps the words: one that lies far down explains why there are so many numbers.
  void restart() {
    for (auto& [word, entry] : entries_) entry.count = 0;
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  template <class = void>
  [[nodiscard]] std::vector<std::string> sorted() const {
    std::vector<std::string> words;
    for (const auto& [word, entry] : entries_) words.push_back(word);
    std::ranges::sort(words);
    return words;
  }

  /// Why the cells should not be taken for categories, if there is a reason.
  template <class = void>
  [[nodiscard]] std::optional<WordProblem> doubt() const {
    Group numbers;
    Group words;
    Group dates;
    WordMap<std::vector<const Item*>> units;
    for (const auto& item : entries_) {
      (item.second.is_number ? numbers : words).add(item);
      if (item.second.is_number) continue;
      if (is_date_or_time(item.first)) {
        dates.add(item);
      } else if (const std::optional<std::string> unit = unit_of(item.first)) {
        units[*unit].push_back(&item);
      }
    }
    if (2 * dates.different > words.different && numbers.different == 0) {
      WordProblem problem = dates.problem("is a date or a time. Turn the column into numbers");
      problem.about_dates = true;
      return problem;
    }
    Group amounts;
    for (const auto& [unit, items] : units) {
      if (items.size() == 1) continue;  // Each of 7590-VHVEG and 5575-GNVDE is a name.
      for (const Item* item : items) amounts.add(*item);
    }
    if (2 * amounts.different > words.different && !amounts.are_levels()) {
      return amounts.problem("is a number with a unit or a sign. Leave only the numbers in the column");
    }
    const bool mostly_words = words.cells > numbers.cells && words.different >= numbers.different;
    // As in 2, 3, 4, 5more. A slip of the finger does not repeat itself.
    const bool open_scale = numbers.different <= few && !numbers.has_fraction && words.commonest >= 2;
    // As in 113803 and PC 17599. Slips are neither so many nor so varied.
    const bool codes = !numbers.has_fraction && words.different > few && 10 * words.different >= numbers.different;
    if (numbers.different == 0 || words.different == 0 || mostly_words || open_scale || codes) return std::nullopt;
    return words.problem("is not a number, but others in the column are. Correct it, or empty it if it is missing");
  }

 private:
  static constexpr Index few = 12;

  struct Entry {
    std::size_t line = 0;
    bool is_number = false;
    Index count = 0;
  };
  using Item = WordMap<Entry>::value_type;

  /// Some of the entries.
  struct Group {
    Index different = 0;
    Index cells = 0;
    Index commonest = 0;
    bool has_fraction = false;
    const Item* first = nullptr;

    void add(const Item& item) {
      ++different;
      cells += item.second.count;
      commonest = std::max(commonest, item.second.count);
      has_fraction = has_fraction || item.first.find_first_of(".,") != std::string::npos;
      if (first == nullptr || item.second.line < first->second.line) first = &item;
    }

    /// As "36 months" and "60 months" are: a few round values, each in several rows.
    [[nodiscard]] bool are_levels() const { return different <= few && !has_fraction && cells >= 2 * different; }

    [[nodiscard]] WordProblem problem(std::string_view cause) const {
      return {first->second.line,
              concat(excerpt(first->first), " ", cause, "; or `ignore` the column, or list it as `categorical`")};
    }
  };

  WordMap<Entry> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace discern::detail
