#pragma once

#include <discern/core/matrix.hpp>
#include <discern/io/columns.hpp>
#include <string>
#include <vector>

namespace discern {

/// Samples and their labels, as a reader returns them.
template <Real Scalar = double, class Label = std::string>
struct Dataset {
  RowMatrix<Scalar> X{};                     ///< One row for each sample.
  std::vector<Label> y{};                    ///< One label for each row, or none if the file has no labels.
  std::vector<std::string> feature_names{};  ///< One name for each column, or none if the format has no names.
  std::string label_name{};
  /// None if all features are numbers. Or else a list for each feature: X holds positions in it, unless it is empty.
  std::vector<std::vector<std::string>> categories{};
  std::vector<double> weights{};            ///< One for each row, or none if the file gives none. Only ARFF does.
  std::vector<std::string> file_columns{};  ///< The names of all the file's columns, the label and ignored ones too.
  Index unlabelled_rows = 0;                ///< How many rows `Missing::nan` left out, since they have no label.
};

}  // namespace discern
