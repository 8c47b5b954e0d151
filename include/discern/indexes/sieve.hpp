#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <discern/core/function_ref.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/samples.hpp>
#include <discern/simd/tile.hpp>
#include <span>
#include <type_traits>

/// \file
/// The search of a screen that bounds every pair from below.
///
/// The screen's tiles only write keys, and never branch on one. A judge then measures the rows with the k least keys
/// first. That brings its limit close to the final one, and few of the other rows pass.

namespace discern::detail {

/// Keys for a screen to write: that of the q-th query and the p-th point is at `keys[q * stride + p]`.
struct KeyBlock {
  Index first_query;  ///< A multiple of `panel_width`.
  Index queries;
  Index first_panel;
  Index panels;
  float* keys;
  Index stride;
};

/// One query's keys, and the least of each family of them. A search reads a family only if its least key passes.
struct KeyFamilies {
  static constexpr Index members = 8;

  float* keys;  ///< Family f has the keys f, f + `count`, and so on. Those of measured rows become infinite.
  float* least;
  Index count;  ///< A multiple of `panel_width`.
  Index first_row;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/indexes/sieve.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// For building a screen: calls `use(first, rows)` in parallel on blocks of points that start a panel.
/// `read(first, count, out)` writes some of the points, one after another, with `width` values each.
template <class Read, class Use>
void read_panel_blocks(Index points, Index width, const Read& read, const Use& use) {
  const Index block = round_up(cache_block_rows(width), panel_width);
  parallel_for(divide_up(points, block), 4 * block * width, [&](Index part) {
    const Index count = std::min(block, points - part * block);
    const Scratch<float> rows(count * width);
    read(part * block, count, rows.data());
    use(part * block, RowOperand<float>{rows.data(), count, width});
  });
}

/// Shows the judges of a block's queries the rows that pass, of the block's first `points`.
template <class Judge>
void sift_block(const KeyBlock& block, Index points, Index features, Judge* judges) {
  const Index families = round_up(divide_up(points, KeyFamilies::members), panel_width);
  const ScratchRows<float> least(block.queries, families);
  const auto keys_of = [&](Index query) {
    return KeyFamilies{block.keys + query * block.stride, least.row(query), families, block.first_panel * panel_width};
  };
  // Wide rows are measured a part at a time, which stays in the cache for all the queries.
  constexpr Index cached_values = 1 << 19;
  const Index part = round_up(divide_up(cached_values, KeyFamilies::members * features), panel_width);
  for (Index first = 0; first < families; first += part) {
    dispatch([&](auto target) {
      for (Index query = 0; query < block.queries; ++query) {
        if (first == 0) {
          open_keys(target, keys_of(query), points, judges[query]);
        }
        judge_keys(target, keys_of(query), first, std::min(first + part, families), most_of<float>, judges[query]);
      }
    });
  }
}

/// Searches all `points` by the keys that `fill` writes, which must be finite.
template <class Judge>
void sift(Index points, Index features, std::span<Judge> judges, FunctionRef<void(const KeyBlock&)> fill) {
  if (judges.empty()) {
    return;
  }
  // Each stretch of points has a few that join a shortlist only to be pushed out, so a large k takes long stretches.
  const Index longest = std::clamp<Index>(256 * judges.front().places, 4096, 32768);
  const Index stretch = round_up(divide_up(points, divide_up(points, longest)), KeyFamilies::members * panel_width);
  const Index stride = stretch + panel_width;  // A power of two would put all queries' keys in one set of the cache.
  // Wide rows cost more to fetch than their keys, so more queries share them, with up to 4 MiB of keys.
  const Index sharing = round_up(std::min(divide_up(features, 8), (1 << 20) / stretch), panel_width);
  const Index group = std::min(sharing, std::ssize(judges));
  const Scratch<float> keys(group * stride);
  for (Index first = 0; first < points; first += stretch) {
    const Index count = std::min(stretch, points - first);
    for (Index query = 0; query < std::ssize(judges); query += group) {
      const KeyBlock block{.first_query = query,
                           .queries = std::min(group, std::ssize(judges) - query),
                           .first_panel = first / panel_width,
                           .panels = divide_up(count, panel_width),
                           .keys = keys.data(),
                           .stride = stride};
      fill(block);
      sift_block(block, count, features, &judges[query]);
    }
  }
}

}  // namespace discern::detail
