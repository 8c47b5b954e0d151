// The clusterings on batches and on teams, against the same fits in memory.
#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/core/batches.hpp>
#include <vector>

#include "support/batches.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/team.hpp"

namespace clustering_sources_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Weights = std::vector<double>;

constexpr Covariance forms[]{Covariance::full, Covariance::tied, Covariance::diagonal, Covariance::spherical};

void check_same(const KMeansModel<double>& found, const KMeansModel<double>& expected) {
  CHECK(found.centers().isApprox(expected.centers(), 1e-14));
  CHECK(found.inertia() == Approx(expected.inertia()).epsilon(1e-12));
  CHECK(found.report().iterations == expected.report().iterations);
  CHECK(found.report().converged == expected.report().converged);
  CHECK(found.assignments().empty());
}

void check_same(const GaussianMixtureModel<double>& found, const GaussianMixtureModel<double>& expected) {
  REQUIRE(found.components() == expected.components());
  CHECK(found.weights().isApprox(expected.weights(), 1e-9));
  CHECK(found.means().isApprox(expected.means(), 1e-9));
  for (Index i = 0; i < found.components(); ++i) {
    CHECK(found.covariance(i).isApprox(expected.covariance(i), 1e-9));
  }
  CHECK(found.bic() == Approx(expected.bic()).epsilon(1e-9));
  CHECK(found.report().iterations == expected.report().iterations);
}

/// Fits in memory, in batches, and on a team of which one member has no rows and one has a single row.
template <class Learner>
void check_everywhere(const Learner& learner, const MatrixXd& X, const Weights& weights = {}) {
  const auto expected = fit(learner, X, {.weights = weights});
  check_same(fit(learner, support::in_batches(X, {}, 1 + X.rows() / 7, weights)), expected);
  const auto members = support::fit_on_team(support::in_shares(X, {}, {1, 1, X.rows() / 2}, weights),
                                            [&](const TrainingStream<double>& data) { return learner.learn(data); });
  check_same(members[0], expected);
  for (const auto& member : members) {
    CHECK(detail::bytes_of(member) == detail::bytes_of(members[0]));
  }
}

/// From 0 to 2, with a long run of zeros.
Weights uneven_weights(Index rows) {
  Weights weights(rows);
  for (Index row = rows / 5; row < rows; ++row) {
    weights[row] = static_cast<double>(row % 7) / 3;
  }
  return weights;
}

TEST_CASE("k-means draws the same starts, and keeps the same run, on batches and on a team") {
  const MatrixXd X = support::blobs(300, 3, 5, 2).X;
  check_everywhere(KMeans{.k = 5}, X);
  check_everywhere(KMeans{.k = 4, .restarts = 12, .seed = 1}, X, uneven_weights(300));
  check_everywhere(KMeans{.k = 1}, X);
  const MatrixXd more_than_a_pool = support::blobs(2600, 2, 6, 20).X;
  check_everywhere(KMeans{.k = 9, .max_iterations = 2, .restarts = 2}, more_than_a_pool, uneven_weights(2600));
}

TEST_CASE("k-means takes the same steps on batches and on a team: among ties, far out, and on wide rows") {
  const MatrixXd X = support::noise(200, 2);
  for (const MatrixXd& rows : {MatrixXd((3 * X).array().round() / 10), MatrixXd(X.array() + 1e11)}) {
    check_everywhere(KMeans{.k = 7, .tolerance = 0, .restarts = 3}, rows);
  }
  const MatrixXd wide = support::noise(90, 140);
  check_everywhere(KMeans{.k = 30, .start = wide.topRows(30)}, wide);
}

TEST_CASE("empty clusters take the same rows on batches and on a team") {
  check_everywhere(KMeans{.k = 4, .start = MatrixXd::Zero(4, 1)}, column({0, 5, -5, 1, 5, -5, 9}),
                   {1, 1, 1, 1, 1, 1, 0});
  const MatrixXd X = support::noise(100, 2);
  check_everywhere(KMeans{.k = 6, .start = MatrixXd::Constant(6, 2, 50)}, X);
}

