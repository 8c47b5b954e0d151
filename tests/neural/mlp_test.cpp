#include <discern/neural/mlp.hpp>
#include <numeric>
#include <vector>

#include "support/conformance.hpp"

namespace mlp_test {

using namespace discern;
using Eigen::MatrixXd;

const MatrixXd square{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
const std::vector exclusive_or{0, 1, 1, 0};

TEST_CASE("the multilayer perceptron conforms") {
  support::check_conformance(Mlp{.hidden = {8}, .learning_rate = 0.02, .max_epochs = 30});
  support::check_conformance<float>(
      Mlp{.hidden = {16, 5}, .activation = Activation::tanh, .learning_rate = 0.02, .max_epochs = 30});
}

TEST_CASE("a network learns XOR from four rows by default, whatever the seed") {
  CHECK(fit(Mlp{}, square, exclusive_or).predict(square) == exclusive_or);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const auto activation = seed % 2 == 0 ? Activation::relu : Activation::tanh;
    const auto model = fit(Mlp{.hidden = {16}, .activation = activation, .seed = seed}, square, exclusive_or);
    CHECK(model.predict(square) == exclusive_or);
    CHECK(model.probabilities(square).rowwise().maxCoeff().minCoeff() > 0.95);
    CHECK(model.report().converged);
  }
}

TEST_CASE("backpropagation agrees with finite differences") {
  const auto [X, y] = support::blobs(29, 50, 3, 0.3);
  TrainingSet<double> data{.X = Samples<double>(X), .y = y, .classes = 3, .weights = std::vector(29, 1.0)};
  data.weights[3] = 4.5;
  std::vector<Index> batch(29);
  std::iota(batch.begin(), batch.end(), 0);

  for (const auto activation : {Activation::relu, Activation::tanh}) {
    detail::Random random(1);
    auto network = detail::random_network(data, {48, 19}, activation, random);
    detail::Backpropagation<double> backpropagation(network, data, 29, 0.01);
    const auto objective = [&] { return backpropagation.propagate(batch) / 29 + backpropagation.penalty(); };
    std::vector<std::vector<double>> gradients;
    for (const auto& layer : network.layers) {
      gradients.emplace_back(layer.weights.features() * layer.weights.padded_points(), std::nan(""));
    }
    objective();
    backpropagation.for_each_gradient([&](const detail::GradientPiece<double>& piece) {
      std::ranges::copy(piece.values, gradients[piece.layer].begin() + piece.offset);
    });

    for (std::size_t number = 0; number < gradients.size(); ++number) {
      auto& weights = network.layers[number].weights;
      for (Index input = weights.features() - 1; input >= 0; input -= 2) {  // The bias first.
        const Index offset = weights.lane(random.below(weights.points())) - weights.lane(0) + 16 * input;
        double& weight = weights.panel(0)[offset];
        constexpr double nudge = 1e-6;
        weight += nudge;
        const double above = objective();
        weight -= 2 * nudge;
        const double below = objective();
        weight += nudge;
        CHECK(gradients[number][offset] == Approx((above - below) / (2 * nudge)).margin(1e-8));
      }
    }
  }
}

TEST_CASE("a network's first step of Adam moves each weight by the learning rate") {
  const TrainingSet<double> data{.X = Samples<double>(square), .y = {0, 0, 0, 1}, .classes = 2};
  detail::Random random(1);
  auto network = detail::random_network(data, {}, Activation::relu, random);
  const auto before = network.layers[0].weights;
  detail::Backpropagation<double> backpropagation(network, data, 4, 0);
  backpropagation.propagate(std::vector<Index>{0, 1, 2, 3});
  detail::Adam<double>(network, 0.25).step(backpropagation);
  for (const Index place : {0, 1, 16, 17, 32, 33}) {
    CHECK(std::abs(network.layers[0].weights.panel(0)[place] - before.panel(0)[place]) == Approx(0.25));
  }
}

TEST_CASE("a network needs no scaling of its features") {
  const auto [X, y] = support::blobs(90, 3, 3, 3);
  MatrixXd raw(90, 4);
  raw << 1e6 * X.col(0), 1e-6 * X.col(1), X.col(2).array() + 1e7, Eigen::VectorXd::Constant(90, 0.1);
  MatrixXd plain(90, 4);
  plain << X, Eigen::VectorXd::Zero(90);
  const Mlp trainer{.hidden = {8}, .max_epochs = 50};
  CHECK(fit(trainer, raw, y).scores(raw).isApprox(fit(trainer, plain, y).scores(plain), 1e-6));
}

TEST_CASE("a network large enough for threads has the same bits at any count") {
  const auto data = support::blobs(450, 60, 3, 1);
  const auto scores_with = [&](int threads) {
    return support::with_threads(
        threads, [&] { return fit(Mlp{.hidden = {300, 20}, .max_epochs = 2}, data.X, data.y).scores(data.X); });
  };
  CHECK((scores_with(1) == scores_with(3)));
}

TEST_CASE("a network reports a limit that stopped it") {
  const auto model = fit(Mlp{.hidden = {4}, .max_epochs = 7}, square, exclusive_or);
  CHECK((model.report().iterations == 7 && !model.report().converged));
  const Mlp tireless{.hidden = {}, .learning_rate = 0.1, .max_epochs = 900, .tolerance = 0};
  const Report report = fit(tireless, square, exclusive_or).report();
  CHECK(report.iterations == 900);
  CHECK(report.objective == Approx(std::log(2.0)).margin(1e-3));  // No line does better on XOR.
}

TEST_CASE("a network's bad options are named") {
  const auto train = [](const Mlp& trainer) { return fit(trainer, square, exclusive_or); };
  CHECK_THROWS_WITH(train({.hidden = {4, 0}}), mentions("0 units"));
  CHECK_THROWS_WITH(train({.l2 = -1}), mentions("l2 = -1"));
  CHECK_THROWS_WITH(train({.learning_rate = 0}), mentions("learning_rate = 0"));
  CHECK_THROWS_WITH(train({.learning_rate = 1e300}), mentions("diverged"));
  CHECK_THROWS_WITH(train({.batch_size = 0}), mentions("batch_size = 0"));
  CHECK_THROWS_WITH(train({.max_epochs = 0}), mentions("max_epochs = 0"));
  CHECK_THROWS_WITH(train({.tolerance = -1}), mentions("tolerance = -1"));
}

}  // namespace mlp_test
