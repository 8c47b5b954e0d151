#include <discern/mpi.hpp>
#include <discern/nearest/knn.hpp>

#include "mpi/world.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace mpi_search_test {

using namespace discern;
using Eigen::MatrixXd;
using support::world;

TEST_CASE("a sharded search finds the neighbours of one index, ties included") {
  const MatrixXd X = support::noise(40, 2).array().round();
  const MatrixXd Q = support::noise(9, 2, 2).array().round();
  const auto index = mpi::make_index(MPI_COMM_WORLD, Auto{}, world.share(X).X);
  CHECK(index.rows() == 40);
  for (const Index k : {1, 12, 40}) {  // The first share has 10 rows.
    const auto found = index.search(Q, k);
    const auto expected = make_index(Auto{}, X).search(Q, k);
    CHECK((found.indices == expected.indices && found.distances == expected.distances));
  }
  CHECK_THROWS_WITH(index.search(Q, 41), mentions("k = 41"));
  CHECK_THROWS_WITH(index.search(Q.leftCols(1), 1), mentions("1 features"));
  if (world.size > 1) {
    CHECK_THROWS_WITH(index.search(Q * world.rank, 1), mentions("rank 1 and rank 0 have different queries"));
  }
}

TEST_CASE("a sharded search learns its metric from the rows of all ranks") {
  const MatrixXd X = support::noise(60, 2) * MatrixXd{{9, 1}, {0, 1}};
  const auto found = mpi::search(MPI_COMM_WORLD, world.share(X).X, X.topRows(5), 4, Mahalanobis{});
  const auto expected = make_index(Auto{}, X, Mahalanobis{}).search(X.topRows(5), 4);
  CHECK((found.indices == expected.indices && found.distances.isApprox(expected.distances, 1e-9)));
}

TEST_CASE("ranks that share out a grid get the result of one process") {
  const auto [X, y] = support::blobs(90, 2, 3, 1.5);
  const std::vector grid{Svm{.c = 0.1}, Svm{.c = -1}, Svm{.c = 10}};
  const auto together = mpi::grid_search(MPI_COMM_WORLD, grid, X, y, {.folds = 4});
  const auto alone = grid_search(grid, X, y, {.folds = 4});
  CHECK((together.scores[0] == alone.scores[0] && together.scores[2] == alone.scores[2]));
  CHECK((together.best == alone.best && together.failures.size() == 1 && together.predictions == alone.predictions));
  CHECK((together.model.scores(X) == alone.model.scores(X)));
  if (world.size > 1) {
    CHECK_THROWS_WITH(mpi::grid_search(MPI_COMM_WORLD, grid, X * (1 + world.rank), y), mentions("different data"));
  }
}

TEST_CASE("ranks that share out an SVM's class pairs get the model of one process") {
  for (const int classes : {2, 4}) {
    const auto [X, y] = support::blobs(100, 2, classes, 1.5);
    CHECK((mpi::fit_pairs(MPI_COMM_WORLD, Svm{}, X, y).decisions(X) == fit(Svm{}, X, y).decisions(X)));
  }
  // Only the last pair cannot be separated.
  CHECK_THROWS_WITH(
      mpi::fit_pairs(MPI_COMM_WORLD, Svm{.c = hard_margin}, support::column({0, 5, 5}), std::vector{0, 1, 2}),
      mentions("Svm"));
}

}  // namespace mpi_search_test
