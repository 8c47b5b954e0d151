#include <discern/nearest/nearest_mean.hpp>

#include "support/conformance.hpp"

namespace nearest_mean_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Ints = std::vector<int>;

TEST_CASE("the nearest mean conforms") {
  support::check_conformance(NearestMean{});
  support::check_conformance<float>(NearestMean{.metric = Manhattan{}});
  support::check_conformance(NearestMean{.metric = Mahalanobis{}});
  support::check_conformance<float>(NearestMean{.metric = Mahalanobis{}});
  support::check_conformance(NearestMean{.metric = KullbackLeibler{}},
                             {.positive_data = true, .repeated_row_tolerance = 1e-6});
}

TEST_CASE("a wide class reaches further under Mahalanobis") {
  const MatrixXd heights = column({12, 25, 38, 337.5, 400, 462.5});
  const Ints animals{0, 0, 0, 1, 1, 1};
  const auto plain = fit(NearestMean{}, heights, animals);
  CHECK((plain.means() == column({25, 400}) && plain.scores(column({150})) == MatrixXd{{-125, -250}}));
  const MatrixXd deviations = fit(NearestMean{.metric = Mahalanobis{}}, heights, animals).scores(column({150}));
  CHECK(deviations.isApprox(-std::sqrt(1.5) * MatrixXd{{125.0 / 13, 4}}, 1e-6));
}

TEST_CASE("a tie between means goes to the first class") {
  CHECK(fit(NearestMean{}, column({3, 1}), Ints{8, 9}).predict(column({2})) == Ints{8});
}

TEST_CASE("no mean is the closest to a query that is infinitely far from all") {
  const auto model = fit(NearestMean{.metric = KullbackLeibler{}}, MatrixXd{{1, 0, 0}, {0, 1, 0}}, Ints{0, 1});
  CHECK_THROWS_WITH(model.predict(MatrixXd{{0, 0, 1}}), mentions("infinitely far"));
}

TEST_CASE("distances for many pairs have the bits of those for one") {
  const RowMatrix<float> X = support::noise(7, 37).cast<float>();
  const auto check = [&](const auto& metric) {
    const Rows<float> rows(X.data(), X.rows(), X.cols());
    RowMatrix<float> all(7, 7);
    detail::fill_distances(metric, rows, rows, OutputRows<float>(all.data(), 7, 7));
    CHECK(all == RowMatrix<float>::NullaryExpr(7, 7, [&](Index i, Index j) { return metric(X.row(i), X.row(j)); }));
  };
  check(Manhattan{});
  check(Cosine{});
}

TEST_CASE("means keep their digits in float, far from the origin") {
  const Eigen::MatrixXf X = column({30000, 30001}).replicate(50000, 1).cast<float>();
  CHECK(fit(NearestMean{}, X, Ints(100000, 0)).means()(0) == 30000.5F);
}

TEMPLATE_TEST_CASE("learned covariances survive constant and collinear features and one-row classes", "", float,
                   double) {
  auto [X, y] = support::blobs(61, 5, 2, 6);
  X.col(3) = 3 * X.col(0) - X.col(1);
  X.col(4).setConstant(0.1);
  y[60] = 2;
  X.row(60).head(4) << 40, 40, 40, 80;
  const Matrix<TestType> rows = X.cast<TestType>();
  const auto model = fit(NearestMean{.metric = Mahalanobis{}}, rows, y);
  CHECK(model.predict(rows) == y);
  CHECK(model.predict(MatrixXd{{41, 39, 40, 84, 1e6}}) == Ints{2});
}

}  // namespace nearest_mean_test
