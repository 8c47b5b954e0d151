#include <discern/evaluation/confusion.hpp>
#include <discern/evaluation/cross_validate.hpp>
#include <discern/evaluation/split.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <discern/nearest/knn.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace validation_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Ints = std::vector<int>;

TEST_CASE("folds are even in size and in each class") {
  const Ints y{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2};
  for (const int seed : {0, 1, 2}) {
    const auto counts = confusion(y, detail::stratified_folds(y, 3, 3, seed)).counts;
    CHECK((counts.colwise().sum().array() == 4).all());
    CHECK((counts.minCoeff() == 1 && counts.maxCoeff() == 2));
  }
  CHECK(detail::stratified_folds(y, 3, 3, 0) != detail::stratified_folds(y, 3, 3, 1));
}

TEST_CASE("there may be as many folds as rows, and no more") {
  const MatrixXd X = column({0, 1, 10, 11});
  const Ints y{0, 0, 1, 1};
  const auto result = cross_validate(NearestNeighbor{}, X, y, {.folds = 4});
  CHECK((result.scores == std::vector<double>(4, 1.0) && result.predictions == y && result.deviation == 0));
  CHECK_THROWS_WITH(cross_validate(NearestNeighbor{}, X, y, {.folds = 5}), mentions("folds = 5") && mentions("4 rows"));
  CHECK_THROWS_WITH(cross_validate(NearestNeighbor{}, X, y, {.folds = 1}), mentions("folds = 1"));
  CHECK_THROWS_WITH(cross_validate(NearestNeighbor{}, X, y, {.folds = 2, .weights = {1, 0, 0, 0}}),
                    mentions("none is left"));
}

TEST_CASE("cross-validation equals fitting each fold by hand, with a class that a fold lacks") {
  auto [X, y] = support::blobs(50, 3, 3, 1);
  X.col(0) *= 100;
  y[7] = -4;
  const Pipeline trainer{Standardize{}, NearestNeighbor{}};
  Index reports = 0;
  const auto result =
      cross_validate(trainer, X, y, {.folds = 5, .seed = 3, .progress = [&](const Progress&) { ++reports; }});
  const Ints fold_of = detail::stratified_folds(detail::encode_labels(y).codes, 4, 5, 3);
  for (Index fold = 0; fold < 5; ++fold) {
    const auto [train, test] = detail::hold_out(fold_of, fold);
    const MatrixXd X_train = Samples<double>(X).subset(train).matrix();
    const Ints predicted = detail::pick(fit(trainer, X_train, detail::pick(y, train)).predict(X), test);
    CHECK(predicted == detail::pick(result.predictions, test));
    CHECK(result.scores[fold] == accuracy(detail::pick(y, test), predicted));
  }
  CHECK(result.mean == Approx(accuracy(y, result.predictions)));
  CHECK(reports == 5);
}

TEST_CASE("a split keeps the shares of the classes, and each row with its label") {
  Ints y(100, 0);
  std::fill(y.begin() + 70, y.end(), 1);
  y[99] = 2;
  const MatrixXd X = Eigen::VectorXd::LinSpaced(100, 0, 99);
  const auto split = train_test_split(X, y, {.test_fraction = 0.2, .seed = 1});
  CHECK((std::ranges::count(split.y_test, 0) == 14 && std::ranges::count(split.y_test, 1) == 6));
  CHECK((split.y_train.size() == 80 && split.y_train.back() == 2));
  CHECK(split.X_train.sum() + split.X_test.sum() == X.sum());
  CHECK(detail::pick(y, split.X_test.col(0).cast<int>().eval()) == split.y_test);
  CHECK(split.test_rows != train_test_split(X, y, {.test_fraction = 0.2, .seed = 2}).test_rows);
  CHECK_THROWS_WITH(train_test_split(X, y, {.test_fraction = 1}), mentions("test_fraction = 1"));
}

}  // namespace validation_test
