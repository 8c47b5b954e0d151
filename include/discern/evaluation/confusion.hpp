#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

namespace discern {
namespace detail {

/// The true labels and then the predicted ones, in one list.
template <Labels Truth, Labels Predicted>
auto join_labels(const Truth& truth, const Predicted& predicted) {
  require(std::ssize(truth) == std::ssize(predicted), "there are ", std::ssize(truth), " true labels, but ",
          std::ssize(predicted), " predictions");
  require(std::ssize(truth) > 0, "there are no labels to compare");
  std::vector<std::common_type_t<LabelOf<Truth>, LabelOf<Predicted>>> joined;
  joined.reserve(2 * std::size(truth));
  for_each_element(truth, [&](const auto& label) { joined.emplace_back(label); });
  for_each_element(predicted, [&](const auto& label) { joined.emplace_back(label); });
  if constexpr (std::is_floating_point_v<typename decltype(joined)::value_type>) {
    require(std::ranges::none_of(joined, [](auto label) { return std::isnan(label); }), "a label is NaN");
  }
  return joined;
}

/// The characters in UTF-8 text.
inline Index character_count(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace detail

/// The share of predictions that are right.
template <Labels Truth, Labels Predicted>
double accuracy(const Truth& truth, const Predicted& predicted) {
  const auto joined = detail::join_labels(truth, predicted);
  const std::size_t rows = joined.size() / 2;
  double right = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    right += joined[row] < joined[rows + row] || joined[rows + row] < joined[row] ? 0 : 1;
  }
  return right / static_cast<double>(rows);
}

/// How often each class was taken for each other.
template <class Label>
struct Confusion {
  std::vector<Label> classes;  ///< The sorted labels that were true or predicted.
  Matrix<Index> counts;        ///< Rows are the truth, and columns the prediction.

  double accuracy() const { return static_cast<double>(counts.trace()) / static_cast<double>(counts.sum()); }
};

template <Labels Truth, Labels Predicted>
auto confusion(const Truth& truth, const Predicted& predicted) {
  auto [classes, codes] = detail::encode_labels(detail::join_labels(truth, predicted));
  Matrix<Index> counts = Matrix<Index>::Zero(std::ssize(classes), std::ssize(classes));
  const std::size_t rows = codes.size() / 2;
  for (std::size_t row = 0; row < rows; ++row) {
    ++counts(codes[row], codes[rows + row]);
  }
  return Confusion<typename decltype(classes)::value_type>{std::move(classes), std::move(counts)};
}

/// Prints the counts as a table, with a line for each true class.
template <detail::Printable Label>
std::ostream& operator<<(std::ostream& out, const Confusion<Label>& table) {
  const Index size = std::ssize(table.classes);
  const auto cell = [&](Index row, Index column) -> std::string {
    if (row >= 0 && column >= 0) {
      return detail::concat(table.counts(row, column));
    }
    return row < 0 && column < 0 ? "true \\ predicted"
                                 : detail::concat(static_cast<Label>(table.classes[std::max(row, column)]));
  };
  std::vector<Index> widths(size + 1);
  for (Index row = -1; row < size; ++row) {
    for (Index column = -1; column < size; ++column) {
      widths[column + 1] = std::max(widths[column + 1], detail::character_count(cell(row, column)));
    }
  }
  for (Index row = -1; row < size; ++row) {
    for (Index column = -1; column < size; ++column) {
      const std::string text = cell(row, column);
      const std::string gap(widths[column + 1] - detail::character_count(text), ' ');
      (column < 0 ? out << text << gap : out << "  " << gap << text);
    }
    out << '\n';
  }
  return out;
}

}  // namespace discern
