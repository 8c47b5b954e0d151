#pragma once

#include <algorithm>
#include <discern/indexes/brute_force.hpp>
#include <discern/indexes/choice.hpp>
#include <discern/indexes/kd_tree.hpp>
#include <optional>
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

/// A kd-tree on the leading principal directions, if those hold most of the variance.
template <Real T, EuclideanLikeMetric M>
std::optional<ProjectedSearcher<T, M>> projected_tree(const Samples<T>& points, const M& metric) {
  // The tree, with its boxes, and the directions themselves may take half as much memory as the rows.
  const auto features = static_cast<double>(points.cols());
  const double floats_per_row = features * sizeof(T) / sizeof(float) / 2 + 1;
  const auto affordable = static_cast<Index>(floats_per_row / (1.15 + features / static_cast<double>(points.rows())));
  const Index directions = std::min<Index>({affordable, points.cols(), 128});
  Embedding<T, M> embedding(points, metric);
  const double kept = embedding.project(points, directions);
  if (!(kept > 0.75)) {
    return std::nullopt;
  }
  return ProjectedSearcher<T, M>(points, std::move(embedding), strip_points, panel_width);
}

}  // namespace detail

/// The default index: a kd-tree on the features, one on their principal directions, or brute force.
///
/// It builds the tree that the data's shape suggests, and keeps it if a few trial queries cost less than a scan.
struct Auto {
  template <Real T, BoxBoundedMetric M>
  typename detail::AutoSearcher<T, M>::Type build(const Samples<T>& points, const M& metric) const {
    constexpr Index fewest_rows = 256;
    const Index most_tree_features = EuclideanLikeMetric<M> ? 31 : 64;
    const Index brute_work = EuclideanLikeMetric<M> && detail::suits_codes(points)
                                 ? points.rows() * (points.cols() / 2 + 8)
                                 : detail::scan_work(points);
    const auto good = [&](const auto& tree) { return detail::work_per_query(tree, points) < brute_work; };
    if (points.rows() >= fewest_rows && points.cols() <= most_tree_features) {
      auto tree = KdTree{}.build(points, metric);
      if (good(tree)) {
        return tree;
      }
    } else if constexpr (EuclideanLikeMetric<M>) {
      if (points.rows() >= 4 * fewest_rows) {
        auto tree = detail::projected_tree(points, metric);
        if (tree && good(*tree)) {
          return std::move(*tree);
        }
      }
    }
    return BruteForce{}.build(points, metric);
  }

  /// Other metrics bound no box, which leaves brute force.
  template <class Kind, class M>
    requires(!BoxBoundedMetric<M>) && IndexFor<BruteForce, M, typename Kind::Scalar, Kind>
  auto build(const Kind& points, const M& metric) const -> decltype(BruteForce{}.build(points, metric)) {
    return BruteForce{}.build(points, metric);
  }
};

}  // namespace discern
