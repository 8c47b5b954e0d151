#include <discern/linear/least_squares.hpp>
#include <vector>

#include "linear/support.hpp"
#include "support/conformance.hpp"

namespace least_squares_test {

using namespace discern;
using namespace linear_support;
using Eigen::MatrixXd;

/// Calls `check(model, allowed error)` on models of `X` as it is, sparse, and in float.
template <class Check>
void in_every_form(const LeastSquares& trainer, const MatrixXd& X, const std::vector<int>& y, const Check& check) {
  check(fit(trainer, X, y), 1e-8);
  check(fit(trainer, sparse(X), y), 1e-8);
  check(fit(trainer, Eigen::MatrixXf(X.cast<float>()), y), 2e-4);
}

/// Values of 10 bits, which float holds exactly, also after a scaling by a power of 2 or an offset of 2^13.
support::Labelled coarse_blobs(Index rows, Index cols, int classes) {
  auto data = support::blobs(rows, cols, classes, 1);
  data.X = (data.X * 64).array().round() / 64;
  return data;
}

/// The largest entry of the objective's gradient by the weights and the biases, for each row.
template <class Fitted, class Input>
double gradient(const Fitted& model, const Input& X, const std::vector<int>& y, double ridge = 0) {
  const MatrixXd errors = plane_scores(model, X) - signs(y, model.biases().size());
  const MatrixXd by_weights = X.transpose() * errors + ridge * model.weights().transpose().template cast<double>();
  return std::max(by_weights.cwiseAbs().maxCoeff(), errors.colwise().sum().cwiseAbs().maxCoeff()) / X.rows();
}

TEST_CASE("least squares conforms") {
  support::check_conformance(LeastSquares{});
  support::check_conformance<float>(LeastSquares{});
  support::check_conformance(LeastSquares{.ridge = 3}, {.unit_free = false});
}

TEST_CASE("least squares gives the textbook's line") {
  const auto model = fit(LeastSquares{}, support::column({0, 1, 2, 3}), std::vector{0, 0, 1, 1});
  CHECK(model.hyperplane().weights(0) == Approx(0.8));
  CHECK(model.hyperplane().bias == Approx(-1.2));
  CHECK(model.report().objective == Approx(0.8));
}

TEST_CASE("least squares shares the weight of collinear columns as the shortest solution does") {
  const MatrixXd X{{0, 7}, {1, 8}, {2, 9}, {3, 10}};
  in_every_form({}, X, {0, 0, 1, 1}, [&](const auto& model, double error) {
    CHECK(distance(plane_scores(model, X), support::column({-1.2, -0.4, 0.4, 1.2})) < error);
    CHECK(distance(model.weights(), MatrixXd{{0.4, 0.4}}) < error);
  });
  const MatrixXd uneven{{0, 0, 5}, {1, 2, 5}, {2, 4, 5}, {3, 6, 5}};
  in_every_form({}, uneven, {0, 0, 1, 1}, [&](const auto& model, double error) {
    CHECK(distance(model.weights(), MatrixXd{{0.16, 0.32, 0}}) < error);
  });
}

TEST_CASE("least squares finds where the gradient vanishes, for any shape") {
  const auto [rows, cols] = GENERATE(std::pair(700, 1), std::pair(1001, 37), std::pair(31, 30), std::pair(20, 300));
  const double ridge = GENERATE(0.0, 1e-9, 2.0);
  const auto data = coarse_blobs(rows, cols, GENERATE(2, 19));
  CAPTURE(rows, cols, ridge);
  in_every_form({.ridge = ridge}, data.X, data.y, [&](const auto& model, double error) {
    CHECK(gradient(model, data.X, data.y, ridge) < error);
    const double residual = (plane_scores(model, data.X) - signs(data.y, model.biases().size())).squaredNorm();
    CHECK(model.report().objective == Approx(residual + ridge * model.weights().squaredNorm()).margin(rows * error));
  });
}

TEST_CASE("least squares predicts the same on scaled, far-off, collinear and nearly collinear columns") {
  const auto data = coarse_blobs(600, 6, 3);
  const MatrixXd expected = plane_scores(fit(LeastSquares{}, data.X, data.y), data.X);
  const auto check = [&](const MatrixXd& X, double loosened) {
    in_every_form({}, X, data.y, [&](const auto& model, double error) {
      CHECK(distance(plane_scores(model, X), expected) < error * loosened);
      CHECK(distance(plane_scores(model, sparse(X)), expected) < error * loosened);
    });
  };
  check(graded(data.X, 0x1p-80, 0x1p32), 1);
  check(data.X.array() + 0x1p13, 1);
  MatrixXd redundant(600, 9);
  redundant << data.X, data.X.col(0) - 3 * data.X.col(1), data.X.col(5), MatrixXd::Constant(600, 1, 0.1);
  check(redundant, 1);
  check(graded(redundant, 0x1p-40, 0x1p10), 1);
  MatrixXd close = data.X;
  close.col(1) = close.col(0) + 0x1p-12 * close.col(1);
  check(close, 10);

  close.col(1) = close.col(0) + 0x1p-32 * data.X.col(1);  // Its square is lost in X'X.
  CHECK(distance(plane_scores(fit(LeastSquares{}, close, data.y), close), expected) < 1e-5);
  CHECK(distance(plane_scores(fit(LeastSquares{}, sparse(close), data.y), close), expected) < 1e-5);
}

TEST_CASE("least squares takes a float column that is collinear up to rounding as collinear") {
  const auto data = support::blobs(300, 2, 2, 1);
  Eigen::MatrixXf X(300, 3);
  X << data.X.cast<float>(), (data.X.col(0) + data.X.col(1)).cast<float>();
  const Eigen::VectorXf weights = fit(LeastSquares{}, X, data.y).hyperplane().weights;
  CHECK(weights(2) == Approx(weights(0) + weights(1)).margin(1e-5));
}

TEST_CASE("with more columns than rows, least squares gives the shortest exact fit") {
  auto data = coarse_blobs(12, 40, 3);
  const MatrixXd centered = data.X.rowwise() - data.X.colwise().mean();
  const MatrixXd products = (centered * centered.transpose()).array() + 1;
  const MatrixXd shortest = products.llt().solve(signs(data.y, 3)).transpose() * centered;
  const auto is_shortest = [&](const auto& model, double error) { CHECK(distance(model.weights(), shortest) < error); };
  in_every_form({}, data.X, data.y, is_shortest);

  data.X = data.X.replicate(2, 1).eval();  // Repeated rows make X X' singular.
  data.y.insert(data.y.end(), {0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2});
  in_every_form({}, data.X, data.y, is_shortest);
  const MatrixXd uneven = graded(data.X, 0x1p-40, 4);
  CHECK(distance(plane_scores(fit(LeastSquares{}, uneven, data.y), uneven), signs(data.y, 3)) < 1e-8);
  for (const double ridge : {1e-12, 1e-3}) {
    const MatrixXd large = 100 * data.X;
    CHECK(gradient(fit(LeastSquares{.ridge = ridge}, large, data.y), large, data.y, ridge) < 1e-9);
  }
}

TEST_CASE("on wide float rows, least squares has the digits of double, however alike the rows are") {
  auto data = coarse_blobs(100, 400, 3);
  data.X.row(7) = data.X.row(0) + GENERATE(1.0, 0x1p-4, 0x1p-8) * data.X.row(7);
  const MatrixXd centered = data.X.rowwise() - data.X.colwise().mean();
  const MatrixXd products = (centered * centered.transpose()).array() + 1;
  const MatrixXd shortest = products.llt().solve(signs(data.y, 3)).transpose() * centered;
  const auto model = fit(LeastSquares{}, Eigen::MatrixXf(data.X.cast<float>()), data.y);
  CHECK(distance(model.weights(), shortest) < 2e-7 * shortest.cwiseAbs().maxCoeff());
}

TEST_CASE("least squares weighs rows in every solver as it does repeated ones") {
  auto data = coarse_blobs(40, GENERATE(5, 60), 2);
  data.X.col(1) = data.X.col(0) + GENERATE(1.0, 0x1p-20) * data.X.col(1);
  MatrixXd longer(43, data.X.cols());
  longer << data.X, data.X.topRows(3);
  std::vector<double> weights(40, 1.0);
  std::fill_n(weights.begin(), 3, 2.0);
  const LeastSquares trainer{.ridge = 1e-9};
  const auto weighted = fit(trainer, data.X, data.y, {.weights = weights});
  data.y.insert(data.y.end(), {0, 1, 0});
  CHECK(distance(weighted.scores(longer), fit(trainer, longer, data.y).scores(longer)) < 1e-7);
}

TEST_CASE("least squares solves sparse problems that are too wide for X'X") {
  const auto [X, y] = words(300, 5000, 8, 3);
  for (const double ridge : {0.0, 0.5}) {
    CHECK(gradient(fit(LeastSquares{.ridge = ridge}, X, y), X, y, ridge) < 1e-6);
  }
}

TEST_CASE("least squares names what it cannot do") {
  const auto data = coarse_blobs(30, 2, 3);
  CHECK_THROWS_WITH(fit(LeastSquares{.ridge = -1}, data.X, data.y), mentions("ridge = -1"));
  CHECK_THROWS_WITH(fit(LeastSquares{}, MatrixXd(data.X * 1e200), data.y), mentions("overflow"));
  CHECK_THROWS_WITH(fit(LeastSquares{}, data.X, data.y).hyperplane(), mentions("two classes"));
  CHECK_THROWS_WITH(fit(LeastSquares{}, SparseRowMatrix<double>(30, 2'000'000'000), data.y), mentions("2000000000"));
}

}  // namespace least_squares_test
