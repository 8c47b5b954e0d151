#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/simd/gather.hpp>
#include <discern/simd/row_pairs.hpp>
#include <discern/simd/tile.hpp>
#include <limits>
#include <numeric>
#include <span>

/// \file
/// The canonical squared distance of k-means, which decides every assignment.
///
/// It is a sum of squared differences. The order of the sum depends on the number of features alone, so a row and a
/// centre give the same bits in any company.

namespace discern::detail {

/// The rows that the kernels take at once: one for each bit of a word.
inline constexpr Index chunk_rows = 64;

/// Wide rows are summed with their features in the lanes. Narrow ones are packed with one row in each lane.
constexpr bool rows_are_wide(Index features) { return features >= 128; }

/// Turns computed distances into bounds.
///
/// The root of a running sum of n squares is within (n + 4) epsilon / 4 of the distance, relatively, and within the
/// root of d least normal numbers where squares underflow. The margins are four times that. So a lower bound above an
/// upper one proves the same strict order of the computed sums.
template <Real T>
struct RoundingMargin {
  // These factors make up for the rounding when a drift is added to a bound.
  static constexpr T grow = 1 + 2 * epsilon<T>;
  static constexpr T shrink = 1 - 2 * epsilon<T>;

  T relative;
  T absolute;

  explicit RoundingMargin(Index features)
      : relative(static_cast<T>(longest_sum(features) + 8) * epsilon<T>),
        absolute(4 * std::sqrt(static_cast<T>(features) * std::numeric_limits<T>::min())) {}

  T above(double distance) const { return static_cast<T>(distance) * (1 + relative) + absolute; }
  /// It stays finite where the square overflowed.
  T below(double distance) const {
    return std::min(static_cast<T>(distance), std::sqrt(std::numeric_limits<T>::max())) * (1 - relative) - absolute;
  }

 private:
  /// A wide row is shared among at least 64 bytes of sums, and its tail and their joining take a few steps more.
  static Index longest_sum(Index features) {
    return rows_are_wide(features) ? features / Index{64 / sizeof(T)} + 10 : features;
  }
};

/// The two least squared distances of each row of a chunk.
template <Real T>
struct alignas(64) CenterRanking {
  T nearest[chunk_rows];
  T runner_up[chunk_rows];          ///< Infinite if there is one centre.
  IntegerOf<T> center[chunk_rows];  ///< The first at the nearest distance.
};

template <Real T>
Rows<T> middle_rows(const RowMatrix<T>& matrix, Index first, Index count) {
  return {matrix.data() + first * matrix.cols(), count, matrix.cols()};
}

template <Real T>
Rows<T> all_rows(const RowMatrix<T>& matrix) {
  return middle_rows(matrix, 0, matrix.rows());
}

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/center_distances.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// Calls `use` with the list of each chunk of the `count` rows from `first`.
template <class Use>
void for_each_chunk(Index first, Index count, const Use& use) {
  std::array<Index, chunk_rows> chunk;
  for (const Index end = first + count; first < end; first += chunk_rows) {
    std::iota(chunk.begin(), chunk.end(), first);
    use(std::span<const Index>(chunk).first(std::min(chunk_rows, end - first)));
  }
}

/// Calls `use(row, center, squared_distance)` with the nearest centre of `count` rows from `first`, on this thread.
template <Real T, class Use>
void for_each_nearest_center(const Rows<T>& X, Index first, Index count, const Rows<T>& centers, const Use& use) {
  for_each_chunk(first, count, [&](std::span<const Index> rows) {
    CenterRanking<T> ranking;
    dispatch([&](auto target) { rank_centers(target, X, rows, centers, ranking); });
    for (Index i = 0; i < std::ssize(rows); ++i) {
      use(rows[i], static_cast<int>(ranking.center[i]), ranking.nearest[i]);
    }
  });
}

}  // namespace discern::detail
