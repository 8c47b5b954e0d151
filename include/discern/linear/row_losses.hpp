#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/team.hpp>
#include <discern/linear/descent.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// What the rows should score, and how much each counts. Both lists are filled up to whole blocks with zeros.
struct RowTargets {
  Index outputs;
  Buffer<double> targets;  ///< For one output -1 or 1, and for several the row's class.
  Buffer<double> weights;
};

/// The scores of a design's rows, and the sum of their losses with its derivatives. Sums are those of the whole team.
template <class Design>
class RowLosses {
 public:
  using Wide = Precise<Design>;
  using Weights = RowMatrix<Wide>;

  RowLosses(const Design& X, RowTargets rows, Team team)
      : X_(X),
        rows_(std::move(rows)),
        team_(std::move(team)),
        scores_(X.blocks() * block_size()),
        changes_(scores_.size()),
        slopes_(scores_.size()),
        curvatures_(scores_.size()) {
    clear_scores();
  }

  const Design& design() const { return X_; }
  const RowTargets& rows() const { return rows_; }
  const Team& team() const { return team_; }
  Index outputs() const { return rows_.outputs; }
  Index block_size() const { return outputs() * design_block_rows; }
  /// With one output, each row's score.
  std::span<const double> scores() const { return scores_; }
  std::span<const double> curvatures() const { return curvatures_; }

  void clear_scores() {
    for_each_block([&](Index block) {
      std::fill_n(&scores_[block * block_size()], block_size(), 0.0);
      std::fill_n(&changes_[block * block_size()], block_size(), 0.0);
    });
  }

  // See `descend`.

  void aim(const Weights& direction) {
    for_each_block([&](Index block) {
      double* changes = &changes_[block * block_size()];
      X_.with_block(block, [&](const auto& rows) { rows.multiply(direction.data(), outputs(), changes); });
    });
  }

  template <class Loss>
  LinePoint losses_at(const Loss& loss, double step) {
    scale_ = loss.scale();
    narrow_terms_.clear();
    std::vector<LinePoint> points(X_.blocks());
    for_each_block([&](Index block) {
      points[block] = dispatch([&](auto target) { return evaluate_loss(target, loss, loss_block(block), step); });
    });
    LinePoint total;
    for (const LinePoint& point : points) {
      total += point;
    }
    team_.merge(total);
    return total;
  }

  void move(double step) {
    for_each_block([&](Index block) {
      const Index at = block * block_size();
      RowVector<Wide>::Map(&scores_[at], block_size()) += step * Row<Wide>(&changes_[at], block_size());
    });
  }

  Weights loss_gradient() const { return transposed_times(slopes_); }

  /// The sums of the design's columns, weighted by each output's curvatures.
  Weights curvature_sums() const { return transposed_times(curvatures_); }

  Weights loss_hessian_diagonal() const {
    return sum_products([&](Index block, const auto& rows, double* out) {
      for (Index output = 0; output < outputs(); ++output) {
        rows.add_squares(&curvatures_[block * block_size() + output * design_block_rows], out + output, outputs());
      }
    });
  }

  Weights loss_hessian_times(const Weights& direction) {
    return sum_products([&](Index block, const auto& rows, double* out) {
      add_hessian_product(block, rows, direction.data(), hessian_terms().data(), scale_, out);
    });
  }

  /// The same in float, which is twice as fast, or nothing if it leaves the range of float. `size` is about the
  /// product of `direction` with the result.
  std::optional<Weights> rough_loss_hessian_times(const Weights& direction, double size) {
    if (narrow_terms_.empty()) {
      narrow_terms_.resize(scores_.size());
      for_each_block([&](Index block) {
        const Index at = block * block_size();
        dispatch([&](auto target) {
          narrow_loss_terms(target, &hessian_terms()[at], outputs(), scale_, &narrow_terms_[at]);
        });
      });
    }
    const double unit = std::sqrt(size / scale_);
    const auto factors = (direction / unit).template cast<float>().eval();
    Weights image = sum_products([&](Index block, const auto& wide, double* out) {
      wide.in_float(
          [&](const auto& rows) { add_hessian_product(block, rows, factors.data(), narrow_terms_.data(), 1, out); });
    });
    image *= unit * scale_;
    const double found = dot_weights(direction, image);
    return std::isfinite(found) && found > 1e-12 * size ? std::optional(std::move(image)) : std::nullopt;
  }

 private:
  const Buffer<double>& hessian_terms() const { return outputs() == 1 ? curvatures_ : slopes_; }

  template <Real Work>
  void add_hessian_product(Index block, const auto& rows, const Work* direction, const Work* terms, double c,
                           double* out) {
    const Scratch<Work> changes(block_size());
    if (block + 1 == X_.blocks()) {
      std::ranges::fill(changes.span(), Work{0});
    }
    rows.multiply(direction, outputs(), changes.data());
    dispatch([&](auto target) {
      apply_loss_hessian(target, loss_block(block), terms + block * block_size(), c, changes.data());
    });
    rows.add_transposed(changes.data(), outputs(), out);
  }

  LossBlock loss_block(Index block) {
    const Index first = block * design_block_rows;
    const Index at = block * block_size();
    return {first,        outputs(),     &rows_.targets[first], &rows_.weights[first],
            &scores_[at], &changes_[at], &slopes_[at],          &curvatures_[at]};
  }

  void for_each_block(FunctionRef<void(Index)> body) const {
    parallel_blocks(X_.blocks(), divide_up(64, outputs() * divide_up(X_.width(), 128)), [&](Index first, Index count) {
      for (Index block = first; block < first + count; ++block) {
        body(block);
      }
    });
  }

  template <class Add>
  Weights sum_products(const Add& add) const {
    Weights total = sum_over_blocks<Wide>(
        X_.blocks(), X_.product_cost() * outputs(), X_.width(), outputs(),
        [&](Index block, double* sums) { X_.with_block(block, [&](const auto& rows) { add(block, rows, sums); }); });
    team_.merge(total);
    return total;
  }

  Weights transposed_times(const Buffer<double>& lines) const {
    return sum_products([&](Index block, const auto& rows, double* out) {
      rows.add_transposed(&lines[block * block_size()], outputs(), out);
    });
  }

  const Design& X_;
  RowTargets rows_;
  Team team_;
  Buffer<double> scores_;
  Buffer<double> changes_;  ///< Of the scores, for a step of 1.
  Buffer<double> slopes_;
  Buffer<double> curvatures_;
  double scale_ = 1;            ///< Of the last loss.
  Buffer<float> narrow_terms_;  ///< `hessian_terms` over that scale, or empty until a product needs them.
};

}  // namespace discern::detail
