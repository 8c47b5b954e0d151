// Checks returned models against the definition of the optimum, in plain double arithmetic.
#include <cmath>
#include <discern/svm/svm.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/threads.hpp"

namespace optimality_test {

using namespace discern;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Problem {
  MatrixXd X;
  std::vector<int> y;
  VectorXd weights = VectorXd::Ones(X.rows());
};

struct Solution {
  std::vector<Index> support;
  VectorXd coefficients;
  double bias;
  VectorXd decisions;
  Report report;
};

/// `rounding` is what the model's scalar may add to a decision.
void check_conditions(const Problem& problem, const MatrixXd& K, double c, const Solution& solution, double rounding) {
  VectorXd b = VectorXd::Zero(K.rows());
  b(solution.support) = solution.coefficients;
  const VectorXd sums = K * b;
  const VectorXd f = sums.array() + solution.bias;
  double worst = 0;
  bool within_bounds = true;
  for (Index i = 0; i < b.size(); ++i) {
    const double label = problem.y[i] == 1 ? 1 : -1;
    const double alpha = label * b(i);
    within_bounds = within_bounds && alpha >= 0 && alpha <= c * problem.weights(i);
    worst = std::max({worst, alpha < c * problem.weights(i) ? 1 - label * f(i) : 0, alpha > 0 ? label * f(i) - 1 : 0});
  }
  CHECK(solution.report.converged);
  CHECK(within_bounds);
  CHECK(std::abs(b.sum()) <= 1e-12 * b.lpNorm<1>());
  CHECK(worst <= 1e-3 + rounding);
  CHECK((solution.decisions - f).cwiseAbs().maxCoeff() <= rounding);
  CHECK(solution.report.objective == Approx(b.dot(sums) / 2 - b.lpNorm<1>()).epsilon(rounding));
}

MatrixXd kernel_matrix(const detail::KernelFormula& formula, const RowMatrix<double>& X) {
  const bool distances = formula.kind == detail::KernelFormula::Kind::rbf;
  const Index features = X.cols();
  MatrixXd K(X.rows(), X.rows());
  for (Index i = 0; i < X.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double* a = X.data() + i * features;
      const double* b = X.data() + j * features;
      double sum = 0;
      for (Index k = 0; k < features; ++k) {
        sum += distances ? (a[k] - b[k]) * (a[k] - b[k]) : a[k] * b[k];
      }
      K(i, j) = K(j, i) = formula(sum);
    }
  }
  return K;
}

/// Fits `given`, the problem's rows in some scalar and storage, with and without shrinking and the cache.
template <class Kernel, class Given>
void check_optimal(Svm<Kernel> svm, const Problem& problem, const Given& given, double rounding = 1e-9) {
  const MatrixXd K = kernel_matrix(svm.kernel.formula(), problem.X);
  const std::size_t some_rows = 140 * (problem.X.rows() + 16) * sizeof(typename Given::Scalar);
  for (const auto& [shrinking, bytes] : {std::pair{true, svm.cache_bytes}, {true, 0}, {false, some_rows}, {false, 0}}) {
    CAPTURE(shrinking, bytes);
    svm.shrinking = shrinking;
    svm.cache_bytes = bytes;
    const auto model = fit(svm, given, problem.y, {.weights = problem.weights});
    const VectorXd decisions = model.decision(given).template cast<double>();
    check_conditions(problem, K, svm.c,
                     {model.support(), model.dual_coefficients(), model.bias(), decisions, model.report()}, rounding);
  }
}

/// Two classes that overlap, with uneven weights, in values that float holds exactly.
Problem overlapping(Index rows, Index features) {
  auto [X, y] = support::blobs(rows, features, 2, 2 / std::sqrt(features));
  return {(X * 256).array().round() / 256, y, 0.5 + support::noise(rows, 1, 2).array().abs()};
}

/// The same with about one entry in `one_in` left.
Problem thinned(Index rows, Index features, Index one_in) {
  Problem problem = overlapping(rows, features);
  detail::Random random(3);
  for (double& value : problem.X.reshaped()) {
    value *= random.below(one_in) == 0 ? 1 : 0;
  }
  return problem;
}

TEST_CASE("an SVM with each kernel meets the optimality conditions") {
  const Index features = GENERATE(3, 37);
  const Problem problem = overlapping(features == 3 ? 541 : 221, features);
  const double gamma = 1 / static_cast<double>(features);
  check_optimal(Svm{.kernel = Linear{}, .c = 0.1}, problem, problem.X);
  check_optimal(Svm{.kernel = Polynomial{.degree = 5, .gamma = gamma / 4}}, problem, problem.X);
  check_optimal(Svm{.kernel = Rbf{.gamma = gamma}, .c = 10}, problem, problem.X);
  check_optimal(Svm{.kernel = Sigmoid{.gamma = gamma, .offset = -1}}, problem, problem.X);
  check_optimal(Svm{.kernel = Rbf{.gamma = gamma}}, problem, Eigen::MatrixXf(problem.X.cast<float>()), 1e-4);
}

