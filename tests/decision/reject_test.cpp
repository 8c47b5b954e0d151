#include <algorithm>
#include <discern/bayes/bayes.hpp>
#include <discern/decision/reject.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/nearest/nearest_mean.hpp>
#include <optional>
#include <vector>

#include "support/conformance.hpp"

namespace reject_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Answers = std::vector<std::optional<int>>;

double share_declined(const Answers& answers) {
  return static_cast<double>(std::count(answers.begin(), answers.end(), std::nullopt)) /
         static_cast<double>(answers.size());
}

TEST_CASE("a classifier that may decline conforms") {
  support::check_conformance(Reject{.trainer = Bayes{}, .min_probability = 0.9}, {.repeated_row_tolerance = 1e-2});
}

TEST_CASE("an ambiguous sample gets no label") {
  // The first class has the posteriors 0.982, 0.881, 0.5 and 0.018.
  const auto model = fit(Reject{.trainer = Bayes{}, .min_probability = 0.9, .novelty_rate = 0}, column({-1, 1, 3, 5}),
                         std::vector{4, 4, 7, 7});
  const MatrixXd Q = column({1, 1.5, 2, 3, 100});
  CHECK(model.decide(Q) == Answers{4, {}, {}, 7, 7});
  CHECK(model.predict(Q) == std::vector{4, 4, 4, 7, 7});
  CHECK((model.decide_one(Q.row(0)) == 4 && !model.decide_one(Q.row(1))));
  CHECK(model.decide(Q.topRows(0)).empty());
  CHECK_THROWS_WITH(model.decide(MatrixXd::Zero(1, 2)), mentions("2 features"));
}

TEST_CASE("a pipeline that ends in Reject declines too") {
  const Pipeline wary{Standardize{}, Reject{.trainer = Bayes{}, .min_probability = 0.9, .novelty_rate = 0}};
  CHECK(fit(wary, column({-1, 1, 3, 5}), std::vector{4, 4, 7, 7}).decide(column({1, 2, 3})) == Answers{4, {}, 7});
}

TEST_CASE("a sample further out than all but the given share of rows gets no label") {
  // The rows lie 1, 1, 1, 1 and 4 from their nearest others.
  const auto decide = [](double rate) {
    return fit(Reject{.trainer = NearestMean{}, .novelty_rate = rate}, column({0, 1, 10, 11, 15}),
               std::vector{0, 0, 1, 1, 1})
        .decide(column({-0.9, -1.1, 18.9, 19.1, 1e300}));
  };
  CHECK(decide(0.19) == Answers{0, 0, 1, {}, {}});
  CHECK(decide(0.2) == Answers{0, {}, {}, {}, {}});
}

TEST_CASE("a class that was never seen is noticed, at the stated cost in ordinary samples") {
  auto [X, y] = support::blobs(6000, 4, 2, 2);
  MatrixXd stranger = X.topRows(200);
  stranger.col(0).array() += 14;
  X.col(1) *= 1e6;  // Its unit must not hide the other features.
  stranger.col(1) *= 1e6;
  y.resize(3000);
  const auto model = fit(Reject{.trainer = Bayes{}, .novelty_rate = 0.05}, X.topRows(3000), y);
  CHECK(share_declined(model.decide(X.bottomRows(3000))) == Approx(0.05).margin(0.015));
  CHECK(share_declined(model.decide(stranger)) == 1);
  const auto raw = fit(Reject{.trainer = Bayes{}, .novelty_rate = 0.05, .standardize = false}, X.topRows(3000), y);
  CHECK(share_declined(raw.decide(stranger)) == 0);
}

TEST_CASE("copies of rows do not make every other sample novel") {
  const auto twice = fit(Reject{.trainer = NearestMean{}, .novelty_rate = 0.2},
                         column({0, 1, 10, 11, 15, 0, 1, 10, 11, 15}), std::vector{0, 0, 1, 1, 1, 0, 0, 1, 1, 1});
  CHECK(twice.decide(column({-0.9, -1.1})) == Answers{0, {}});
  const auto constant = fit(Reject{.trainer = NearestMean{}}, column({3, 3}), std::vector{0, 0});
  CHECK(constant.decide(column({3, 4})) == Answers{0, {}});
}

TEST_CASE("a change in a feature that never varied is novel") {
  const MatrixXd X{{0, 7}, {1, 7}, {3, 7}, {4, 7}};
  const auto model = fit(Reject{.trainer = Bayes{}}, X, std::vector{0, 0, 1, 1});
  CHECK(model.decide(MatrixXd{{0.5, 7}, {0.5, 9}, {1e300, 7}}) == Answers{0, {}, {}});
}

TEST_CASE("bad options for declining are named") {
  const MatrixXd X = column({0, 1, 3, 4});
  const std::vector y{0, 0, 1, 1};
  CHECK_THROWS_WITH(fit(Reject{.trainer = Bayes{}, .min_probability = 90}, X, y), mentions("min_probability = 90"));
  CHECK_THROWS_WITH(fit(Reject{.trainer = Bayes{}, .novelty_rate = 1}, X, y), mentions("novelty_rate = 1"));
  CHECK_THROWS_WITH(fit(Reject{.trainer = NearestMean{}, .min_probability = 0.5}, X, y), mentions("no probabilities"));
}

}  // namespace reject_test
