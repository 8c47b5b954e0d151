#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/samples.hpp>
#include <discern/indexes/projection.hpp>
#include <discern/indexes/stored_rows.hpp>
#include <discern/metrics/cosine.hpp>
#include <discern/metrics/mahalanobis.hpp>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

namespace discern {

/// A metric that is the Euclidean distance, or grows with it, once the rows are transformed.
template <class M>
concept EuclideanLikeMetric = std::same_as<M, Euclidean> || std::same_as<M, Mahalanobis> || std::same_as<M, Cosine>;

namespace detail {

/// Maps rows to images in float whose Euclidean distances are no larger than the metric's, but for rounding.
///
/// An image is the row, scaled to length 1 for the cosine; less a centre; whitened for Mahalanobis; clamped, so that
/// squares stay in range; and, once `project` is called, projected.
template <Real T, EuclideanLikeMetric M>
class Embedding {
 public:
  Embedding(const Samples<T>& points, M metric) : metric_(std::move(metric)), center_(points.cols()) {
    // The median of medians of a few rows, three at a time, which outliers do not move.
    RowMatrix<T> few = evenly_spaced(points, 81);
    for (Index row = 0; row < few.rows(); ++row) {
      few.row(row) /= static_cast<T>(length_to_remove(Row<T>(&few(row, 0), few.cols())));
    }
    T* const values = few.data();
    for (Index third = few.size() / 3; third >= few.cols(); third /= 3) {
      for (Index i = 0; i < third; ++i) {
        const T a = values[i];
        const T b = values[third + i];
        values[i] = std::max(std::min(a, b), std::min(std::max(a, b), values[2 * third + i]));
      }
    }
    std::transform(values, values + few.cols(), center_.data(),
                   [](T value) { return std::isfinite(value) ? value : 0; });
  }

  /// How many equally wide directions would spread the images as evenly: 1 over the mean squared cosine of a few pairs.
  double effective_directions(const Samples<T>& points) const {
    const RowMatrix<T> sample = evenly_spaced(points, std::min<Index>(points.rows(), 32));
    RowMatrix<Single<T>> images(sample.rows(), coordinates());
    apply(Rows<T>(sample.data(), sample.rows(), sample.cols()), images.data(), nullptr);
    double squares = 0;
    for (Index i = 0; i < sample.rows(); ++i) {
      images.row(i).normalize();
      for (Index j = 0; j < i; ++j) {
        const double cosine = images.row(i).dot(images.row(j));
        squares += cosine * cosine;
      }
    }
    return static_cast<double>(sample.rows() * (sample.rows() - 1)) / 2 / squares;
  }

  /// From now on keeps only `directions` coordinates. Returns the share of the variance that they hold.
  double project(const Samples<T>& points, Index directions, const Monitor& monitor) {
    const Index count = std::min(points.rows(), std::clamp<Index>(points.rows() / 16, 3 * directions, 1536));
    const RowMatrix<T> sample = evenly_spaced(points, count);
    const auto images = apply(Samples<T>(sample), monitor);
    images.with_rows(0, count, [&](const Rows<Single<T>>& rows) { projection_.emplace(rows, directions, monitor); });
    return projection_->kept_share();
  }

  const M& metric() const { return metric_; }
  Index coordinates() const { return projection_ ? projection_->directions() : center_.size(); }

  /// Writes the images of `count` points from `first`.
  void apply(const Samples<T>& points, Index first, Index count, float* images) const {
    points.with_rows(first, count, [&](const Rows<T>& rows) { apply(rows, images, nullptr); });
  }

  Samples<Single<T>> apply(const Samples<T>& points, const Monitor& monitor) const {
    return Samples<Single<T>>::filled(points.rows(), coordinates(), [&](OutputRows<Single<T>> images) {
      parallel_blocks(points.rows(), cache_block_rows(points.cols()), [&](Index first, Index count) {
        monitor.check_stop();
        apply(points, first, count, &images(first, 0));
      });
    });
  }

  /// Unless `lengths` is null, it receives the length of each image before it was clamped and projected.
  void apply(const Rows<T>& rows, float* images, double* lengths) const {
    const Scratch<float> unprojected(projection_ ? rows.size() : 0);
    OutputRows<Single<T>> out(projection_ ? unprojected.data() : images, rows.rows(), rows.cols());
    const auto emit = [&](Index row, const auto& image) {
      using Wide = typename std::remove_cvref_t<decltype(image)>::Scalar;
      out.row(row) =
          image.cwiseMax(Wide{-largest_coordinate}).cwiseMin(Wide{largest_coordinate}).template cast<float>();
      if (lengths != nullptr) {
        lengths[row] = 1.01 * image.norm();
      }
    };
    if constexpr (std::same_as<M, Mahalanobis>) {
      const ScratchRows<Precise<T>> centered(rows.rows(), rows.cols());
      const ScratchRows<Precise<T>> white(rows.rows(), round_up(rows.cols(), panel_width));
      Mahalanobis::subtract(rows, Row<T>(center_.data(), center_.size()), centered.output());
      metric_.whiten(centered.input(), white.output());
      require(!white.input().hasNaN(), "Mahalanobis: a row is too many deviations from the others to measure");
      for (Index row = 0; row < rows.rows(); ++row) {
        emit(row, white.input().row(row).head(rows.cols()));
      }
    } else {
      for (Index row = 0; row < rows.rows(); ++row) {
        if constexpr (std::same_as<M, Cosine>) {
          emit(row, rows.row(row).template cast<double>() / length_to_remove(row_of(rows, row)) -
                        center_.template cast<double>());
        } else {
          emit(row, rows.row(row) - center_);
        }
      }
    }
    if (projection_) {
      projection_->apply(Rows<Single<T>>(out.data(), out.rows(), out.cols()), images);
    }
  }

  /// A bound on an image's rounding error, relative to its length before projection.
  double error() const {
    double error = 2 * epsilon<float> + (projection_ ? projection_->error() : 0);
    if constexpr (std::same_as<M, Mahalanobis>) {
      error += metric_.whitening_error();
    }
    return error;
  }

  /// The furthest apart that the exact images of two rows at this canonical distance can be.
  static double radius(double distance) {
    distance += std::numeric_limits<T>::denorm_min();
    return std::same_as<M, Cosine> ? std::sqrt(2 * distance) : distance;
  }

 private:
  static constexpr float largest_coordinate = 0x1p50F;

  static double length_to_remove([[maybe_unused]] const Row<T>& row) {
    return std::same_as<M, Cosine> ? length_of(row) : 1;
  }

  M metric_;
  RowVector<T> center_;
  std::optional<Projection<Single<T>>> projection_;
};

}  // namespace detail
}  // namespace discern
