#include <cmath>
#include <discern/bayes/bayes.hpp>
#include <discern/core/sparse.hpp>
#include <discern/decision/min_risk.hpp>
#include <discern/decision/minimax.hpp>
#include <discern/decision/neyman_pearson.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <discern/nearest/knn.hpp>
#include <numbers>
#include <vector>

#include "support/conformance.hpp"

namespace rules_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using support::Labelled;

/// Unit Gaussians on a line, with `counts[i]` rows around `centers[i]`.
Labelled on_a_line(const std::vector<int>& counts, const std::vector<double>& centers, std::uint64_t seed = 1) {
  Labelled data;
  for (int label = 0; label < std::ssize(counts); ++label) {
    data.y.insert(data.y.end(), counts[label], label);
  }
  data.X = support::noise(std::ssize(data.y), 1, seed);
  for (Index row = 0; row < data.X.rows(); ++row) {
    data.X(row) += centers[data.y[row]];
  }
  return data;
}

/// The share of each class's rows that `model` gets wrong.
template <class C>
Eigen::ArrayXd class_errors(const C& model, const Labelled& data) {
  Eigen::ArrayXd errors = Eigen::ArrayXd::Zero(std::ssize(model.classes()));
  Eigen::ArrayXd counts = errors;
  const std::vector<int> labels = model.predict(data.X);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    errors(data.y[row]) += labels[row] != data.y[row] ? 1 : 0;
    counts(data.y[row]) += 1;
  }
  return errors / counts;
}

double normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

TEST_CASE("the decision rules conform") {
  const MatrixXd loss{{0, 2, 1}, {1, 0, 1}, {3, 1, 0}};
  support::check_conformance(MinRisk{.trainer = Bayes{}, .loss = loss}, {.repeated_row_tolerance = 1e-4});
  support::check_conformance<float>(Minimax{.trainer = Bayes{}});
  support::check_conformance(NeymanPearson{.trainer = Bayes{}}, {.classes = 2, .repeated_row_tolerance = -1});
}

TEST_CASE("least risk scores are the negated conditional risks") {
  // At 1.5 the first class has the posterior 0.880797.
  const MatrixXd X = column({-1, 1, 3, 5});
  const std::vector y{0, 0, 1, 1};
  const auto model = fit(MinRisk{.trainer = Bayes{}, .loss = MatrixXd{{0, 10}, {1, 0}}}, X, y);
  CHECK(model.scores(column({1.5})).isApprox(MatrixXd{{-1.19203, -0.880797}}, 1e-5));
  CHECK(model.predict(column({1, 1.5})) == std::vector{0, 1});
}

TEST_CASE("least risk with equal losses is least error") {
  const auto [X, y] = support::blobs(400, 3, 19, 1);
  const MatrixXd loss = 1 - MatrixXd::Identity(19, 19).array();
  CHECK(fit(MinRisk{.trainer = Bayes{}, .loss = loss}, X, y).predict(X) == fit(Bayes{}, X, y).predict(X));
}

TEST_CASE("a loss matrix that does not fit is named") {
  const auto [X, y] = support::blobs(30, 2, 3, 1);
  CHECK_THROWS_WITH(fit(MinRisk{.trainer = Bayes{}}, X, y), mentions("0 x 0") && mentions("3 classes"));
  CHECK_THROWS_WITH(fit(Minimax{.trainer = Bayes{}, .loss = MatrixXd::Ones(2, 3)}, X, y), mentions("2 x 3"));
  CHECK_THROWS_WITH(fit(MinRisk{.trainer = Bayes{}, .loss = MatrixXd::Constant(3, 3, std::nan(""))}, X, y),
                    mentions("finite"));
  CHECK_THROWS_WITH(fit(Minimax{.trainer = Bayes{}, .folds = 1}, X, y), mentions("folds = 1"));
}

TEST_CASE("the Neyman-Pearson allowance follows the binomial distribution") {
  // For Binomial(100, 0.1), P(X <= 4) = 0.023711 and P(X <= 5) = 0.057577.
  CHECK(detail::allowance_for(100, 0.1, 0.95).exceedances == 4);
  CHECK(detail::allowance_for(100, 0.1, 0.95).confidence == Approx(1 - 0.023711));
  CHECK(detail::allowance_for(100, 0.1, 0.94).exceedances == 5);
  // The mean less 1.645 deviations, where the first terms underflow.
  CHECK(static_cast<double>(detail::allowance_for(100000, 0.1, 0.95).exceedances) == Approx(9843).margin(1));
}

