#include <Eigen/Cholesky>
#include <discern/clustering/gaussian_mixture.hpp>
#include <numbers>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/threads.hpp"

namespace gaussian_mixture_test {

using namespace discern;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::column;

constexpr Covariance forms[]{Covariance::full, Covariance::tied, Covariance::diagonal, Covariance::spherical};

GaussianMixture exactly(Index iterations, Covariance form, const MatrixXd& start) {
  return {.covariance = form, .start = start, .max_iterations = iterations, .tolerance = 0};
}

/// Weight times density, for each row and component, from the model's public parameters.
template <Real T>
MatrixXd plain_joint(const GaussianMixtureModel<T>& model, const MatrixXd& X) {
  MatrixXd joint(X.rows(), model.components());
  for (Index i = 0; i < joint.cols(); ++i) {
    const MatrixXd L = model.covariance(i).llt().matrixL();
    const MatrixXd z =
        L.triangularView<Eigen::Lower>().solve(MatrixXd((X.rowwise() - model.means().row(i)).transpose()));
    joint.col(i) = model.weights()(i) * (-0.5 * z.colwise().squaredNorm().array()).exp() /
                   (std::sqrt(2 * std::numbers::pi) * L.diagonal()).prod();
  }
  return joint;
}

TEMPLATE_TEST_CASE("an iteration of EM equals the plain formulas", "", float, double) {
  const double tolerance = 1000 * detail::epsilon<TestType> + 1e-9;
  for (const auto& [features, spread] : {std::pair<Index, double>{2, 1}, {3, 1}, {4, 1}, {8, 1}, {37, 0.3}, {37, 2}}) {
    const Matrix<TestType> data = support::blobs(700, features, 5, spread).X.template cast<TestType>();
    const MatrixXd& X = data.template cast<double>();
    const MatrixXd start = X.topRows(5).rowwise().normalized();  // Each then gets more rows than features.
    for (const Covariance form : forms) {
      const auto before = fit(exactly(1, form, start), data);
      const auto after = fit(exactly(2, form, start), data);
      MatrixXd shares = plain_joint(before, X);
      const VectorXd densities = shares.rowwise().sum();
      shares.array().colwise() /= densities.array();
      CHECK(before.log_density(X).template cast<double>().isApprox(densities.array().log().matrix(), tolerance));
      CHECK(before.report().objective == Approx(densities.array().log().mean()).epsilon(tolerance));
      CHECK(before.responsibilities(X).template cast<double>().isApprox(shares, tolerance));
      CHECK(after.weights().isApprox(shares.colwise().mean().transpose(), tolerance));
      MatrixXd pooled = MatrixXd::Zero(features, features);
      MatrixXd S;
      for (Index i = 0; i < 5; ++i) {
        const VectorXd weights = shares.col(i) / shares.col(i).sum();
        const Eigen::RowVectorXd mean = weights.transpose() * X;
        CHECK(after.means().row(i).isApprox(mean, tolerance));
        const MatrixXd scaled = (X.rowwise() - mean).array().colwise() * weights.array().sqrt();
        S = scaled.transpose() * scaled;
        pooled += after.weights()(i) * S;
      }
      const MatrixXd expected[]{S, pooled, S.diagonal().asDiagonal(),
                                MatrixXd::Identity(features, features) * S.diagonal().mean()};
      CHECK(after.covariance(4).isApprox(expected[static_cast<int>(form)], tolerance));
    }
  }
}

TEMPLATE_TEST_CASE("the screen leaves out only responsibilities below rounding", "", float, double) {
  using T = TestType;
  const auto [X, y] = support::blobs(640, 26, 8, 2);
  const TrainingSet<double> data{Samples<double>(X), y, 8};
  const auto gaussians = detail::floored_gaussians(Covariance::full, class_moments(data, Spread::full),
                                                   Eigen::RowVectorXd::Constant(26, 1e-6).eval(), 1e-12);
  const detail::LogDensities<T> whole(gaussians);
  const RowMatrix<T> queries = X.topRows(208).cast<T>();
  const Rows<T> rows(queries.data(), 208, 26);
  RowMatrix<T> all(8, 208);
  RowMatrix<T> some(8, 208);
  whole.by_gaussian(rows, {all.data(), 8, 208});
  const Index measured = detail::DensityScreen<T>(gaussians, whole).by_gaussian(whole, rows, {some.data(), 8, 208});
  CHECK((measured == some.array().isFinite().count() && measured < all.size() * 9 / 10));
  const auto negligible = (all.rowwise() - all.colwise().maxCoeff()).array() < std::log(detail::epsilon<T> / 8);
  CHECK((some.array() == all.array() || (negligible && !some.array().isFinite())).all());
}

TEST_CASE("the log-likelihood never falls, and tolerance 0 runs every iteration") {
  MatrixXd X = support::blobs(120, 3, 3, 1).X.array().round();  // Rounding makes components collapse.
  X.col(2) = X.col(0) - X.col(1);
  for (const Covariance form : forms) {
    double previous = -detail::infinity<double>;
    for (Index iterations = 0; iterations < 12; ++iterations) {
      const auto model = fit(exactly(iterations, form, X.topRows(4)), X);
      CHECK(model.report().iterations == iterations);
      CHECK(model.log_density(X).mean() > previous);
      previous = model.log_density(X).mean();
    }
  }
}

TEST_CASE("a collapsed component meets a floor that scales with the data") {
  const MatrixXd X = column({0, 0, 0, 9, 10, 11});
  for (const Covariance form : {Covariance::full, Covariance::diagonal, Covariance::spherical}) {
    const GaussianMixture two{.components = 2, .covariance = form};
    const auto model = fit(two, X);
    const int spike = model.predict(X)[0];
    CHECK((model.means()(spike, 0) == 0 && model.means()(1 - spike, 0) == Approx(10)));
    CHECK(model.weights()(0) == Approx(0.5));
    CHECK(model.covariance(spike)(0, 0) == Approx(1e-6 / 3));
    CHECK(model.covariance(1 - spike)(0, 0) == Approx(2.0 / 3));
    const MatrixXd tiny = X * 1e-6;
    const auto scaled = fit(two, tiny);
    CHECK(scaled.predict(tiny) == model.predict(X));
    CHECK(scaled.covariance(0).isApprox(1e-12 * model.covariance(0), 1e-9));
    CHECK(scaled.covariance(1).isApprox(1e-12 * model.covariance(1), 1e-9));
  }
}

TEST_CASE("a far query has a finite log density and clean responsibilities") {
  const auto model = fit(GaussianMixture{.components = 2}, column({-1, 0, 1, 99, 100, 101}));
  CHECK(model.log_density(column({1000}))(0) == Approx(-607501.409).margin(5e-4).epsilon(0));
  const MatrixXd shares = model.responsibilities(column({1000, 50}));
  CHECK(shares(0, model.predict(column({100}))[0]) == 1);
  CHECK((shares(1, 0) == Approx(0.5) && shares(1, 1) == Approx(0.5)));
  CHECK(model.log_density(column({1e200}))(0) == -detail::infinity<double>);
  CHECK_THROWS_WITH(model.predict(column({1e200})), mentions("too far"));
}

TEST_CASE("restarts return the likeliest run, and report its own likelihood") {
  const auto pair = fit(GaussianMixture{.components = 2, .restarts = 5}, column({-1, 0, 1, 99, 100, 101}));
  CHECK(pair.report().objective == Approx(-1.909353).margin(1e-6));
  CHECK(pair.report().converged);
  CHECK(pair.bic() == Approx(12 * 1.909353 + 5 * std::log(6.0)));
  const MatrixXd X = support::noise(200, 2);
  const auto once = fit(GaussianMixture{.components = 6}, X);
  const auto often = fit(GaussianMixture{.components = 6, .restarts = 8}, X);
  CHECK(often.report().objective > once.report().objective);
  CHECK(often.report().objective == Approx(often.log_density(X).mean()).epsilon(1e-12));
}

TEST_CASE("BIC finds the number of components") {
  for (const Covariance form : forms) {
    CHECK(fit(GaussianMixture{.covariance = form}, support::blobs(400, 3, 4, 8).X).components() == 4);
    CHECK(fit(GaussianMixture{.covariance = form}, support::noise(200, 3)).components() == 1);
  }
  CHECK(fit(GaussianMixture{}, column({0, 1, 2, 20, 21, 22, 40, 41, 42})).components() == 3);
  CHECK(fit(GaussianMixture{.max_components = 2}, support::blobs(400, 3, 4, 8).X).components() == 2);
  CHECK(fit(GaussianMixture{}, column({5})).components() == 1);
}

TEST_CASE("a component gains nothing by narrowing onto one value of a discrete column") {
  for (const Covariance form : {Covariance::full, Covariance::diagonal}) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      const MatrixXd rounded = support::noise(300, 2, seed).array().round();
      CHECK(fit(GaussianMixture{.covariance = form}, rounded).components() == 1);
      MatrixXd X = support::noise(300, 2, seed);
      X.col(0).head(150).array() += 10;
      X.col(1) = X.col(1).cwiseSign();
      const auto model = fit(GaussianMixture{.covariance = form}, X);
      CHECK((model.components() == 2 && std::abs(model.means()(0, 0) - model.means()(1, 0)) > 9));
    }
  }
}

