#pragma once

#include <algorithm>
#include <discern/core/function_ref.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/training_set.hpp>
#include <discern/neural/network.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace discern::detail {

/// Consecutive packed weights of one layer, with the objective's derivative for each.
template <Real T>
struct GradientPiece {
  Index layer;
  Index offset;  ///< From the start of the layer's first panel.
  std::span<const T> values;
};

/// The gradient of a network's objective, the weighted mean cross-entropy plus `l2` / 2 times the squared weights.
///
/// The threads share the rows on the way through the network, and the weights when the gradient is summed. No sum is
/// ever split between them, and the whole gradient is never stored.
template <Real T>
class Backpropagation {
 public:
  Backpropagation(const Network<T>& network, const TrainingSet<T>& data, Index batch_size, double l2)
      : network_(network),
        data_(data),
        l2_(l2),
        width_(network.width()),
        signals_(batch_size * width_),
        errors_(batch_size * width_, T{0}),
        losses_(batch_size) {
    const std::vector<double> totals = data.class_weights();
    mean_weight_ = std::accumulate(totals.begin(), totals.end(), 0.0) / static_cast<double>(data.rows());
    for (Index number = 0; number < std::ssize(network.layers); ++number) {
      const DenseLayer<T>& layer = network.layers[number];
      transposed_.emplace_back(number == 0 ? 0 : layer.inputs(), layer.units());
      for (Index first = 0; first < layer.weights.features(); first += slab_inputs) {
        slabs_.push_back({number, first, std::min(slab_inputs, layer.weights.features() - first)});
      }
    }
    for (const Slab& slab : slabs_) {
      transpose(slab);
    }
  }

  /// Sends the listed rows forward and their errors back. Returns their summed cross-entropy, with weights of mean 1.
  double propagate(std::span<const Index> batch) {
    rows_ = std::ssize(batch);
    share(divide_up(rows_, network_block_rows), [&](Index block) {
      const Index first = block * network_block_rows;
      const Index count = std::min(network_block_rows, rows_ - first);
      forward(batch.subspan(first, count), first);
      backward(first, count);
    });
    return std::accumulate(losses_.begin(), losses_.begin() + rows_, 0.0);
  }

  /// Hands over the gradient on the last batch, in parallel. `use` may change the weights of the piece that it gets.
  void for_each_gradient(FunctionRef<void(const GradientPiece<T>&)> use) {
    share(std::ssize(slabs_), [&](Index number) {
      const Slab& slab = slabs_[number];
      const DenseLayer<T>& layer = network_.layers[slab.layer];
      const RowOperand<T> inputs{signals_.data() + layer.input_offset + slab.first, slab.count, 1, width_};
      const PanelOperand<T> errors{errors_.data() + layer.output_offset(), layer.weights.panels(), rows_, panel_width,
                                   width_};
      const Index penalized = std::min(slab.count, layer.inputs() - slab.first) * panel_width;
      const Scratch<T> gradient(slab.count * panel_width);
      for (Index panel = 0; panel < errors.panels; ++panel) {
        const Index offset = (panel * layer.weights.features() + slab.first) * panel_width;
        fill_tiles(Dot{}, inputs, errors.slice(panel, 1), TileOutput<T>{gradient.data(), panel_width});
        RowVector<T>::Map(gradient.data(), penalized) +=
            static_cast<T>(l2_) * Row<T>(layer.weights.panel(0) + offset, penalized);
        use({slab.layer, offset, gradient.span()});
      }
      transpose(slab);
    });
  }

  /// The objective's second term. Biases are free.
  double penalty() const {
    double squares = 0;
    for (const DenseLayer<T>& layer : network_.layers) {
      for (Index panel = 0; panel < layer.weights.panels(); ++panel) {
        squares +=
            Row<T>(layer.weights.panel(panel), layer.inputs() * panel_width).template cast<double>().squaredNorm();
      }
    }
    return l2_ / 2 * squares;
  }

 private:
  /// The weights from some inputs of a layer to all its units.
  struct Slab {
    Index layer;
    Index first;
    Index count;
  };
  static constexpr Index slab_inputs = 48;

  /// A parallel loop. Threads that share a step pass its weights between their caches, so it must be longer than most.
  void share(Index count, FunctionRef<void(Index)> body) const {
    parallel_for(count, rows_ * network_.size() / (16 * count), body);
  }

  /// Leaves the rows' signals, losses and last layer's errors at the positions from `first`.
  void forward(std::span<const Index> rows, Index first) {
    const DenseLayer<T>& last = network_.layers.back();
    const ScratchRows<T> samples(std::ssize(rows), data_.features());
    const ScratchRows<T> outputs(std::ssize(rows), last.units());
    data_.X.gather_rows(rows, samples.data());
    network_.forward(samples.input(), &signals_[first * width_], outputs.output());
    T log_sums[network_block_rows];
    softmax_rows(outputs.output(), last.units(), log_sums);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const int label = data_.y[rows[i]];
      const double weight = data_.weight(rows[i]) / mean_weight_;
      const Index place = (first + i) * width_ + last.output_offset();
      losses_[first + i] = weight * (log_sums[i] - signals_[place + label]);
      outputs.row(i)[label] -= 1;
      const auto share_of_batch = static_cast<T>(weight / static_cast<double>(rows_));
      RowVector<T>::Map(&errors_[place], last.units()) = share_of_batch * outputs.input().row(i);
    }
  }

  void backward(Index first, Index count) {
    dispatch([&](auto target) {
      for (Index number = std::ssize(network_.layers) - 1; number > 0; --number) {
        const DenseLayer<T>& layer = network_.layers[number];
        const Index corner = first * width_ + layer.input_offset;
        fill_tiles(target, Dot{}, RowOperand<T>{&errors_[first * width_ + layer.output_offset()], count, width_},
                   transposed_[number].operand(), TileOutput<T>{&errors_[corner], width_});
        for (Index place = corner; place < corner + count * width_; place += width_) {
          scale_by_slopes(target, network_.activation, &signals_[place], &errors_[place],
                          transposed_[number].padded_points());
        }
      }
    });
  }

  void transpose(const Slab& slab) {
    const Panels<T>& weights = network_.layers[slab.layer].weights;
    Panels<T>& transposed = transposed_[slab.layer];
    const Index end = std::min(slab.first + slab.count, transposed.points());
    for (Index first = slab.first; first < end; first += panel_width) {
      const Index count = std::min(panel_width, end - first);
      T* to = transposed.panel(first / panel_width);
      for (Index unit = 0; unit < weights.points(); ++unit, to += panel_width) {
        const T* from = weights.lane(unit) + first * panel_width;
        for (Index i = 0; i < count; ++i) {
          to[i] = from[i * panel_width];
        }
      }
    }
  }

  const Network<T>& network_;
  const TrainingSet<T>& data_;
  double l2_;
  double mean_weight_ = 1;
  Index width_;
  Index rows_ = 0;  ///< Of the last batch.
  Buffer<T> signals_;
  Buffer<T> errors_;  ///< The derivative by each unit's sum, where `signals_` has its output. Spare lanes hold zeros.
  std::vector<double> losses_;
  std::vector<Panels<T>> transposed_;  ///< The weights with one point for each input. The first layer needs none.
  std::vector<Slab> slabs_;
};

}  // namespace discern::detail
