#pragma once

#include <cmath>
#include <discern/clustering/gaussians.hpp>
#include <discern/clustering/log_densities.hpp>
#include <discern/clustering/set_bits.hpp>
#include <discern/core/memory.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// Log densities of Gaussians with full covariances, leaving out those whose responsibility is below rounding.
///
/// The squared Mahalanobis distance is a sum over the features, and its first quarter costs a sixteenth of the whole.
/// That part bounds the density from above. So each sample is measured in full against the Gaussian that is likeliest
/// by the first features, and then only against those whose bound comes near that value.
template <Real T>
class DensityScreen {
  using Double = Precise<T>;

 public:
  static bool suits(const Gaussians<Double>& gaussians) {
    return gaussians.form == Covariance::full && gaussians.count() >= 4 && gaussians.features() >= 24;
  }

  DensityScreen(const Gaussians<Double>& gaussians, const LogDensities<T>& whole) : head_(first_features(gaussians)) {
    for (Index i = 0; i < gaussians.count(); ++i) {
      allowances_.push_back(whole.peak(i) - head_.peak(i) -
                            static_cast<T>(std::log(epsilon<T> * gaussians.weights(i))));
    }
  }

  /// Does what `whole.by_gaussian` does, with minus infinity for what is left out. Returns the pairs that it measured.
  Index by_gaussian(const LogDensities<T>& whole, Rows<T> rows, OutputRows<T> out) const {
    using Line = Eigen::Map<Eigen::Array<T, 1, Eigen::Dynamic>>;
    const ScratchRows<T> heads(out.rows(), out.cols());
    const ScratchRows<T> lines(2, out.cols());
    const Scratch<int> list(round_up(rows.rows(), panel_width));
    head_.by_gaussian(rows, heads.output());
    out.setConstant(-infinity<T>);
    Line best(lines.row(0), rows.rows());
    Line excess(lines.row(1), rows.rows());
    Index measured = 0;
    // Measures the pairs whose head, plus an allowance, reaches the best of `values`, unless they have been already.
    const auto measure = [&](OutputRows<T> values, bool with_allowances) {
      best.setConstant(-infinity<T>);
      for (Index i = 0; i < out.rows(); ++i) {
        best = best.max(Line(&values(i, 0), rows.rows()));
      }
      for (Index i = 0; i < out.rows(); ++i) {
        excess = Line(heads.row(i), rows.rows()) + (with_allowances ? allowances_[i] : 0) - best;
        const std::span<const int> chosen = list_at_least(excess.data(), rows.rows(), T{0}, list.data());
        whole.by_list(i, rows, chosen, &out(i, 0));
        for (const int row : chosen) {
          heads.row(i)[row] = -infinity<T>;
        }
        measured += std::ssize(chosen);
      }
    };
    measure(heads.output(), false);
    measure(out, true);
    return measured;
  }

 private:
  static Gaussians<Double> first_features(const Gaussians<Double>& gaussians) {
    const Index size = round_up(gaussians.features() / 4, strip_tile_rows);
    Gaussians<Double> head{gaussians.form, gaussians.weights, gaussians.means.leftCols(size),
                           gaussians.scales.leftCols(size)};
    for (const RowMatrix<Double>& W : gaussians.whitenings) {
      head.whitenings.emplace_back(W.topLeftCorner(size, size));
    }
    return head;
  }

  LogDensities<T> head_;
  /// What turns a head into the bound, plus how far below the best a Gaussian still counts.
  std::vector<T> allowances_;
};

}  // namespace discern::detail