TEST_CASE("a mixture finds clusters beside a column of noise in larger units") {
  MatrixXd X = support::noise(400, 2);
  X.col(0).head(200).array() += 10;
  X.col(1) *= 1000;
  for (const Covariance form : {Covariance::full, Covariance::tied, Covariance::diagonal}) {
    const auto model = fit(GaussianMixture{.components = 2, .covariance = form, .max_iterations = 1}, X);
    const std::vector<int> found = model.predict(X);
    CHECK(std::count(found.begin(), found.begin() + 200, found[0]) == 200);
    CHECK(std::ranges::count(found, found[0]) == 200);
    CHECK(std::sqrt(model.covariance(0)(1, 1)) == Approx(1000).epsilon(0.15));
  }
}

TEST_CASE("a mixture counts a weight of 2 as the row twice, and 0 as the row left out") {
  MatrixXd X = support::blobs(60, 2, 2, 2).X;
  X.row(59).setConstant(1e30);
  MatrixXd repeated = X;
  repeated.row(59) = X.row(7);
  VectorXd weights = VectorXd::Ones(60);
  weights(7) = 2;
  weights(59) = 0;
  for (const Covariance form : forms) {
    const auto weighted = fit(exactly(5, form, X.topRows(2)), X, {.weights = weights});
    const auto plain = fit(exactly(5, form, X.topRows(2)), repeated);
    CHECK(weighted.log_density(repeated).isApprox(plain.log_density(repeated), 1e-10));
    CHECK(weighted.bic() == Approx(plain.bic()));
  }
}

