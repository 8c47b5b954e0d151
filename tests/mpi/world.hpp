// The ranks that run the tests. All run every case, so a case must not leave early on one of them.
#pragma once

#include <mpi.h>

#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "support/batches.hpp"

namespace support {

struct World {
  int rank = 0;
  int size = 1;

  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() { MPI_Finalize(); }

  bool is_last() const { return rank == size - 1; }

  /// This rank's rows. The shares are uneven, and the middle one of three is empty.
  Piece share(const Eigen::MatrixXd& X, const std::vector<int>& y = {}, const std::vector<double>& weights = {}) const {
    return rank == 0   ? rows_of(X, y, weights, 0, size == 1 ? X.rows() : X.rows() / 4)
           : is_last() ? rows_of(X, y, weights, X.rows() / 4, X.rows())
                       : Piece{};
  }
};

inline const World world;

}  // namespace support
