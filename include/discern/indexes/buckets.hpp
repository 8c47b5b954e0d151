#pragma once

#include <cmath>
#include <discern/core/error.hpp>
#include <discern/indexes/embedded_searcher.hpp>
#include <discern/indexes/grid.hpp>
#include <discern/indexes/index.hpp>
#include <string_view>
#include <tuple>

namespace discern {

/// Sorts the rows into cubes of one width, and searches ever wider shells around a query until the answer is exact.
///
/// It suits evenly spread data with few features: the cubes span the four widest. Only occupied cubes take memory.
struct Buckets {
  double width = 0;  ///< A cube's edge, or 0 for about 16 rows in each. It changes the speed, never the answer.

  static constexpr bool needs_box_bound = true;
  static std::string_view kind() { return "buckets"; }
  static auto fields(auto& self) { return std::tie(self.width); }

  template <Real T, BoxBoundedMetric M>
  detail::Screened<T, M, detail::Grid> build(const Samples<T>& points, const M& metric,
                                             const Monitor& monitor = {}) const {
    detail::require(std::isfinite(width) && width >= 0, "Buckets: width = ", width,
                    ", but it must be positive, or 0 to be chosen");
    return {points, metric, monitor, width};
  }
};

}  // namespace discern