TEST_CASE("a constant feature counts in a mixture's density, and not in its responsibilities") {
  MatrixXd X = support::blobs(60, 3, 2, 2).X;
  X.col(1).setConstant(0.1);
  MatrixXd moved = X;
  moved.col(1).array() += 1e-3;
  for (const Covariance form : forms) {
    const auto model = fit(GaussianMixture{.components = 2, .covariance = form}, X);
    CHECK((model.responsibilities(moved) == model.responsibilities(X)));
    CHECK(model.log_density(moved).isApprox(plain_joint(model, moved).rowwise().sum().array().log().matrix(), 1e-9));
    CHECK(model.report().objective == Approx(model.log_density(X).mean()));
  }
}

TEST_CASE("a float mixture keeps its digits far from the origin, and with clusters far apart") {
  MatrixXd X = support::blobs(400, 3, 2, 3).X.array() + 1e5;
  X.topRows(100) = support::noise(100, 3);
  const Eigen::MatrixXf narrow = X.cast<float>();
  X = narrow.cast<double>();
  for (const Covariance form : {Covariance::full, Covariance::diagonal}) {
    const GaussianMixture em = exactly(5, form, X.middleRows(99, 3));
    const auto model = fit(em, narrow);
    CHECK(model.log_density(X).cast<double>().isApprox(fit(em, X).log_density(X), 1e-5));
    CHECK(model.covariance(0).trace() == Approx(3).margin(0.5));
  }
}

