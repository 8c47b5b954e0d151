#include <discern/bayes/bayes.hpp>
#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/features/pca.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <discern/linear/least_squares.hpp>
#include <discern/linear/logistic.hpp>
#include <discern/mpi.hpp>
#include <discern/nearest/nearest_mean.hpp>
#include <stop_token>
#include <string>

#include "mpi/world.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace mpi_fit_test {

using namespace discern;
using Eigen::MatrixXd;
using support::world;

/// Sorted by class, so that the first share lacks two of them.
struct Sorted {
  MatrixXd X = support::noise(240, 3);
  std::vector<int> y;
  std::vector<double> weights;

  Sorted() {
    for (Index row = 0; row < X.rows(); ++row) {
      y.push_back(1000 - 500 * static_cast<int>(row / 80));
      X(row, row / 80) += 3;
      weights.push_back(static_cast<double>(row % 3));
    }
    X = X.cwiseAbs();
  }
};

/// The start of the message of a failure that only `rank` had.
std::string blamed(int rank) { return world.size == 1 ? "" : "rank " + std::to_string(rank) + ": "; }

template <class T>
void check_classifier(const T& trainer) {
  const Sorted all;
  for (const std::vector<double>& weights : {std::vector<double>{}, all.weights}) {
    const auto own = world.share(all.X, all.y, weights);
    const auto together = mpi::fit(MPI_COMM_WORLD, trainer, own.X, own.y, {.weights = own.weights});
    const auto alone = fit(trainer, all.X, all.y, {.weights = weights});
    CHECK(together.classes() == std::vector{0, 500, 1000});
    CHECK(together.scores(all.X).isApprox(alone.scores(all.X), 1e-9));
  }
}

TEST_CASE("ranks that lack classes or rows fit the classifier of all rows") {
  check_classifier(NearestMean{});
  check_classifier(Bayes{});
  check_classifier(Bayes{.density = Gaussian{.covariance = Covariance::tied}});
  check_classifier(Bayes{.density = Multinomial{}});
  check_classifier(LeastSquares{});
  check_classifier(Pipeline{Standardize{}, Pca{.components = 2}, Logistic{}});
}

TEST_CASE("ranks find the clusters of all rows") {
  const Sorted all;
  const MatrixXd own = world.share(all.X).X;
  const KMeans means{.k = 3};
  CHECK(mpi::fit(MPI_COMM_WORLD, means, own).centers().isApprox(fit(means, all.X).centers(), 1e-9));
  const GaussianMixture mixture{.components = 3};
  CHECK(
      mpi::fit(MPI_COMM_WORLD, mixture, own).log_density(all.X).isApprox(fit(mixture, all.X).log_density(all.X), 1e-9));
  const Pipeline scaled{Standardize{}, means};
  CHECK(mpi::fit(MPI_COMM_WORLD, scaled, own).predict(all.X) == fit(scaled, all.X).predict(all.X));
}

TEST_CASE("text labels are joined across ranks") {
  const std::vector<std::string> y{world.is_last() ? "apple" : "pear", "quince"};
  const auto model = mpi::fit(MPI_COMM_WORLD, NearestMean{}, MatrixXd{{1.0 * world.rank}, {9}}, y);
  CHECK(model.classes().size() == (world.size == 1 ? 2 : 3));
  CHECK(model.predict(MatrixXd{{world.size - 1.0}, {9}}) == std::vector<std::string>{"apple", "quince"});
}

TEST_CASE("bad input on one rank throws the same error on all") {
  const MatrixXd good{{0, 1}, {2, 3}};
  const std::vector<int> y{0, 1};
  const auto fit_with = [&](const MatrixXd& last_rows, const std::vector<int>& last_y) {
    (void)mpi::fit(MPI_COMM_WORLD, NearestMean{}, world.is_last() ? last_rows : good, world.is_last() ? last_y : y);
  };
  CHECK_THROWS_WITH(fit_with(MatrixXd{{0, 1}, {std::nan(""), 3}}, y),
                    mentions(blamed(world.size - 1) + "row 1, column 0 is NaN"));
  CHECK_THROWS_WITH(fit_with(good, {0}), mentions(blamed(world.size - 1) + "there are 1 labels"));
  if (world.size > 1) {
    CHECK_THROWS_WITH(fit_with(good.leftCols(1), y), mentions("have 1 features, but those of rank 0 have 2"));
  }
  CHECK_THROWS_WITH(mpi::fit(MPI_COMM_WORLD, Standardize{}, MatrixXd()), "no rank has training rows");
  CHECK_THROWS_AS(mpi::fit(MPI_COMM_NULL, Standardize{}, good), Error);
  CHECK_NOTHROW(fit_with(good, y));
}

TEST_CASE("a stop or a throwing callback on one rank ends the fit on all") {
  const MatrixXd own = support::noise(200, 2, world.rank + 1);
  const KMeans means{.k = 5, .start = support::noise(5, 2), .tolerance = 0};
  std::stop_source stop;
  int calls = 0;
  const auto stop_soon = [&](const Progress&) {
    if (world.is_last() && ++calls == 2) stop.request_stop();
  };
  CHECK_THROWS_WITH(mpi::fit(MPI_COMM_WORLD, means, own, {.progress = stop_soon, .stop = stop.get_token()}),
                    blamed(world.size - 1) + "stopped on request");
  const auto throw_at_end = [](const Progress& progress) {
    if (world.rank == 0 && progress.stage == "fit" && progress.done == 1) throw std::logic_error("enough");
  };
  CHECK_THROWS_WITH(mpi::fit(MPI_COMM_WORLD, means, own, {.progress = throw_at_end}), blamed(0) + "enough");
}

TEST_CASE("ranks with different options get an error") {
  const MatrixXd own = support::noise(200, 2, world.rank + 1);
  const Index odd = world.is_last() && world.size > 1 ? 1 : 0;
  const auto fit_with = [&](Index k, Index iterations) {
    const KMeans means{.k = k, .start = support::noise(k, 2), .max_iterations = iterations, .tolerance = 0};
    (void)mpi::fit(MPI_COMM_WORLD, means, own);
  };
  if (world.size > 1) {
    CHECK_THROWS_WITH(fit_with(4 + odd, 3), mentions("the same options"));
    CHECK_THROWS_WITH(fit_with(4, 2 + odd), mentions("the same options"));
    CHECK_THROWS_WITH(mpi::fit(MPI_COMM_WORLD, Bayes{.priors = odd == 1 ? Numbers{0.2, 0.8} : Numbers{}},
                               own.topRows(4), std::vector{0, 0, 1, 1}),
                      mentions("the same options"));
  }
  CHECK_NOTHROW(fit_with(4, 3));
}

TEST_CASE("a message longer than one piece arrives whole") {
  const auto text_of = [](int rank) { return std::string(1000 + rank, static_cast<char>('a' + rank)); };
  const auto all =
      detail::MpiJob(MPI_COMM_WORLD, 7).run([&](const Team& team) { return team.gather(text_of(world.rank)); });
  for (int rank = 0; rank < world.size; ++rank) {
    CHECK(all[rank] == text_of(rank));
  }
}

}  // namespace mpi_fit_test
