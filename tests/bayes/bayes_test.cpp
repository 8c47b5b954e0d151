#include <Eigen/Cholesky>
#include <discern/bayes/bayes.hpp>
#include <numbers>

#include "support/conformance.hpp"

namespace bayes_test {

using namespace discern;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::column;
using Ints = std::vector<int>;

constexpr Covariance forms[]{Covariance::full, Covariance::tied, Covariance::diagonal, Covariance::spherical};
constexpr double share_of_first = 0.8807970779778823;  // At 1.5, between unit Gaussians around 0 and 4.

Bayes<> gaussian(Covariance form, std::optional<double> shrinkage = {}) { return {{form, shrinkage}}; }

double share_right(const Ints& truth, const Ints& labels) {
  double right = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    right += truth[i] == labels[i] ? 1 : 0;
  }
  return right / static_cast<double>(truth.size());
}

/// Blobs whose classes differ in their correlations too.
support::Labelled skewed_blobs(Index rows, Index cols, int classes) {
  auto data = support::blobs(rows, cols, classes, 0.3);
  for (Index row = 0; row < rows; ++row) {
    data.X.row(row).tail(cols - 1) += 0.3 * (data.y[row] + 1) * data.X.row(row).head(cols - 1).eval();
  }
  return data;
}

/// Log posteriors from the textbook formulas, for equally large classes that take the rows in turn.
MatrixXd plain_log_posteriors(const MatrixXd& X, int classes, Covariance form, double shrinkage, const MatrixXd& Q) {
  const Index d = X.cols();
  std::vector<VectorXd> means;
  std::vector<MatrixXd> covariances;
  MatrixXd pooled = MatrixXd::Zero(d, d);
  for (int label = 0; label < classes; ++label) {
    MatrixXd rows = X(Eigen::seqN(label, X.rows() / classes, classes), Eigen::seqN(0, d));
    rows.rowwise() -= means.emplace_back(rows.colwise().mean()).transpose();
    pooled += covariances.emplace_back(rows.transpose() * rows / rows.rows()) / classes;
  }
  MatrixXd logs(Q.rows(), classes);
  for (int label = 0; label < classes; ++label) {
    MatrixXd S = form == Covariance::tied ? pooled : covariances[label];
    const VectorXd variances =
        form == Covariance::spherical ? VectorXd::Constant(d, S.trace() / d) : S.diagonal().eval();
    S *= detail::has_matrices(form) ? 1 - shrinkage : 0;
    S.diagonal() = variances;
    const MatrixXd L = S.llt().matrixL();
    const MatrixXd z = L.triangularView<Eigen::Lower>().solve(MatrixXd(Q.transpose().colwise() - means[label]));
    logs.col(label) = -0.5 * z.colwise().squaredNorm().array() - L.diagonal().array().log().sum();
  }
  logs.colwise() -= VectorXd(logs.rowwise().maxCoeff());
  return logs.colwise() - VectorXd(logs.array().exp().rowwise().sum().log());
}

TEST_CASE("Gaussian Bayes conforms in every form") {
  for (const Covariance form : forms) {
    support::check_conformance(gaussian(form));
    support::check_conformance<float>(gaussian(form));
  }
}

TEST_CASE("Gaussian Bayes gives the textbook's log posteriors, at any width") {
  for (const Index features : {2, 7, 24, 101}) {
    const auto [X, y] = skewed_blobs(3 * (features + 30), features, 3);
    const MatrixXd Q = support::noise(61, features, 5);
    for (const Covariance form : forms) {
      const MatrixXd plain = plain_log_posteriors(X, 3, form, 0.25, Q);
      CHECK((fit(gaussian(form, 0.25), X, y).scores(Q) - plain).cwiseAbs().maxCoeff() < 1e-8);
      const Eigen::MatrixXf narrow = X.cast<float>();
      CHECK((fit(gaussian(form, 0.25), narrow, y).scores(Q).cast<double>() - plain).cwiseAbs().maxCoeff() < 2e-3);
    }
  }
}

TEST_CASE("a covariance with plenty of rows stays at maximum likelihood") {
  const auto [X, y] = skewed_blobs(3000, 6, 3);
  const MatrixXd Q = X.topRows(100);
  const MatrixXd plain = plain_log_posteriors(X, 3, Covariance::full, 0, Q).array().exp();
  CHECK((fit(Bayes{}, X, y).probabilities(Q) - plain).cwiseAbs().maxCoeff() < 1e-3);
}

