#include <discern/metrics/cosine.hpp>
#include <discern/metrics/kullback_leibler.hpp>
#include <discern/metrics/mahalanobis.hpp>
#include <discern/metrics/norms.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace metrics_test {

using namespace discern;
using Eigen::MatrixXd;
using Eigen::RowVector2d;
using Eigen::RowVector3d;

TEST_CASE("metrics give their textbook values") {
  const RowVector2d a{0, 0};
  const RowVector2d b{3, 4};
  CHECK(Euclidean{}(a, b) == 5);
  CHECK(Manhattan{}(a, b.transpose()) == 7);
  CHECK(Chebyshev{}(a, std::vector<float>{3, 4}) == 4);
  CHECK(Minkowski{.p = 3}(a, b) == Approx(std::cbrt(91.0)));
  CHECK(Minkowski{.p = 0.5}(a, b) == Approx(7 + 4 * std::sqrt(3.0)));
  CHECK(Cosine{}(b, RowVector2d{4, 3}) == Approx(0.04));
  CHECK(Mahalanobis{MatrixXd{{9, 0}, {0, 4}}}(a, b) == Approx(std::sqrt(5.0)));
  CHECK(Mahalanobis{MatrixXd{{2, 1}, {1, 2}}}(a, b) == Approx(std::sqrt(26.0 / 3)));
}

TEST_CASE("metrics equal plain formulas at every width") {
  for (const Index width : {1, 7, 16, 37, 130}) {
    const MatrixXd pair = support::noise(2, width, width);
    const Eigen::RowVectorXd a = pair.row(0);
    const Eigen::RowVectorXd b = pair.row(1);
    const Eigen::ArrayXd gaps = (a - b).cwiseAbs();
    CHECK(Euclidean{}(a, b) == Approx((a - b).norm()).epsilon(1e-14));
    CHECK(Manhattan{}(a, b) == Approx(gaps.sum()).epsilon(1e-14));
    CHECK(Chebyshev{}(a, b) == gaps.maxCoeff());
    CHECK(Minkowski{.p = 2.5}(a, b) == Approx(std::pow(gaps.pow(2.5).sum(), 0.4)).epsilon(1e-14));
    CHECK(Minkowski{.p = 1}(a, b) == Manhattan{}(a, b));
    CHECK(Minkowski{.p = 2}(a, b) == Euclidean{}(a, b));
    CHECK(Minkowski{.p = detail::infinity<double>}(a, b) == Chebyshev{}(a, b));
    CHECK(Cosine{}(a, b) == Approx(1 - a.dot(b) / a.norm() / b.norm()).margin(1e-14));
    CHECK(Mahalanobis{4 * MatrixXd::Identity(width, width)}(a, b) == Approx((a - b).norm() / 2).epsilon(1e-14));
  }
}

TEST_CASE("distances neither overflow nor vanish at extreme scales") {
  for (const double scale : {1e-200, 1e200}) {
    const RowVector2d far = scale * RowVector2d{3, 4};
    CHECK(Euclidean{}(RowVector2d{0, 0}, far) / scale == Approx(5));
    CHECK(Minkowski{.p = 3}(RowVector2d{0, 0}, far) / scale == Approx(std::cbrt(91.0)));
    CHECK(Cosine{}(far, RowVector2d{4, 3}) == Approx(0.04));
  }
  CHECK(Euclidean{}(Eigen::Vector2f{0, 0}, Eigen::Vector2f{3e30F, 4e30F}) == Approx(5e30));
  CHECK(Minkowski{.p = 5000}(RowVector2d{0, 0}, RowVector2d{3, 4}) == Approx(4));
}

TEST_CASE("the cosine distance is exactly 0 to itself, and refuses a zero vector") {
  CHECK(Cosine{}(RowVector3d{1, 1, 1}, RowVector3d{1, 1, 1}) == 0);
  CHECK(Cosine{}(RowVector2d{1, 0}, RowVector2d{1, 1e-10}) == Approx(5e-21));
  CHECK_THROWS_WITH(Cosine{}(RowVector3d{1, 1, 1}, RowVector3d{0, 0, 0}), mentions("zeros") && mentions("second"));
}

TEST_CASE("the Kullback-Leibler divergence copes with zeros and tiny entries") {
  const RowVector3d p{.5, .5, 0};
  const RowVector3d q{.25, .25, .5};
  CHECK(KullbackLeibler{}(p, q) == Approx(std::log(2.0)));
  CHECK(KullbackLeibler{}(q, p) == detail::infinity<double>);
  CHECK(KullbackLeibler{}(RowVector2d{.5, .5}, RowVector2d{0x1p-1070, 1}) == Approx(370.140594).margin(1e-6));
  CHECK_THROWS_WITH(KullbackLeibler{}(p, -q), mentions("negative"));
}

TEST_CASE("bad metrics and vectors are named") {
  const RowVector2d a{0, 1};
  CHECK_THROWS_WITH(Euclidean{}(a, RowVector3d{1, 2, 3}), mentions("2 and 3 entries"));
  CHECK_THROWS_WITH(Minkowski{.p = -1}(a, a), mentions("p = -1"));
  CHECK_THROWS_WITH(Mahalanobis{}(a, a), mentions("no covariance"));
  CHECK_THROWS_WITH(Mahalanobis(MatrixXd::Identity(3, 3))(a, a), mentions("3 features"));
  CHECK_THROWS_WITH(Mahalanobis(MatrixXd{{1, 2}, {2, 1}}), mentions("positive definite"));
  CHECK_THROWS_WITH(Mahalanobis(MatrixXd{{1, 1}, {1, 1}}), mentions("positive definite"));
  CHECK_THROWS_WITH(Mahalanobis(MatrixXd{{1, 0.5}, {0, 1}}), mentions("symmetric"));
  CHECK_THROWS_WITH(Mahalanobis(MatrixXd{{1e8, 0, 0}, {0, 1, 0.9}, {0, 0, 1}}), mentions("row 2, column 1"));
}

}  // namespace metrics_test
