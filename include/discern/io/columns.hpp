#pragma once

#include <discern/core/error.hpp>
#include <string>
#include <vector>

namespace discern {

/// What a reader does with a cell that has no value.
enum class Missing {
  refuse,  ///< An error names the cell.
  nan      ///< A feature becomes NaN, for `Impute` to fill in. A training row without a label is left out.
};

/// What a reader does with a feature that holds words.
enum class Text {
  refuse,             ///< An error names the cell.
  categories,         ///< Each word becomes its position among the column's `categories`, for `OneHot` to encode.
  categories_or_skip  ///< The same, but a column of dates or of free text is left out instead of refused.
};

/// The columns that a model was trained on. As a reader's `like` option, they make it read a file for that model.
struct Columns {
  std::vector<std::string> feature_names{};            ///< One for each feature, in the model's order.
  std::vector<std::vector<std::string>> categories{};  ///< None, or a list for each feature: empty for a number.
  std::string label_name{};                            ///< Empty if there were no labels.
  /// All columns of the training file, in its order. They place the columns of a file that has no header. If there are
  /// none, the features came first and then the label.
  std::vector<std::string> file_columns{};
  int first_index = 1;         ///< The index of the first feature in a LIBSVM file.
  bool takes_missing = false;  ///< Whether the model fills in missing cells, so that they may be read as NaN.

  bool operator==(const Columns&) const = default;
};

namespace detail {

template <class Data>
Columns columns_from(const Data& data, int first_index) {
  Columns columns{data.feature_names, data.categories, data.label_name, data.file_columns, first_index};
  for (auto feature = std::ssize(columns.feature_names); feature < data.X.cols(); ++feature) {
    columns.feature_names.push_back(concat("feature ", feature + first_index));
  }
  return columns;
}

}  // namespace detail

/// The columns of what a reader returned. Features without names are called by their LIBSVM index, as "feature 1".
///
/// Set `takes_missing` afterwards if the model imputes.
template <class Data>
  requires requires(const Data& data) { data.feature_names; }
[[nodiscard]] Columns columns_of(const Data& data) {
  if constexpr (requires { data.layout.first_index; }) {
    return detail::columns_from(data, data.layout.first_index.value_or(1));
  } else {
    return detail::columns_from(data, 1);
  }
}

}  // namespace discern
