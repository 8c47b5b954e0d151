#pragma once

#include <cmath>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/text.hpp>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace discern::detail {

/// The most that one column may have. A float holds each position exactly.
inline constexpr Index most_categories = 100'000;

struct WordHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view word) const { return std::hash<std::string_view>{}(word); }
};

/// Looks a `string_view` up without copying it.
template <class Value>
using WordMap = std::unordered_map<std::string, Value, WordHash, std::equal_to<>>;

/// Finds words among a feature's categories.
class CategoryIndex {
 public:
  CategoryIndex() = default;
  template <class = void>
  explicit CategoryIndex(const std::vector<std::string>& categories) : size_(std::ssize(categories)) {
    for (Index position = 0; position < size_; ++position) {
      exact_.try_emplace(categories[position], position);
      const auto [entry, is_new] = loose_.try_emplace(loose_form(categories[position]), position);
      if (!is_new) entry->second = size_;
    }
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }

  template <class = void>
  [[nodiscard]] std::optional<Index> find(std::string_view word) const {
    const auto entry = exact_.find(word);
    return entry == exact_.end() ? std::nullopt : std::optional(entry->second);
  }

  /// A word that is not listed gets the position after the last, unless it is another spelling of just one category:
  /// one program saves True and 2.0 where another saves TRUE and 2.
  [[nodiscard]] Index position_of(std::string_view word) const {
    if (const std::optional<Index> position = find(word)) return *position;
    const auto entry = loose_.find(loose_form(word));
    return entry == loose_.end() ? size_ : entry->second;
  }

 private:
  static std::string loose_form(std::string_view word) {
    const std::optional<double> number = parse_number<double>(word);
    return number && std::abs(*number) < 0x1p53 ? concat(*number) : lower_case(word);
  }

  Index size_ = 0;
  WordMap<Index> exact_;
  WordMap<Index> loose_;
};

}  // namespace discern::detail
