#pragma once

#include <algorithm>
#include <discern/core/row_source.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/row_sample.hpp>
#include <discern/linear/secants.hpp>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace discern::detail {

/// Newton's method for logistic regression on rows that are read again for each point, with nothing kept for each.
///
/// A pass sums the exact loss and gradient, so the minimum is that of all rows. The step comes from `Newton` on a
/// sample, which the passes draw afresh for as long as the scores move far.
template <Real T>
class StreamedNewton {
 public:
  using Wide = Precise<T>;
  using Weights = RowMatrix<Wide>;

  /// It starts near the minimum of `sample`. `room` is that of a `RowSampler`.
  StreamedNewton(const TrainingStream<T>& data, const TrainingSet<T>& sample, LogLoss loss, Index room)
      : data_(data),
        loss_(loss),
        room_(room),
        center_(rough_center(sample.X)),
        secants_(std::clamp<Index>(room / (4 * (data.features() + 1) * planes_for(sample.classes)), 5, 100)) {
    sample_.emplace(sample, center_);
    sample_->newton.minimize(loss, {.tolerance = 1e-3, .iterations = 100, .reduction = 0.1});
    at_.weights = sample_->newton.weights();
    direction_.setZero(at_.weights.rows(), at_.weights.cols());
  }

  const Weights& weights() const { return at_.weights; }
  const Vector<T>& center() const { return center_; }

  Report minimize(NewtonLimits limits) {
    limits.flatness = 0.9;  // A pass is better spent on the next step.
    return descend(*this, at_, loss_, limits, data_.monitor);
  }

  // The members that `descend` calls.

  void aim(const Weights& direction) {
    direction_ = direction;
    former_gradient_ = gradient_;
  }

  /// One pass.
  LinePoint losses_at(const LogLoss& /*loss*/, double step) {
    sampler_.reset();
    if (scores_move_far_) {
      sampler_.emplace(data_.features(), room_);
    }
    gradient_.setZero(direction_.rows(), direction_.cols());
    point_ = {};
    const Weights diagonal = sample_->newton.loss_hessian_diagonal();
    const std::vector<double> totals = data_.class_weights();
    const Importance importance{(diagonal.array() + at_.penalty).inverse(),
                                0.3 * diagonal.bottomRows(1).transpose() / std::reduce(totals.begin(), totals.end())};
    data_.for_each_part([&](const TrainingSet<T>& part, Index /*first*/) { add_part_at(part, step, importance); });
    return point_;
  }

  void move(double step, double reach) {
    scores_move_far_ = reach > 0.5;
    trust_ = std::min(1.0, trust_ * (step == 1 ? 1.5 : step));
    Weights change = gradient_ - former_gradient_;
    penalized_weights(change) += at_.penalty * step * penalized_weights(direction_);
    secants_.add(step * direction_, std::move(change));
    constexpr double most_drift = 10;
    secants_.age(reach, most_drift);
  }

  const Weights& loss_gradient() const { return gradient_; }

  Weights rough_step(const Weights& descent, bool /*afresh*/) {
    if (sampler_) {
      sample_.reset();
      sample_.emplace(std::move(*sampler_).sample(positions(classes()), data_.monitor.silent()), center_);
    }
    if (scores_move_far_ && secants_.empty()) {
      return trust_ * sample_->newton.tilted_step_from(at_.weights, loss_, descent);
    }
    return secants_.solve(descent, [&](const Weights& rest) -> Weights {
      return trust_ * sample_->newton.step_from(at_.weights, loss_, rest);
    });
  }

  static Weights refined_step(const Weights& /*descent*/, Weights rough, const NewtonLimits& /*limits*/) {
    return rough;
  }

 private:
  struct Sample {
    Sample(const TrainingSet<T>& sample, const Vector<T>& center)
        : X(sample.X, center, Passes::many), newton(X, class_targets(sample, sample.classes), 1, sample.monitor) {}

    DenseDesign<T> X;
    Newton<DenseDesign<T>> newton;
  };

  /// A row's shares of the Hessian's diagonal, with the size of its slope in place of its curvature. A part of the mean
  /// curvature is added, which keeps far-off rows in the sample before their loss rises.
  struct Importance {
    Weights inverse_diagonal;
    Vector<Wide> added_curvatures;  ///< For each output, and a weight of 1.

    void measure(const DenseBlock<T>& rows, const LossBlock& terms, double* out) const {
      const ScratchRows<Wide> shares(terms.outputs, design_block_rows);
      rows.multiply_squares(inverse_diagonal.data(), terms.outputs, shares.data());
      const Rows<Wide> slopes(terms.slopes, terms.outputs, design_block_rows);
      for (Index output = 0; output < terms.outputs; ++output) {
        RowVector<Wide>::Map(out, design_block_rows) += shares.input().row(output).cwiseProduct(
            slopes.row(output).cwiseAbs() + added_curvatures(output) * Row<Wide>(terms.weights, design_block_rows));
      }
    }
  };

  int classes() const { return static_cast<int>(class_count(data_)); }

  void add_part_at(const TrainingSet<T>& part, double step, const Importance& importance) {
    const DenseDesign<T> X(part.X, center_);
    const RowTargets targets = class_targets(part, classes());
    const Index outputs = targets.outputs;
    std::vector<LinePoint> points(X.blocks());
    std::vector<double> importances(sampler_ ? targets.weights.size() : 0);
    const auto add = [&](Index block, double* sums) {
      const Index first = block * design_block_rows;
      const ScratchRows<double> lines(4, outputs * design_block_rows);
      const LossBlock terms{
          first,        outputs,     &targets.targets[first], &targets.weights[first], lines.row(0), lines.row(1),
          lines.row(2), lines.row(3)};
      X.with_block(block, [&](const auto& rows) {
        rows.multiply(at_.weights.data(), outputs, lines.row(0));
        rows.multiply(direction_.data(), outputs, lines.row(1));
        points[block] = dispatch([&](auto target) { return evaluate_loss(target, loss_, terms, step); });
        rows.add_transposed(terms.slopes, outputs, sums);
        if (sampler_) {
          importance.measure(rows, terms, &importances[first]);
        }
      });
    };
    gradient_ += sum_over_blocks<Wide>(X.blocks(), 3 * outputs * X.product_cost(), X.width(), outputs, add);
    for (const LinePoint& point : points) {
      point_ += point;
    }
    if (sampler_) {
      sampler_->offer(part, importances);
    }
  }

  const TrainingStream<T>& data_;
  LogLoss loss_;
  Index room_;
  Vector<T> center_;
  Iterate<Wide> at_{.weights = {}, .penalty = 1};
  Weights direction_;
  std::optional<Sample> sample_;
  Secants<Wide> secants_;
  double trust_ = 1;  ///< The share of the sample's step that is taken. One with too few rows overshoots.
  bool scores_move_far_ = true;
  Weights former_gradient_;
  // What the last pass found.
  LinePoint point_;
  Weights gradient_;
  std::optional<RowSampler<T>> sampler_;
};

}  // namespace discern::detail
