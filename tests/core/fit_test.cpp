#include <array>
#include <discern/core/fit.hpp>
#include <discern/simd/moments.hpp>
#include <list>
#include <string>
#include <string_view>

#include "support/conformance.hpp"

namespace fit_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;

/// A whole method, written the way a user would.
struct ClosestMean {
  template <Real T>
  struct Means {
    using Scalar = T;
    RowMatrix<T> means;

    void score_block(Rows<T> rows, OutputRows<T> scores) const {
      for (Index row = 0; row < rows.rows(); ++row) {
        for (Index label = 0; label < means.rows(); ++label) {
          scores(row, label) = -(rows.row(row) - means.row(label)).cwiseAbs().maxCoeff();
        }
      }
    }
  };

  template <Real T>
  Means<T> train(const TrainingSet<T>& data) const {
    return {class_moments(data, Spread::none).means.template cast<T>()};
  }
};

TEST_CASE("a method that only scores rows conforms") {
  static_assert(Trainer<ClosestMean> && !Trainer<int> && !ProbabilisticClassifier<Model<ClosestMean>>);
  support::check_conformance(ClosestMean{});
  support::check_conformance<float>(ClosestMean{});
}

TEST_CASE("labels are any ordered type in any sized list") {
  const MatrixXd X = column({0, 10, 1});
  const MatrixXd Q = column({9, 2});
  enum class Size { small = 5, large = 2 };
  CHECK(fit(ClosestMean{}, X, std::vector{true, false, true}).predict(Q) == std::vector{false, true});
  CHECK(fit(ClosestMean{}, X, std::vector{true, false, true}).predict_one(Q.row(1)));
  CHECK(fit(ClosestMean{}, X, std::array{Size::small, Size::large, Size::small}).classes()[0] == Size::large);
  CHECK(fit(ClosestMean{}, X, Eigen::Vector3i{70, -4, 70}).classes() == std::vector{-4, 70});
  CHECK(fit(ClosestMean{}, X, Eigen::Vector3i{1, 0, 1} * 2).predict(Q) == std::vector{0, 2});
  CHECK(fit(ClosestMean{}, X, std::list{"b", "a", "b"}).classes() == std::vector<std::string>{"a", "b"});
  static_assert(std::same_as<LabelOf<std::vector<std::string_view>>, std::string>);
  CHECK_THROWS_WITH(fit(ClosestMean{}, X, std::vector{0.0, std::nan(""), 1.0}), mentions("label of row 1"));
  CHECK_THROWS_WITH(fit(ClosestMean{}, X, Eigen::MatrixXi::Zero(3, 2)), mentions("3 x 2"));
}

TEST_CASE("every layout of the data gives the same model and scores") {
  const auto [X, y] = support::blobs(70, 19, 3, 2);
  const MatrixXd expected = fit(ClosestMean{}, X, y).scores(X);
  const RowMatrix<double> by_rows = X;
  MatrixXd frame = MatrixXd::Constant(150, 40, std::nan(""));
  frame.block(3, 2, 70, 19) = X;
  MatrixXd spaced = MatrixXd::Constant(140, 38, std::nan(""));
  const Eigen::Map<MatrixXd, 0, Eigen::Stride<280, 2>> strided(spaced.data(), 70, 19);
  Eigen::Map<MatrixXd, 0, Eigen::Stride<280, 2>>(spaced.data(), 70, 19) = X;
  const MatrixXd transposed = X.transpose();
  const auto check = [&](const auto& same) { CHECK((fit(ClosestMean{}, same, y).scores(same) == expected)); };
  check(by_rows);
  check(frame.block(3, 2, 70, 19));
  check(strided);
  check(transposed.transpose());
  check((2 * X).array() / 2);
}

TEST_CASE("one sample is a row, a column, an expression or a range") {
  const auto model = fit(ClosestMean{}, Eigen::Matrix2f{{0, 1}, {5, 9}}, std::vector{3, 4});
  CHECK(model.predict_one(Eigen::Vector2d{5, 8}) == 4);
  CHECK(model.predict_one(Eigen::RowVector2f{5, 8} * 0) == 3);
  CHECK(model.predict_one(MatrixXd{{5, 8}}) == 4);
  CHECK(model.predict_one(std::vector<float>{5, 8}) == 4);
  CHECK_THROWS_WITH(model.predict_one(MatrixXd::Zero(2, 2)), mentions("one sample"));
  CHECK_THROWS_WITH(model.predict_one(Eigen::Vector2d{0, 1e300}), mentions("too large for a float"));
  CHECK_THROWS_WITH(model.predict(MatrixXd{{0, 0}, {1e300, 0}}), mentions("row 1, column 0") && mentions("float"));
}

TEST_CASE("a class whose rows all weigh 0 is left out") {
  const auto model = fit(ClosestMean{}, column({0, 2, 4}), std::vector{1, 2, 3}, {.weights = {1, 0, 1}});
  CHECK(model.classes() == std::vector{1, 3});
  CHECK(model.predict(column({1.9, 2.1})) == std::vector{1, 3});
}

TEST_CASE("bad weights are named") {
  const MatrixXd X = column({0, 2});
  const std::vector y{1, 2};
  CHECK_THROWS_WITH(fit(ClosestMean{}, X, y, {.weights = {1, -2}}), mentions("row 1 is -2"));
  CHECK_THROWS_WITH(fit(ClosestMean{}, X, y, {.weights = Eigen::Vector3f::Ones()}), mentions("3 weights for 2 rows"));
}

TEST_CASE("balanced weights give each class the same total") {
  CHECK(balanced_weights(std::vector{5, 5, 5, 9}).isApprox(Eigen::Vector4d{2.0 / 3, 2.0 / 3, 2.0 / 3, 2}));
}

}  // namespace fit_test
