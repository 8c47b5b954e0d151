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
  Embedding(const Samples<T>& points, M metric)
      : metric_(std::move(metric)), center_(RowVector<T>::Zero(points.cols())) {
    // The median of a few rows, which outliers do not move.
    const Index count = std::min<Index>(points.rows(), 63);
    RowMatrix<T> few = evenly_spaced(points, count);
    for (Index row = 0; row < count; ++row) {
      few.row(row) /= static_cast<T>(length_to_remove(Row<T>(&few(row, 0), few.cols())));
    }
    for (Index feature = 0; feature < few.cols(); ++feature) {
      Vector<T> values = few.col(feature);
      std::nth_element(values.data(), values.data() + count / 2, values.data() + count);
      center_(feature) = std::isfinite(values(count / 2)) ? values(count / 2) : 0;
    }
  }

  /// How many equally wide directions would spread the images as evenly: 1 over the mean squared cosine of a few pairs.
  double effective_directions(const Samples<T>& points) const {
    const RowMatrix<T> sample = evenly_spaced(points, std::min<Index>(points.rows(), 32));
    RowMatrix<float> images(sample.rows(), coordinates());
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
  double project(const Samples<T>& points, Index directions) {
    const Index count = std::min(points.rows(), std::clamp<Index>(points.rows() / 16, 3 * directions, 1536));
    const RowMatrix<T> sample = evenly_spaced(points, count);
    const Samples<float> images = apply(Samples<T>(sample));
    images.with_rows(0, count, [&](const Rows<float>& rows) { projection_.emplace(rows, directions); });
    return projection_->kept_share();
  }

  const M& metric() const { return metric_; }
  Index coordinates() const { return projection_ ? projection_->directions() : center_.size(); }

  /// Writes the images of `count` points from `first`.
  void apply(const Samples<T>& points, Index first, Index count, float* images) const {
    points.with_rows(first, count, [&](const Rows<T>& rows) { apply(rows, images, nullptr); });
  }

  Samples<float> apply(const Samples<T>& points) const {
    return Samples<float>::filled(points.rows(), coordinates(), [&](OutputRows<float> images) {
      parallel_blocks(points.rows(), cache_block_rows(points.cols()),
                      [&](Index first, Index count) { apply(points, first, count, &images(first, 0)); });
    });
  }

  /// Unless `lengths` is null, it receives the length of each image before it was clamped and projected.
  void apply(const Rows<T>& rows, float* images, double* lengths) const {
    const Scratch<float> unprojected(projection_ ? rows.size() : 0);
    OutputRows<float> out(projection_ ? unprojected.data() : images, rows.rows(), rows.cols());
    const auto emit = [&](Index row, const auto& image) {
      using Wide = typename std::remove_cvref_t<decltype(image)>::Scalar;
      out.row(row) =
          image.cwiseMax(Wide{-largest_coordinate}).cwiseMin(Wide{largest_coordinate}).template cast<float>();
      if (lengths != nullptr) {
        lengths[row] = 1.01 * image.norm();
      }
    };
    if constexpr (std::same_as<M, Mahalanobis>) {
      const ScratchRows<double> centered(rows.rows(), rows.cols());
      const ScratchRows<double> white(rows.rows(), round_up(rows.cols(), panel_width));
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
      projection_->apply(Rows<float>(out.data(), out.rows(), out.cols()), images);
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
  /// In float, written so as to depend on T: the projection is then compiled only where an embedding is used.
  std::optional<Projection<std::enable_if_t<Real<T>, float>>> projection_;
};

}  // namespace detail
}  // namespace discern
