#include <cmath>
#include <discern/core/batches.hpp>
#include <discern/features/pca.hpp>
#include <numbers>
#include <optional>
#include <vector>

#include "support/batches.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/records.hpp"
#include "support/team.hpp"
#include "support/threads.hpp"

namespace pca_test {

using namespace discern;
using Eigen::MatrixXd;

double gap(const MatrixXd& one, const MatrixXd& other) {
  REQUIRE((one.rows() == other.rows() && one.cols() == other.cols()));
  return (one - other).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

MatrixXd product(const MatrixXd& left, const MatrixXd& right) { return left.lazyProduct(right); }

MatrixXd correlated(Index rows, Index cols) {
  return product(support::noise(rows, cols), support::noise(cols, cols, 2));
}

TEST_CASE("eigenpairs are orthonormal and solve their equation, whatever the spectrum") {
  const MatrixXd tall = support::noise(40, 5);
  const MatrixXd graded = Eigen::ArrayXd::LinSpaced(30, 0, -400).exp().matrix().asDiagonal() * support::noise(30, 30);
  for (const MatrixXd& root :
       std::vector<MatrixXd>{support::noise(35, 35), tall, 1e-150 * tall, 1e150 * tall, graded, graded.reverse(),
                             MatrixXd::Identity(20, 20).array() - 0.05, MatrixXd::Ones(9, 1), MatrixXd::Zero(3, 3),
                             MatrixXd::Identity(4, 4), MatrixXd::Ones(1, 1)}) {
    const MatrixXd matrix = product(root, root.transpose());
    const detail::Eigenpairs<double> pairs(matrix, {});
    const Eigen::VectorXd values = pairs.values();
    const MatrixXd vectors = pairs.vectors(matrix.rows());
    CHECK(std::ranges::is_sorted(values, std::greater{}));
    CHECK(gap(product(vectors, vectors.transpose()), MatrixXd::Identity(matrix.rows(), matrix.rows())) < 1e-13);
    CHECK(gap(product(vectors, matrix), values.asDiagonal() * vectors) <= 1e-13 * values(0));
  }
}

TEST_CASE("a matrix that is large enough to share among threads has the eigenvalues of a string") {
  constexpr Index size = 270;
  // The inverse of a string's second differences, with one end free.
  const MatrixXd matrix =
      MatrixXd::NullaryExpr(size, size, [](Index i, Index j) { return static_cast<double>(std::min(i, j) + 1); });
  const Eigen::VectorXd values = detail::Eigenpairs<double>(matrix, {}).values();
  for (const Index i : {Index{0}, Index{1}, size - 1}) {
    const double sine = std::sin(static_cast<double>(2 * i + 1) * std::numbers::pi / (4 * size + 2));
    CHECK(values(i) == Approx(1 / (4 * sine * sine)).epsilon(1e-9));
  }
}

/// What Lanczos's method finds of the diagonal matrix that begins with `leading` and goes on with `rest`.
std::optional<Eigen::VectorXd> lanczos_values(const std::vector<double>& leading, double rest, Index count) {
  constexpr Index size = 144;
  Eigen::RowVectorXd diagonal(size);
  for (Index i = 0; i < size; ++i) {
    diagonal(i) = i < std::ssize(leading) ? leading[i] : rest / static_cast<double>(i);
  }
  const auto multiply = [&](RowMatrix<double> block) {
    for (Index i = 0; i < block.size(); ++i) {
      block(i) *= diagonal(i % size);
    }
    return block;
  };
  const auto pairs = detail::Lanczos<double>(size, size, detail::epsilon<double>).find(count, multiply, {});
  if (!pairs) {
    return std::nullopt;
  }
  const MatrixXd vectors = pairs->vectors;
  CHECK(gap(product(vectors, vectors.transpose()), MatrixXd::Identity(count, count)) < 1e-13);
  CHECK(gap(multiply(vectors), pairs->values.asDiagonal() * vectors) < 1e-14);
  return pairs->values;
}

TEST_CASE("Lanczos's method finds repeated and vanishing eigenvalues, or says that it may have missed some") {
  const auto finds = [](const std::vector<double>& leading, double rest) {
    const auto values = lanczos_values(leading, rest, std::ssize(leading));
    return values && gap(*values, Eigen::VectorXd::Map(leading.data(), std::ssize(leading))) < 1e-14;
  };
  CHECK(finds({0.2, 0.2, 0.2, 0.1, 0.1, 0.05}, 0.05));
  CHECK(finds({0.5, 0.3, 0.2, 0, 0, 0, 0, 0, 0}, 0));
  CHECK(finds({1, 1e-4, 1e-8, 1e-12}, 1e-12));
  CHECK_FALSE(lanczos_values({0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.05}, 0.05, 7));
}

TEST_CASE("a few components of many features are those of the whole decomposition, on any threads") {
  const Eigen::VectorXd units = Eigen::ArrayXd::LinSpaced(240, 0, -12).exp();
  // The first two are multiplied as rows, and the last as a covariance.
  for (const Index rows : {Index{232}, Index{250}, Index{450}}) {
    const MatrixXd X = support::noise(rows, 240) * units.asDiagonal();
    const FitOptions options{.weights = Eigen::VectorXd::LinSpaced(rows, 0, 2)};
    const auto whole = fit(Pca{.variance_share = 0.15}, X, options);
    REQUIRE(whole.outputs() == 2);
    const auto on = [&](int threads) {
      return support::with_threads(threads, [&] { return fit(Pca{.components = 2}, X, options); });
    };
    const auto few = on(1);
    CHECK(detail::rows_beat_square(rows, 240, 2) == (rows < 450));
    CHECK(gap(few.directions(), whole.directions()) < 1e-12);
    CHECK(gap(few.variances(), whole.variances()) < 1e-13);
    CHECK(gap(few.variance_shares(), whole.variance_shares()) < 1e-13);
    CHECK(gap(on(3).directions(), few.directions()) == 0);
  }
}

TEST_CASE("PCA finds the axes of a tilted cross far from the origin") {
  const MatrixXd X = MatrixXd{{6, 8}, {-6, -8}, {4, -3}, {-4, 3}}.array() + 1e9;
  const auto step = fit(Pca{.components = 2}, X);
  CHECK(gap(step.directions(), MatrixXd{{0.6, 0.8}, {0.8, -0.6}}) < 1e-14);
  CHECK(gap(step.variances(), support::column({50, 12.5})) < 1e-12);
  CHECK(gap(step.variance_shares(), support::column({0.8, 0.2})) < 1e-14);
  CHECK(gap(step.transform(X), MatrixXd{{10, 0}, {-10, 0}, {0, 5}, {0, -5}}) < 1e-13);
  CHECK(fit(Pca{.variance_share = 0.8}, X).outputs() == 1);
  CHECK(fit(Pca{.variance_share = 0.81}, X).outputs() == 2);
  CHECK(fit(Pca{}, X).outputs() == 2);
}

TEST_CASE("whitened components have variance 1, or are 0 where the rows do not vary") {
  const MatrixXd flat = product(support::noise(50, 3), support::noise(3, 5, 2));
  for (const MatrixXd& X : {flat, MatrixXd(flat.transpose())}) {
    const MatrixXd white = fit(Pca{.components = 5, .whiten = true}, X).transform(X);
    const MatrixXd expected = support::column({1, 1, 1, 0, 0}).col(0).asDiagonal();
    CHECK(gap(product(white.transpose(), white) / static_cast<double>(X.rows()), expected) < 1e-10);
    CHECK(white.rightCols(2).isZero(0));
    CHECK(fit(Pca{.variance_share = 1}, X).outputs() == 3);
  }
  const MatrixXd constant = MatrixXd::Constant(3, 2, 0.1);
  CHECK(gap(fit(Pca{.whiten = true}, constant).transform(MatrixXd::Ones(1, 2)), MatrixXd::Zero(1, 1)) == 0);
}

TEST_CASE("few wide rows with weights give the components of those rows repeated") {
  const MatrixXd X = correlated(6, 12);
  MatrixXd repeated(15, 12);
  repeated << X.topRows(5), X.topRows(5), X.topRows(4), X.topRows(1);
  const Pca pca{.components = 4};
  CHECK(gap(fit(pca, X, {.weights = {4, 3, 3, 3, 2, 0}}).transform(X), fit(pca, repeated).transform(X)) < 1e-11);
  CHECK(fit(pca, support::noise(5, Pca::largest_size + 1)).outputs() == 4);
}

TEST_CASE("PCA gives the same on batches and on a team") {
  const Pca pca{.components = 3};
  for (const MatrixXd& X : {correlated(100, 7), support::noise(9, 1030)}) {
    const MatrixXd expected = fit(pca, X).transform(X);
    CHECK(gap(fit(pca, support::in_batches(X, {}, 4)).transform(X), expected) < 1e-10);
    for (const auto& step :
         support::fit_on_team(support::in_shares(X, {}, {0, 4}), [&](const auto& data) { return pca.learn(data); })) {
      CHECK(gap(step.transform(X), expected) < 1e-10);
    }
  }
  const support::CountedSource source(support::in_batches(correlated(100, 7), {}, 30));
  CHECK(fit(pca, source).outputs() == 3);
  CHECK(source.passes() <= 2);
}

TEST_CASE("a PCA's bits depend on neither threads nor other rows, and survive saving") {
  const MatrixXd X = correlated(100, 20);
  const auto on = [&](int threads) {
    return support::with_threads(threads, [&] { return fit(Pca{.components = 18, .whiten = true}, X); });
  };
  const auto step = on(1);
  CHECK(gap(on(3).transform(X), step.transform(X)) == 0);
  CHECK(gap(step.transform(X.row(7)), step.transform(X).row(7)) == 0);
  CHECK(gap(support::reopened(step, {20, 0}).transform(X), step.transform(X)) == 0);
  CHECK_THROWS_WITH(support::reopened(step, {21, 0}), mentions("is damaged"));
}

TEST_CASE("PCA refuses options that the data cannot meet") {
  const MatrixXd X = support::noise(3, 5);
  CHECK_THROWS_WITH(fit(Pca{.components = 6}, X), mentions("components = 6") && mentions("5 features"));
  CHECK_THROWS_WITH(fit(Pca{.components = 4}, X), mentions("components = 4") && mentions("3 training rows"));
  CHECK_THROWS_WITH(fit(Pca{.components = 0}, X), mentions("components = 0"));
  CHECK_THROWS_WITH(fit(Pca{.variance_share = 95}, X), mentions("variance_share = 95"));
  CHECK_THROWS_WITH(fit(Pca{.components = 1, .variance_share = 0.5}, X), mentions("not both"));
}

}  // namespace pca_test
