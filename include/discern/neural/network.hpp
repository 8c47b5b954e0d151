#pragma once

#include <algorithm>
#include <discern/core/archive.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/progress.hpp>
#include <discern/simd/softmax.hpp>
#include <discern/simd/tile.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// What a hidden unit does to its weighted sum.
enum class Activation { relu, tanh };

namespace detail {

/// The constants of one step of Adam (Kingma and Ba, 2015).
struct AdamStep {
  static constexpr double mean_decay = 0.9;
  static constexpr double square_decay = 0.999;
  double size;  ///< The learning rate, corrected for running means that start at zero.
};

}  // namespace detail
}  // namespace discern

#define DISCERN_KERNELS "discern/neural/kernels.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {
namespace detail {

/// Rows that make whole tiles on every target.
inline constexpr Index network_block_rows = 24;

/// A fully connected layer, and its place in a sample's row of signals.
template <Real T>
struct DenseLayer {
  Panels<T> weights;  ///< One point for each unit. The last feature is the bias, whose input is always 1.
  Index input_offset;

  Index inputs() const { return weights.features() - 1; }
  Index units() const { return weights.points(); }
  Index output_offset() const { return input_offset + round_up(weights.features(), panel_width); }
};

/// The layers of a perceptron, and the forward pass through them.
///
/// A sample's signals share one row: its standardised features, then the outputs of each layer in turn.
template <Real T>
struct Network {
  RowVector<T> means;
  RowVector<T> scales;
  Activation activation;
  std::vector<DenseLayer<T>> layers{};

  /// Appends a layer, from one row for each unit with the bias last.
  void add_layer(const Matrix<T>& weights) {
    layers.push_back({Panels<T>(weights), layers.empty() ? 0 : layers.back().output_offset()});
  }

  /// The packed weights: the multiply-adds that a sample takes.
  Index size() const {
    Index count = 0;
    for (const DenseLayer<T>& layer : layers) {
      count += layer.weights.features() * layer.weights.padded_points();
    }
    return count;
  }

  /// The length of a row of signals: an odd number of panels, so that a column spreads over all sets of the cache.
  Index width() const { return (layers.back().output_offset() + layers.back().weights.padded_points()) | panel_width; }

  /// Fills a row of `signals` for each sample, and copies out the last layer's sums.
  void forward(Rows<T> rows, T* signals, OutputRows<T> logits) const {
    const Index stride = width();
    dispatch([&](auto target) {
      for (Index row = 0; row < rows.rows(); ++row) {
        standardize_inputs(target, row_of(rows, row).data(), means.data(), scales.data(), rows.cols(),
                           signals + row * stride);
      }
      for (const DenseLayer<T>& layer : layers) {
        T* const inputs = signals + layer.input_offset;
        for (Index row = 0; row < rows.rows(); ++row) {
          if (&layer != &layers.front()) {
            activate_units(target, activation, inputs + row * stride, round_up(layer.inputs(), panel_width));
          }
          inputs[row * stride + layer.inputs()] = 1;
        }
        fill_tiles(target, Dot{}, RowOperand<T>{inputs, rows.rows(), stride}, layer.weights.operand(),
                   TileOutput<T>{signals + layer.output_offset(), stride});
      }
    });
    logits = Rows<T>(signals, rows.rows(), stride).middleCols(layers.back().output_offset(), logits.cols());
  }
};

}  // namespace detail

/// A fitted multilayer perceptron. Its scores are the logits: the last layer's sums, before the softmax.
template <Real T>
class MlpScorer {
 public:
  using Scalar = T;

  MlpScorer(detail::Network<T> network, const Report& report) : network_(std::move(network)), report_(report) {}

  /// The epochs that ran, and the objective over the last round of them.
  const Report& report() const { return report_; }

  Index block_rows() const { return 4 * detail::network_block_rows; }
  Index row_work() const { return network_.size(); }

  void score_block(Rows<T> rows, OutputRows<T> scores) const {
    const detail::Scratch<T> signals(rows.rows() * network_.width());
    network_.forward(rows, signals.data(), scores);
  }

  void probability_block(Rows<T> rows, OutputRows<T> probabilities) const {
    score_block(rows, probabilities);
    detail::softmax_rows(probabilities);
  }

  static std::string_view kind() { return "multilayer perceptron"; }
  void write_to(Writer& out) const {
    out.put(network_.means, network_.scales, network_.activation, std::ssize(network_.layers));
    for (const detail::DenseLayer<T>& layer : network_.layers) {
      out.put(layer.weights.unpacked());
    }
    out.put(report_);
  }
  static MlpScorer read_from(Reader& in, Shape shape) {
    detail::Network<T> network{in.matrix<RowVector<T>>(1, shape.features, "a feature's mean"),
                               in.matrix<RowVector<T>>(1, shape.features, "a feature's scale"),
                               in.between(Activation::relu, Activation::tanh, "the activation")};
    for (Index left = in.between<Index>(1, in.remaining(), "the number of layers"); left > 0; --left) {
      const Index inputs = network.layers.empty() ? shape.features : network.layers.back().units();
      network.add_layer(in.matrix<Matrix<T>>(left == 1 ? shape.classes : Reader::any, inputs + 1, "a layer"));
    }
    return {std::move(network), in.get<Report>()};
  }

 private:
  detail::Network<T> network_;
  Report report_;
};

}  // namespace discern
