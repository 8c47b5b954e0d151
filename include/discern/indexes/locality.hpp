#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <discern/core/memory.hpp>
#include <numeric>
#include <span>

namespace discern::detail {

/// Where a query falls in a tree: its path from the root, starting at the highest bit.
using Place = std::uint32_t;

/// A searcher that is faster when close queries follow each other, as they then find their leaves in the cache.
template <class Searcher, class T>
concept Locates = requires(const Searcher& searcher, const Rows<T>& queries, std::span<Place> places) {
  searcher.locate(queries, places);
};

/// Lists the queries by place, in one counting sort on as many bits as tell them apart.
template <class = void>
void order_by_place(std::span<const Place> places, std::span<Index> order) {
  const int bits = std::clamp(static_cast<int>(std::bit_width(places.size())) - 1, 1, 16);
  const Scratch<int> starts((Index{1} << bits) + 1);
  std::fill_n(starts.data(), starts.span().size(), 0);
  for (const Place place : places) {
    ++starts[(place >> (32 - bits)) + 1];
  }
  std::partial_sum(starts.span().begin(), starts.span().end(), starts.data());
  for (Index query = 0; query < std::ssize(places); ++query) {
    order[starts[places[query] >> (32 - bits)]++] = query;
  }
}

}  // namespace discern::detail
