#include <cmath>
#include <discern/bayes/bayes.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <discern/nearest/knn.hpp>
#include <discern/semisupervised/label_propagation.hpp>
#include <discern/semisupervised/self_training.hpp>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "support/conformance.hpp"

namespace few_labels_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Known = std::vector<std::optional<int>>;

template <class T>
concept TakesMissingLabels = requires(const T& trainer) { fit(trainer, MatrixXd{}, Known{}); };

TEST_CASE("the methods for few labels conform when all labels are given") {
  support::check_conformance(SelfTraining{.trainer = Knn{}}, {.repeated_row_tolerance = -1});
  support::check_conformance(LabelPropagation{}, {.repeated_row_tolerance = -1});
  support::check_conformance<float>(LabelPropagation{}, {.repeated_row_tolerance = -1});
}

TEST_CASE("a missing label is no class") {
  static_assert(TakesMissingLabels<LabelPropagation<>> && !TakesMissingLabels<Knn<>>);
  static_assert(TakesMissingLabels<Pipeline<Standardize, LabelPropagation<>>> &&
                !TakesMissingLabels<Pipeline<Standardize, Knn<>>>);
  const MatrixXd X = column({0, 1, 2, 10, 11, 12});
  const std::vector<std::optional<std::string>> names{"low", {}, {}, {}, {}, "high"};
  const auto model = fit(Pipeline{Standardize{}, LabelPropagation{.k = 2}}, X, names);
  CHECK(model.classes() == std::vector<std::string>{"high", "low"});
  CHECK(model.predict(column({3, 9})) == std::vector<std::string>{"low", "high"});

  const auto weighted = fit(LabelPropagation{.k = 1}, X, Known{5, {}, 6, {}, {}, 7}, {.weights = {1, 1, 0, 0, 1, 1}});
  CHECK(weighted.classes() == std::vector{5, 7});
  CHECK(weighted.predict(X) == std::vector{5, 5, 5, 7, 7, 7});
  CHECK_THROWS_WITH(fit(LabelPropagation{.k = 2}, X, Known(6)), mentions("no row has a label"));
  CHECK_THROWS_WITH(fit(SelfTraining{.trainer = Knn{}}, X, Known(6)), mentions("no row has a label"));
  CHECK_THROWS_WITH(fit(LabelPropagation{.k = 2}, X, Known(5)), mentions("5 labels for 6 rows"));
}

TEST_CASE("shares fall evenly along a path between two labels") {
  // The gaps grow, so each row's nearest is the one before it, and the graph is a path.
  MatrixXd X(201, 1);
  for (Index row = 0; row < X.rows(); ++row) {
    X(row) = static_cast<double>(row * row);
  }
  Known known(201);
  known.front() = 0;
  known.back() = 1;
  const auto model = fit(LabelPropagation{.k = 1, .give_up = 0}, X, known);
  CHECK(model.probabilities(X).col(1).isApprox(Eigen::VectorXd::LinSpaced(201, 0, 1), 1e-6));
  CHECK(model.report().converged);
  CHECK(model.report().objective == Approx(2.0 / 200));
  const Report cut_short = fit(LabelPropagation{.k = 1, .max_iterations = 3}, X, known).report();
  CHECK((cut_short.iterations == 3 && !cut_short.converged));
}

TEST_CASE("a heavier row pulls its neighbours harder") {
  const MatrixXd X = column({0, 1, 3});
  const auto model = fit(LabelPropagation{.k = 1}, X, Known{0, {}, 1}, {.weights = {1, 1, 3}});
  CHECK(model.probabilities(X)(1, 1) == Approx(0.97 * 0.75));  // A walk that gives up takes the nearer label, 0.
}

TEST_CASE("a well connected label does not take the rows around a lone one") {
  // One label lies at the edge of a cloud, and ten of the other class lie along the opposite edge.
  MatrixXd X = support::noise(600, 2);
  Known known(600);
  for (Index row = 0; row < 11; ++row) {
    X.row(row) << (row == 0 ? -2 : 2), (row == 0 ? 0 : 0.2 * static_cast<double>(row - 5));
    known[row] = row == 0 ? 0 : 1;
  }
  const auto taken_by_lone = [&](const auto& trainer) {
    return std::ranges::count(fit(trainer, X, known).predict(X), 0);
  };
  CHECK(taken_by_lone(LabelPropagation{.give_up = 0}) < 230);
  CHECK(taken_by_lone(LabelPropagation{}) > 290);  // 326 rows lie on its side.
}

TEST_CASE("a row passes over a slightly nearer one in a crowd") {
  // Row 2 is 10 from row 1, whose own neighbour is close, and 11 from row 3. A crowd adds at most 15%.
  const auto label_of_row_2 = [&](double last) {
    const MatrixXd X = column({0, 1, 11, last, last + 10});
    return fit(LabelPropagation{.k = 1}, X, Known{0, {}, {}, 1, {}}).predict(X)[2];
  };
  CHECK(label_of_row_2(22) == 1);
  CHECK(label_of_row_2(23) == 0);
}

