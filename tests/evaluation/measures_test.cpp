#include <algorithm>
#include <cmath>
#include <discern/evaluation/measure.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace measures_test {

using namespace discern;
using Ints = std::vector<int>;
using Doubles = std::vector<double>;
using Strings = std::vector<std::string>;

constexpr double inf = detail::infinity<double>;

auto exactly(double value) { return Approx(value).epsilon(1e-13); }

TEST_CASE("a confusion table has the truth in its rows") {
  const Strings truth{"ox", "ox", "émeu"};
  const std::vector predicted{"ox", "cat", "ox"};
  const auto table = confusion(truth, predicted);
  CHECK((table.counts == Matrix<Index>{{0, 0, 0}, {1, 1, 0}, {0, 1, 0}}));
  CHECK(table.accuracy() == accuracy(truth, predicted));
  CHECK(table.position_of("ox") == 1);
  CHECK_THROWS_WITH(table.position_of("dog"), mentions("not among"));
  CHECK_THROWS_WITH(table.recall(3), mentions("position 3"));
  CHECK(accuracy(Eigen::Vector4i{1, 2, 3, 4}, Ints{1, 2, 3, 0}) == 0.75);
  CHECK_THROWS_WITH(accuracy(std::vector{1.0}, std::vector{std::nan("")}), mentions("NaN"));
  CHECK_THROWS_WITH(accuracy(Ints{1}, Ints{1, 2}), mentions("1 true labels") && mentions("2 predictions"));
  CHECK_THROWS_WITH(confusion(Ints{}, Ints{}), mentions("no labels"));
}

TEST_CASE("a printed confusion table lines up in any script") {
  std::ostringstream text;
  text << confusion(Strings{"e\u0301meu", "猫", "猫", "o\nx"}, Strings{"e\u0301meu", "猫", "o\nx", "o\nx"});
  CHECK(text.str() ==
        "true \\ predicted  e\u0301meu  o x  猫  |  precision  recall     F1\n"
        "e\u0301meu                 1    0   0  |      1.000   1.000  1.000\n"
        "o x                  0    1   0  |      0.500   1.000  0.667\n"
        "猫                   0    1   1  |      1.000   0.500  0.667\n");
  CHECK(detail::text_width("น้ำ") == 2);
  CHECK(detail::text_width("한글🦔") == 6);
}

TEST_CASE("a class that is never predicted has measures of 0") {
  const auto table = confusion(Ints{0, 0, 1, 1}, Ints{0, 0, 0, 0});
  CHECK(table.f1(0) == exactly(2.0 / 3));
  CHECK(table.f1(1) == 0);
  CHECK(table.precision(1) == 0);
  CHECK(table.macro_f1() == exactly(1.0 / 3));
  for (const auto& flat : {table, confusion(Ints{1, 1}, Ints{1, 1}), Confusion<int>{}}) {
    CHECK(flat.kappa() == 0);
    CHECK(flat.matthews() == 0);
    CHECK(std::isfinite(flat.accuracy() + flat.balanced_accuracy() + flat.macro_f1()));
  }
}

