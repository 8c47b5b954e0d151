#include <cmath>
#include <discern/io/csv.hpp>
#include <discern/linear/linear_svm.hpp>
#include <discern/linear/logistic.hpp>
#include <vector>

#include "linear/support.hpp"
#include "support/conformance.hpp"

namespace newton_test {

using namespace discern;
using namespace linear_support;
using Eigen::MatrixXd;

// The sum of the losses, from the definitions.

double loss_of(const LinearSvm& svm, const MatrixXd& scores, const std::vector<int>& y) {
  const MatrixXd slacks = (1 - signs(y, scores.cols()).array() * scores.array()).max(0.0);
  return svm.c * (svm.hinge == Hinge::squared ? slacks.squaredNorm() : slacks.sum());
}

double loss_of(const Logistic& logistic, const MatrixXd& scores, const std::vector<int>& y) {
  double sum = 0;
  for (Index row = 0; row < scores.rows(); ++row) {
    const Eigen::ArrayXd logits =
        scores.cols() == 1 ? Eigen::ArrayXd{{0, scores(row)}} : Eigen::ArrayXd(scores.row(row));
    sum += std::log((logits - logits.maxCoeff()).exp().sum()) + (logits.maxCoeff() - logits(y[row]));
  }
  return logistic.c * sum;
}

/// Checks the reported objective, and that no move of one weight or bias, of any size, lowers it.
template <class T, class Input>
void check_minimum(const T& trainer, const Input& X, const std::vector<int>& y) {
  const auto model = fit(trainer, X, y);
  REQUIRE(model.report().converged);
  const MatrixXd scores = plane_scores(model, X);
  const MatrixXd weights = model.weights();
  const double objective = weights.squaredNorm() / 2 + loss_of(trainer, scores, y);
  CHECK(model.report().objective == Approx(objective).epsilon(1e-5));
  double best_gain = 0;
  for (Index j = -1; j < std::min<Index>(X.cols(), 6); ++j) {
    Eigen::VectorXd column = Eigen::VectorXd::Ones(X.rows());
    if (j >= 0) {
      column = X.col(j);
      column.array() -= column(1);
    }
    const Index plane = (j + 1) % weights.rows();
    for (double step = 1; std::abs(step) > 1e-12; step /= -4) {
      const double move = step / column.cwiseAbs().cwiseMax(1e-300).mean();
      MatrixXd moved = scores;
      moved.col(plane) += move * column;
      const double penalty = weights.squaredNorm() / 2 + (j < 0 ? 0 : move * (weights(plane, j) + move / 2));
      best_gain = std::max(best_gain, objective - penalty - loss_of(trainer, moved, y));
    }
  }
  CHECK(best_gain <= 2e-5 * objective);
}

template <class Input>
void check_all_minima(const Input& X, const std::vector<int>& y) {
  check_minimum(Logistic{}, X, y);
  check_minimum(LinearSvm{}, X, y);
  check_minimum(LinearSvm{.hinge = Hinge::plain}, X, y);
}

TEST_CASE("logistic regression and the linear SVM conform") {
  const support::Expectations penalized{.unit_free = false};
  support::check_conformance(Logistic{}, penalized);
  support::check_conformance<float>(Logistic{}, {.classes = 2, .unit_free = false});
  support::check_conformance(LinearSvm{}, penalized);
  support::check_conformance(LinearSvm{.hinge = Hinge::plain}, {.classes = 2, .unit_free = false});
}

TEST_CASE("the linear SVM and logistic regression have the worked solutions of two points") {
  const MatrixXd X = support::column({9, 11});
  const std::vector y{0, 1};
  const auto squared = fit(LinearSvm{.c = 1}, X, y);  // w^2 / 2 + 2 (1 - w)^2
  CHECK(squared.hyperplane().weights(0) == Approx(0.8));
  CHECK(squared.hyperplane().bias == Approx(-8));
  CHECK(squared.report().objective == Approx(0.4));
  CHECK(fit(LinearSvm{.c = 0.25, .hinge = Hinge::plain}, X, y).hyperplane().weights(0) == Approx(0.5));
  CHECK(fit(LinearSvm{.c = 1e30}, X, y).hyperplane().weights(0) == Approx(1));

  const auto logistic = fit(Logistic{.c = 2 * std::log(3.0)}, X, y);  // w = 2 c / (1 + e^w), so e^w = 3
  CHECK(distance(logistic.probabilities(X), MatrixXd{{0.75, 0.25}, {0.25, 0.75}}) < 1e-6);
  CHECK(distance(logistic.probabilities(sparse(X)), MatrixXd{{0.75, 0.25}, {0.25, 0.75}}) < 1e-6);
}

TEST_CASE("on unscaled wine, the objectives are those of other solvers") {
  const auto wine = read_csv(DISCERN_EXAMPLE_DATA "/wine.csv");
  const std::vector<int> y = detail::encode_labels(wine.y).codes;
  const MatrixXd X = wine.X;
  CHECK(fit(Logistic{}, X, y).report().objective == Approx(11.077958).epsilon(1e-6));  // scikit-learn's newton-cholesky
  CHECK(fit(LinearSvm{}, X, y).report().objective == Approx(11.347461).epsilon(1e-6));  // SciPy's SLSQP
  CHECK(fit(LinearSvm{.hinge = Hinge::plain}, X, y).report().objective ==
        Approx(14.896386).epsilon(2e-5));  // The same.
}

TEST_CASE("linear methods converge by default on unscaled, far-off, collinear and outlying data") {
  const auto [X, y] = support::blobs(250, 5, GENERATE(2, 4), GENERATE(0.5, 3.0));
  check_all_minima(graded(X, 1e-3, 30), y);
  check_all_minima(sparse(graded(X.cwiseMax(0), 1e5, 0.03)), y);
  check_all_minima(sparse(MatrixXd(X.array() + 1e7)), y);
  MatrixXd collinear(250, 7);
  collinear << X.col(0) + X.col(1), MatrixXd::Constant(250, 1, 0.1), X;
  check_all_minima(MatrixXd(100 * collinear), y);
  MatrixXd outlying = X;
  outlying(0, 0) = 1e7;
  outlying(5, 3) = -1e7;
  check_all_minima(outlying, y);
}

TEST_CASE("linear methods converge on wide data, dense and sparse") {
  const int classes = GENERATE(2, 3);
  const auto dense = support::blobs(30, 300, classes, 0.2);
  check_all_minima(dense.X, dense.y);
  const auto [X, y] = words(250, 2500, 6, classes);
  check_all_minima(X, y);
}

TEST_CASE("on wide data in any unit, float reaches the objective that double does") {
  const auto data = support::blobs(40, 300, GENERATE(2, 9), 0.2);
  const double unit = GENERATE(1e-22, 1.0, 1e22);
  const Eigen::MatrixXf X = (unit * data.X).cast<float>();
  const Logistic logistic{.c = 1 / (unit * unit)};
  const double expected = fit(logistic, MatrixXd(X.cast<double>()), data.y).report().objective;
  CHECK(fit(logistic, X, data.y).report().objective / expected == Approx(1).epsilon(2e-5));
}

TEST_CASE("the sparse linear SVM has the same optimum in the dual and in the primal") {
  auto [X, y] = words(100, 60, 5, 2);
  X = X * GENERATE(1.0, 300.0);  // On the larger values, the dual stalls.
  std::vector<double> weights(100, 1.0);
  std::fill_n(weights.begin(), 30, 4.0);
  const LinearSvm svm{.hinge = GENERATE(Hinge::squared, Hinge::plain)};
  const double primal = fit(svm, X, y, {.weights = weights}).report().objective;
  X.conservativeResize(100, 2100);
  CHECK(fit(svm, X, y, {.weights = weights}).report().objective == Approx(primal).epsilon(3e-5));
}

TEST_CASE("the linear SVM has the same optimum in the dual and in the primal on wide dense rows") {
  const auto [X, y] = support::blobs(40, 30, 2, 0.2);
  MatrixXd wide = MatrixXd::Constant(40, 301, 1e6);
  wide.rightCols(30) = X;
  const LinearSvm svm{.c = 0.1, .hinge = GENERATE(Hinge::squared, Hinge::plain)};
  CHECK(fit(svm, wide, y).report().objective == Approx(fit(svm, X, y).report().objective).epsilon(3e-5));
}

TEST_CASE("a softmax that steers in float reaches the minimum of one that is all in double") {
  const auto [X, y] = support::blobs(250, 4, 5, 1);
  const double unit = GENERATE(1e-60, 1e-20, 1.0, 1e20, 1e60);
  MatrixXd scaled = unit * X;
  scaled.col(3) = scaled.col(2) + GENERATE(1.0, 1e-4) * scaled.col(3);
  const Logistic logistic{.c = 1e3 / (unit * unit)};
  const MatrixXd expected = fit(logistic, sparse(scaled), y).weights();
  CHECK(distance(fit(logistic, scaled, y).weights(), expected) < 1e-9 * expected.norm());
}

TEST_CASE("the Cholesky factor solves at any size, and knows a matrix that has none") {
  const Index size = GENERATE(1, 15, 16, 37, 211);
  const MatrixXd roots = support::noise(size, size);
  RowMatrix<double> matrix = roots.lazyProduct(roots.transpose()) + MatrixXd::Identity(size, size);
  const Eigen::VectorXd x = support::noise(size, 1, 2);
  detail::CholeskyFactor factor;
  REQUIRE(factor.compute(matrix));
  CHECK((factor.solve(matrix.lazyProduct(x)) - x).norm() < (size < 100 ? 1e-12 : 1e-12 * size));
  CHECK((factor.least_eigenvalue() >= 1 && factor.least_eigenvalue() <= matrix.trace() + 1e-9));
  matrix(size - 1, size - 1) = 0;
  CHECK(!factor.compute(matrix));
}

TEST_CASE("the margin of separable data is the widest in any unit") {
  const auto [X, y] = support::blobs(200, 4, 2, 4);
  const MatrixXd widest = fit(LinearSvm{.c = 1000, .hinge = Hinge::plain}, X, y).weights();
  for (const Hinge hinge : {Hinge::squared, Hinge::plain}) {
    const MatrixXd found = fit(LinearSvm{.hinge = hinge}, MatrixXd(X * 1e12), y).weights() * 1e12;
    CHECK(distance(found, widest) < 1e-4 * widest.norm());
  }
}

TEST_CASE("logistic regression in float keeps the digits of far-off columns") {
  auto [X, y] = support::blobs(300, 3, 3, 1);
  X = X.array().round();
  const Eigen::MatrixXf far = X.cast<float>().array() + 1e7F;
  const MatrixXd expected = fit(Logistic{.tolerance = 1e-4}, X, y).probabilities(X);
  CHECK(distance(fit(Logistic{.tolerance = 1e-4}, far, y).probabilities(far), expected) < 1e-5);
}

TEST_CASE("linear models have the same bits at any thread count and in either storage order") {
  const auto data = support::blobs(5000, 9, 2, 0.3);
  const RowMatrix<double> by_row = data.X;
  const MatrixXd alone = support::with_threads(1, [&] { return fit(Logistic{}, data.X, data.y).weights(); });
  CHECK(support::with_threads(3, [&] { return fit(Logistic{}, by_row, data.y).weights(); }) == alone);
  CHECK(distance(fit(Logistic{}, sparse(data.X), data.y).weights(), alone) < 1e-9);
}

TEST_CASE("a limit on Newton steps is reported, and bad options are named") {
  const auto [X, y] = support::blobs(100, 3, 3, 1);
  const Report report = fit(Logistic{.max_iterations = 1}, X, y).report();
  CHECK((report.iterations == 1 && !report.converged));
  CHECK(!fit(LinearSvm{.hinge = Hinge::plain, .max_iterations = 2}, X, y).report().converged);
  CHECK_THROWS_WITH(fit(Logistic{.c = 0}, X, y), mentions("Logistic: c = 0"));
  CHECK_THROWS_WITH(fit(LinearSvm{.tolerance = 0}, X, y), mentions("tolerance = 0"));
  CHECK_THROWS_WITH(fit(LinearSvm{.max_iterations = 0}, X, y), mentions("max_iterations = 0"));
  CHECK_THROWS_WITH(fit(Logistic{}, MatrixXd(X * 1e200), y), mentions("overflow"));
  CHECK_THROWS_WITH(fit(LinearSvm{}, MatrixXd(X * 1e200), y), mentions("overflow"));
  static_assert(!ProbabilisticClassifier<Model<LinearSvm>>);
}

TEST_CASE("with no information in the features, linear methods choose the larger class") {
  const std::vector y{0, 1, 1, 1};
  for (const Index cols : {1, 3000}) {
    const SparseRowMatrix<double> X(4, cols);
    CHECK(fit(Logistic{}, X, y).probabilities(X)(0, 1) == Approx(0.75).epsilon(1e-4));
    CHECK(fit(LinearSvm{}, X, y).hyperplane().bias == Approx(0.5).epsilon(1e-2));
    CHECK(fit(LinearSvm{.hinge = Hinge::plain}, X, y).hyperplane().bias == Approx(1).epsilon(1e-2));
  }
}

}  // namespace newton_test
