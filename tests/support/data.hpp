// Seeded data for tests.
#pragma once

#include <cstdint>
#include <discern/core/matrix.hpp>
#include <discern/core/random.hpp>
#include <initializer_list>
#include <vector>

namespace support {

using discern::Index;

inline Eigen::MatrixXd column(std::initializer_list<double> values) {
  return Eigen::VectorXd::Map(values.begin(), std::ssize(values));
}

/// Independent standard normal entries.
inline Eigen::MatrixXd noise(Index rows, Index cols, std::uint64_t seed = 1) {
  discern::detail::Random random(seed);
  Eigen::MatrixXd X(rows, cols);
  for (Index i = 0; i < X.size(); ++i) {
    X(i) = random.normal();
  }
  return X;
}

struct Labelled {
  Eigen::MatrixXd X;
  std::vector<int> y;
};

/// One unit Gaussian for each class, around centres with deviation `spread`. Row i has class i modulo `classes`.
inline Labelled blobs(Index rows, Index cols, int classes, double spread, std::uint64_t seed = 1) {
  const Eigen::MatrixXd centers = spread * noise(classes, cols, seed + 1000);
  Labelled data{noise(rows, cols, seed), std::vector<int>(rows)};
  for (Index row = 0; row < rows; ++row) {
    data.y[row] = static_cast<int>(row % classes);
    data.X.row(row) += centers.row(data.y[row]);
  }
  return data;
}

}  // namespace support