TEST_CASE("labels of many classes spread") {
  MatrixXd X(60, 1);
  Known known(60);
  std::vector<int> truth;
  for (int row = 0; row < 60; ++row) {
    truth.push_back(row / 3);
    X(row) = 10 * truth.back() + row % 3;
    known[row] = row % 3 == 0 ? std::optional(truth.back()) : std::nullopt;
  }
  CHECK(fit(LabelPropagation{.k = 2}, X, known).predict(X) == truth);
}

TEST_CASE("one label spreads round each of two rings") {
  MatrixXd X = 0.03 * support::noise(400, 2);
  std::vector<int> truth;
  for (Index row = 0; row < X.rows(); ++row) {
    truth.push_back(static_cast<int>(row % 2));
    const double angle = static_cast<double>(row) * std::numbers::pi / 200;
    X.row(row) += (1 + truth.back()) * Eigen::RowVector2d{std::cos(angle), std::sin(angle)};
  }
  Known known(400);
  known[0] = 0;
  known[201] = 1;
  CHECK(fit(LabelPropagation{}, X, known).predict(X) == truth);
}

TEST_CASE("rows that no label reaches take that of the nearest rows") {
  const MatrixXd X = column({0, 1, 2, 20, 21, 22, 30, 31, 32});
  const auto model = fit(LabelPropagation{.k = 2}, X, Known{0, {}, {}, 1, {}, {}, {}, {}, {}});
  CHECK(model.predict(X) == std::vector{0, 0, 0, 1, 1, 1, 1, 1, 1});
}

TEST_CASE("labels spread among identical rows") {
  const MatrixXd X = column({1, 1, 1, 1, 1, 5, 5, 5, 5, 5});
  const auto model = fit(LabelPropagation{.k = 2}, X, Known{{}, {}, {}, {}, 0, {}, {}, {}, {}, 1});
  CHECK(model.predict(column({1, 5})) == std::vector{0, 1});
}

TEST_CASE("labels spread among sequences") {
  const std::vector<MatrixXd> X{column({0, 1}), column({0, 0, 2}), column({0, 3}), column({9}), column({9, 8, 8})};
  const auto model = fit(LabelPropagation{.k = 1, .metric = Dtw{}}, X, Known{0, {}, {}, {}, 1});
  CHECK(model.predict(X) == std::vector{0, 0, 0, 1, 1});
}

TEST_CASE("self-training walks along a chain that its labels alone would get wrong") {
  const MatrixXd X = column({0, 1, 2, 3, 4, 5, 6, 7, 8, 12});
  Known known(10);
  known.front() = 0;
  known.back() = 1;
  SelfTraining trainer{.trainer = Knn{.k = 2, .vote = Vote::distance}, .min_probability = 0.8};
  const auto model = fit(trainer, X, known);
  CHECK(model.predict(X) == std::vector{0, 0, 0, 0, 0, 0, 0, 0, 0, 1});
  CHECK((model.report().converged && model.report().iterations == 3 && model.report().objective == 0));

  trainer.max_rounds = 0;
  const auto untaught = fit(trainer, X, known);
  CHECK(untaught.predict_one(X.row(8)) == 1);
  CHECK((!untaught.report().converged && untaught.report().objective == 8));
}

TEST_CASE("self-training leaves a doubtful row without a label") {
  const auto model = fit(SelfTraining{.trainer = Bayes{}}, column({-1, 1, 3, 5, 2}), Known{0, 0, 1, 1, {}});
  CHECK((model.report().converged && model.report().objective == 1));
  CHECK(model.probabilities(column({1.5}))(0, 0) == Approx(0.880797));
}

TEST_CASE("bad options for few labels are named") {
  const MatrixXd X = column({0, 1, 2});
  const Known known{0, {}, 1};
  CHECK_THROWS_WITH(fit(LabelPropagation{}, X, known), mentions("k = 7") && mentions("2 others"));
  CHECK_THROWS_WITH(fit(LabelPropagation{.k = 0}, X, known), mentions("k = 0"));
  CHECK_THROWS_WITH(fit(LabelPropagation{.k = 1, .tolerance = 0}, X, known), mentions("tolerance = 0"));
  CHECK_THROWS_WITH(fit(LabelPropagation{.k = 1, .give_up = 1}, X, known), mentions("give_up = 1"));
  CHECK_THROWS_WITH(fit(SelfTraining{.trainer = Knn{}, .min_probability = 2}, X, known),
                    mentions("min_probability = 2"));
  CHECK_THROWS_WITH(fit(SelfTraining{.trainer = Knn{}, .max_rounds = -1}, X, known), mentions("max_rounds = -1"));
}

}  // namespace few_labels_test
