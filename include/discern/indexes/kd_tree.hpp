#pragma once

#include <discern/core/error.hpp>
#include <discern/indexes/embedded_searcher.hpp>
#include <discern/indexes/index.hpp>
#include <discern/indexes/tree.hpp>
#include <string_view>
#include <tuple>

namespace discern {

/// Halves the rows at the median of their widest feature, again and again, so that regions hold equal counts.
///
/// Building takes O(n log n). A query takes O(log n) where the data has few dimensions of its own, and O(n) at worst.
struct KdTree {
  Index leaf_size = 32;  ///< The most rows in a leaf. It changes the speed, never the answer.

  static constexpr bool needs_box_bound = true;
  static std::string_view kind() { return "kd-tree"; }
  static auto fields(auto& self) { return std::tie(self.leaf_size); }

  template <Real T, BoxBoundedMetric M>
  detail::Screened<T, M, detail::Tree> build(const Samples<T>& points, const M& metric,
                                             const Monitor& monitor = {}) const {
    detail::require(leaf_size >= 1, "KdTree: leaf_size = ", leaf_size, ", but it must be at least 1");
    return {points, metric, monitor, leaf_size};
  }
};

}  // namespace discern
