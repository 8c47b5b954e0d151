#include <algorithm>
#include <discern/clustering/elbow.hpp>
#include <functional>
#include <vector>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace elbow_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;

struct Blob {
  Index rows;
  double x;
  double y;
  double deviation = 1;
};

/// Gaussians whose centres differ in the first two features.
MatrixXd gaussians(const std::vector<Blob>& blobs, Index features, std::uint64_t seed) {
  MatrixXd X(0, features);
  for (const Blob& blob : blobs) {
    X.conservativeResize(X.rows() + blob.rows, Eigen::NoChange);
    X.bottomRows(blob.rows) = blob.deviation * support::noise(blob.rows, features, seed + 100 * X.rows());
    X.bottomRows(blob.rows).leftCols(2).rowwise() += Eigen::RowVector2d(blob.x, blob.y);
  }
  return X;
}

Index knee(const MatrixXd& X, Index max_k = 8) { return elbow(KMeans{.restarts = 3}, X, max_k).k; }

TEST_CASE("the elbow gives the curve, its knee and the clustering there") {
  const MatrixXd X = column({0, 1, 2, 20, 21, 22, 40, 41, 42});
  const auto found = elbow(KMeans{}, X, 7);
  CHECK(found.k == 3);
  CHECK(found.inertias == std::vector<double>{2406, 606, 6, 4.5, 3, 1.5, 1});
  CHECK(found.model.inertia() == 6);
  CHECK(knee(X, 3) == 3);
  CHECK(knee(X * 1e-9) == 3);
  CHECK(knee(X.array() + 1e9) == 3);
}

TEST_CASE("the elbow of one blob is 1, whatever its size, shape or dimension") {
  for (const Index features : {1, 2, 10, 150}) {
    for (const Index rows : {12, 60, 500}) {
      INFO(rows << " x " << features);
      MatrixXd X = support::noise(rows, features, rows + features);
      CHECK(knee(X) == 1);
      X.col(0) *= 20;
      CHECK(knee(X) == 1);
    }
  }
  CHECK(knee(Eigen::VectorXd::LinSpaced(400, 0, 1)) == 1);
  CHECK(knee(support::noise(500, 2).array().square()) == 1);
  CHECK(knee(support::noise(4000, 12), 12) == 1);
}

TEST_CASE("the elbow counts groups of unequal size, spread and distance") {
  for (const Index features : {2, 10, 150}) {
    INFO(features << " features");
    CHECK(knee(gaussians({{300, 0, 0}, {40, 12, 0}, {15, 0, 15}}, features, 1)) == 3);
    // With many features the widest group draws most starts, so few restarts would need a lucky seed.
    const MatrixXd spreads =
        gaussians({{60, 0, 0, 2}, {60, 16, 0, 0.2}, {60, 0, 16, 1}, {60, 16, 16, 0.5}}, features, 2);
    CHECK(elbow(KMeans{.restarts = features > 10 ? 40 : 3}, spreads, 6).k == 4);
    CHECK(knee(gaussians({{50, 0, 0}, {50, 9, 0}, {50, 1000, 0}, {50, 1000, 9}, {50, 0, 80}}, features, 3)) == 5);
    CHECK(knee(gaussians({{200, 0, 0}, {200, 5, 0}}, features, 4)) == 2);
  }
  CHECK(knee(gaussians({{50, 0, 0}, {50, 9, 0}, {1, 500, 0}}, 2, 5)) == 3);
}

TEST_CASE("the elbow's curve never rises, and ends at the distinct rows") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto found = elbow(KMeans{.max_iterations = 0, .restarts = 1, .seed = seed}, support::noise(60, 2), 20);
    CHECK(std::ranges::is_sorted(found.inertias, std::greater{}));
  }
  const auto two_values = elbow(KMeans{}, column({1, 1, 1, 5, 5}), 7);
  CHECK((two_values.k == 2 && two_values.inertias.size() == 2));
  CHECK(knee(column({4})) == 1);
}

TEST_CASE("the elbow leaves out rows of weight 0, and names bad options") {
  const MatrixXd X = column({0, 1, 2, 20, 21, 22, 40, 41, 42});
  CHECK(elbow(KMeans{}, X, 5, {.weights = {0.1, 0.1, 0.1, 0, 0, 0, 0.1, 0.1, 0.1}}).k == 2);
  CHECK_THROWS_WITH(knee(X, 0), mentions("max_k = 0"));
  CHECK_THROWS_WITH(elbow(KMeans{.start = X}, X), mentions("start"));
}

}  // namespace elbow_test
