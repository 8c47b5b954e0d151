#include <discern/bayes/bayes.hpp>

#include "support/data.hpp"
#include "support/records.hpp"

namespace bayes_saving_test {

using namespace discern;
using support::check_record;

TEST_CASE("Bayes comes back from its record bit for bit, with every density") {
  auto [X, y] = support::blobs(60, 5, 3, 1);
  X = X.cwiseAbs();
  X.col(2).setConstant(7);
  const Eigen::MatrixXd Q = support::noise(9, 5).cwiseAbs();
  for (const Covariance form : {Covariance::full, Covariance::tied, Covariance::diagonal, Covariance::spherical}) {
    const auto model = fit(Bayes{.density = Gaussian{form}, .priors = {0.3, 0, 0.7}}, X, y);
    CHECK(check_record(model, Q).priors() == model.priors());
    check_record(fit(Bayes{.density = Gaussian{form}}, Eigen::MatrixXf(X.cast<float>()), y), Q);
    const auto modes = fit(Bayes{.density = GaussianMixture{.components = 2, .covariance = form}}, X, y);
    CHECK(check_record(modes, Q).components() == modes.components());
  }
  check_record(fit(Bayes{.density = Multinomial{}}, X, y), Q);
  const auto windows = fit(Bayes{.density = Parzen{}}, X, y);
  CHECK(check_record(windows, Q).bandwidths() == windows.bandwidths());
}

TEST_CASE("a record of Bayes with impossible values is refused") {
  const auto model = fit(Bayes{.density = Multinomial{}}, support::column({1, 2}), std::vector{0, 1});
  const auto record = [](const Eigen::Vector2d& priors, const Eigen::RowVector2d& logs) {
    return detail::bytes_of("Bayes: multinomial", priors, logs);
  };
  CHECK(support::from_record(record({0.5, 0.5}, {-1, 0}), model).predict(support::column({1})) == std::vector{1});
  CHECK_THROWS_WITH(support::from_record(record({1.5, -0.5}, {-1, 0}), model), mentions("priors"));
  CHECK_THROWS_WITH(support::from_record(record({0.5, 0.5}, {1, 0}), model), mentions("positive"));
}

}  // namespace bayes_saving_test
