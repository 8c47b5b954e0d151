#include "sample.hpp"

#include <algorithm>
#include <discern/evaluation/folds.hpp>
#include <utility>

namespace tool {

Data rows_of(const Data& data, std::span<const Index> rows) {
  using discern::detail::pick;
  Data part{.X = Points(std::ssize(rows), data.X.cols()), .categories = data.categories};
  for (Index i = 0; i < part.X.rows(); ++i) part.X.row(i) = data.X.row(rows[i]);
  if (!data.y.empty()) part.y = pick(data.y, rows);
  if (!data.weights.empty()) part.weights = pick(data.weights, rows);
  return part;
}

Data sample_of(const Data& data, Index rows, std::uint64_t seed) {
  if (rows >= data.X.rows()) return data;
  const auto [classes, codes] = discern::detail::encode_labels(data.y);
  std::vector<std::pair<double, Index>> turns;  // the share of its class that is taken before each row
  for (const auto& members : discern::detail::shuffled_classes(codes, std::ssize(classes), seed)) {
    for (Index i = 0; i < std::ssize(members); ++i) {
      turns.emplace_back(i < 2 ? 0 : static_cast<double>(i) / static_cast<double>(members.size()), members[i]);
    }
  }
  std::ranges::nth_element(turns, turns.begin() + rows);
  std::vector<Index> taken;
  for (const auto& turn : std::span(turns).first(rows)) taken.push_back(turn.second);
  std::ranges::sort(taken);
  return rows_of(data, taken);
}

void Reservoir::add(const Data& batch) {
  categories_ = batch.categories;
  features_ = std::max(features_, batch.X.cols());
  for (Index row = 0; row < batch.X.rows(); ++row, ++seen_) {
    const Index place = seen_ < capacity_ ? seen_ : random_.below(seen_ + 1);
    if (seen_ < capacity_) kept_.emplace_back();
    if (place < capacity_) kept_[place] = {batch.X.row(row), batch.y[row]};
  }
}

Data Reservoir::rows() const {
  Data data{.X = Points::Zero(std::ssize(kept_), features_), .categories = categories_};
  for (const auto& [values, label] : kept_) {
    data.X.row(std::ssize(data.y)).head(values.size()) = values;
    data.y.push_back(label);
  }
  return data;
}

}  // namespace tool