TEST_CASE("the false-positive bound holds on new data as often as promised") {
  // With a tied covariance the rule is a cut on the line, whose true rates are known.
  const NeymanPearson trainer{.trainer = Bayes{.density = Gaussian{.covariance = Covariance::tied}},
                              .max_false_positive_rate = 0.1};
  constexpr int trials = 400;
  int broken = 0;
  double misses = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Labelled data = on_a_line({300, 50}, {0, 2}, trial);
    const auto model = fit(trainer, data.X, data.y);
    const MatrixXd scores = model.scores(column({0, 1}));
    const double cut = scores(0, 1) / (scores(0, 1) - scores(1, 1));
    broken += normal_tail(cut) > 0.1 ? 1 : 0;
    misses += normal_tail(2 - cut) / trials;
    REQUIRE(model.confidence() >= 0.95);
  }
  CHECK(broken <= 0.05 * trials);
  CHECK(broken > 0);     // The threshold is no stricter than it must be.
  CHECK(misses < 0.35);  // A cut at exactly 0.1 misses 0.236.
}

TEST_CASE("the false-positive bound holds for a trainer that overfits") {
  // Distance votes are right on every training row, and no better than chance on new ones.
  const NeymanPearson trainer{.trainer = Knn{.k = 7, .vote = Vote::distance}, .max_false_positive_rate = 0.1};
  const Labelled fresh = on_a_line({1000, 1}, {0, 0}, 99);
  int broken = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Labelled data = on_a_line({200, 100}, {0, 0}, trial);
    broken += class_errors(fit(trainer, data.X, data.y), fresh)(0) > 0.1 ? 1 : 0;
  }
  CHECK(broken <= 2);
}

TEST_CASE("tied scores do not break the false-positive bound") {
  const Labelled data = on_a_line({400, 400}, {0, 2});
  const auto model = fit(NeymanPearson{.trainer = Knn{.k = 5}, .max_false_positive_rate = 0.25}, data.X, data.y);
  const Eigen::ArrayXd errors = class_errors(model, on_a_line({1000, 1000}, {0, 2}, 2));
  CHECK(errors(0) <= 0.25);
  CHECK(errors(1) < 0.4);
}

TEST_CASE("two scores that are both infinite tie") {
  CHECK(detail::positive_lead(-detail::infinity<double>, -detail::infinity<double>) == 0);
}

TEST_CASE("Neyman-Pearson says what too few negatives can promise") {
  const Labelled data = on_a_line({30, 30}, {0, 3});
  const auto train = [&](double rate, std::optional<double> confidence) {
    return fit(NeymanPearson{.trainer = Bayes{}, .max_false_positive_rate = rate, .confidence = confidence}, data.X,
               data.y);
  };
  CHECK(train(0.1, {}).confidence() == Approx(1 - std::pow(0.9, 20)));
  CHECK_THROWS_WITH(train(0.1, 0.95), mentions("at least 44 negative rows") && mentions("only 30"));
  CHECK_THROWS_WITH(train(0.01, {}), mentions("at least 149 negative rows"));
  CHECK_THROWS_WITH(train(0, {}), mentions("max_false_positive_rate = 0"));
  CHECK_THROWS_WITH(train(0.1, 1), mentions("confidence = 1"));
  const auto [X, y] = support::blobs(300, 2, 3, 1);
  CHECK_THROWS_WITH(fit(NeymanPearson{.trainer = Bayes{}}, X, y), mentions("two classes") && mentions("3"));
}

TEST_CASE("the false-positive rate counts rows by their weight") {
  // The heavy negatives are those next to the positives.
  Labelled data = on_a_line({2000, 2000, 500}, {-3, 0, 2});
  std::vector<double> weights(4500, 9.0);
  std::fill_n(weights.begin(), 2000, 1.0);
  std::ranges::transform(data.y, data.y.begin(), [](int group) { return group / 2; });
  const auto model =
      fit(NeymanPearson{.trainer = Bayes{}, .max_false_positive_rate = 0.1}, data.X, data.y, {.weights = weights});
  const double rate = 0.9 * class_errors(model, on_a_line({4000, 1}, {0, 2}, 2))(0);
  CHECK((rate > 0.06 && rate <= 0.1));
}

TEST_CASE("minimax gives two classes the same risk however rare one is") {
  const Labelled data = on_a_line({4000, 400}, {0, 2});
  const Labelled fresh = on_a_line({4000, 4000}, {0, 2}, 2);
  CHECK(class_errors(fit(Bayes{}, data.X, data.y), fresh).maxCoeff() > 0.45);
  for (const Numbers& priors : {Numbers{}, Numbers{0.01, 0.99}}) {
    const auto model = fit(Minimax{.trainer = Bayes{.priors = priors}}, data.X, data.y);
    CHECK((class_errors(model, fresh) - normal_tail(1)).abs().maxCoeff() < 0.025);
    CHECK(model.priors()(0) == Approx(0.5).margin(0.05));
    CHECK(model.class_risks()(0) == Approx(model.class_risks()(1)).margin(0.005));
  }
}

