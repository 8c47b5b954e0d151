#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/gaussians.hpp>
#include <discern/core/training_set.hpp>
#include <discern/simd/moments.hpp>
#include <discern/simd/tile.hpp>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

template <Real T>
struct WindowSum {
  T largest = -infinity<T>;
  double scaled = 0;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/bayes/parzen.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {
namespace detail {

template <Real T>
class ParzenLikelihoods {
  using Double = Precise<T>;

 public:
  using Scalar = T;

  ParzenLikelihoods(const TrainingSet<T>& data, const BasicMoments<Double>& moments, RowVector<Double> bandwidths)
      : ParzenLikelihoods(std::move(bandwidths), moments.means.colwise().mean().template cast<T>(), data.classes) {
    const std::vector<std::vector<Index>> members = data.rows_by_class();
    parallel_for(data.classes, 32 * data.rows() / data.classes * (data.features() + 8), [&](Index label) {
      auto& [centers, log_weights] = classes_[label];
      centers = Panels<T>(std::ssize(members[label]), data.features());
      log_weights.assign(centers.padded_points(), -infinity<T>);
      RowVector<T> x(data.features());
      for (Index i = 0; i < centers.points(); ++i) {
        data.X.copy_rows(members[label][i], 1, x.data());
        x = (x - origin_).cwiseProduct(scales_);
        require(all_finite(x.data(), x.size()), "Parzen: the bandwidth is too small for the spread of the data");
        centers.set(i, x.data());
        log_weights[i] = static_cast<T>(std::log(data.weight(members[label][i])) - std::log(moments.weights(label)));
      }
    });
  }

  /// The window's deviation in each feature. It is 0 for a feature that is ignored, because it is constant.
  const RowVector<Double>& bandwidths() const { return bandwidths_; }

  Index block_rows() const { return 48; }
  void log_likelihood_block(Rows<T> rows, OutputRows<T> out) const {
    const ScratchRows<T> queries(rows.rows(), rows.cols());
    queries.output() = (rows.rowwise() - origin_).array().rowwise() * scales_.array();
    const Scratch<WindowSum<T>> sums(rows.rows());
    for (Index label = 0; label < out.cols(); ++label) {
      std::ranges::fill(sums.span(), WindowSum<T>{});
      add_class(classes_[label], queries.input(), sums.data());
      for (Index row = 0; row < rows.rows(); ++row) {
        out(row, label) = sums[row].largest + static_cast<T>(std::log(sums[row].scaled));
      }
    }
  }

  static std::string_view kind() { return "parzen"; }
  void write_to(Writer& out) const {
    out.put(bandwidths_, origin_);
    for (const auto& [centers, log_weights] : classes_) {
      out.put(centers.unpacked(), Rows<T>(log_weights.data(), centers.points(), 1));
    }
  }
  static ParzenLikelihoods read_from(Reader& in, Shape shape) {
    auto bandwidths = in.matrix<RowVector<Double>>(1, shape.features, "a bandwidth");
    in.expect(bandwidths.minCoeff() >= 0, "a bandwidth is negative");
    ParzenLikelihoods read(std::move(bandwidths), in.matrix<RowVector<T>>(1, shape.features, "the windows' origin"),
                           shape.classes);
    for (auto& [centers, log_weights] : read.classes_) {
      centers = Panels<T>(in.matrix<RowMatrix<T>>(Reader::any, shape.features, "the centre of a window"));
      const auto logs = in.matrix<Vector<T>>(centers.points(), 1, "the weight of a window");
      log_weights.assign(logs.begin(), logs.end());
      log_weights.resize(centers.padded_points(), -infinity<T>);
    }
    return read;
  }

 private:
  /// A class's rows, in units that make a window exp(-squared distance).
  struct Windows {
    Panels<T> centers;
    std::vector<T> log_weights;
  };

  ParzenLikelihoods(RowVector<Double> bandwidths, RowVector<T> origin, Index classes)
      : bandwidths_(std::move(bandwidths)),
        origin_(std::move(origin)),
        scales_(inverse_roots(2 * bandwidths_.cwiseAbs2()).template cast<T>()),
        classes_(classes) {}

  static void add_class(const Windows& windows, Rows<T> queries, WindowSum<T>* sums) {
    constexpr Index chunk_panels = 8;
    const ScratchRows<T> squared(queries.rows(), chunk_panels * panel_width);
    dispatch([&](auto target) {
      for (Index first = 0; first < windows.centers.panels(); first += chunk_panels) {
        const Index panels = std::min(chunk_panels, windows.centers.panels() - first);
        fill_tiles(target, SquaredDifference{}, row_operand(queries), windows.centers.operand().slice(first, panels),
                   TileOutput<T>{squared.data(), chunk_panels * panel_width});
        for (Index row = 0; row < queries.rows(); ++row) {
          add_windows(target, squared.row(row), &windows.log_weights[first * panel_width], panels * panel_width,
                      sums[row]);
        }
      }
    });
  }

  RowVector<Double> bandwidths_;
  RowVector<T> origin_;
  RowVector<T> scales_;
  std::vector<Windows> classes_;
};

}  // namespace detail

/// A class density for `Bayes`: the mean of Gaussian windows around the class's rows. It assumes no shape, keeps all
/// rows, and takes O(n d) for a prediction.
struct Parzen {
  /// The window's standard deviation, in the data's units. By default each feature has its own, by Silverman's rule
  /// from its deviation within the classes.
  std::optional<double> bandwidth{};

  template <Real T>
  detail::ParzenLikelihoods<T> learn_classes(const TrainingSet<T>& data) const {
    const double width = bandwidth.value_or(1);
    detail::require(width > 0 && std::isfinite(width * width) && width * width > 0, "Parzen: bandwidth = ", width,
                    ", but it and its square must be positive and finite");
    const auto moments = class_moments(data, Spread::diagonal);
    const double rows = moments.support().sum();
    const auto variances = detail::typical_variances(moments, 1 / rows);
    if (bandwidth) {
      return {data, moments, width * variances.cwiseSign()};
    }
    const double features = detail::features_in_use(variances);
    const double silverman = std::pow(4 / (features + 2) / (rows / data.classes), 1 / (features + 4));
    return {data, moments, silverman * variances.cwiseSqrt()};
  }
};

}  // namespace discern
