#pragma once

#include <algorithm>
#include <cmath>
#include <discern/indexes/brute_force.hpp>
#include <discern/indexes/choice.hpp>
#include <discern/indexes/kd_tree.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace discern {
namespace detail {

template <Real T, class M>
using BruteSearcher = decltype(BruteForce{}.build(std::declval<Samples<T>>(), std::declval<M>()));

template <Real T, class M>
using ProjectedSearcher = EmbeddedSearcher<T, M, Tree<float>>;

template <Real T, BoxBoundedMetric M>
struct AutoSearcher {
  using Type = OneOf<T, BruteSearcher<T, M>, ProjectedSearcher<T, M>>;
};
template <Real T, NormMetric M>
struct AutoSearcher<T, M> {
  using Type = OneOf<T, BruteSearcher<T, M>, Screened<T, M, Tree>>;
};
template <Real T>
struct AutoSearcher<T, Euclidean> {
  using Type = OneOf<T, BruteSearcher<T, Euclidean>, Screened<T, Euclidean, Tree>, ProjectedSearcher<T, Euclidean>>;
};

/// About what judging a query's candidates adds to any screen. A trial counts it, and `brute_work` does not.
inline Index judging_work(Index rows) { return static_cast<Index>(1400 * std::log(static_cast<double>(rows) / 6)); }

/// Whether a tree finds the k nearest with less work than brute force would.
template <class M, Real T, class Searcher>
bool beats_brute_force(const Searcher& tree, const Samples<T>& points, Index k) {
  // A scan judges as a tree does, so k favours neither. Short codes pay less than a tree for each further neighbour.
  const bool scans = brute_work<M>(points) == scan_work(points);
  const Index further = scans ? 0 : std::clamp<Index>(k - usual_k, 0, std::min<Index>(points.rows() / 2, 1000));
  const Index judging = judging_work(points.rows());
  return work_per_query(tree, points, usual_k + further) <
         brute_work<M>(points) + judging + further * (judging / (usual_k + 1) + 8 * points.cols());
}

template <Real T>
bool suits_projection(const Samples<T>& points) {
  return points.cols() >= 32 && points.rows() >= 1024;
}

/// A kd-tree on the leading principal directions, if those hold most of the variance.
template <Real T, EuclideanLikeMetric M>
std::optional<ProjectedSearcher<T, M>> projected_tree(const Samples<T>& points, const M& metric,
                                                      const Monitor& monitor) {
  // The tree, with its boxes, and the directions themselves may take half as much memory as the rows.
  const auto features = static_cast<double>(points.cols());
  const double floats_per_row = (std::same_as<T, float> ? features / 2 : features) + 1;
  const auto affordable = static_cast<Index>(floats_per_row / (1.15 + features / static_cast<double>(points.rows())));
  Embedding<T, M> embedding(points, metric);
  const auto directions = std::min<Index>({affordable, points.cols(), points.rows() / 64, 192});
  // The first test spares noise the cost of the second.
  if (embedding.effective_directions(points) > std::min(static_cast<double>(2 * directions), 0.4 * features) ||
      !(embedding.project(points, directions, monitor) > 0.75)) {
    return std::nullopt;
  }
  constexpr Index box_features = 24;
  return ProjectedSearcher<T, M>(points, std::move(embedding), monitor, strip_points, box_features);
}

/// Whether a kd-tree on the features is worth building for a trial.
template <Real T, BoxBoundedMetric M>
bool tree_is_promising(const Samples<T>& points, const M& metric, const Monitor& monitor) {
  const bool too_large = !NormMetric<M> && points.cols() > 64;  // A tree of transformed rows is a second copy.
  const bool left_to_projection = EuclideanLikeMetric<M> && suits_projection(points) && points.cols() > 256;
  if (points.rows() < 64 || too_large || left_to_projection) {
    return false;
  }
  if (points.cols() < 32 || brute_work<M>(points) == scan_work(points)) {
    return true;
  }
  // Short codes search so quickly that a failed tree would show, so a small one is tried first. The whole tree will
  // exclude a larger share, the more so on few features.
  const RowMatrix<T> rows =
      evenly_spaced(points, std::max(points.rows() / 16, std::min<Index>(points.rows() / 2, 512)));
  const Samples<T> sample(rows);
  const Index allowed =
      std::min(3 * scan_work(sample) / 4, (brute_work<M>(points) / points.rows() + 24) * sample.rows());
  return work_per_query(KdTree{}.build(sample, metric, monitor), sample) < allowed + judging_work(sample.rows());
}

}  // namespace detail

/// The default index: a kd-tree on the features, one on their principal directions, or brute force.
///
/// It builds the trees that a sample speaks for, and keeps the first on which a few trial queries cost less than brute
/// force would. A classifier tells it its k, and `make_index` assumes 5.
struct Auto {
  static std::string_view kind() { return "auto"; }

  template <Real T, BoxBoundedMetric M>
  typename detail::AutoSearcher<T, M>::Type build(const Samples<T>& points, const M& metric,
                                                  const Monitor& monitor = {}, Index k = detail::usual_k) const {
    const auto pays = [&](const auto& tree) { return detail::beats_brute_force<M>(tree, points, k); };
    const auto plain_tree = [&]() -> std::optional<detail::Screened<T, M, detail::Tree>> {
      if (detail::tree_is_promising(points, metric, monitor)) {
        if (auto tree = KdTree{}.build(points, metric, monitor); pays(tree)) {
          return tree;
        }
      }
      return std::nullopt;
    };
    // Where both trees pay, the one on the features wins on narrow rows, and the projected one on wide rows.
    const bool narrow = points.cols() <= 64;
    if (auto tree = narrow ? plain_tree() : std::nullopt) {
      return std::move(*tree);
    }
    if constexpr (EuclideanLikeMetric<M>) {
      if (detail::suits_projection(points)) {
        if (auto tree = detail::projected_tree(points, metric, monitor); tree && pays(*tree)) {
          return std::move(*tree);
        }
      }
    }
    if (auto tree = narrow ? std::nullopt : plain_tree()) {
      return std::move(*tree);
    }
    return BruteForce{}.build(points, metric, monitor);
  }

  /// Other metrics bound no box, which leaves brute force.
  template <class Kind, class M>
    requires(!BoxBoundedMetric<M>) && IndexFor<BruteForce, M, typename Kind::Scalar, Kind>
  auto build(const Kind& points, const M& metric, const Monitor& monitor = {}) const
      -> decltype(BruteForce{}.build(points, metric)) {
    return BruteForce{}.build(points, metric, monitor);
  }
};

}  // namespace discern
