#include <cmath>
#include <discern/linear/perceptron.hpp>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "linear/support.hpp"
#include "support/conformance.hpp"

namespace perceptron_test {

using namespace discern;
using namespace linear_support;
using Eigen::MatrixXd;

template <class Fitted, class Input>
double errors_of(const Fitted& model, const Input& X, const std::vector<int>& y) {
  const std::vector<int> labels = model.predict(X);
  return std::inner_product(y.begin(), y.end(), labels.begin(), 0.0, std::plus{}, std::not_equal_to{});
}

TEST_CASE("the perceptron conforms") {
  support::check_conformance(Perceptron{}, {.repeated_row_tolerance = -1});
  support::check_conformance<float>(Perceptron{}, {.classes = 2, .repeated_row_tolerance = -1});
}

TEST_CASE("the perceptron separates two close rows far from the origin, and reports truly under a limit") {
  const MatrixXd X = support::column({10, 11});
  const std::vector y{0, 1};
  const auto model = fit(Perceptron{}, X, y);
  CHECK((model.predict(X) == y && model.report().converged));
  const auto capped = fit(Perceptron{.max_epochs = 1}, X, y);
  CHECK(capped.report().iterations == 1);
  CHECK(capped.report().converged == (capped.predict(X) == y));
  CHECK_THROWS_WITH(fit(Perceptron{.max_epochs = 0}, X, y), mentions("max_epochs = 0"));
}

TEST_CASE("the perceptron's own rule separates classes that no one-against-rest planes could") {
  const MatrixXd X = support::column({0, 1, 5, 6, 10, 11});
  const std::vector y{0, 0, 1, 1, 2, 2};
  CHECK(fit(Perceptron{.max_epochs = 1000}, X, y).predict(X) == y);
  CHECK(fit(Perceptron{.max_epochs = 1000}, sparse(X), y).predict(X) == y);
}

TEST_CASE("the perceptron ends without errors however thin the margin") {
  const int classes = GENERATE(2, 3);
  MatrixXd X = support::noise(1000, 2);
  std::vector<int> y;
  for (const double x : X.col(0)) {
    y.push_back(std::min((x > 0 ? 1 : 0) + (x > 1 ? 1 : 0), classes - 1));
  }
  X.col(0) = X.col(1) + 1e-4 * X.col(0);
  CHECK(!fit(Perceptron{.max_epochs = 20}, X, y).report().converged);
  for (const auto& model : {fit(Perceptron{}, X, y), fit(Perceptron{}, sparse(X), y)}) {
    CHECK((model.report().converged && model.predict(X) == y));
  }
}

TEST_CASE("on data that cannot be separated, the perceptron keeps its best weights and says so") {
  const MatrixXd square{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const Report exclusive_or = fit(Perceptron{}, square, std::vector{0, 1, 1, 0}).report();
  CHECK((!exclusive_or.converged && exclusive_or.objective == 1));

  const auto [X, y] = support::blobs(100, 2, 3, 0.5);
  double fewest = 100;
  for (const Index epochs : {1, 2, 4, 8, 16}) {
    const auto model = fit(Perceptron{.max_epochs = epochs}, X, y);
    CHECK(model.report().objective == errors_of(model, X, y));
    CHECK(model.report().objective <= std::exchange(fewest, model.report().objective));
  }
  CHECK(!fit(Perceptron{}, X, y).report().converged);
}

TEST_CASE("with many classes, the perceptron tells those that overlap from those with a thin margin") {
  const auto [overlapping, y] = support::blobs(170, 3, 17, 0.1);
  const auto best = fit(Perceptron{}, overlapping, y);
  CHECK((!best.report().converged && best.report().objective == errors_of(best, overlapping, y)));

  MatrixXd thin = support::noise(170, 2);
  for (Index row = 0; row < thin.rows(); ++row) {
    thin(row, 0) = thin(row, 1) + 1e-4 * y[row];
  }
  CHECK(fit(Perceptron{}, thin, y).predict(thin) == y);
}

TEST_CASE("among any number of linear scores, the first of the largest wins and NaN is refused") {
  const Index count = GENERATE(3, 16, 21, 40);
  for (Index best = 0; best < count; ++best) {
    std::vector<double> scores(count, -detail::infinity<double>);
    scores[best] = scores.back() = -1;
    CHECK(detail::best_score(scores.data(), count) == best);
    scores[best] = std::nan("");
    CHECK_THROWS_WITH(detail::best_score(scores.data(), count), mentions("overflow"));
  }
}

}  // namespace perceptron_test
