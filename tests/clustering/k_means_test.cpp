#include <algorithm>
#include <cmath>
#include <discern/clustering/k_means.hpp>
#include <numeric>
#include <set>
#include <stop_token>
#include <utility>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/threads.hpp"

namespace k_means_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Ints = std::vector<int>;

const MatrixXd six{{0, 2}, {1, 1}, {2, 0}, {3, 5}, {4, 4}, {5, 3}};

std::vector<double> sorted_centers(const KMeansModel<double>& model) {
  std::vector<double> values(model.centers().data(), model.centers().data() + model.centers().size());
  std::ranges::sort(values);
  return values;
}

MatrixXd means_of(const MatrixXd& X, const Ints& labels, Index k) {
  MatrixXd sums = MatrixXd::Zero(k, X.cols());
  for (Index row = 0; row < X.rows(); ++row) {
    sums.row(labels[row]) += (X.row(row) - X.row(0)) / static_cast<double>(std::ranges::count(labels, labels[row]));
  }
  return sums.rowwise() + X.row(0);
}

/// Checks, at several numbers of iterations, that the labels are those of a full search and the next centres their
/// means.
template <class Scalar>
void check_iterates(const MatrixXd& original, Index k) {
  INFO(original.rows() << " x " << original.cols() << ", k = " << k << ", " << sizeof(Scalar) << " bytes");
  const auto& X = original.cast<Scalar>().eval();
  const auto& exact = X.template cast<double>().eval();
  const auto after = [&](Index iterations) {
    return fit(KMeans{.k = k, .start = exact.topRows(k), .max_iterations = iterations, .tolerance = 0}, X);
  };
  for (const Index iterations : {1, 5}) {
    const auto model = after(iterations);
    REQUIRE(model.assignments() == model.predict(X));
    const MatrixXd centers = model.centers().template cast<double>();
    double least = 0;
    for (Index row = 0; row < X.rows(); ++row) {
      least += (centers.rowwise() - exact.row(row)).rowwise().squaredNorm().minCoeff();
    }
    CHECK(model.inertia() == Approx(least).epsilon(1e-6));
    for (Index row = 0; row < X.rows(); row += 37) {
      CHECK(model.predict_one(X.row(row)) == model.assignments()[row]);
    }
    const MatrixXd next = after(iterations + 1).centers().template cast<double>();
    const double rounding = 64 * detail::epsilon<Scalar> * exact.cwiseAbs().maxCoeff();
    CHECK((next - means_of(exact, model.assignments(), k)).cwiseAbs().maxCoeff() <= rounding);
  }
  const auto last = after(300);
  CHECK(last.report().converged);
  CHECK(last.assignments() == last.predict(X));
}

/// Rows that fill a plane in many features, so that the centres wander for a long time.
MatrixXd sheet(Index rows, Index features) {
  return support::noise(rows, 2).lazyProduct(support::noise(2, features, 2));
}

// Features and k for each path: one bound, groups of narrow rows, groups that are panels or half of one, gaps to
// groups, a bound for each centre, and groups of wide rows.
const std::vector<std::pair<Index, Index>> shapes{{1, 5},   {3, 80},  {14, 90},  {16, 7},  {33, 13},  {34, 7},
                                                  {40, 20}, {50, 41}, {131, 40}, {133, 5}, {128, 125}};

TEST_CASE("k-means ends in a local optimum from poor starts, and in the best from its own") {
  const auto local = fit(KMeans{.k = 2, .start = MatrixXd{{0, 1}, {1, 0}}, .tolerance = 0}, six);
  CHECK((local.centers() == MatrixXd{{2, 3}, {3.5, 1.5}}));
  CHECK(local.inertia() == 29);
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    CHECK(fit(KMeans{.k = 2, .seed = seed}, six).inertia() == 8);
  }
}

TEST_CASE("k-means gives Lloyd's iterates at every width") {
  for (const auto& [features, k] : shapes) {
    check_iterates<float>(sheet(333, features), k);
    check_iterates<double>(support::blobs(333, features, 4, 1).X, k);
  }
}

TEST_CASE("k-means gives Lloyd's iterates far from the origin, at extreme scales and among ties") {
  for (const auto& [features, k] : {std::pair{2, 9}, {40, 20}, {140, 30}}) {
    const MatrixXd X = sheet(200, features);
    check_iterates<float>(X.array() + 1e4, k);
    check_iterates<double>(X.array() + 1e11, k);
    check_iterates<float>(X * 1e-17, k);
    check_iterates<double>(X * 1e140, k);
    MatrixXd apart = X;
    apart.col(0) +=
        1e6 * Eigen::VectorXd::NullaryExpr(X.rows(), [](Index row) { return static_cast<double>(row % 2); });
    check_iterates<double>(apart, k);
    MatrixXd lattice = MatrixXd::Zero(200, features);
    for (Index row = 0; row < lattice.rows(); ++row) {
      lattice(row, 0) = static_cast<double>(row * 2 % 11);
      lattice(row, features - 1) = static_cast<double>(row * 4 % 17);
    }
    check_iterates<float>(lattice, k);
  }
}

