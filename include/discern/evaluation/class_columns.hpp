#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <string_view>
#include <utility>
#include <vector>

/// \file
/// Which column of a matrix of scores or probabilities belongs to each row's true label.

namespace discern::detail {

/// Where the columns are those of the sorted labels in `truth`.
template <Labels Truth>
std::vector<int> true_columns(const Truth& truth, Index columns, std::string_view caller) {
  auto [classes, codes] = encode_labels(truth);
  require(std::ssize(classes) == columns, caller, ": there are ", columns, " columns, but the truth has ",
          classes.size(), " classes. Pass the model's classes() as well");
  return std::move(codes);
}

/// Where they are those of `classes`. A label that is not among them is `unlabelled`.
template <Labels Truth, Labels Classes>
std::vector<int> true_columns(const Truth& truth, const Classes& classes, Index columns, std::string_view caller) {
  const auto named = encode_labels(classes);
  require(std::ssize(named.classes) == columns && std::ssize(named.codes) == columns, caller, ": there are ", columns,
          " columns, but ", named.codes.size(), " classes are named, of which ", named.classes.size(), " differ");
  auto [labels, codes] = encode_labels(truth);
  std::vector<int> column_of(labels.size(), unlabelled);
  for (int column = 0; column < columns; ++column) {
    const auto [first, last] = std::equal_range(labels.begin(), labels.end(), named.classes[named.codes[column]]);
    if (first != last) {
      column_of[first - labels.begin()] = column;
    }
  }
  return pick(column_of, codes);
}

}  // namespace discern::detail
