#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/decision/calibrated.hpp>
#include <discern/decision/min_risk.hpp>
#include <discern/evaluation/measure.hpp>
#include <discern/svm/svm.hpp>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/conformance.hpp"
#include "support/data.hpp"
#include "support/records.hpp"

namespace calibrated_test {

using namespace discern;
using Ints = std::vector<int>;

/// Scores each class by a function of the feature with its number.
struct Echo {
  using Scalar = double;
  double (*distort)(double) = [](double value) { return value; };

  Echo train(const TrainingSet<double>& /*data*/) const { return *this; }
  void score_block(const Rows<double>& rows, OutputRows<double> scores) const { scores = rows.unaryExpr(distort); }

  static std::string_view kind() { return "echo"; }
  static void write_to(Writer& /*out*/) {}
  static Echo read_from(Reader& /*in*/, Shape /*shape*/) { return {}; }
};

/// Rows whose true probabilities are the softmax of their features.
support::Labelled with_known_odds(Index rows, int classes, std::uint64_t seed) {
  support::Labelled data{2 * support::noise(rows, classes, seed), Ints(rows)};
  for (Index row = 0; row < rows; ++row) {
    data.y[row] = static_cast<int>(row % classes);
    data.X(row, data.y[row]) += 4;
  }
  return data;
}

Eigen::MatrixXd softmax_of(const Eigen::MatrixXd& logits) {
  RowMatrix<double> rows = logits;
  detail::softmax_rows(OutputRows<double>(rows.data(), rows.rows(), rows.cols()));
  return rows;
}

TEST_CASE("a calibrated SVM keeps the contracts of a classifier") {
  support::check_conformance(Calibrated{.trainer = Svm{.tolerance = 1e-9}}, {.repeated_row_tolerance = 1e-5});
}

TEST_CASE("calibration finds the true probabilities behind scaled scores") {
  for (const int classes : {2, 4}) {
    const auto data = with_known_odds(2000, classes, 1);
    const Eigen::MatrixXd Q = with_known_odds(200, classes, 2).X;
    const auto model =
        fit(Calibrated{.trainer = Echo{[](double value) { return 1e-30 * (value + 50); }}}, data.X, data.y);
    CHECK((model.probabilities(Q) - softmax_of(Q)).cwiseAbs().mean() < 0.02);
  }
}

TEST_CASE("calibration bends scores that no single slope would mend") {
  const auto data = with_known_odds(2000, 2, 1);
  const auto fresh = with_known_odds(1000, 2, 2);
  const auto opposed = [](const Eigen::MatrixXd& X) { return Eigen::MatrixXd(X - X.rowwise().reverse()); };
  const auto model =
      fit(Calibrated{.trainer = Echo{[](double value) { return std::pow(value, 3); }}}, opposed(data.X), data.y);
  CHECK(log_loss(fresh.y, model.probabilities(opposed(fresh.X))) < log_loss(fresh.y, softmax_of(fresh.X)) + 0.02);
}

TEST_CASE("calibration follows the weights, whatever their unit") {
  const auto data = with_known_odds(4000, 2, 1);
  const Eigen::VectorXd weights = Eigen::Vector2d{1, 9}.replicate(2000, 1);
  const auto undecided = [&](double unit) {
    return fit(Calibrated<Echo>{}, data.X, data.y, {.weights = unit * weights}).probabilities(Eigen::RowVector2d{0, 0});
  };
  CHECK(undecided(1)(0, 1) == Approx(0.9).margin(0.04));
  CHECK(undecided(1e-200)(0, 1) == Approx(undecided(1e200)(0, 1)));
}

TEST_CASE("separable, infinite and useless scores get modest probabilities") {
  const Eigen::MatrixXd X = Eigen::MatrixXd{{1, -1}, {-1, 1}}.replicate(49, 1);
  const Eigen::VectorXi y = Eigen::Vector2i{0, 1}.replicate(49, 1);
  const auto belief = [&](double (*distort)(double)) {
    return fit(Calibrated{.trainer = Echo{distort}}, X, Ints(y.begin(), y.end())).probabilities(X)(0, 0);
  };
  CHECK(belief([](double value) { return value; }) == Approx(0.99).margin(0.003));
  CHECK(belief([](double value) { return value * detail::infinity<double>; }) == Approx(0.99).margin(0.003));
  CHECK(belief([](double /*value*/) { return -detail::infinity<double>; }) == Approx(0.5));
  CHECK(belief([](double value) { return -value; }) == Approx(0.5).margin(0.003));
  CHECK_THROWS_WITH(belief([](double /*value*/) { return std::nan(""); }), mentions("overflow"));
}

TEST_CASE("a calibrated model predicts its most probable class, even one with a single row") {
  const Eigen::MatrixXd X = support::column({0, 1, 2, 2.5});
  const Ints y{0, 0, 0, 1};
  const auto model = fit(Calibrated{.trainer = Svm{}}, X, y);
  const Eigen::MatrixXd Q = Eigen::VectorXd::LinSpaced(131, -5, 8);
  const Ints labels = model.predict(Q);
  const Eigen::MatrixXd scores = model.scores(Q);
  const Eigen::MatrixXd probabilities = model.probabilities(Q);
  for (Index row = 0; row < Q.rows(); ++row) {
    CHECK(scores(row, labels[row]) == scores.row(row).maxCoeff());
    CHECK(probabilities(row, labels[row]) == probabilities.row(row).maxCoeff());
    CHECK(probabilities.row(row).sum() == Approx(1));
  }
  CHECK_THROWS_WITH(fit(Calibrated{.trainer = Svm{}, .folds = 1}, X, y), mentions("Calibrated: folds = 1"));
}

TEST_CASE("a calibrated SVM is as accurate as the bare one, and works under a loss") {
  const auto all = support::blobs(600, 2, 3, 2);
  const Eigen::MatrixXd X = all.X.topRows(300);
  const Eigen::MatrixXd Q = all.X.bottomRows(300);
  const Ints y(all.y.begin(), all.y.begin() + 300);
  const Calibrated calibrated{.trainer = Svm{}};
  const Ints likeliest = fit(calibrated, X, y).predict(Q);
  CHECK(accuracy(y, likeliest) >= accuracy(y, fit(Svm{}, X, y).predict(Q)) - 0.01);
  const Eigen::MatrixXd loss{{0, 1, 20}, {1, 0, 20}, {1, 1, 0}};
  const Ints careful = fit(MinRisk{.trainer = calibrated, .loss = loss}, X, y).predict(Q);
  CHECK(confusion(y, careful).recall(2) > confusion(y, likeliest).recall(2));
}

TEST_CASE("calibration keeps the accuracy of a model with two rows in each class") {
  double lost = 0;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const auto all = support::blobs(96, 3, 8, 2.5, seed);
    const Eigen::MatrixXd X = all.X.topRows(16);
    const Ints y(all.y.begin(), all.y.begin() + 16);
    lost += accuracy(all.y, fit(Svm{}, X, y).predict(all.X)) -
            accuracy(all.y, fit(Calibrated{.trainer = Svm{}}, X, y).predict(all.X));
  }
  CHECK(lost / 4 < 0.02);
}