TEST_CASE("kappa and Matthews do not overflow on large counts") {
  for (const Index scale : {Index{1}, Index{1'000'000'000}}) {
    const Confusion<int> table{{0, 1}, scale * Matrix<Index>{{90000, 10000}, {30000, 70000}}};
    CHECK(table.accuracy() == exactly(0.8));
    CHECK(table.kappa() == exactly(0.6));
    CHECK(table.matthews() == Approx(0.612372));
  }
  CHECK(confusion(Ints{0, 1}, Ints{1, 0}).matthews() == -1);
}

TEST_CASE("a confusion table grows batch by batch") {
  Confusion<std::string> table;
  table.add(Strings{"b", "d"}, Strings{"d", "d"});
  table.add(Strings{}, Strings{});
  table.add(std::vector{"a", "d"}, Strings{"c", "b"});
  CHECK_THROWS(table.add(Strings{"e"}, Strings{}));
  const auto whole = confusion(Strings{"b", "d", "a", "d"}, Strings{"d", "d", "c", "b"});
  CHECK(table.classes == whole.classes);
  CHECK((table.counts == whole.counts));
  CHECK((confusion(std::vector{true, false}, std::vector{true, true}).precision(1) == 0.5));
}

TEST_CASE("the measures equal those of scikit-learn") {
  Ints truth;
  detail::Answers answers{.probabilities = Eigen::MatrixXd(60, 3)};
  for (int i = 0; i < 60; ++i) {
    truth.push_back(i * i / 7 % 3);
    answers.winners.push_back(i % 4 == 0 ? i / 4 % 4 : truth[i]);
    for (int column = 0; column < 3; ++column) {
      answers.probabilities(i, column) = 1 + i * (column + 2) % 5 + (truth[i] == column ? 2 : 0);
    }
    answers.probabilities.row(i) /= answers.probabilities.row(i).sum();
  }
  CHECK(confusion(truth, answers.winners).macro_precision() == exactly(0.5994729907773386));
  CHECK(confusion(truth, answers.winners).macro_recall() == exactly(0.5793181818181818));
  CHECK(detail::measured(Measure::macro_f1, truth, answers) == exactly(0.5883152173913043));
  CHECK(detail::measured(Measure::balanced_accuracy, truth, answers) == exactly(0.7724242424242425));
  CHECK(detail::measured(Measure::kappa, truth, answers) == exactly(0.6701902748414377));
  CHECK(detail::measured(Measure::matthews, truth, answers) == exactly(0.6731194188782587));
  CHECK(detail::measured(Measure::log_loss, truth, answers) == exactly(0.7572313013337445));
  CHECK(detail::measured(Measure::roc_auc, truth, answers) == exactly(0.9372912801484231));
  CHECK(log_loss(truth, answers.probabilities) == exactly(0.7572313013337445));
  CHECK(roc_auc(truth, answers.probabilities) == exactly(0.9372912801484231));
}

TEST_CASE("a ROC curve has one point for each distinct score") {
  const RocCurve curve = roc_curve(Strings{"no", "yes", "no", "yes"}, {-inf, 2, 2, 3});
  CHECK(curve.thresholds == Doubles{inf, 3, 2, -inf});
  CHECK(curve.false_positive_rates == Doubles{0, 0, 0.5, 1});
  CHECK(curve.true_positive_rates == Doubles{0, 0.5, 1, 1});
  CHECK(curve.area == 0.875);
  CHECK(roc_curve(Ints{5, 7, 9}, {2, 3, 1}, 5).area == 0.5);
  CHECK(roc_auc(Ints{0, 0, 1, 1}, Eigen::Vector4d{0.2, 0.6, 0.5, 0.9}) == 0.75);
  CHECK_THROWS_WITH(roc_auc(Ints{1, 1}, {1, 2}), mentions("two classes"));
  CHECK_THROWS_WITH(roc_auc(Ints{0, 1}, {1, 2, 3}), mentions("3 scores"));
  CHECK_THROWS_WITH(roc_auc(Ints{0, 1}, {1, std::nan("")}), mentions("row 1 is NaN"));
  CHECK_THROWS_WITH(roc_curve(Ints{0, 1}, {1, 2}, 3), mentions("0 and 2"));
}

TEST_CASE("the area under a ROC curve is the share of pairs in the right order") {
  const auto data = support::blobs(90, 1, 2, 1);
  const Eigen::VectorXd scores = data.X.array().round();
  double pairs = 0;
  for (Index negative = 0; negative < 90; negative += 2) {
    for (Index positive = 1; positive < 90; positive += 2) {
      pairs += (scores(positive) > scores(negative) ? 0.5 : 0) + (scores(positive) >= scores(negative) ? 0.5 : 0);
    }
  }
  CHECK(roc_auc(data.y, scores) == pairs / (45 * 45));
}

TEST_CASE("many scores are sorted, whatever their signs and sizes and however close they lie") {
  Doubles scores{inf, -inf, 0.0, -0.0, 5e-324, -5e-324};
  const Eigen::MatrixXd noise = support::noise(300, 1);
  for (Index i = 0; i < noise.size(); ++i) {
    scores.insert(scores.end(), {noise(i), std::pow(noise(i), 99), 1 + 1e-12 * noise(i), 1e-12 * noise(i) - 1});
  }
  Doubles expected = scores;
  std::sort(expected.begin(), expected.end());
  detail::sort_scores(scores);
  CHECK(scores == expected);
}

TEST_CASE("a model's classes name the columns where the truth has others") {
  const Eigen::MatrixXd probabilities{{0.5, 0.25, 0.25}, {0, 0.5, 0.5}, {0.75, 0, 0.25}};
  const Ints classes{2, 4, 6};
  CHECK(log_loss(Ints{2, 6, 6}, probabilities, classes) == exactly(4 * std::log(2) / 3));
  CHECK(log_loss(Ints{2, 2, 5}, probabilities, classes) == exactly(105 * std::log(2) / 3));
  CHECK(roc_auc(Ints{2, 6, 5}, probabilities, classes) == 0.75);
  CHECK_THROWS_WITH(log_loss(Ints{2, 6, 6}, probabilities), mentions("3 columns") && mentions("classes()"));
  CHECK_THROWS_WITH(log_loss(classes, 2 * probabilities), mentions("row 0") && mentions("sum to 1"));
  CHECK_THROWS_WITH(roc_auc(classes, probabilities, Ints{2, 4}), mentions("2 classes"));
}

TEST_CASE("scores without probabilities rank rows by their leads") {
  const detail::Answers answers{.scores = Eigen::MatrixXd{{12, 10}, {-inf, -inf}, {-3, -2}, {-inf, -9}}};
  CHECK(detail::measured(Measure::roc_auc, Ints{0, 0, 1, 1}, answers) == 1);
  CHECK_THROWS_WITH(detail::measured(Measure::log_loss, Ints{0, 0, 1, 1}, answers), mentions("Calibrated"));
}

}  // namespace measures_test
