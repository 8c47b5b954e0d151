#pragma once

#include <discern/core/training_set.hpp>
#include <string_view>
#include <vector>

namespace discern::detail {

struct RowsByLabel {
  std::vector<Index> labelled;
  std::vector<Index> open;
};

/// The rows with a label, of which there must be one, and those without.
template <Real Scalar, class Kind>
RowsByLabel split_by_label(const TrainingSet<Scalar, Kind>& data, std::string_view method) {
  RowsByLabel rows;
  for (Index row = 0; row < data.rows(); ++row) {
    (data.y[row] == unlabelled ? rows.open : rows.labelled).push_back(row);
  }
  require(!rows.labelled.empty(), method, ": no row has a label, but each class needs one");
  return rows;
}

}  // namespace discern::detail
