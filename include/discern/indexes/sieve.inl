// Covering a block of keys with tiles, and finding the keys that pass. sieve.hpp has the method.

/// A bound on the relative error of a sum over a row, and of the few operations that follow it.
constexpr float key_rounding(Index features) {
  return (static_cast<float>(features) / lanes<float> + 40) * epsilon<float>;
}

/// Calls `tile(height, query, panel, panels, keys)` until the block is full. The height is a constant: R, or 1. Some
/// panels stay in the first-level cache while all queries pass.
template <int R, class Tile>
DISCERN_INLINE void cover_with_tiles(const KeyBlock& block, Index panel_bytes, const Tile& tile) {
  const Index cached = std::max<Index>(1, 16384 / panel_bytes);
  for (Index first = 0; first < block.panels; first += cached) {
    const auto pass = [&](auto height, Index query) {
      tile(height, block.first_query + query, block.first_panel + first, std::min(cached, block.panels - first),
           block.keys + query * block.stride + first * panel_width);
    };
    Index query = 0;
    for (; query + R <= block.queries; query += R) {
      pass(std::integral_constant<int, R>{}, query);
    }
    for (; query < block.queries; ++query) {
      pass(std::integral_constant<int, 1>{}, query);
    }
  }
}

/// Writes the least of the values i, i + `width` and so on, for each i below `width`. Both counts are whole vectors.
template <Real T>
DISCERN_INLINE void fold_to_least(const T* values, Index count, T* least, Index width) {
  for (Index i = 0; i < width; i += lanes<T>) {
    Vec<T> smallest = load(values + i);
    for (Index j = i + width; j < count; j += width) {
      smallest = min(smallest, load(values + j));
    }
    store(least + i, smallest);
  }
}

/// A bound on about the `wanted` least of some whole vectors of values, or on all if there are fewer. By bisection.
template <Real T>
T bound_on_least(const T* values, Index count, Index wanted) {
  const Index width = std::min(count, round_up(3 * wanted, panel_width));
  const Scratch<T> least(width);
  fold_to_least(values, count, least.data(), width);
  Vec<T> lows = load(least.data());
  Vec<T> highs = lows;
  for (Index i = lanes<T>; i < width; i += lanes<T>) {
    lows = min(lows, load(&least[i]));
    highs = max(highs, load(&least[i]));
  }
  T low = min_of(lows);
  T high = min(max_of(highs), most_of<T>);
  for (Index step = 0, within = width; step < 16 && within > wanted + wanted / 16; ++step) {
    const T middle = low / 2 + high / 2;
    Vec<IntegerOf<T>> counts{};
    for (Index i = 0; i < width; i += lanes<T>) {
      counts -= load(&least[i]) <= middle;
    }
    const Index below = sum_of(counts);
    within = below >= wanted ? below : within;
    (below >= wanted ? high : low) = middle;
  }
  return high;
}

/// Shows the judge the rows whose keys pass both `bound` and its limit, in the families from `begin` to before `end`.
template <class Judge>
void judge_keys(Target /*target*/, const KeyFamilies keys, Index begin, Index end, float bound, Judge& judge) {
  Index rows[Judge::most_at_once];
  Index listed = 0;
  const auto show = [&] {
    for (Index i = 0; i < listed; ++i) {
      keys.keys[rows[i]] = infinity<float>;
      rows[i] += keys.first_row;
    }
    judge.consider({rows, rows + listed});
    listed = 0;
  };
  bound = min(bound, judge.limit);
  // A loop over set bits ends unpredictably, so it takes a whole word of them.
  for (Index first = begin; first < end; first += 64) {
    std::uint64_t passing = 0;
    for (Index i = 0, count = std::min<Index>(64, end - first); i < count; i += lanes<float>) {
      passing |= std::uint64_t{bits_of(load(keys.least + first + i) <= bound)} << i;
    }
    for (; passing != 0; passing &= passing - 1) {
      Index point = first + std::countr_zero(passing);
      DISCERN_UNROLL
      for (Index member = 0; member < KeyFamilies::members; ++member, point += keys.count) {
        rows[listed] = point;
        listed += keys.keys[point] <= bound ? 1 : 0;
      }
      if (listed + KeyFamilies::members > Judge::most_at_once) {
        show();
        bound = min(bound, judge.limit);
      }
    }
  }
  if (listed > 0) {
    show();
  }
}

/// Finds each family's least key. A judge that has no limit yet is shown the most promising rows.
template <class Judge>
void open_keys(Target target, const KeyFamilies& keys, Index points, Judge& judge) {
  const Index padded = KeyFamilies::members * keys.count;
  std::fill(keys.keys + points, keys.keys + padded, infinity<float>);
  fold_to_least(keys.keys, padded, keys.least, keys.count);
  if (judge.limit == most_of<float> && judge.places > 0) {
    judge_keys(target, keys, 0, keys.count, bound_on_least(keys.least, keys.count, judge.places), judge);
  }
}
