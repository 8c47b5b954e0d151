// A data set as CSV. Each number has the fewest digits that give its float back.
#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <string>

#include "program.hpp"

namespace bench {

inline std::string csv_header(const Data<float>& data) {
  std::string text;
  for (Index column = 0; column < data.X.cols(); ++column) text += discern::detail::concat('x', column, ',');
  return text + "class\n";
}

inline std::string csv_rows(const Data<float>& data, Index most) {
  std::string text;
  for (Index row = 0; row < std::min(most, data.X.rows()); ++row) {
    for (const float value : data.X.row(row)) text += discern::detail::concat(value, ',');
    text += discern::detail::concat(data.y[row], '\n');
  }
  return text;
}

}  // namespace bench