TEST_CASE("copies of a row do not make a calibrated model sure of what it has learned by heart") {
  const auto [X, y] = support::blobs(40, 4, 2, 0);
  const Calibrated by_heart{.trainer = Svm{.kernel = Rbf{.gamma = 2}, .c = 100}};
  Ints thrice;
  for (int copy = 0; copy < 3; ++copy) {
    thrice.insert(thrice.end(), y.begin(), y.end());
  }
  const Eigen::MatrixXd copies = X.replicate(3, 1);
  const Eigen::MatrixXd Q = support::noise(40, 4, 2);
  CHECK(log_loss(y, fit(by_heart, copies, thrice).probabilities(Q)) < std::log(2) + 0.1);
}

TEST_CASE("a calibrated model may rely on rows that are common values") {
  const Eigen::MatrixXd corners{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const Eigen::MatrixXd X = corners.replicate(10, 1);
  Ints y;
  for (Index row = 0; row < X.rows(); ++row) {
    y.push_back(X(row, 0) == X(row, 1) ? 0 : 1);
  }
  CHECK(log_loss(y, fit(Calibrated{.trainer = Svm{}}, X, y).probabilities(X)) < 0.1);
}

TEST_CASE("a rare class that the scores cannot find gets about its share") {
  Ints y(400);
  std::fill_n(y.begin(), 4, 1);
  const Eigen::MatrixXd X = Eigen::MatrixXd::Zero(400, 2);
  CHECK(fit(Calibrated<Echo>{}, X, y).probabilities(X)(0, 1) == Approx(0.02).margin(0.01));
}

TEST_CASE("a calibration comes back from its record, and a damaged one is refused") {
  using Scorer = detail::CalibratedScorer<Echo>;
  const auto reopened = [](const Scorer& scorer) {
    return detail::make_model(support::reopened(scorer, {2, 2}), Ints{0, 1}, 2);
  };
  const auto data = with_known_odds(100, 2, 1);
  const auto model = fit(Calibrated<Echo>{}, data.X, data.y);
  CHECK((reopened(model).probabilities(data.X) == model.probabilities(data.X)));
  for (const detail::Calibration& damaged : std::vector<detail::Calibration>{{{0}, {0, 1}, {0, 0}},
                                                                             {{1, 2}, {0, 1, 2}, {0, 0}},
                                                                             {{0, 0}, {0, 1, 2}, {0, 0}},
                                                                             {{0, 1}, {0, 1}, {0, 0}},
                                                                             {{0, 1}, {0, 1, 2}, {0}}}) {
    CHECK_THROWS_WITH(reopened({{}, damaged}), mentions("is damaged"));
  }
}

}  // namespace calibrated_test
