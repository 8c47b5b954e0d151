#pragma once

#include <algorithm>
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

/// A kd-tree on the leading principal directions, if those hold most of the variance.
template <Real T, EuclideanLikeMetric M>
std::optional<ProjectedSearcher<T, M>> projected_tree(const Samples<T>& points, const M& metric) {
  // The tree, with its boxes, and the directions themselves may take half as much memory as the rows.
  const auto features = static_cast<double>(points.cols());
  const double floats_per_row = (std::same_as<T, float> ? features / 2 : features) + 1;
  const auto affordable = static_cast<Index>(floats_per_row / (1.15 + features / static_cast<double>(points.rows())));
  Embedding<T, M> embedding(points, metric);
  if (!(embedding.project(points, std::min<Index>({affordable, points.cols(), points.rows() / 64, 192})) > 0.75)) {
    return std::nullopt;
  }
  constexpr Index box_features = 24;
  return ProjectedSearcher<T, M>(points, std::move(embedding), strip_points, box_features);
}

}  // namespace detail

/// The default index: a kd-tree on the features, one on their principal directions, or brute force.
///
/// It builds the trees that the data's shape allows, and keeps the first on which a few trial queries cost less than
/// brute force would.
struct Auto {
  static std::string_view kind() { return "auto"; }

  template <Real T, BoxBoundedMetric M>
  typename detail::AutoSearcher<T, M>::Type build(const Samples<T>& points, const M& metric) const {
    const Index brute_work = EuclideanLikeMetric<M> && detail::suits_codes(points)
                                 ? detail::Codes::work(points.rows(), points.cols())
                                 : detail::scan_work(points);
    const auto pays = [&](const auto& tree) { return detail::work_per_query(tree, points) < brute_work; };
    // A tree of transformed rows is a second copy, which only narrow rows can afford.
    if (points.rows() >= 256 && points.cols() <= (NormMetric<M> ? 64 : 31)) {
      if (auto tree = KdTree{}.build(points, metric); pays(tree)) {
        return tree;
      }
    }
    if constexpr (EuclideanLikeMetric<M>) {
      if (detail::suits_codes(points)) {
        if (auto tree = detail::projected_tree(points, metric); tree && pays(*tree)) {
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
