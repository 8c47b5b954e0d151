// Each rank holds rows of its own, and all of them end with the same clusters.
//
//   mpirun -n 3 ./clusters_on_ranks
#include <discern/clustering/k_means.hpp>
#include <discern/mpi.hpp>
#include <iostream>

int main(int argc, char** argv) {
  int threading = 0;
  int rank = 0;
  int ranks = 1;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  // A real program would read its own file here. These rows lie in a square around (10 x rank, 0).
  Eigen::MatrixXd own = Eigen::MatrixXd::Random(1000, 2);
  own.col(0).array() += 10 * rank;

  const auto model = discern::mpi::fit(MPI_COMM_WORLD, discern::KMeans{.k = ranks}, own);

  if (rank == 0) std::cout << "The centres of " << ranks << " ranks' rows:\n" << model.centers() << '\n';
  MPI_Finalize();
}
