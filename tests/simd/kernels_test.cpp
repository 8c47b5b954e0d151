#include <discern/simd/moments.hpp>
#include <discern/simd/tile.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/threads.hpp"

#define DISCERN_KERNELS "simd/elementary_probe.inl"
#include <discern/simd/for_each_target.hpp>

namespace kernels_test {

using namespace discern;
using Eigen::MatrixXd;

template <Real T, class Step, class Plain>
void check_tiles(Step step, const Plain& plain) {
  for (const auto& [rows, points, features] : {std::array<Index, 3>{1, 1, 1}, {13, 150, 7}, {6, 16, 70}}) {
    const RowMatrix<T> A = support::noise(rows, features, 1).template cast<T>();
    const RowMatrix<T> B = support::noise(points, features, 2).template cast<T>();
    const detail::Panels<T> panels(B);
    RowMatrix<T> out(rows, panels.padded_points());
    RowVector<T> alone(out.cols());
    const detail::RowOperand<T> left{A.data(), rows, features};
    detail::fill_tiles(step, left, panels.operand(), {out.data(), out.cols()});
    double worst = 0;
    for (Index row = 0; row < rows; ++row) {
      detail::fill_tiles(step, left.slice(row, 1), panels.operand(), {alone.data(), out.cols()});
      CHECK((alone == out.row(row)));
      for (Index point = 0; point < points; ++point) {
        const Eigen::ArrayXd a = A.row(row).template cast<double>();
        const Eigen::ArrayXd b = B.row(point).template cast<double>();
        worst = std::max(worst, std::abs(out(row, point) - plain(a, b)));
      }
    }
    CHECK(worst < 1000 * detail::epsilon<T>);
  }
}

TEMPLATE_TEST_CASE("tiles equal plain loops, with the same bits for a lone row", "", float, double) {
  using Eigen::ArrayXd;
  check_tiles<TestType>(detail::Dot{}, [](const ArrayXd& a, const ArrayXd& b) { return (a * b).sum(); });
  check_tiles<TestType>(detail::SquaredDifference{},
                        [](const ArrayXd& a, const ArrayXd& b) { return (a - b).square().sum(); });
  check_tiles<TestType>(detail::AbsoluteDifference{},
                        [](const ArrayXd& a, const ArrayXd& b) { return (a - b).abs().sum(); });
  check_tiles<TestType>(detail::LargestDifference{},
                        [](const ArrayXd& a, const ArrayXd& b) { return (a - b).abs().maxCoeff(); });
}

TEMPLATE_TEST_CASE("vector exp, log and tanh keep their stated accuracy", "", float, double) {
  using T = TestType;
  const auto probe = [](T x) {
    std::array<T, 3> results{};
    detail::dispatch([&](auto target) { probe_elementary(target, x, results.data()); });
    return results;
  };
  const auto units = [](T found, long double exact) { return std::abs((found - exact) / exact) / detail::epsilon<T>; };
  std::array<long double, 3> worst{};
  detail::Random random(1);
  for (int i = 0; i < 5000; ++i) {
    const auto x = static_cast<T>((2 * random.uniform() - 1) * std::pow(85.0, 3 * random.uniform() - 2));
    const T positive = std::exp(x);
    worst[0] = std::max(worst[0], units(probe(x)[0], std::exp(static_cast<long double>(x))));
    worst[1] =
        std::max(worst[1], positive == 1 ? 0 : units(probe(positive)[1], std::log(static_cast<long double>(positive))));
    worst[2] = std::max(worst[2], units(probe(x)[2], std::tanh(static_cast<long double>(x))));
  }
  CHECK(worst[0] <= 3);
  CHECK(worst[1] <= 3);
  CHECK(worst[2] <= 8);
  CHECK(probe(0)[0] == 1);
  CHECK(probe(1)[1] == 0);
  CHECK(probe(-detail::infinity<T>)[0] == 0);
  CHECK(probe(1000)[0] == detail::infinity<T>);
  CHECK((probe(-1000)[2] == -1 && probe(1000)[2] == 1));
  CHECK(std::isnan(probe(std::numeric_limits<T>::quiet_NaN())[0]));
}

TEMPLATE_TEST_CASE("folds cover every lane", "", float, double) {
  std::array<TestType, 4> results{};
  detail::dispatch([&](auto target) { probe_folds(target, results.data()); });
  const auto [sum, least, largest, lanes] = results;
  CHECK((lanes >= 2 && least == 1 && largest == lanes && sum == lanes * (lanes + 1) / 2));
}

TEST_CASE("an unknown instruction set is named") { CHECK_THROWS_WITH(detail::parse_isa("sse"), mentions("'sse'")); }

TEMPLATE_TEST_CASE("class moments equal plain weighted sums, far from the origin too", "", float, double) {
  auto [wide, y] = support::blobs(9000, 37, 2, 3);
  wide.array() += 10000;
  wide.col(5).setConstant(0.1);
  const Matrix<TestType> X = wide.cast<TestType>();
  const Eigen::VectorXd weights = support::noise(X.rows(), 1, 7).cwiseAbs();
  const TrainingSet<TestType> data{Samples<TestType>(X), y, 2, Numbers(weights)};
  const Moments moments = support::with_threads(1, [&] { return class_moments(data, Spread::full); });
  const double tolerance = 100 * detail::epsilon<TestType> + 1e-11;
  MatrixXd pooled = MatrixXd::Zero(37, 37);
  for (int label = 0; label < 2; ++label) {
    const MatrixXd rows = X(Eigen::seqN(label, 4500, 2), Eigen::seqN(0, 37)).template cast<double>();
    const Eigen::VectorXd shares = weights(Eigen::seqN(label, 4500, 2)) / moments.weights(label);
    const MatrixXd centered = rows.rowwise() - (rows.array().colwise() * shares.array()).colwise().sum().matrix();
    const MatrixXd covariance = centered.transpose().lazyProduct(shares.asDiagonal() * centered);
    CHECK(shares.sum() == Approx(1));
    CHECK((rows.row(0) - moments.means.row(label) - centered.row(0)).norm() < 1e-8);
    CHECK(moments.variances.row(label).isApprox(covariance.diagonal().transpose(), 1e-11));
    CHECK(moments.variances(label, 5) == 0);
    CHECK(moments.covariances[label].isApprox(covariance, tolerance));
    pooled += covariance * moments.weights(label) / weights.sum();
  }
  const auto pooled_with = [&](int threads) {
    return support::with_threads(threads, [&] { return class_moments(data, Spread::pooled).covariances[0]; });
  };
  CHECK(pooled_with(1).isApprox(pooled, tolerance));
  CHECK((pooled_with(1) == pooled_with(3)));
}

}  // namespace kernels_test
