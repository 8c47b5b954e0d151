#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/gaussians.hpp>
#include <discern/core/memory.hpp>
#include <discern/simd/gather.hpp>
#include <discern/simd/scatter.hpp>
#include <numbers>
#include <span>
#include <vector>

/// \file
/// ln(weight x density) of each of a set of Gaussians, for mixtures and for Bayes. It is computed from each sample's
/// difference to each mean, so it keeps its digits wherever the data lies.

namespace discern::detail {

/// What the kernels read.
template <Real T>
struct GaussianTables {
  Standardizers<T> units;
  /// For full covariances, the whitening of the standardized features: bands of four rows, each stored by column.
  std::vector<Buffer<T>> triangles;
  std::vector<T> peaks;  ///< The values at the means.
};

/// The rows of a triangle that do not make a whole band come first, where rows are shortest.
constexpr Index first_band_depth(Index features) { return (features - 1) % strip_tile_rows + 1; }

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/log_densities.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

template <Real T>
class LogDensities {
  using Double = Precise<T>;

 public:
  /// Values are given less `level()`, which may be too large to add in float.
  explicit LogDensities(const Gaussians<Double>& gaussians) {
    const Vector<Double> peaks = log_peaks(gaussians);
    level_ = peaks.maxCoeff();
    for (const double peak : peaks) {
      tables_.peaks.push_back(static_cast<T>(peak - level_));
    }
    if (gaussians.form == Covariance::tied) {
      project(gaussians, gaussians.whitenings[0]);
      return;
    }
    tables_.units = {gaussians.means, gaussians.scales};
    tables_.triangles.resize(gaussians.whitenings.size());
    parallel_for(std::ssize(tables_.triangles), 32 * gaussians.features() * gaussians.features(),
                 [&](Index i) { tables_.triangles[i] = packed_triangle(gaussians.whitenings[i]); });
  }

  /// Makes tied Gaussians look only at `projection` x, in which they have unit variance.
  void project(const Gaussians<Double>& gaussians, const RowMatrix<Double>& projection) {
    origin_ = (gaussians.means.array().colwise() * gaussians.weights.array()).colwise().sum().template cast<T>();
    projection_ = Panels<T>(projection);
    RowMatrix<Double> means(gaussians.count(), projection.rows());
    for (Index i = 0; i < means.rows(); ++i) {
      const RowVector<Double> offset = gaussians.means.row(i) - origin_.template cast<double>();
      for (Index j = 0; j < means.cols(); ++j) {
        means(i, j) = projection.row(j).dot(offset);
      }
    }
    tables_.units = {means, RowMatrix<Double>::Ones(1, means.cols())};
  }

  Index count() const { return std::ssize(tables_.peaks); }
  /// The multiply-adds for one sample.
  Index row_work() const {
    const Index features = tables_.units.features;
    return (origin_.size() + count() * (tables_.triangles.empty() ? 2 : 2 + features / 2)) * features + 64 * count();
  }
  double level() const { return level_; }
  T peak(Index number) const { return tables_.peaks[number]; }

  /// Fills one row of `out` for each Gaussian and one column for each sample. Its width is a multiple of
  /// `panel_width`, and the spare columns hold no meaning.
  void by_gaussian(Rows<T> rows, OutputRows<T> out) const {
    const auto fill = [&](const RowOperand<T>& samples) {
      dispatch([&](auto target) { fill_log_densities(target, tables_, samples, out.data(), out.cols()); });
    };
    if (origin_.size() == 0) {
      fill(row_operand(rows));
      return;
    }
    const ScratchRows<T> centered(rows.rows(), rows.cols());
    const ScratchRows<T> projected(rows.rows(), projection_.padded_points());
    centered.output() = rows.rowwise() - origin_;
    fill_tiles(Dot{}, row_operand(centered.input()), projection_.operand(),
               {projected.data(), projection_.padded_points()});
    fill(row_operand(projected.input()));
  }

  /// Writes the value of one Gaussian with a full covariance to `out[i]`, for each listed row i.
  void by_list(Index number, Rows<T> rows, std::span<const int> list, T* out) const {
    dispatch([&](auto target) { fill_listed_log_densities(target, tables_, number, row_operand(rows), list, out); });
  }

  /// Fills one row of `out` for each sample and one column for each Gaussian.
  void by_sample(Rows<T> rows, OutputRows<T> out) const {
    const ScratchRows<T> values(count(), round_up(rows.rows(), panel_width));
    by_gaussian(rows, values.output());
    out = values.input().leftCols(rows.rows()).transpose();
  }

 private:
  static Vector<Double> log_peaks(const Gaussians<Double>& gaussians) {
    Vector<Double> peaks(gaussians.count());
    for (Index i = 0; i < peaks.size(); ++i) {
      peaks(i) = std::log(gaussians.weights(i));
      for (const double scale : gaussians.scales.row(i)) {
        peaks(i) += scale > 0 ? std::log(scale * std::numbers::inv_sqrtpi / std::numbers::sqrt2) : 0;
      }
    }
    return peaks;
  }

  static Buffer<T> packed_triangle(const RowMatrix<Double>& W) {
    const Index size = W.rows();
    const Index bands = divide_up(size, strip_tile_rows);
    Vector<Double> deviations = W.diagonal();
    for (double& value : deviations) {
      value = value > 0 ? 1 / value : 0;
    }
    Buffer<T> packed(strip_tile_rows * bands * (first_band_depth(size) + size) / 2);
    T* next = packed.data();
    for (Index depth = first_band_depth(size); depth <= size; depth += strip_tile_rows) {
      for (Index j = 0; j < depth; ++j) {
        for (Index row = depth - strip_tile_rows; row < depth; ++row) {
          *next++ = row < 0 ? 0 : static_cast<T>(W(row, j) * deviations(j));
        }
      }
    }
    return packed;
  }

  GaussianTables<T> tables_;
  double level_ = 0;
  // Tied Gaussians whiten a sample once, around a common origin.
  RowVector<T> origin_;
  Panels<T> projection_;
};

}  // namespace discern::detail
