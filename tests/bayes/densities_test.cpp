#include <discern/bayes/bayes.hpp>

#include "support/conformance.hpp"

namespace densities_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Ints = std::vector<int>;

TEST_CASE("Bayes on mixtures conforms") {
  const Bayes two{.density = GaussianMixture{.components = 2}};
  support::check_conformance(two, {.repeated_row_tolerance = -1});
  support::check_conformance<float>(two, {.repeated_row_tolerance = -1});
}

TEST_CASE("mixtures follow a class with two modes, and a class of one row") {
  const MatrixXd X = column({0, 1, 2, 20, 21, 22, 40, 41, 42, 60});
  const Ints y{0, 0, 0, 1, 1, 1, 0, 0, 0, 2};
  for (const Covariance form : {Covariance::full, Covariance::tied, Covariance::diagonal, Covariance::spherical}) {
    const auto model = fit(Bayes{.density = GaussianMixture{.components = 2, .covariance = form}}, X, y);
    CHECK(model.predict(X) == y);
    CHECK(model.predict(column({4, 18, 23, 38, 58})) == Ints{0, 1, 1, 0, 2});
  }
  CHECK(fit(Bayes{.density = GaussianMixture{}}, X, y).components() == std::vector<Index>{2, 1, 1});
  CHECK_THROWS_WITH(fit(Bayes{.density = GaussianMixture{.start = column({0})}}, X, y), mentions("start"));
}

TEST_CASE("Bayes on mixtures of one component is Gaussian Bayes") {
  auto [X, y] = support::blobs(90, 4, 3, 1);
  X.col(2).setConstant(7);
  const MatrixXd Q = support::noise(20, 4, 3);
  const MatrixXd scores = fit(Bayes{.density = GaussianMixture{.components = 1}}, X, y).scores(Q);
  CHECK(scores.isApprox(fit(Bayes{}, X, y).scores(Q), 1e-9));
}

TEST_CASE("Bayes on Parzen windows conforms") {
  support::check_conformance(Bayes{.density = Parzen{}});
  support::check_conformance<float>(Bayes{.density = Parzen{}});
}

TEST_CASE("Parzen posteriors are the classes' shares of the plain sum of windows") {
  const auto [X, y] = support::blobs(700, 3, 2, 1);
  const MatrixXd Q = support::noise(9, 3, 4);
  const auto model = fit(Bayes{.density = Parzen{.bandwidth = 0.4}}, X, y);
  const MatrixXd shares = model.probabilities(Q);
  for (Index query = 0; query < Q.rows(); ++query) {
    double sums[2]{};
    for (Index row = 0; row < X.rows(); ++row) {
      sums[y[row]] += std::exp(-(X.row(row) - Q.row(query)).squaredNorm() / (2 * 0.4 * 0.4));
    }
    CHECK(shares(query, 0) == Approx(sums[0] / (sums[0] + sums[1])).epsilon(1e-10));
  }
  CHECK_THROWS_WITH(fit(Bayes{.density = Parzen{.bandwidth = 0}}, X, y), mentions("bandwidth = 0"));
}

TEST_CASE("Parzen windows suit each column's units, and reach a far query") {
  const MatrixXd X{{-1e-6, -1e6, 3}, {1e-6, 1e6, 3}, {3e-6, -1e6, 3}, {5e-6, 1e6, 3}};
  const auto model = fit(Bayes{.density = Parzen{}}, X, Ints{0, 0, 1, 1});
  CHECK(model.bandwidths()(0) == Approx(1e-6 * std::pow(0.5, 1.0 / 6)));
  CHECK(model.predict(MatrixXd{{1.5e-6, 0, 1e12}, {1e-3, 0, 3}}) == Ints{0, 1});
}

TEST_CASE("multinomial Bayes conforms") {
  const support::Expectations counts{.positive_data = true, .unit_free = false};
  support::check_conformance(Bayes{.density = Multinomial{}}, counts);
  support::check_conformance<float>(Bayes{.density = Multinomial{}}, counts);
}

TEST_CASE("multinomial Bayes gives the worked posterior") {
  // The smoothed probabilities are (4, 2, 1) / 7 and (1, 2, 4) / 7, and the priors 2/3 and 1/3.
  const MatrixXd X{{2, 1, 0}, {1, 0, 0}, {0, 1, 3}};
  const Bayes words{.density = Multinomial{}};
  const auto model = fit(words, X, Ints{0, 0, 1});
  CHECK(model.probabilities(MatrixXd{{1, 5, 2}})(0, 0) == Approx(1.0 / 3));
  CHECK(model.probabilities(MatrixXd{{0, 0, 0}})(0, 0) == Approx(2.0 / 3));
  CHECK_THROWS_WITH(model.predict(MatrixXd{{1, -2, 0}}), mentions("-2"));
  CHECK_THROWS_WITH(fit(words, MatrixXd(-X), Ints{0, 0, 1}), mentions("negative"));
  CHECK_THROWS_WITH(fit(Bayes{.density = Multinomial{.smoothing = 0}}, X, Ints{0, 0, 1}), mentions("smoothing = 0"));
}

TEST_CASE("multinomial Bayes gives the same bits for sparse rows in either order") {
  const auto [real, y] = support::blobs(190, 30, 19, 1);
  const MatrixXd X = real.cwiseMax(0).array().floor();
  const Eigen::SparseMatrix<double> by_column = X.sparseView();
  const SparseRowMatrix<double> by_row = by_column;
  const Bayes words{.density = Multinomial{}};
  const auto dense = fit(words, X, y);
  CHECK((fit(words, by_column, y).scores(by_row) == dense.scores(X)));
  CHECK((fit(words, by_row, y).probabilities(by_column) == dense.probabilities(X)));
  CHECK(dense.predict_one(by_row.row(3)) == dense.predict(X)[3]);
  CHECK_THROWS_WITH(fit(words, SparseRowMatrix<double>(-by_row), y), mentions("negative"));
  static_assert(!Trainer<Bayes<>, double, SparseSamples<double>>);
}

/// Waiting times: one exponential distribution for each class.
struct Exponential {
  struct Fitted {
    double mean;
    double log_density(Row<double> x) const { return -x(0) / mean - std::log(mean); }
  };
  Fitted learn(const TrainingSet<double>& data) const { return {overall_moments(data, Spread::none).means(0, 0)}; }
};

TEST_CASE("Bayes takes a density that a user wrote") {
  const auto model = fit(Bayes{.density = Exponential{}}, column({0.5, 1, 1.5, 3}), Ints{0, 1, 0, 1});
  CHECK(model.densities()[1].mean == 2);
  CHECK(model.probabilities(column({2}))(0, 0) == Approx(1 / (1 + std::exp(1.0) / 2)));
}

}  // namespace densities_test
