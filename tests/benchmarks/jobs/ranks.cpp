#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/mpi.hpp>

#include "../harness/program.hpp"

using namespace discern;

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bench::Program program(argc, argv);
  const auto X = program.data().X;
  const Index first = X.rows() * rank / program.integer("ranks");
  const auto own = X.middleRows(first, X.rows() * (rank + 1) / program.integer("ranks") - first);
  const int k = program.integer("k");
  const auto race = [&](const auto& learner) {
    return program.time([&] { return mpi::fit(MPI_COMM_WORLD, learner, own); });
  };
  const double objective =
      program.is("method", "k-means")
          ? race(KMeans{.k = k, .start = X.topRows(k), .max_iterations = 50, .tolerance = 0}).inertia()
          : race(GaussianMixture{.components = k, .start = X.topRows(k), .max_iterations = 20, .tolerance = 0})
                .report()
                .objective;
  if (rank == 0) program.answer("objective", std::vector{objective});
  MPI_Finalize();
}
