#include <discern/nearest/choose_k.hpp>
#include <discern/nearest/knn.hpp>
#include <string>

#include "support/conformance.hpp"

namespace knn_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Ints = std::vector<int>;

TEST_CASE("k-NN conforms") {
  // A weight multiplies a vote, whereas a repeated row would take a second place among the k.
  const support::Expectations votes{.repeated_row_tolerance = -1};
  support::check_conformance(Knn{}, votes);
  support::check_conformance<float>(Knn{.k = 4, .metric = Manhattan{}, .index = KdTree{}, .vote = Vote::distance},
                                    votes);
  support::check_conformance(Knn{.metric = Mahalanobis{}}, votes);
  support::check_conformance<float>(NearestNeighbor{.metric = Cosine{}});
  support::check_conformance(NearestNeighbor{});
}

TEST_CASE("one wrong sample fools NN and not k-NN") {
  const MatrixXd line = column({0, 1, 2, 3, 10, 11});
  const Ints sides{7, 7, -1, 7, -1, -1};
  CHECK(fit(NearestNeighbor{}, line, sides).predict(column({2.1})) == Ints{-1});
  CHECK(fit(Knn{.k = 3}, line, sides).predict(column({2.1})) == Ints{7});
  CHECK_THROWS_WITH(fit(Knn{.k = 7}, line, sides), "Knn: k = 7, but there are only 6 training rows");
  CHECK_THROWS_WITH(fit(Knn{.k = 0}, line, sides), mentions("k = 0"));
}

TEST_CASE("a tied vote goes to the class with the nearest neighbour") {
  CHECK(fit(Knn{.k = 2}, column({1, -2}), Ints{1, 0}).predict(column({0})) == Ints{1});
  CHECK(fit(Knn{.k = 2}, column({1, -2}), Ints{0, 1}).predict(column({0})) == Ints{0});
  // The nearest row's class is not among the tied ones.
  CHECK(fit(Knn{.k = 5}, column({1, 2, 3, 4, 5}), Ints{0, 2, 1, 1, 2}).predict(column({0})) == Ints{2});
}

TEST_CASE("distance votes weigh by 1 over the distance, and exact matches vote alone") {
  const Knn knn{.k = 4, .vote = Vote::distance};
  const auto model = fit(knn, column({2, 2, 2, 2.001}), Ints{0, 1, 1, 0});
  CHECK(model.predict(column({2})) == Ints{1});
  CHECK(model.probabilities(column({2})).isApprox(MatrixXd{{1.0 / 3, 2.0 / 3}}));
  CHECK(fit(knn, column({1, 2, 4, 4}), Ints{0, 1, 1, 0}).probabilities(column({0})).isApprox(MatrixXd{{0.625, 0.375}}));
  CHECK(fit(knn, column({1e-320, 1, 1, 1}), Ints{0, 1, 1, 1}).probabilities(column({0}))(0) == 1);
}

TEST_CASE("a row's weight multiplies its vote, and neighbours keep their row numbers") {
  const auto model = fit(Knn{.k = 3}, column({0, 1, 2, 3}), Ints{1, 0, 0, 1}, {.weights = {0, 1, 1, 6}});
  CHECK(model.probabilities(column({0})).isApprox(MatrixXd{{0.25, 0.75}}));
  CHECK((model.neighbors(column({0})).indices == RowMatrix<Index>{{1, 2, 3}}));
}

TEST_CASE("rows that are infinitely far away do not vote") {
  const MatrixXd X{{1, 0, 0}, {1, 0, 0}, {0.5, 0.5, 0}};
  const auto model = fit(Knn{.k = 3, .metric = KullbackLeibler{}}, X, Ints{0, 0, 1});
  CHECK((model.probabilities(MatrixXd{{0.9, 0.1, 0}}) == MatrixXd{{0, 1}}));
  CHECK_THROWS_WITH(model.predict(MatrixXd{{1, 0, 0}, {0.5, 0, 0.5}}),
                    mentions("infinitely far") && mentions("query 1"));
}

TEST_CASE("k-NN learns the covariance within the classes") {
  // Around the class means, the variances are 100 and 1.
  MatrixXd X(8, 2);
  X << -10, -1, -10, 1, 10, -1, 10, 1, -10, 49, -10, 51, 10, 49, 10, 51;
  const auto model = fit(Knn{.k = 1, .metric = Mahalanobis{}}, X, Ints{0, 0, 0, 0, 1, 1, 1, 1});
  CHECK(model.neighbors(MatrixXd{{40, 5}}).distances(0) == Approx(5).epsilon(1e-6));
}

TEST_CASE("a model with a capturing metric can be assigned") {
  const auto fit_with = [](Index feature) {
    const auto metric = [feature](const auto& a, const auto& b) { return std::abs(a[feature] - b[feature]); };
    return fit(NearestNeighbor{.metric = metric}, MatrixXd{{0, 9}, {9, 0}}, Ints{0, 1});
  };
  auto model = fit_with(0);
  model = fit_with(1);
  CHECK(model.predict(MatrixXd{{0, 0}}) == Ints{1});
}

TEST_CASE("a metric may work on floats alone") {
  const Eigen::RowVector2f scales{1, 0};
  const auto metric = [scales](const auto& a, const auto& b) { return (a - b).cwiseProduct(scales).norm(); };
  const auto model = fit(NearestNeighbor{.metric = metric}, Eigen::MatrixXf{{0, 9}, {9, 0}}, Ints{0, 1});
  CHECK(model.predict(MatrixXd{{1, 0}}) == Ints{0});
}

TEST_CASE("choose_k equals refitting without each row") {
  auto [X, y] = support::blobs(60, 2, 3, 1);
  X = X.array().round();  // Many rows are then equal.
  for (const Vote vote : {Vote::uniform, Vote::distance}) {
    const ChosenK chosen = choose_k(Knn{.vote = vote}, X, y, 6);
    std::vector<double> expected;
    for (Index k = 1; k <= 6; ++k) {
      double right = 0;
      for (Index row = 0; row < 60; ++row) {
        std::vector<double> weights(60, 1.0);
        weights[row] = 0;
        right += fit(Knn{.k = k, .vote = vote}, X, y, {.weights = weights}).predict(X)[row] == y[row] ? 1 : 0;
      }
      expected.push_back(right / 60);
    }
    CHECK(chosen.accuracies == expected);
    CHECK(expected[chosen.k - 1] == std::ranges::max(expected));
  }
  CHECK_THROWS_WITH(choose_k(Knn{}, X, y, 60), mentions("only 59 others"));
}

TEST_CASE("choose_k leaves a row out by its number, not by its distance") {
  // The nearest other rows are 1, 0, 0 and 0.
  CHECK(choose_k(Knn{}, column({0, 0, 0, 9}), Ints{0, 1, 0, 0}, 1).accuracies == std::vector{0.5});
}

}  // namespace knn_test
