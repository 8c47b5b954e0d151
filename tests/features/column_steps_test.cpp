#include <algorithm>
#include <discern/core/batches.hpp>
#include <discern/features/impute.hpp>
#include <discern/features/one_hot.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/select_features.hpp>
#include <discern/nearest/nearest_mean.hpp>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "support/batches.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/records.hpp"
#include "support/team.hpp"

namespace column_steps_test {

using namespace discern;
using Eigen::MatrixXd;
using Doubles = std::vector<double>;
using Ints = std::vector<int>;

constexpr double gap = std::numeric_limits<double>::quiet_NaN();

Doubles fills_of(const auto& step) { return {step.fills().begin(), step.fills().end()}; }

TEST_CASE("missing values get the median, the mean or the most frequent value") {
  const MatrixXd X{{1, 7, gap}, {gap, 7, gap}, {2, 5, gap}, {4, 5, gap}, {9, 11, gap}};
  CHECK(fills_of(fit(Impute{}, X)) == Doubles{3, 7, 0});
  CHECK(fills_of(fit(Impute{.fill = Fill::mean}, X)) == Doubles{4, 7, 0});
  CHECK(fills_of(fit(Impute{.fill = Fill::most_frequent}, X)) == Doubles{1, 5, 0});
  CHECK(fills_of(fit(Impute{.fill = Fill::mean, .categorical = {1}}, X)) == Doubles{4, 5, 0});
  CHECK((fit(Impute{}, X).transform(MatrixXd{{gap, -1, gap}}) == MatrixXd{{3, -1, 0}}));
  CHECK_THROWS_WITH(fit(Impute{.categorical = {3}}, X), mentions("column 3"));
  CHECK_THROWS_WITH(fit(Impute{}, support::column({gap, detail::infinity<double>})), mentions("row 1, column 0"));
}

TEST_CASE("a weighted median is that of the rows repeated") {
  for (Index rows = 2; rows < 40; ++rows) {
    const MatrixXd X = (3 * support::noise(rows, 1, rows)).array().round();
    Doubles weights;
    Doubles repeated;
    for (Index row = 0; row < rows; ++row) {
      weights.push_back(0.1 * static_cast<double>(row % 3));
      repeated.insert(repeated.end(), row % 3, X(row));
    }
    std::ranges::sort(repeated);
    const double median = (repeated[(repeated.size() - 1) / 2] + repeated[repeated.size() / 2]) / 2;
    CHECK(fit(Impute{}, X, {.weights = weights}).fills()(0) == median);
  }
}

TEST_CASE("the median of many rows is exact, also where a sample of them misleads") {
  constexpr Index rows = 1000;
  MatrixXd X = support::noise(rows, 2);
  X.col(1) = X.col(1).array().round();
  const Doubles fills = fills_of(fit(Impute{}, X));
  for (Index column = 0; column < 2; ++column) {
    Doubles sorted(&X(0, column), &X(0, column) + rows);
    std::ranges::sort(sorted);
    CHECK(fills[column] == std::midpoint(sorted[rows / 2 - 1], sorted[rows / 2]));
  }
  Doubles weights(rows, 1.0);
  weights[1] = 2 * rows;
  for (const double far : {-9.0, 9.0}) {
    X(1, 0) = far;
    CHECK(fit(Impute{}, X, {.weights = weights}).fills()(0) == far);
  }
}

TEST_CASE("the most frequent of many values is found, and the two zeros count together") {
  MatrixXd X = support::noise(500, 1);
  X.topRows(5) = support::column({0.0, -7, -0.0, -7, 0.0});
  CHECK(fit(Impute{.fill = Fill::most_frequent}, X).fills()(0) == 0);
  CHECK(fit(OneHot{.columns = {0}}, X).outputs() == 497);
}

TEST_CASE("one-hot columns stand in their source's place, and an unseen category gives zeros") {
  const MatrixXd X{{7, 0.5, 1}, {2, 1.5, 1}, {7, 2.5, 1}, {4, 3.5, 0}};
  const auto step = fit(OneHot{.columns = {2, 0}}, X, {.weights = {1, 1, 1, 0}});
  CHECK((step.transform(X) == MatrixXd{{0, 1, 0.5, 1}, {1, 0, 1.5, 1}, {0, 1, 2.5, 1}, {0, 0, 3.5, 0}}));
  CHECK((step.sources() == std::vector<OneHotEncoding<double>::Source>{{0, 2}, {0, 7}, {1, std::nullopt}, {2, 1}}));
  CHECK((fit(OneHot{}, X).transform(X) == X));
  CHECK(fit(OneHot{.columns = {0, 1}, .max_categories = 7}, X).outputs() == 8);
  CHECK_THROWS_WITH(fit(OneHot{.columns = {0, 1}, .max_categories = 6}, X),
                    mentions("max_categories = 6") && mentions("column 1"));
  CHECK_THROWS_WITH(fit(OneHot{.columns = {-1}}, X), mentions("column -1"));
}

TEST_CASE("features are chosen by their Fisher scores") {
  const MatrixXd X{{0.1, 0, 0, 5, 0}, {0.1, 2, 2, 5, 2}, {0.1, 1, 4, 6, 4}, {0.1, 3, 6, 6, 6}};
  const auto best = [&](Index count) {
    return fit(Pipeline{SelectFeatures{.count = count}, NearestMean{}}, X, Ints{0, 0, 1, 1}).step<0>();
  };
  CHECK(best(2).scores() == Doubles{0, 0.25, 4, detail::infinity<double>, 4});
  CHECK(best(2).columns() == std::vector<Index>{2, 3});
  CHECK((best(2).transform(X) == X.middleCols(2, 2)));
  CHECK(best(9).outputs() == 5);
  CHECK_THROWS_WITH(best(0), mentions("count = 0"));
  CHECK_THROWS_WITH(fit(SelectFeatures{}, X), mentions("need labels"));

  const TrainingSet<double> partly{Samples<double>(X), {0, 0, unlabelled, 1}, 2};
  CHECK(SelectFeatures{}.learn(partly).scores()[1] == Approx(4.0 / 3));
}

TEST_CASE("the column steps learn the same from batches and on a team") {
  auto [X, y] = support::blobs(200, 4, 3, 2);
  X.col(1) = X.col(1).array().round();
  for (Index row = 0; row < X.rows(); row += 7) {
    X(row, row % 4) = gap;
  }
  for (const Fill fill : {Fill::median, Fill::mean, Fill::most_frequent}) {
    const Pipeline trainer{Impute{.fill = fill, .categorical = {1}}, OneHot{.columns = {1}}, SelectFeatures{.count = 5},
                           NearestMean{}};
    const auto model = fit(trainer, X, y);
    CHECK(model.predict_one(X.row(0)) == model.predict(X)[0]);
    CHECK(fit(trainer, support::in_batches(X, y, 16)).scores(X).isApprox(model.scores(X)));
    for (const auto& scorer : support::fit_on_team(support::in_shares(X, y, {0, 2, 90}),
                                                   [&](const auto& data) { return trainer.train(data); })) {
      CHECK(detail::make_model(scorer, model.classes(), 4).scores(X).isApprox(model.scores(X)));
    }
  }
}

TEST_CASE("the column steps come back from their records, and damaged ones are refused") {
  const MatrixXd X{{1, 4}, {2, 4}, {2, 8}};
  const auto check = [&](const auto& step) {
    CHECK((support::reopened(step, {2, 0}).transform(X) == step.transform(X)));
    CHECK_THROWS_WITH(support::reopened(step, {1, 0}), mentions("is damaged"));
  };
  const auto imputation = fit(Impute{}, X);
  check(imputation);
  CHECK(fills_of(support::reopened(imputation, {2, 0})) == Doubles{2, 4});
  check(fit(OneHot{.columns = {1}}, X));
  check(fit(Pipeline{SelectFeatures{.count = 1}, NearestMean{}}, X, Ints{0, 0, 1}).step<0>());
  CHECK_THROWS_WITH(support::reopened(OneHotEncoding<double>({{1, 1}, {}}), {2, 0}), mentions("ascending"));
  CHECK_THROWS_WITH(support::reopened(FeatureSelection<double>({2}, {0, 0}), {2, 0}), mentions("out of range"));
  CHECK_THROWS_WITH(support::reopened(FeatureSelection<double>({0, 0}, {0, 0}), {2, 0}), mentions("ascend"));
}

}  // namespace column_steps_test
