// The library's names that every part of the tool uses.
#pragma once

#include <discern/core/error.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/text.hpp>
#include <optional>
#include <string>
#include <vector>

namespace tool {

using discern::Index;
using discern::detail::concat;
using discern::detail::excerpt;
using discern::detail::fail;
using discern::detail::parse_number;
using discern::detail::require;

using Data = discern::Dataset<>;
using Points = discern::RowMatrix<double>;
using Strings = std::vector<std::string>;

inline std::optional<double> number_in(const std::string& text) { return parse_number<double>(text); }

/// Whether a feature holds positions in a list of categories.
inline bool is_categorical(const std::vector<Strings>& categories, Index feature) {
  return !categories.empty() && !categories[feature].empty();
}

inline std::vector<Index> categorical_features(const std::vector<Strings>& categories) {
  std::vector<Index> features;
  for (Index feature = 0; feature < std::ssize(categories); ++feature) {
    if (is_categorical(categories, feature)) features.push_back(feature);
  }
  return features;
}

}  // namespace tool
