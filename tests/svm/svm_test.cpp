#include <cmath>
#include <discern/svm/mercer.hpp>
#include <discern/svm/svm.hpp>
#include <stop_token>
#include <vector>

#include "support/conformance.hpp"

namespace svm_test {

using namespace discern;
using Eigen::MatrixXd;
using Eigen::RowVector2d;
using Eigen::VectorXd;
using support::column;
using Ints = std::vector<int>;

constexpr Svm<Linear> linear{.c = 10};

bool close(const MatrixXd& a, const MatrixXd& b, double within = 1e-3) {
  return a.rows() == b.rows() && a.cols() == b.cols() && (a - b).cwiseAbs().maxCoeff() <= within;
}

TEST_CASE("the SVM conforms") {
  support::check_conformance(Svm{.tolerance = 1e-10});
  support::check_conformance<float>(Svm{.tolerance = 1e-5});
  support::check_conformance(Svm{.kernel = Linear{}, .tolerance = 1e-10}, {.classes = 2, .unit_free = false});
}

TEST_CASE("kernels give their formulas") {
  const RowVector2d a{1, 0};
  const Eigen::Vector2f b{1, 2};
  CHECK(Linear{}(b, b) == 5);
  CHECK(Polynomial{}(a, b) == 8);
  CHECK(Polynomial{.degree = 2, .gamma = 3, .offset = -1}(a, b) == 4);
  CHECK(Rbf::from_sigma(2)(a, b) == Approx(std::exp(-1.0)));
  CHECK(Sigmoid{.gamma = 2, .offset = -1}(a, b) == Approx(std::tanh(1.0)));
  CHECK_THROWS_WITH(Rbf{}(a, b), mentions("gamma is not set"));
}

TEST_CASE("Mercer's condition is told from rounding") {
  const MatrixXd axis = column({-3, -2, -1, 0, 1, 2, 3, 3});
  CHECK(satisfies_mercer(Rbf{.gamma = 1e-6}, axis));
  CHECK(satisfies_mercer(Polynomial{}, MatrixXd(1e4 * axis)));
  CHECK_FALSE(satisfies_mercer(Polynomial{.offset = -1}, axis));
  CHECK_FALSE(satisfies_mercer(Sigmoid{.gamma = 1, .offset = -1}, axis));
  CHECK(satisfies_mercer(Precomputed{}, MatrixXd{{0, 0}, {0, 0}}));
  CHECK_FALSE(satisfies_mercer(Precomputed{}, MatrixXd{{2, 1}, {0, 2}}));
}

TEST_CASE("the widest margin between two points explains itself") {
  const MatrixXd X{{0, 0}, {2, 2}, {5, 3}};
  const auto model = fit(Svm{.kernel = Linear{}, .c = hard_margin}, X, Ints{-1, 1, 1});
  CHECK(model.support() == std::vector<Index>{0, 1});
  CHECK(close(model.support_vectors(), X.topRows(2), 0));
  CHECK(close(model.dual_coefficients(), column({-0.25, 0.25})));
  CHECK(close(model.hyperplane().weights, column({0.5, 0.5})));
  CHECK(close(model.decision(X), column({-1, 1, 3})));
  CHECK(model.bias() == Approx(-1));
  CHECK(model.margin() == Approx(std::sqrt(8.0)));
  CHECK(model.report().objective == Approx(-0.25));
  CHECK(close(model.slack(MatrixXd{{1, 1}, {2, 2}, {9, 9}}, Ints{1, -1, 1}), column({1, 2, 0})));
  CHECK_THROWS_WITH(model.slack(X, Ints{1, 1, 4}), mentions("label 4"));
}

TEST_CASE("a positive decision means the later label, in either row order") {
  CHECK(close(fit(linear, column({0, 2}), Ints{3, 7}).decision(column({0, 3})), column({-1, 2})));
  CHECK(close(fit(linear, column({2, 0}), Ints{7, 3}).decision(column({0, 3})), column({-1, 2})));
  CHECK(fit(linear, column({2, 0}), Ints{7, 3}).predict(column({3})) == Ints{7});
}

TEST_CASE("an SVM on data far from the origin is right, or says that it cannot be") {
  const MatrixXd X{{0, 50000}, {1, 50000}};
  const Eigen::MatrixXf narrow = X.cast<float>();
  const Ints y{0, 1};
  const Svm square{.kernel = Polynomial{.degree = 2, .offset = 0}, .c = 10};
  CHECK(close(fit(linear, X, y).decision(X), column({-1, 1})));
  CHECK(close(fit(linear, narrow, y).decision(narrow).cast<double>(), column({-1, 1})));
  CHECK(close(fit(square, X, y).decision(X), column({-1, 1})));
  CHECK_THROWS_WITH(fit(square, narrow, y), mentions("Use double"));
}

TEST_CASE("moving the data leaves an SVM's decisions as they are") {
  auto [X, y] = support::blobs(120, 3, 2, 0.5);
  X = (64 * X).array().round() / 64;
  const MatrixXd far = X.array() + 1e9;
  const Eigen::MatrixXf narrow = (X.array() + 30000).cast<float>();
  const Svm rbf{.c = 10, .tolerance = 1e-6};
  CHECK(close(fit(rbf, far, y).decision(far), fit(rbf, X, y).decision(X), 1e-5));
  CHECK(close(fit(rbf, narrow, y).decision(narrow).cast<double>(), fit(rbf, X, y).decision(X)));
  CHECK(close(fit(linear, far, y).decision(far), fit(linear, X, y).decision(X), 1e-2));
}

TEST_CASE("equal rows with different labels stop, despite zero curvature") {
  for (const bool swapped : {false, true}) {
    const auto model = fit(Svm<Linear>{}, column({1, 1}), swapped ? Ints{1, 0} : Ints{0, 1},
                           {.weights = swapped ? Numbers{3, 1} : Numbers{1, 3}});
    CHECK(close(model.dual_coefficients(), column({-1, 1}), 0));
    CHECK(close(model.decision(column({-5, 1, 9})), column({1, 1, 1})));
  }
}

TEST_CASE("a class of weight 0 has no machine, and support rows keep the user's numbers") {
  const MatrixXd X = column({0, 2, 4});
  const auto model = fit(linear, X, Ints{0, 1, 2}, {.weights = {1, 0, 1}});
  CHECK(model.predict(column({1.9, 2.1})) == Ints{0, 2});
  CHECK(model.support() == std::vector<Index>{0, 2});
  CHECK_THROWS_WITH(fit(linear, X, Ints{0, 1, 2}, {.weights = {0, 0, 0}}), mentions("all weights are 0"));
}

TEST_CASE("an SVM names what is wrong with its options") {
  const MatrixXd X = column({0, 2});
  const Ints y{0, 1};
  CHECK_THROWS_WITH(fit(linear, X, Ints{4, 4}), mentions("two classes"));
  CHECK_THROWS_WITH(fit(Svm{.c = 0}, X, y), mentions("c = 0"));
  CHECK_THROWS_WITH(fit(Svm{.c = std::nan("")}, X, y), mentions("c = nan"));
  CHECK_THROWS_WITH(fit(Svm{.tolerance = 0}, X, y), mentions("tolerance = 0"));
  CHECK_THROWS_WITH(fit(Svm{.max_iterations = 0}, X, y), mentions("max_iterations = 0"));
  CHECK_THROWS_WITH(fit(Svm{.kernel = Rbf{.gamma = -1}}, X, y), mentions("gamma is -1"));
  CHECK_THROWS_WITH(fit(Svm{.kernel = Polynomial{.degree = 0}}, X, y), mentions("degree is 0"));
  CHECK_THROWS_WITH(fit(Svm{.kernel = Polynomial{.degree = 900}}, X, y), mentions("not finite"));
  CHECK_THROWS_WITH(fit(Svm{.kernel = Precomputed{}}, X, y), mentions("a column for each training row"));
}

TEST_CASE("the default gamma is one over the weighted total variance") {
  const MatrixXd X{{0, 1e9}, {2, 1e9 + 4}, {2, 1e9 + 4}};
  CHECK(*fit(Svm{}, X, Ints{0, 1, 1}, {.weights = {2, 1, 1}}).kernel().gamma == Approx(0.2));
  CHECK(*fit(Svm{}, SparseRowMatrix<double>(X.sparseView()), Ints{0, 1, 1}).kernel().gamma == Approx(9.0 / 40));
  CHECK(*fit(Svm{}, column({0.1, 0.1}), Ints{0, 1}).kernel().gamma == 1);
  CHECK_THROWS_WITH(fit(Svm{}, column({1e-200, 2e-200}), Ints{0, 1}), mentions("underflows"));
}

TEST_CASE("the hard margin throws where the classes overlap, and only there") {
  const Svm hard{.kernel = Linear{}, .c = hard_margin};
  const MatrixXd axis = column({-3, -2, -1, 0, 1, 2, 3});
  const Ints inside{0, 0, 1, 1, 1, 0, 0};
  CHECK_THROWS_WITH(fit(hard, axis, inside), mentions("finite C"));
  CHECK(fit(Svm{.kernel = Polynomial{.degree = 2}, .c = hard_margin}, axis, inside).predict(axis) == inside);
  CHECK_THROWS_WITH(fit(Svm{.c = hard_margin}, column({1, 5, 1}), Ints{0, 0, 1}), mentions("finite C"));
  CHECK(fit(hard, column({-1, 0, 1e-4, 1}), Ints{0, 0, 1, 1}).margin() == Approx(1e-4).epsilon(0.01));

  const auto [X, y] = support::blobs(1000, 5, 2, 1);
  Index iterations = 0;
  const auto count = [&](const Progress& progress) { iterations = std::max(iterations, progress.done); };
  CHECK_THROWS_WITH(fit(hard, X, y, {.progress = count}), mentions("finite C"));
  CHECK(iterations < 100'000);
}

TEST_CASE("an SVM at the user's limit of iterations returns, and says so") {
  const auto [X, y] = support::blobs(200, 3, 2, 0.5);
  const Report report = fit(Svm{.max_iterations = 7}, X, y).report();
  CHECK((report.iterations == 7 && !report.converged));
}

TEST_CASE("an SVM stops on request in the midst of its work") {
  const auto [X, y] = support::blobs(600, 3, 3, 0.5);
  std::stop_source source;
  const auto stop = [&](const Progress& progress) { progress.stage == "class pairs" && source.request_stop(); };
  const auto run = [&] { return fit(Svm{}, X, y, {.progress = stop, .stop = source.get_token()}); };
  CHECK_THROWS_WITH(support::with_threads(1, run), mentions("stopped"));
}

TEST_CASE("each pair's machine is the SVM of those two classes") {
  const auto [X, y] = support::blobs(90, 2, 3, 1);
  const Svm svm{.kernel = Rbf{.gamma = 1}, .tolerance = 1e-9};
  const auto all = fit(svm, X, y);
  const VectorXd without_second = VectorXd::NullaryExpr(90, [](Index row) { return row % 3 == 1 ? 0.0 : 1.0; });
  const auto alone = fit(svm, X, y, {.weights = without_second});
  const auto machine = all.machine(2, 0);
  CHECK(machine.classes() == Ints{0, 2});
  CHECK(machine.support() == alone.support());
  CHECK(machine.margin() == Approx(alone.margin()));
  CHECK(close(machine.decision(X), alone.decision(X), 1e-7));
  CHECK(close(all.decisions(X).col(1), alone.decision(X), 1e-7));
  CHECK_THROWS_WITH(all.margin(), mentions("machine()"));
  CHECK_THROWS_WITH(all.machine(1, 1), mentions("different labels"));
}

TEST_CASE("with many classes, each column of the decisions is that of its pair's machine") {
  const int classes = GENERATE(12, 19);
  const auto [X, y] = support::blobs(57, 3, classes, 1);
  const auto all = fit(Svm{}, X, y);
  MatrixXd expected(X.rows(), classes * (classes - 1) / 2);
  for (int low = 0, pair = 0; low < classes; ++low) {
    for (int high = low + 1; high < classes; ++high) {
      expected.col(pair++) = all.machine(low, high).decision(X);
    }
  }
  CHECK(close(all.decisions(X), expected, 1e-12));
  CHECK(all.decisions(MatrixXd(X.row(5))) == all.decisions(X).row(5));
}

TEST_CASE("a tied vote goes to the larger sum of decisions") {
  // At the query, 2 beats 7 by 0.25, 7 beats 5 by 0.5, and 5 beats 2 by 0.1.
  const auto model = fit(linear, MatrixXd{{-1, 1}, {1, -1}, {0, 2}, {0, -2}}, Ints{7, 2, 5, 7});
  const MatrixXd query{{0, 0.5}};
  CHECK(close(model.decisions(query), MatrixXd{{0.1, -0.25, 0.5}}, 5e-3));
  CHECK(model.predict(query) == Ints{7});
}

TEST_CASE("a precomputed kernel and a callable give the built-in one's model") {
  const auto [X, y] = support::blobs(80, 3, 3, 1);
  const Polynomial kernel{.degree = 2};
  const MatrixXd K = ((X * X.transpose()).array() + 1).square();
  VectorXd weights = VectorXd::Ones(80);
  weights.head(5).setZero();
  const MatrixXd expected = fit(Svm{.kernel = kernel, .tolerance = 1e-9}, X, y, {.weights = weights}).decisions(X);
  const Svm precomputed{.kernel = Precomputed{}, .tolerance = 1e-9};
  CHECK(close(fit(precomputed, K, y, {.weights = weights}).decisions(K), expected, 1e-6));
  const auto own = [](const auto& a, const auto& b) { return std::pow(a.dot(b) + 1, 2); };
  CHECK(close(fit(Svm{.kernel = own, .tolerance = 1e-9}, X, y, {.weights = weights}).decisions(X), expected, 1e-6));
}

TEST_CASE("an SVM on sparse rows takes no memory for their zeros") {
  constexpr Index features = 100'000'000;
  SparseRowMatrix<double> X(3, features);
  X.reserve(Eigen::Vector3i::Ones());
  X.insert(0, 7) = 1;
  X.insert(1, features - 1) = 1;
  X.insert(2, features - 1) = 1.1;
  X.makeCompressed();
  const auto check = [&] { CHECK(fit(Svm{.c = 10}, X, Ints{0, 1, 1}).predict(X) == Ints{0, 1, 1}); };
  check();
#ifdef SUPPORT_COUNTS_ALLOCATIONS
  CHECK(support::bytes_allocated_by(check) < 100'000);
#endif
}

}  // namespace svm_test