TEST_CASE("Bayes works with fewer rows than features") {
  const auto [X, y] = support::blobs(330, 40, 3, 0.8);
  const Ints known(y.begin(), y.begin() + 30);
  const MatrixXd few = X.topRows(30);
  for (const Covariance form : forms) {
    CHECK(share_right(y, fit(gaussian(form), few, known).predict(X)) > 0.9);
  }
  CHECK(share_right(y, fit(Bayes{}, Eigen::MatrixXf(few.cast<float>()), known).predict(X)) > 0.9);
}

TEST_CASE("a feature in tiny units counts as much as one in large units") {
  const MatrixXd X{{-1e-6, -1e6}, {1e-6, 1e6}, {3e-6, -1e6}, {5e-6, 1e6}};
  const auto model = fit(gaussian(Covariance::diagonal), X, Ints{0, 0, 1, 1});
  CHECK(model.probabilities(MatrixXd{{1.5e-6, 0}})(0, 0) == Approx(share_of_first));
}

TEST_CASE("a constant feature changes no posterior, however far off the query is") {
  const MatrixXd X{{-1, 0.1}, {1, 0.1}, {3, 0.1}, {5, 0.1}};
  for (const Covariance form : forms) {
    const MatrixXd shares = fit(gaussian(form), X, Ints{0, 0, 1, 1}).probabilities(MatrixXd{{1.5, 0.1}, {1.5, 1e6}});
    CHECK(shares.isApprox(MatrixXd{{share_of_first, 1 - share_of_first}}.replicate(2, 1), 1e-9));
    const MatrixXd same = MatrixXd::Ones(3, 2);
    CHECK(fit(gaussian(form), same, Ints{0, 0, 1}).probabilities(X)(0, 0) == Approx(2.0 / 3));
  }
}

TEST_CASE("a collinear feature changes no posterior") {
  const MatrixXd twice{{-1, -1}, {1, 1}, {3, 3}, {5, 5}};
  const MatrixXd query{{1.5, 1.5}};
  for (const Covariance form : {Covariance::full, Covariance::tied}) {
    CHECK(fit(gaussian(form), twice, Ints{0, 0, 1, 1}).predict(query) == Ints{0});
    CHECK(fit(gaussian(form, 0), twice, Ints{0, 0, 1, 1}).probabilities(query)(0, 0) == Approx(share_of_first));
  }
  const auto [X, y] = skewed_blobs(300, 3, 3);
  MatrixXd wide(300, 23);
  wide << X, X * support::noise(3, 20);
  const MatrixXd shares = fit(Bayes{}, X, y).probabilities(X);
  CHECK(fit(Bayes{}, wide, y).probabilities(wide).isApprox(shares, 1e-9));
  CHECK(fit(Bayes{}, Eigen::MatrixXf(wide.cast<float>()), y).probabilities(wide).cast<double>().isApprox(shares, 1e-4));
}

TEST_CASE("a class of one row is as wide as the others") {
  for (const Covariance form : forms) {
    CHECK(fit(gaussian(form), column({-1, 1, 3, 5, 10}), Ints{0, 0, 1, 1, 2}).predict(column({0, 5, 8, 12})) ==
          Ints{0, 1, 2, 2});
    CHECK(fit(gaussian(form), MatrixXd{{0, 0}, {4, 4}}, Ints{0, 1}).predict(MatrixXd{{1, 2}, {3, 2}}) == Ints{0, 1});
  }
}

TEST_CASE("a variance that rests on one stray row does not rule its class out") {
  auto [X, y] = support::blobs(400, 2, 2, 0);
  for (Index row = 0; row < X.rows(); row += 2) {
    X.row(row) << X(row, 0) + 8, row == 0 ? 0.01 : 0;
  }
  CHECK(fit(Bayes{}, X, y).predict(MatrixXd{{8, 0.5}}) == Ints{0});
}

TEST_CASE("a rare value of an indicator is not taken for a heavy tail") {
  MatrixXd X = MatrixXd::Zero(400, 1);
  Ints y(400, 0);
  std::fill_n(y.begin(), 200, 1);
  X.topRows(100).setOnes();
  X(399, 0) = 1;
  const MatrixXd Q = column({0, 1});
  CHECK(fit(Bayes{}, X, y).scores(Q).isApprox(fit(gaussian(Covariance::full, 0), X, y).scores(Q)));
}

