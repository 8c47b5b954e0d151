#include <discern/bayes/bayes.hpp>
#include <discern/core/batches.hpp>
#include <discern/io/csv.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/team.hpp"

namespace bayes_streams_test {

using namespace discern;
using Eigen::MatrixXd;

static_assert(StreamTrainer<Bayes<>> && StreamTrainer<Bayes<Multinomial>>);
static_assert(!StreamTrainer<Bayes<Parzen>> && !StreamTrainer<Bayes<GaussianMixture>>);

/// Unscaled, sorted by class with the last class first, and with a stray value.
support::Piece hard_wine(bool weighted) {
  const auto wine = read_csv(DISCERN_EXAMPLE_DATA "/wine.csv");
  support::Piece all{wine.X, detail::encode_labels(wine.y).codes};
  all.X(5, 12) = 4e4;
  all.X.col(3).head(59).setConstant(20);
  all.X(30, 3) = 21;
  for (int& label : all.y) {
    label = 2 - label;
    all.weights.push_back(0.25 + static_cast<double>(all.weights.size() % 5));
  }
  all.weights.resize(weighted ? all.y.size() : 0);
  return all;
}

template <class Trainer>
void check_same_everywhere(const Trainer& trainer, const support::Piece& all) {
  const MatrixXd expected = fit(trainer, all.X, all.y, {.weights = all.weights}).scores(all.X);
  const auto error = [&](const MatrixXd& found) {
    return ((found - expected).array().abs() / (1 + expected.array().abs())).maxCoeff<Eigen::PropagateNaN>();
  };
  for (const Index size : {1, 7, 100}) {
    const support::CountedSource source(support::in_batches(all.X, all.y, size, all.weights));
    CHECK(error(fit(trainer, source).scores(all.X)) < 1e-9);
    CHECK(source.passes() == 1);
  }
  const auto by_rank = support::fit_on_team(support::in_shares(all.X, all.y, {0, 1, 90}, all.weights), [&](auto& data) {
    return detail::make_model(trainer.train(data), std::vector{0, 1, 2}, data.features()).scores(all.X);
  });
  CHECK(error(by_rank[0]) < 1e-9);
  CHECK(by_rank[0] == by_rank[3]);
}

TEST_CASE("Bayes is the same from batches, read once, and from a team") {
  const support::Piece all = hard_wine(GENERATE(false, true));
  for (const Covariance form : {Covariance::full, Covariance::tied, Covariance::diagonal, Covariance::spherical}) {
    check_same_everywhere(Bayes{.density = Gaussian{form}}, all);
  }
  check_same_everywhere(Bayes{.density = Multinomial{}, .priors = {0.5, 0.2, 0.3}}, all);
}

TEST_CASE("skews and kurtoses have their worked values, from batches and in any unit") {
  const MatrixXd X = GENERATE(1e-140, 1.0, 1e140) * MatrixXd{{0, 5}, {0, 5}, {4, 5}, {0, 5}};
  const auto measure = [](const auto& data) { return overall_moments(data, Spread::tails); };
  for (const Moments& found : {measure(TrainingSet<double>{Samples<double>(X)}),
                               support::fit_on_team(support::in_shares(X, {}, {1, 3}), measure)[0]}) {
    CHECK(found.skews.isApprox(MatrixXd{{2 / std::sqrt(3.0), 0}}));
    CHECK(found.kurtoses.isApprox(MatrixXd{{7.0 / 3, 0}}));
  }
}

TEST_CASE("Bayes names bad priors and negative counts in batches") {
  const auto batches = support::in_batches(support::column({1, 2, -3}), {0, 1, 2}, 2);
  CHECK_THROWS_WITH(fit(Bayes{.priors = {0.5, 0.5}}, batches), mentions("2 priors for 3 classes"));
  CHECK_THROWS_WITH(fit(Bayes{.density = Multinomial{}}, batches), mentions("-3"));
}

}  // namespace bayes_streams_test
