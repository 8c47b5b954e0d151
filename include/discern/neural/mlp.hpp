#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/core/fit.hpp>
#include <discern/core/random.hpp>
#include <discern/neural/backpropagation.hpp>
#include <discern/neural/network.hpp>
#include <discern/simd/moments.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// Moves a network's weights against the gradient, each at a rate of its own.
template <Real T>
class Adam {
 public:
  Adam(Network<T>& network, double learning_rate) : network_(network), learning_rate_(learning_rate) {
    for (const DenseLayer<T>& layer : network.layers) {
      means_.emplace_back(layer.weights.features() * layer.weights.padded_points(), T{0});
    }
    squares_ = means_;
  }

  void step(Backpropagation<T>& gradient) {
    ++steps_;
    const AdamStep step{learning_rate_ * std::sqrt(1 - std::pow(AdamStep::square_decay, steps_)) /
                        (1 - std::pow(AdamStep::mean_decay, steps_))};
    gradient.for_each_gradient([&](const GradientPiece<T>& piece) {
      dispatch([&](auto target) {
        adam_update(target, step, piece.values.data(), &means_[piece.layer][piece.offset],
                    &squares_[piece.layer][piece.offset], network_.layers[piece.layer].weights.panel(0) + piece.offset,
                    std::ssize(piece.values));
      });
    });
  }

 private:
  Network<T>& network_;
  double learning_rate_;
  double steps_ = 0;
  std::vector<Buffer<T>> means_;
  std::vector<Buffer<T>> squares_;
};

/// A network that standardises the features of `data`, with He's random weights for ReLU and Glorot's otherwise.
template <Real T>
Network<T> random_network(const TrainingSet<T>& data, std::vector<int> units, Activation activation, Random& random) {
  const Moments moments = overall_moments(data, Spread::diagonal);
  Network<T> network{moments.means.cast<T>(), inverse_roots(moments.variances).template cast<T>(), activation};
  units.push_back(data.classes);
  Index inputs = data.features();
  for (const int& outputs : units) {
    const bool rectified = activation == Activation::relu && &outputs != &units.back();
    const double limit = std::sqrt(6.0 / static_cast<double>(rectified ? inputs : inputs + outputs));
    Matrix<T> weights(outputs, inputs + 1);
    std::generate_n(weights.data(), weights.size(), [&] { return static_cast<T>(limit * (2 * random.uniform() - 1)); });
    network.add_layer(weights);
    inputs = outputs;
  }
  return network;
}

/// The cross-entropy of a model that knows only how common each class is.
inline double prior_entropy(const std::vector<double>& class_weights) {
  const double total = std::accumulate(class_weights.begin(), class_weights.end(), 0.0);
  double entropy = 0;
  for (const double weight : class_weights) {
    entropy -= weight / total * std::log(weight / total);
  }
  return entropy;
}

}  // namespace detail

/// A multilayer perceptron with a softmax output, trained by Adam on shuffled batches.
///
/// It minimises the weighted mean cross-entropy plus `l2` / 2 times the squared weights, on features that it
/// standardises itself. An epoch takes O(n w) for w weights, and a prediction O(w).
///
/// Training runs in rounds: an epoch, or as many epochs as make 100 steps, so that few rows still get enough steps. It
/// has converged when five rounds in a row gain less than `tolerance`.
struct Mlp {
  std::vector<int> hidden{128};              ///< The units of each hidden layer.
  Activation activation = Activation::relu;  ///< Of the hidden units.
  double l2 = 1e-4;                          ///< More gives a smoother boundary.
  double learning_rate = 1e-3;               ///< About the furthest that a weight moves in one step.
  Index batch_size = 200;                    ///< The rows of one step.
  std::optional<Index> max_epochs{};         ///< By default, 100 rounds.
  double tolerance = 2e-3;                   ///< Relative to the entropy of the labels. With 0, every epoch runs.
  std::uint64_t seed = 0;                    ///< Of the first weights and the order of the rows.

  template <Real Scalar>
  MlpScorer<Scalar> train(const TrainingSet<Scalar>& data) const {
    check_options();
    data.require_two_classes("Mlp");
    if (!data.X.is_contiguous()) {  // Batches gather rows at random, which would cost a cache line for each value.
      return train(detail::with_contiguous_rows(data));
    }
    detail::Random random(seed);
    detail::Network<Scalar> network = detail::random_network(data, hidden, activation, random);
    const Report report = descend(network, data, random);
    return {std::move(network), report};
  }

 private:
  static constexpr Index round_steps = 100;
  static constexpr Index default_rounds = 100;
  static constexpr int patience = 5;

  void check_options() const {
    using detail::require;
    for (const int units : hidden) {
      require(units > 0, "Mlp: a hidden layer has ", units, " units, but needs at least 1");
    }
    require(std::isfinite(l2) && l2 >= 0, "Mlp: l2 = ", l2, ", but it must be finite and not negative");
    require(std::isfinite(learning_rate) && learning_rate > 0, "Mlp: learning_rate = ", learning_rate,
            ", but it must be finite and positive");
    require(batch_size > 0, "Mlp: batch_size = ", batch_size, ", but it must be at least 1");
    require(max_epochs.value_or(1) > 0, "Mlp: max_epochs = ", max_epochs.value_or(1), ", but it must be at least 1");
    require(tolerance >= 0, "Mlp: tolerance = ", tolerance, ", but it must not be negative");
  }

  template <Real Scalar>
  Report descend(detail::Network<Scalar>& network, const TrainingSet<Scalar>& data, detail::Random& random) const {
    const Index rows = data.rows();
    const Index batch = std::min(batch_size, rows);
    detail::Backpropagation<Scalar> gradient(network, data, batch, l2);
    detail::Adam<Scalar> adam(network, learning_rate);
    std::vector<Index> order(rows);
    std::iota(order.begin(), order.end(), 0);
    const auto run_epoch = [&] {
      random.shuffle(std::span(order));
      double loss = 0;
      for (Index first = 0; first < rows; first += batch) {
        data.monitor.check_stop();
        loss += gradient.propagate(std::span(order).subspan(first, std::min(batch, rows - first)));
        adam.step(gradient);
      }
      return loss / static_cast<double>(rows);
    };

    const Index round_epochs = detail::divide_up(round_steps, detail::divide_up(rows, batch));
    const Index limit = max_epochs.value_or(default_rounds * round_epochs);
    const double least_gain = tolerance * detail::prior_entropy(data.class_weights());
    double best = detail::infinity<double>;
    Report report;
    for (int idle_rounds = 0; report.iterations < limit && !report.converged;) {
      const Index epochs = std::min(round_epochs, limit - report.iterations);
      double loss = 0;
      for (Index epoch = 0; epoch < epochs; ++epoch) {
        loss += run_epoch();
        data.monitor.update({.stage = "epochs", .done = ++report.iterations, .total = limit});
      }
      report.objective = loss / static_cast<double>(epochs) + gradient.penalty();
      detail::require(std::isfinite(report.objective), "Mlp: training diverged with learning_rate = ", learning_rate,
                      ": lower it");
      if (report.objective < best - least_gain) {
        best = report.objective;
        idle_rounds = 0;
      } else {
        report.converged = ++idle_rounds == patience && tolerance > 0;
      }
    }
    return report;
  }
};

}  // namespace discern