TEMPLATE_TEST_CASE("rows of 16 bits bound the distance, and tightly for a centre near the origin", "", float, double) {
  using T = TestType;
  constexpr Index features = 500;
  const RowVector<T> origin = RowVector<T>::Zero(features);
  for (const double unit : {1e-19, 1.0, 1e15}) {
    for (const double reach : {0.0, 0.02, 0.3, 1.0, 50.0}) {
      MatrixXd both = unit * support::noise(2, features);
      both.row(1) *= reach;
      const RowMatrix<T> pair = both.cast<T>();
      detail::ShortRows rounded(2, features);
      for (const Index row : {0, 1}) {
        detail::dispatch([&](auto target) { shorten_row(target, &pair(row, 0), origin, rounded, row); });
      }
      const int dot = std::inner_product(rounded.row(0), rounded.row(1), rounded.row(1), 0);
      const detail::DistanceRange range(rounded.scales[0], rounded.scales[1], dot);
      both = pair.template cast<double>();
      const double distance = (both.row(0) - both.row(1)).norm();
      CHECK((range.low <= distance && distance <= range.high));
      CHECK((unit < 1 || range.high - range.low < (reach < 0.1 ? 1e-4 : 2e-3) * distance));
    }
  }
  check_iterates<T>(support::noise(200, 520), 8);
}

TEST_CASE("a row midway between two centres goes to the lower index") {
  for (const Index features : {1, 50, 140, 2100}) {
    const MatrixXd X = column({2, 0, 1}).replicate(1, features);
    const auto model = fit(KMeans{.k = 2, .start = X.topRows(2), .max_iterations = 0}, X);
    CHECK(model.assignments() == Ints{0, 1, 0});
    CHECK(model.predict_one(X.row(2)) == 0);
  }
}

TEST_CASE("k-means refuses more clusters than distinct rows") {
  const MatrixXd X = column({1, 1, 1, 5, 5});
  CHECK_THROWS_WITH(fit(KMeans{.k = 3}, X), mentions("k = 3") && mentions("2 distinct rows"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 3, .start = column({1, 2, 5})}, X), mentions("2 distinct rows"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2}, X, {.weights = {1, 1, 1, 0, 0}}), mentions("1 distinct row"));
  CHECK(sorted_centers(fit(KMeans{.k = 2}, X)) == std::vector<double>{1, 5});
}

TEST_CASE("an empty cluster is refilled") {
  const MatrixXd X = column({0, 1, 10, 11});
  const auto model = fit(KMeans{.k = 3, .start = column({0, 1, 100})}, X);
  CHECK(sorted_centers(model) == std::vector<double>{0, 1, 10.5});
  CHECK(model.inertia() == 0.5);
  CHECK(model.assignments() == model.predict(X));
  for (const auto& [features, k] : shapes) {
    const Eigen::MatrixXf rows = sheet(200, features).cast<float>();
    const auto refilled =
        fit(KMeans{.k = k, .start = MatrixXd::Constant(k, features, 1e30), .max_iterations = 2}, rows);
    CHECK(std::ssize(std::set(refilled.assignments().begin(), refilled.assignments().end())) == k);
    CHECK(refilled.assignments() == refilled.predict(rows));
  }
}

TEST_CASE("at the iteration limit the labels and inertia belong to the final centres") {
  const auto model = fit(KMeans{.k = 2, .start = column({0, 2}), .max_iterations = 1}, column({0, 2, 3, 10}));
  CHECK((model.centers() == column({0, 5})));
  CHECK(model.assignments() == Ints{0, 0, 1, 1});
  CHECK(model.inertia() == 33);
  CHECK(model.report().iterations == 1);
  CHECK_FALSE(model.report().converged);
}

TEST_CASE("k-means gives the same bits at any thread count") {
  const Eigen::ArrayXd i = Eigen::ArrayXd::LinSpaced(100000, 0, 99999);
  MatrixXd waves(i.size(), 2);
  waves << i.sin(), (3 * i).cos();
  for (const auto& [X, restarts] : {std::pair{waves, 4}, {sheet(3000, 2), 1}, {sheet(300, 520), 1}}) {
    const KMeans options{.k = 8, .restarts = restarts, .seed = 3};
    const auto on = [&, &rows = X](int threads) {
      return support::with_threads(threads, [&] { return fit(options, rows); });
    };
    const auto alone = on(1);
    for (const int threads : {2, 7}) {
      const auto shared = on(threads);
      CHECK((shared.centers() == alone.centers() && shared.assignments() == alone.assignments()));
      CHECK(shared.inertia() == alone.inertia());
    }
  }
}

TEST_CASE("in k-means a weight of 2 is the row given twice, and 0 the row left out") {
  const MatrixXd X = sheet(100, 3);
  MatrixXd repeated(129, 3);
  repeated << X.topRows(99), X.topRows(30);
  std::vector<double> weights(100, 1.0);
  std::fill_n(weights.begin(), 30, 2.0);
  weights.back() = 0;
  const KMeans options{.k = 5, .start = X.topRows(5), .tolerance = 0};
  const auto weighted = fit(options, X, {.weights = weights});
  const auto plain = fit(options, repeated);
  CHECK(weighted.centers().isApprox(plain.centers(), 1e-14));
  CHECK(weighted.inertia() == Approx(plain.inertia()));
  CHECK(weighted.assignments() == plain.predict(X));
  CHECK(sorted_centers(fit(KMeans{.k = 2}, column({1e200, 0, 1}), {.weights = {0, 1, 1}})) ==
        std::vector<double>{0, 1});
}