TEST_CASE("an SVM with a hard margin meets the optimality conditions") {
  Problem problem = overlapping(250, 3);
  for (Index row = 0; row < 250; ++row) {
    problem.y[row] = problem.X(row, 0) > problem.X(row, 1) ? 1 : 0;
  }
  check_optimal(Svm{.kernel = Linear{}, .c = hard_margin}, problem, problem.X, 1e-7);
  check_optimal(Svm{.kernel = Rbf{.gamma = 1}, .c = hard_margin}, problem, problem.X, 1e-7);
}

TEST_CASE("an SVM on mostly zeros meets the optimality conditions, stored either way") {
  const Index one_in = GENERATE(5, 25);
  const Problem problem = thinned(190, 101, one_in);
  const SparseRowMatrix<double> sparse = problem.X.sparseView();
  check_optimal(Svm{.kernel = Rbf{.gamma = 0.05}}, problem, problem.X);
  check_optimal(Svm{.kernel = Rbf{.gamma = 0.05}}, problem, sparse);
  check_optimal(Svm{.kernel = Polynomial{.gamma = 0.05}}, problem, problem.X);
  check_optimal(Svm{.kernel = Linear{}, .c = 0.1}, problem, sparse);
}

TEST_CASE("an SVM in float meets the optimality conditions on unscaled data") {
  Problem problem = GENERATE(overlapping(200, 3), thinned(200, 40, 5), thinned(200, 100, 25));
  problem.X.col(0).head(20).array() += 20000;  // Two clusters, which no one centre suits.
  check_optimal(Svm{.kernel = Rbf{.gamma = 0.2}}, problem, Eigen::MatrixXf(problem.X.cast<float>()), 1e-4);
}

TEST_CASE("an SVM on mostly zeros meets the optimality conditions beside a column of time stamps") {
  Problem problem = thinned(100, 100, 25);
  problem.X.col(50) = support::noise(100, 1).array() + 1.7e9;
  check_optimal(Svm{.kernel = Rbf{.gamma = 0.2}}, problem, SparseRowMatrix<double>(problem.X.sparseView()));
}

TEST_CASE("a linear SVM in float meets the optimality conditions on large values") {
  Problem problem = overlapping(100, 2);
  problem.X *= 64;
  check_optimal(Svm{.kernel = Linear{}}, problem, Eigen::MatrixXf(problem.X.cast<float>()), 1e-5);
}

TEST_CASE("a cache of 1 byte or 4 GiB gives the same optimum") {
  MatrixXd X = MatrixXd::Zero(500, GENERATE(2, 40));
  std::vector<int> y(500);
  for (int i = 0; i < 500; ++i) {
    for (Index j = 0; j < X.cols(); j += 2) {
      X.row(i).segment(j, 2) << std::sin(i), std::cos(3 * i);
    }
    y[i] = X(i, 0) * X(i, 1) > 0 ? 1 : 0;
  }
  const double least = fit(Svm{.c = 10, .cache_bytes = 1}, X, y).report().objective;
  CHECK(fit(Svm{.c = 10, .cache_bytes = std::size_t{4096} << 20}, X, y).report().objective == Approx(least));
}

TEST_CASE("an SVM that is large enough for threads has the same bits with any number") {
  const auto data = support::blobs(700, 40, GENERATE(2, 4), 0.3);
  const Eigen::MatrixXf X = data.X.cast<float>();
  const auto decisions = [&] { return fit(Svm{.cache_bytes = 1 << 20}, X, data.y).decisions(X.topRows(99)); };
  CHECK((support::with_threads(1, decisions) == support::with_threads(3, decisions)));
}

TEST_CASE("kernel rows that pairs of classes share have the bits of those computed anew") {
  const auto data = support::blobs(GENERATE(30, 430), 120, 3, 0.1);
  const Eigen::MatrixXf X = data.X.cast<float>();
  const auto decisions = [&](std::size_t bytes) {
    return fit(Svm{.c = 10, .cache_bytes = bytes, .shrinking = false}, X, data.y).decisions(X.topRows(20));
  };
  const Eigen::MatrixXf anew = decisions(0);
  CHECK((decisions(std::size_t{1} << 30) == anew));
  CHECK((support::with_threads(1, [&] { return decisions(400'000); }) == anew));  // Room for only some of the rows.
}

TEST_CASE("the row cache keeps the rows of a round, and evicts unused ones first") {
  detail::RowCache<float> cache;
  cache.reset(10, 16, 3 * 16 * sizeof(float) + 5);
  using Positions = std::vector<Index>;
  REQUIRE(cache.capacity() == 3);
  CHECK(cache.admit(Positions{1, 2, 3}) == Positions{1, 2, 3});
  *cache.find(1) = 7;
  CHECK(cache.admit(Positions{1}).empty());
  CHECK(cache.admit(Positions{4, 5}) == Positions{4, 5});
  CHECK((*cache.find(1) == 7 && cache.find(2) == nullptr && cache.find(3) == nullptr));
}

}  // namespace optimality_test
