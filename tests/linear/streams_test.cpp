#include <discern/core/batches.hpp>
#include <discern/io/csv.hpp>
#include <discern/linear/least_squares.hpp>
#include <discern/linear/linear_svm.hpp>
#include <discern/linear/logistic.hpp>
#include <discern/linear/perceptron.hpp>

#include "linear/support.hpp"
#include "support/catch.hpp"
#include "support/team.hpp"

namespace linear_streams_test {

using namespace discern;
using Eigen::MatrixXd;
using support::Piece;

static_assert(StreamTrainer<LeastSquares> && StreamTrainer<Logistic>);
static_assert(!StreamTrainer<LinearSvm> && !StreamTrainer<Perceptron>);

/// Unscaled, and sorted by class with the last class first.
Piece wine(int classes, bool weighted) {
  const auto file = read_csv(DISCERN_EXAMPLE_DATA "/wine.csv");
  Piece all{file.X, detail::encode_labels(file.y).codes};
  for (int& label : all.y) {
    label = std::min(2 - label, classes - 1);
    all.weights.push_back(0.25 + static_cast<double>(all.weights.size() % 5));
  }
  all.weights.resize(weighted ? all.y.size() : 0);
  return all;
}

/// The weights and the biases.
MatrixXd planes_of(const LinearScorer<double>& model) {
  MatrixXd planes(model.biases().size(), model.weights().cols() + 1);
  planes << model.weights(), model.biases();
  return planes;
}

void check_same(const LinearScorer<double>& found, const LinearScorer<double>& expected) {
  CHECK((found.weights() - expected.weights()).norm() <= 1e-9 * expected.weights().norm());
  CHECK((planes_of(found) - planes_of(expected)).norm() <= 1e-9 * planes_of(expected).norm());
  CHECK(found.report().objective == Approx(expected.report().objective).margin(1e-9));
  CHECK(found.report().converged);
}

/// Returns the passes over batches.
template <class Trainer>
int check_same_everywhere(const Trainer& trainer, const Piece& all) {
  const auto expected = fit(trainer, all.X, all.y, {.weights = all.weights});
  const auto by_rank = support::fit_on_team(support::in_shares(all.X, all.y, {0, 1, all.X.rows() / 2}, all.weights),
                                            [&](const auto& data) { return trainer.train(data); });
  check_same(by_rank[0], expected);
  CHECK(planes_of(by_rank[0]) == planes_of(by_rank[3]));
  check_same(fit(trainer, support::CountedSource(support::in_batches(all.X, all.y, 1, all.weights))), expected);
  const support::CountedSource source(support::in_batches(all.X, all.y, 50, all.weights));
  check_same(fit(trainer, source), expected);
  return source.passes();
}

/// Logistic regression with room for a sample of only so many rows.
struct FromSample {
  Index rows;
  int classes;

  LogisticScorer<double> train(const TrainingStream<double>& data) const {
    const Index room = rows * detail::values_for_sampled_row(data.features(), classes);
    return detail::streamed_logistic(data, {1}, {.tolerance = 1e-5, .iterations = 500, .polish = true}, room);
  }
};

TEST_CASE("least squares and logistic regression are the same from batches and from a team") {
  const Piece all = wine(GENERATE(2, 3), GENERATE(false, true));
  CHECK(check_same_everywhere(LeastSquares{}, all) == 1);
  CHECK(check_same_everywhere(LeastSquares{.ridge = 3}, all) == 1);
  CHECK(check_same_everywhere(Logistic{}, all) == 1);
}

TEST_CASE("least squares is the same everywhere on dependent and nearly dependent columns") {
  Piece all = wine(3, true);
  all.X(0, 4) = 1e7;
  const double apart = GENERATE(0.0, 1e-2, 1e-5);
  all.X.col(3) = all.X.col(0) - all.X.col(1) + apart * support::noise(all.X.rows(), 1);
  all.X.col(7).setConstant(0.1);
  CHECK(check_same_everywhere(LeastSquares{}, all) <= 3);
  CHECK(check_same_everywhere(LeastSquares{.ridge = 1e-9}, all) <= 3);
}

TEST_CASE("least squares is the same everywhere with fewer rows than columns") {
  const auto [X, y] = support::blobs(8, GENERATE(20, 1030), 3, 1);
  check_same_everywhere(LeastSquares{}, {X, y});
}

TEST_CASE("logistic regression on a team is the same where its Hessian is too wide to factorise") {
  const auto [X, y] = support::blobs(12, 400, 2, 0.2);
  check_same_everywhere(Logistic{}, {X, y});
}

TEST_CASE("logistic regression reaches the same minimum in few passes from a sample") {
  const int classes = GENERATE(2, 3);
  Piece all = wine(classes, classes == 2);
  all.X(150, 4) = 1e5;
  const support::CountedSource source(support::in_batches(all.X, all.y, 100, all.weights));
  check_same(fit(FromSample{100, classes}, source), fit(Logistic{}, all.X, all.y, {.weights = all.weights}));
  CHECK((source.passes() > 2 && source.passes() < 25));
}

TEST_CASE("logistic regression reaches the same minimum from a sample that lacks classes") {
  const auto [X, y] = support::blobs(100, 1, 20, 1);
  check_same(fit(FromSample{16, 20}, support::CountedSource(support::in_batches(X, y, 100))), fit(Logistic{}, X, y));
}

TEST_CASE("linear methods refuse batches of one class") {
  const support::CountedSource source(support::in_batches(support::noise(5, 2), std::vector(5, 1), 2));
  CHECK_THROWS_WITH(fit(LeastSquares{}, source), mentions("two classes"));
  CHECK_THROWS_WITH(fit(Logistic{}, source), mentions("two classes"));
}

}  // namespace linear_streams_test
