#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/samples.hpp>
#include <discern/indexes/judge.hpp>
#include <discern/indexes/projection.hpp>
#include <discern/metrics/cosine.hpp>
#include <discern/metrics/mahalanobis.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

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

  /// From now on keeps only `directions` coordinates. Returns the share of the variance that they hold.
  double project(const Samples<T>& points, Index directions) {
    const Index count = std::min(points.rows(), std::clamp<Index>(points.rows() / 16, 2 * directions, 1536));
    const RowMatrix<T> sample = evenly_spaced(points, count);
    const Samples<float> images = apply(Samples<T>(sample));
    images.with_rows(0, count, [&](const Rows<float>& rows) { projection_.emplace(rows, directions); });
    return projection_->kept_share();
  }

  const M& metric() const { return metric_; }
  Index coordinates() const { return projection_ ? projection_->directions() : center_.size(); }

  Samples<float> apply(const Samples<T>& points) const {
    return Samples<float>::filled(points.rows(), coordinates(), [&](OutputRows<float> images) {
      parallel_blocks(points.rows(), cache_block_rows(points.cols()), [&](Index first, Index count) {
        points.with_rows(first, count, [&](const Rows<T>& rows) { apply(rows, &images(first, 0), nullptr); });
      });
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
      centered.output() = rows.template cast<double>().rowwise() - center_.template cast<double>();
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

  static RowMatrix<T> evenly_spaced(const Samples<T>& points, Index count) {
    std::vector<Index> rows(count);
    for (Index i = 0; i < count; ++i) {
      rows[i] = i * points.rows() / count;
    }
    RowMatrix<T> picked(count, points.cols());
    points.gather_rows(rows, picked.data());
    return picked;
  }

  M metric_;
  RowVector<T> center_;
  std::optional<Projection> projection_;
};

/// A contiguous copy of the rows, for canonical distances.
template <Real T>
class StoredRows {
 public:
  explicit StoredRows(const Samples<T>& points) : features_(points.cols()), values_(points.rows() * points.cols()) {
    parallel_blocks(points.rows(), 4 * cache_block_rows(features_), [&](Index first, Index count) {
      points.copy_rows(first, count, values_.data() + first * features_);
    });
  }

  Index rows() const { return std::ssize(values_) / features_; }
  Row<T> operator[](Index row) const { return {values_.data() + row * features_, features_}; }

 private:
  Index features_;
  Buffer<T> values_;
};

/// Searches a screen of images, and judges by the rows themselves.
template <Real T, EuclideanLikeMetric M, class Screen>
class EmbeddedSearcher {
 public:
  template <class... Options>
  EmbeddedSearcher(const Samples<T>& points, Embedding<T, M> embedding, const Options&... options)
      : embedding_(std::move(embedding)), screen_(embedding_.apply(points), options...), rows_(points) {}

  template <class... Options>
  EmbeddedSearcher(const Samples<T>& points, const M& metric, const Options&... options)
      : EmbeddedSearcher(points, Embedding<T, M>(points, metric), options...) {}

  Index search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    const ScratchRows<float> images(queries.rows(), embedding_.coordinates());
    const Scratch<double> lengths(queries.rows());
    embedding_.apply(queries, images.data(), lengths.data());
    // A row within r of the query has an image no longer than the query's plus r, which bounds its error too. Unit
    // vectors are also off by a few roundings of double, however short their images are.
    const double error = embedding_.error();
    const double floor = std::same_as<M, Cosine> ? 8 * static_cast<double>(queries.cols() + 4) * epsilon<double> : 0;
    const KeyMargin<float> margin(static_cast<double>(queries.cols()));
    return run_screen(screen_, SquaredDifference{}, images.input(), [&](Index query) {
      const double slack = 2 * error * lengths[query] + floor;
      return Judge{this, margin, row_of(queries, query).data(), &lists[query], 1 + 3 * error, slack};
    });
  }

 private:
  struct Judge {
    static constexpr bool sees_true_rows = false;

    const EmbeddedSearcher* searcher;
    KeyMargin<float> margin;
    const T* query;
    Shortlist<T>* list;
    double stretch;
    double slack;
    float limit = 0;
    Index work = 0;

    void tighten() {
      limit = margin.limit(power_of(SquaredDifference{}, Embedding<T, M>::radius(list->bound()) * stretch + slack));
    }

    template <class Target>
    bool consider(Target /*target*/, Index row, const float* /*image*/) {
      const Row<T> reference = searcher->rows_[row];
      work += 1500 + 12 * reference.size();
      const bool joined =
          list->offer(row, searcher->embedding_.metric().distance(Row<T>(query, reference.size()), reference));
      if (joined) {
        tighten();
      }
      return joined;
    }
  };

  Embedding<T, M> embedding_;
  Screen screen_;
  StoredRows<T> rows_;
};

template <Real T, class M, template <class> class Screen>
struct ScreenedSearcher {};
template <Real T, EuclideanLikeMetric M, template <class> class Screen>
  requires(!NormMetric<M>)
struct ScreenedSearcher<T, M, Screen> {
  using Type = EmbeddedSearcher<T, M, Screen<float>>;
};
template <Real T, NormMetric M, template <class> class Screen>
struct ScreenedSearcher<T, M, Screen> {
  using Type = DirectSearcher<T, M, Screen<T>>;
};

/// The searcher for a screen: on the rows themselves under a norm, and on their images otherwise.
template <Real T, class M, template <class> class Screen>
using Screened = typename ScreenedSearcher<T, M, Screen>::Type;

}  // namespace detail

/// A metric under which the distance to a box can be bounded, as a kd-tree or a grid needs.
template <class M>
concept BoxBoundedMetric = NormMetric<M> || EuclideanLikeMetric<M>;

}  // namespace discern
