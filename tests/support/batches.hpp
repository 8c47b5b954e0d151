// Sources of batches for the tests of streams.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>
#include <vector>

namespace support {

struct Piece {
  Eigen::MatrixXd X{};
  std::vector<int> y{};
  std::vector<double> weights{};
};

/// The rows from `first` up to `end`. `y` and `weights` may be empty.
inline Piece rows_of(const Eigen::MatrixXd& X, const std::vector<int>& y, const std::vector<double>& weights,
                     Eigen::Index first, Eigen::Index end) {
  const auto slice = [&]<class T>(const std::vector<T>& all) {
    return all.empty() ? all : std::vector<T>(all.begin() + first, all.begin() + end);
  };
  return {X.middleRows(first, end - first), slice(y), slice(weights)};
}

/// The rows, `size` at a time.
inline std::vector<Piece> in_batches(const Eigen::MatrixXd& X, const std::vector<int>& y, Eigen::Index size,
                                     const std::vector<double>& weights = {}) {
  std::vector<Piece> batches;
  for (Eigen::Index first = 0; first < X.rows(); first += size) {
    batches.push_back(rows_of(X, y, weights, first, std::min(first + size, X.rows())));
  }
  return batches;
}

/// Counts how often it is read.
class CountedSource {
 public:
  explicit CountedSource(std::vector<Piece> batches) : batches_(std::move(batches)) {}

  auto begin() const {
    ++passes_;
    return batches_.begin();
  }
  auto end() const { return batches_.end(); }
  int passes() const { return passes_; }

 private:
  std::vector<Piece> batches_;
  mutable int passes_ = 0;
};

}  // namespace support