TEST_CASE("a huge row that passes through a cluster leaves no trace in its mean") {
  const RowMatrix<double> rows = column({0.1, 0.2, 0.3, 5, 6});
  const std::vector<double> weights{1, 1, 1, 1e20, 1};
  detail::ClusterSums<double> sums(2, 1);
  const auto apply = [&](const detail::BlockMoves& block) { sums.apply(detail::all_rows(rows), weights, {&block, 1}); };
  apply({0, {{0, -1, 0}, {3, -1, 0}, {1, -1, 0}, {2, -1, 0}, {4, -1, 1}}});
  apply({0, {{3, 0, 1}}});
  RowMatrix<double> centers(2, 1);
  sums.fill_means(column({0, 0}), centers);
  CHECK(centers(0, 0) == Approx(0.2).epsilon(1e-14));
}

TEST_CASE("default k-means finds many separate blobs, and a tiny far one in large data") {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const auto [X, y] = support::blobs(12000, 8, 40, 10, seed);
    const auto truth = fit(KMeans{.k = 40, .start = X.topRows(40)}, X);
    CHECK(fit(KMeans{.k = 40, .seed = seed}, X).inertia() == Approx(truth.inertia()));
  }
  MatrixXd X = support::blobs(20000, 2, 3, 1e6).X;
  X.row(777).array() += 1000;
  const auto model = fit(KMeans{.k = 4, .restarts = 1}, X);
  CHECK(std::ranges::count(model.assignments(), model.assignments()[777]) == 1);
}

TEST_CASE("the tolerance of k-means is relative to the inertia") {
  const MatrixXd X = sheet(2000, 2);
  const auto run = [](const MatrixXd& rows, double tolerance) {
    return fit(KMeans{.k = 9, .start = rows.topRows(9), .tolerance = tolerance}, rows);
  };
  const auto loose = run(X, 1e-3);
  CHECK(loose.report().converged);
  CHECK(loose.report().iterations < run(X, 0).report().iterations);
  CHECK(run(X * 1e-9, 1e-3).assignments() == loose.assignments());
  MatrixXd with_outlier = X;
  with_outlier(0, 0) = 1e9;
  CHECK(run(with_outlier, 1e-3).report().iterations > 3);
}

TEST_CASE("k-means names bad options, bad queries and data beyond its scalar") {
  CHECK_THROWS_WITH(fit(KMeans{.k = 0}, six), mentions("k = 0"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2, .max_iterations = -1}, six), mentions("max_iterations = -1"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2, .tolerance = -1}, six), mentions("tolerance = -1"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2, .restarts = 0}, six), mentions("restarts = 0"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2, .start = six}, six), mentions("start is 6 x 2"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 1, .start = MatrixXd{{0, std::nan("")}}}, six), mentions("not finite"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2}, six * 1e200), mentions("scale the data down"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2, .start = six.topRows(2)}, six * 1e200), mentions("scale the data down"));
  CHECK_THROWS_WITH(fit(KMeans{.k = 2}, six * 1e-200), mentions("scale the data up"));
  const auto model = fit(KMeans{.k = 2}, six);
  CHECK_THROWS_WITH(model.predict(column({1})), mentions("1 features"));
  CHECK_THROWS_WITH(model.predict(MatrixXd{{1e200, 0}}), mentions("too far"));
  CHECK_THROWS_WITH(model.predict_one(MatrixXd{{1e200, 0}}), mentions("too far"));
  CHECK(model.predict(six.topRows(0)).empty());
}

TEST_CASE("k-means reports its iterations and stops on request") {
  std::stop_source source;
  const auto stop = [&](const Progress& progress) {
    if (progress.stage == "k-means iterations" && progress.done == 2) {
      source.request_stop();
    }
  };
  CHECK_THROWS_WITH(fit(KMeans{.restarts = 1}, sheet(500, 2), {.progress = stop, .stop = source.get_token()}),
                    mentions("stopped"));
}

#ifdef SUPPORT_COUNTS_ALLOCATIONS
TEST_CASE("k-means takes less than twice the data's memory, and one query takes none") {
  for (const auto& [features, k] : {std::pair{8, 400}, {40, 400}, {144, 120}}) {
    const RowMatrix<double> X = sheet(8000, features);
    const KMeans options{.k = k, .start = X.topRows(k), .max_iterations = 0};
    support::with_threads(1, [&] {
      const auto model = fit(options, X);
      CHECK(support::bytes_allocated_by([&] { (void)fit(options, X); }) < 2 * X.size() * sizeof(double));
      model.predict_one(X.row(0));
      CHECK(support::bytes_allocated_by([&] { model.predict_one(X.row(1)); }) == 0);
    });
  }
}
#endif

}  // namespace k_means_test