TEST_CASE("a float mixture converges on collinear features, as a double one does") {
  Eigen::MatrixXf X = support::blobs(300, 6, 3, 1.5).X.cast<float>();
  X.rightCols(2) = 0.3F * X.leftCols(2) - X.middleCols(1, 2);
  const MatrixXd wide = X.cast<double>();
  for (const Covariance form : {Covariance::full, Covariance::tied}) {
    const GaussianMixture em{.covariance = form, .start = X.topRows(3)};
    const auto model = fit(em, X);
    CHECK(model.report().converged);
    CHECK(model.log_density(X).mean() == Approx(fit(em, wide).report().objective).margin(1e-4));
  }
}

TEST_CASE("a mixture has the same bits at any thread count, and for a lone query") {
  const MatrixXd X = support::blobs(2500, 5, 3, 2).X;
  for (const Covariance form : forms) {
    const auto fit_with = [&](int threads) {
      return support::with_threads(
          threads, [&] { return fit(GaussianMixture{.components = 3, .covariance = form, .max_iterations = 3}, X); });
    };
    const auto model = fit_with(1);
    const VectorXd densities = model.log_density(X);
    CHECK((fit_with(3).log_density(X) == densities));
    const Eigen::RowVectorXd x = X.row(77);
    CHECK(model.log_density(MatrixXd(x))(0) == densities(77));
    CHECK(model.predict_one(x) == model.predict(X)[77]);
#ifdef SUPPORT_COUNTS_ALLOCATIONS
    CHECK(support::bytes_allocated_by([&] { model.predict_one(x); }) == 0);
#endif
  }
}

TEST_CASE("samples from a mixture give its parameters back") {
  MatrixXd X = support::blobs(90, 2, 3, 9).X;
  X.col(1) += 2 * X.col(0);
  const auto model = fit(GaussianMixture{.components = 3}, X, {.weights = VectorXd::LinSpaced(90, 1, 2)});
  const MatrixXd drawn = model.sample(20000, 5);
  CHECK((drawn == model.sample(20000, 5) && drawn.topRows(9) != model.sample(9, 6)));
  const auto again = fit(exactly(1, Covariance::full, model.means()), drawn);
  CHECK(again.weights().isApprox(model.weights(), 0.03));
  CHECK(again.means().isApprox(model.means(), 0.01));
  CHECK(again.covariance(1).isApprox(model.covariance(1), 0.06));
}

TEST_CASE("a mixture refills a start that no row is nearest to") {
  const auto model = fit(GaussianMixture{.start = column({0, 1, 100})}, column({0, 1, 10, 11}));
  CHECK(model.weights().minCoeff() > 0.2);
}

TEST_CASE("a mixture names the option that it cannot work with") {
  const MatrixXd X = column({1, 1, 1, 5, 5});
  CHECK_THROWS_WITH(fit(GaussianMixture{.components = 3}, X), mentions("components = 3") && mentions("2"));
  CHECK_THROWS_WITH(fit(GaussianMixture{.components = 0}, X), mentions("components = 0"));
  CHECK_THROWS_WITH(fit(GaussianMixture{.components = 1, .start = column({1, 5})}, X), mentions("start is 2 x 1"));
  CHECK_THROWS_WITH(fit(GaussianMixture{.tolerance = -1}, X), mentions("tolerance = -1"));
  CHECK_THROWS_WITH(fit(GaussianMixture{.restarts = 0}, X), mentions("restarts = 0"));
  CHECK_THROWS_WITH(fit(GaussianMixture{.variance_floor = 0}, X), mentions("variance_floor = 0"));
  CHECK_THROWS_WITH(fit(GaussianMixture{}, X).covariance(9), mentions("no component 9"));
  CHECK_THROWS_WITH(fit(GaussianMixture{}, X).log_density(MatrixXd(X.transpose())), mentions("5 features"));
  std::stop_source source;
  const auto stop = [&](const Progress& progress) { return progress.stage == "iterations" && source.request_stop(); };
  CHECK_THROWS_WITH(fit(GaussianMixture{}, X, {.progress = stop, .stop = source.get_token()}), mentions("stopped"));
}

}  // namespace gaussian_mixture_test