TEST_CASE("minimax sees through a pipeline to the priors that its classifier was given") {
  const Labelled data = on_a_line({600, 600}, {0, 2});
  const Pipeline biased{Standardize{}, Bayes{.priors = {0.9, 0.1}}};
  CHECK(fit(Minimax{.trainer = biased}, data.X, data.y).priors()(0) == Approx(0.5).margin(0.1));
}

TEST_CASE("minimax weighs errors by the loss matrix") {
  const Labelled data = on_a_line({3000, 3000}, {0, 2});
  const auto model = fit(Minimax{.trainer = Bayes{}, .loss = MatrixXd{{0, 4}, {1, 0}}}, data.X, data.y);
  const Eigen::ArrayXd errors = class_errors(model, on_a_line({5000, 5000}, {0, 2}, 2));
  CHECK(errors(0) == Approx(4 * errors(1)).margin(0.04));
}

TEST_CASE("minimax favours the class in the middle, and spares one that is far away") {
  // Cuts at -c and c give the three classes one risk where 2 Q(c) = Q(2 - c): c = 1.2218, for a risk of 0.22.
  const Labelled data = on_a_line({2000, 2000, 2000, 2000}, {-2, 0, 2, 12});
  const auto model = fit(Minimax{.trainer = Bayes{}}, data.X, data.y);
  const Eigen::ArrayXd errors = class_errors(model, on_a_line({4000, 4000, 4000, 4000}, {-2, 0, 2, 12}, 2));
  CHECK((errors.head(3) - 0.22).abs().maxCoeff() < 0.025);
  CHECK(errors(3) < 0.002);
  CHECK(model.priors()(1) == model.priors().maxCoeff());
}

TEST_CASE("held-out answers come from models that have not seen the row, unless it is alone in its class") {
  const MatrixXd X = column({0, 1, 10, 11, 50});
  const TrainingSet<double> data{.X = Samples<double>(X), .y = {0, 1, 0, 1, 2}, .classes = 3};
  const MatrixXd answers =
      detail::held_out_answers<detail::HeldOut::probabilities>(Knn{.k = 1}, data, 10, 0, "test").X.matrix();
  CHECK((answers == MatrixXd{{0, 1, 0}, {1, 0, 0}, {0, 1, 0}, {1, 0, 0}, {0, 0, 1}}));
  const MatrixXd scores =
      detail::held_out_answers<detail::HeldOut::scores>(Knn{.k = 1}, data, 10, 0, "test").X.matrix();
  CHECK((scores == answers));
  CHECK_THROWS_WITH(detail::held_out_answers<detail::HeldOut::scores>(Knn{.k = 5}, data, 10, 0, "test"),
                    mentions("k = 5") && mentions("1 of the 5 rows held out"));
}

TEST_CASE("copies have equal values and labels, in dense rows, sparse ones and sequences") {
  const MatrixXd X{{1, 0}, {0, 1}, {1, -0.0}, {1, 0}, {0, 1}, {0, 1}};
  const std::vector y{0, 0, 0, 1, 0, 0};
  const std::vector<Index> firsts{0, 1, 0, 3, 1, 1};
  const Samples<double> dense(X);
  CHECK(detail::first_copies(dense, y, 3) == firsts);
  CHECK(detail::first_copies(dense, y, 2) == std::vector<Index>{0, 1, 0, 3, 4, 5});
  CHECK(detail::first_copies(Sequences<double>(dense), y, 3) == firsts);
  const std::vector starts{0, 1, 2, 4, 5, 6, 7};
  const std::vector columns{0, 1, 0, 1, 0, 1, 1};
  const std::vector<double> values{1, 1, 1, 0, 1, 1, 1};
  CHECK(detail::first_copies(SparseRows<double>(6, 2, starts.data(), columns.data(), values.data()), y, 3) == firsts);
}

TEST_CASE("the rules take sequences, as their trainer does") {
  std::vector<MatrixXd> X;
  std::vector<int> y;
  for (int i = 0; i < 12; ++i) {
    y.push_back(i % 2);
    X.emplace_back(support::noise(3 + i, 2, i).array() + 6 * y.back());
  }
  const auto model = fit(Minimax{.trainer = Knn{.k = 3, .metric = Dtw{}}}, X, y);
  CHECK((model.predict(X) == y && model.predict_one(X[1]) == 1));
}

TEST_CASE("minimax copes with classes of one and two rows") {
  const MatrixXd X = column({0, 1, 2, 3, 20, 21, 50});
  const std::vector y{0, 0, 0, 0, 1, 1, 2};
  CHECK(fit(Minimax{.trainer = Bayes{}}, X, y).predict(X) == y);
}

}  // namespace rules_test
