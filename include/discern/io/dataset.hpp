#pragma once

#include <discern/core/matrix.hpp>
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
};

}  // namespace discern
