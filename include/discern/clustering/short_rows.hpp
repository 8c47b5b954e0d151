#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/clustering/center_distances.hpp>
#include <discern/core/memory.hpp>
#include <limits>
#include <span>
#include <vector>

/// \file
/// Wide rows rounded to 16-bit integers, which screen distances in half the memory traffic and a third of the time.
///
/// A row is taken from a common origin and scaled to a length just below 2^15. By Cauchy and Schwarz, the dot product
/// of two such rows then fits 32 bits, so the distance between the rounded rows is all but exact. By the triangle
/// inequality, the true distance differs from it by at most the two rounding errors.

namespace discern::detail {

/// Up to here the rounding of a row's length cannot carry a value beyond 16 bits.
inline constexpr Index most_short_features = Index{1} << 20;

struct ShortRows {
  struct Scale {
    double step = 0;     ///< The value of the integer 1.
    double squared = 0;  ///< The squared length of the rounded row.
    double error = 0;    ///< At least the distance from the row to the rounded one. Infinite if the row overflows.
  };

  /// Room for rows, to be filled by `shorten_row`.
  ShortRows(Index rows, Index features) : width(round_up(features, 32)), values(rows * width), scales(rows) {}

  const std::int16_t* row(Index row) const { return values.data() + row * width; }

  Index width;  ///< Whole cache lines, with zeros beyond the features.
  Buffer<std::int16_t> values;
  std::vector<Scale> scales;
};

/// A range that holds a distance.
struct DistanceRange {
  double low;
  double high;

  /// For two rows whose short forms have the dot product `dot`.
  DistanceRange(const ShortRows::Scale& a, const ShortRows::Scale& b, std::int32_t dot) {
    const double distance = std::sqrt(std::abs(a.squared + b.squared - 2.0 * dot * a.step * b.step));
    low = distance - (a.error + b.error);
    high = distance + (a.error + b.error);
  }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/short_rows.inl"
#include <discern/simd/for_each_target.hpp>