TEST_CASE("distinct rows are counted over all batches and all members") {
  const MatrixXd X = column({1, 1, 2, 2, 1, 3});
  check_everywhere(KMeans{.k = 3}, X);
  CHECK_THROWS_WITH(fit(KMeans{.k = 4}, support::in_batches(X, {}, 2)), mentions("3 distinct rows"));
  const auto four = [](const TrainingStream<double>& data) { return KMeans{.k = 4}.learn(data); };
  CHECK_THROWS_WITH(support::fit_on_team(support::in_shares(X, {}, {3}), four), mentions("3 distinct rows"));
}

TEST_CASE("members that ask for different numbers of clusters get an error") {
  const MatrixXd X = support::noise(40, 2);
  const auto own_k = [&](const TrainingStream<double>& data) {
    const Index k = 2 + data.team().rank();
    return KMeans{.k = k, .start = X.topRows(k)}.learn(data);
  };
  CHECK_THROWS_AS(support::fit_on_team(support::in_shares(X, {}, {20}), own_k), Error);
}

TEST_CASE("a mixture is the same on batches and on a team, in every form") {
  for (const Index features : {2, 7}) {
    MatrixXd X = support::blobs(240, features, 3, 2).X;
    X.col(0).array() += 1e3;
    for (const Covariance form : forms) {
      check_everywhere(GaussianMixture{.components = 3, .covariance = form}, X, uneven_weights(240));
    }
  }
}

TEST_CASE("a mixture makes the same choices on batches and on a team") {
  MatrixXd X = support::blobs(90, 3, 2, 3).X;
  X.col(1).setConstant(0.1);
  check_everywhere(GaussianMixture{.max_components = 3}, X);
  check_everywhere(GaussianMixture{.components = 2, .restarts = 4}, X);
  MatrixXd coded = X;
  coded.col(0) = 100 * X.col(0).cwiseSign();
  check_everywhere(GaussianMixture{.max_components = 3}, coded);
  check_everywhere(GaussianMixture{.start = X.topRows(2), .max_iterations = 60, .tolerance = 0}, X);
}

TEST_CASE("a float mixture on batches turns to double for collinear features") {
  struct Batch {
    Eigen::MatrixXf X;
  };
  Eigen::MatrixXf X = support::blobs(200, 4, 2, 2).X.cast<float>();
  X.col(3) = 0.3F * X.col(0) - X.col(1);
  const GaussianMixture em{.start = X.topRows(2)};
  const auto streamed = fit(em, std::vector<Batch>{{X.topRows(70)}, {X.bottomRows(130)}});
  CHECK(streamed.means().isApprox(fit(em, MatrixXd(X.cast<double>())).means(), 1e-9));
}

TEST_CASE("a clustering reads its source once for each iteration, and the restarts of k-means share the passes") {
  const MatrixXd X = support::noise(200, 2);
  const auto passes = [&](const auto& learner) {
    const support::CountedSource source(support::in_batches(X, {}, 64));
    (void)fit(learner, source);
    return source.passes();
  };
  CHECK(passes(KMeans{.k = 5, .start = X.topRows(5), .max_iterations = 3, .tolerance = 0}) == 2 + 3);
  CHECK(passes(KMeans{.k = 2, .max_iterations = 2, .tolerance = 0, .restarts = 10}) == 4 + 2);
  CHECK(passes(GaussianMixture{.start = X.topRows(2), .max_iterations = 3, .tolerance = 0}) == 4 + 3);
}

TEST_CASE("the top rows are those with the largest keys, and the earliest among equals, however they are cut") {
  const MatrixXd X = Eigen::VectorXd::LinSpaced(40, 0, 39);
  for (const Index size : {1, 3, 40}) {
    detail::TopRows<double> top(6, 1);
    for (const support::Piece& piece : support::in_batches(X, {}, size)) {
      top.offer({Samples<double>(piece.X)},
                [&](Index row) { return detail::TopRows<double>::Entry{std::fmod(piece.X(row), 10), 1, 0}; });
    }
    top.finish(Team());
    CHECK((top.rows() == column({8, 9, 18, 19, 29, 39}) && top.threshold() == 8));
  }
}

}  // namespace clustering_sources_test