TEST_CASE("float data far from the origin gives the posteriors of the same data near it") {
  auto [X, y] = skewed_blobs(300, 4, 3);
  const Eigen::MatrixXf far = (X.array() + 1e6).cast<float>();
  const MatrixXd near = far.cast<double>().array() - 1e6;
  for (const Covariance form : forms) {
    const MatrixXd shares = fit(gaussian(form), far, y).probabilities(far).cast<double>();
    CHECK((shares - fit(gaussian(form), near, y).probabilities(near)).cwiseAbs().maxCoeff() < 1e-4);
  }
}

TEST_CASE("priors are counted or given, and may sum to 1 only up to rounding") {
  const MatrixXd X = column({-1, 1, 3, 5, 7, 9});
  const Ints y{0, 0, 1, 1, 2, 2};
  const MatrixXd shares = fit(Bayes{.priors = {0.7, 0.2, 0.1}}, X, y).probabilities(column({2}));
  CHECK((shares(0) == Approx(7.0 / 9) && shares(1) == Approx(2.0 / 9) && shares(2) == Approx(1.25e-8).epsilon(1e-3)));
  CHECK(fit(Bayes{}, X, y, {.weights = {1, 1, 1, 1, 3, 3}}).priors().isApprox(Eigen::Vector3d{0.2, 0.2, 0.6}));
  CHECK(fit(Bayes{.priors = {0.5, 0, 0.5}}, X, y).predict(column({3.9, 4.1})) == Ints{0, 2});
  CHECK_THROWS_WITH(fit(Bayes{.priors = {0.5, 0.5}}, X, y), mentions("2 priors for 3 classes"));
  CHECK_THROWS_WITH(fit(Bayes{.priors = {1, 1, 1}}, X, y), mentions("sum to 3"));
  CHECK_THROWS_WITH(fit(Bayes{.priors = {1.5, -0.5, 0}}, X, y), mentions("-0.5"));
  CHECK_THROWS_WITH(fit(gaussian(Covariance::full, 2), X, y), mentions("shrinkage = 2"));
}

TEST_CASE("a far query keeps its log odds, and one beyond all range is an error") {
  const auto model = fit(Bayes{}, column({-1, 1, 3, 5}), Ints{0, 0, 1, 1});
  const MatrixXd Q = column({1.5, 2, 1000});
  const MatrixXd shares = model.probabilities(Q);
  CHECK((shares(0, 0) == Approx(share_of_first) && shares(1, 0) == Approx(0.5) && shares(2, 0) == 0));
  CHECK(model.scores(Q)(2, 0) == Approx(-3992));
  for (Index row = 0; row < 3; ++row) {
    CHECK((model.probabilities(MatrixXd(Q.row(row))) == shares.row(row)));
  }
  CHECK_THROWS_WITH(model.predict(column({1e200})), mentions("too far"));
  CHECK_THROWS_WITH(model.probabilities(column({1e200})), mentions("too far"));
}

TEST_CASE("the Bayes error of two Gaussians matches its closed form") {
  auto [X, y] = support::blobs(20000, 1, 2, 0);
  X.col(0) += 2 * Eigen::VectorXi::Map(y.data(), X.rows()).cast<double>();
  CHECK(bayes_error(fit(Bayes{}, X, y), X) == Approx(std::erfc(1 / std::numbers::sqrt2) / 2).margin(0.004));
}

TEST_CASE("a probably normal cell is less risky to call abnormal") {
  const VectorXd posterior = posteriors({0.9, 0.1}, {0.2, 0.4});
  CHECK(posterior.isApprox(Eigen::Vector2d{9, 2} / 11));
  CHECK(conditional_risks(MatrixXd{{0, 6}, {1, 0}, {0.5, 0.5}}, posterior).isApprox(Eigen::Vector3d{12, 9, 5.5} / 11));
  CHECK(posteriors({1e-200, 1}, {1e-200, 0})(0) == 1);
  CHECK_THROWS_WITH(posteriors({1, 0}, {0, 1}), mentions("every class"));
  CHECK_THROWS_WITH(posteriors({0.5, 0.5}, {1, -1}), mentions("likelihood 1 is -1"));
  CHECK_THROWS_WITH(conditional_risks(MatrixXd::Ones(3, 3).eval(), posterior), mentions("2 posteriors for 3 classes"));
}

}  // namespace bayes_test
