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

inline constexpr Index short_line = 32;  ///< The values in a cache line.
inline constexpr int short_dots_at_once = 4;

struct ShortRows {
  struct Scale {
    double step = 0;    ///< The value of the integer 1.
    double length = 0;  ///< Of the rounded row.
    double error = 0;   ///< At least the distance from the row to the rounded one. Infinite if the row overflows.
    double unrounded_square = 0;  ///< The squared length of the row itself, and a bound on its error.
    double square_error = 0;
  };

  /// Room for rows, to be filled by `shorten_row`.
  ShortRows(Index rows, Index features) : width(round_up(features, short_line)), values(rows * width), scales(rows) {}

  const std::int16_t* row(Index row) const { return values.data() + row * width; }

  Index width;  ///< Whole cache lines, with zeros beyond the features.
  Buffer<std::int16_t> values;
  std::vector<Scale> scales;
};

/// A range that holds the distance from a row to a centre, given the dot product of their short forms.
struct DistanceRange {
  double low;
  double high;

  DistanceRange(const ShortRows::Scale& row, const ShortRows::Scale& center, std::int32_t dot) {
    // With the row's own length, its rounding counts only through its dot product with the centre. That is far less
    // if the centre is near the origin, as the means of many noisy features are.
    const bool is_central = 3 * center.length < row.length;
    const double square = is_central ? row.unrounded_square : row.length * row.length;
    const double distance =
        std::sqrt(std::abs(square + center.length * center.length - 2.0 * dot * row.step * center.step));
    double error = row.error;
    if (is_central) {
      error = (2 * row.error * center.length + row.square_error) / distance;
    }
    low = distance - (error + center.error);
    high = distance + (error + center.error);
  }
};

/// Spreads the requests for a row that is needed soon over the work on another.
struct RowFetch {
  const std::int16_t* next;
  Index step;  ///< For each cache line of work.
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/short_rows.inl"
#include <discern/simd/for_each_target.hpp>
