// Shows a judge the points of a strip whose keys pass its limit.

template <Real T>
inline constexpr int strip_keys = strip_points / lanes<T>;

template <class V, int N>
DISCERN_INLINE V least_by_lane(const V (&keys)[N]) {
  V least = keys[0];
  DISCERN_UNROLL
  for (int v = 1; v < N; ++v) {
    least = min(least, keys[v]);
  }
  return least;
}

/// Whether a key passes the limit. The largest limit admits everything, an overflowed key too.
template <Real T, int N>
DISCERN_INLINE bool any_passes(const Vec<T> (&keys)[N], T limit) {
  return bits_of(least_by_lane(keys) <= limit) != 0 || limit == std::numeric_limits<T>::max();
}

/// Calls `visit(lane)` for the lanes from `first` to before `last`, by ascending key, until a key exceeds `limit`.
///
/// `visit` may lower the limit, and the order makes it fall as early as it can. Each key carries its lane number in
/// its five lowest bits, so one minimum finds both.
template <Real T, int N, class Visit>
DISCERN_INLINE void in_ascending_order(Vec<T> (&keys)[N], Index first, Index last, const T& limit, const Visit& visit) {
  using Bits = IntegerOf<T>;
  constexpr Bits lane_mask = strip_points - 1;
  const Vec<T> spent = splat(infinity<T>);
  DISCERN_UNROLL
  for (int v = 0; v < N; ++v) {
    const Vec<Bits> lane = lane_numbers<Bits>() + Bits{v * lanes<T>};
    const Vec<T> normal = min(max(keys[v], splat(std::numeric_limits<T>::min())), splat(std::numeric_limits<T>::max()));
    keys[v] = bits_as<T>((bits_as<Bits>(normal) & ~lane_mask) | lane);
    if (first > 0 || last < N * lanes<T>) {
      keys[v] = select((lane >= static_cast<Bits>(first)) & (lane < static_cast<Bits>(last)), keys[v], spent);
    }
  }
  while (true) {
    const Vec<T> least = fold_lanes<Fold::min>(least_by_lane(keys));
    if (least[0] > limit) {
      return;
    }
    DISCERN_UNROLL
    for (int v = 0; v < N; ++v) {
      keys[v] = select(keys[v] == least, spent, keys[v]);
    }
    visit(static_cast<Index>(bits_as<Bits>(least)[0] & lane_mask));
  }
}

/// Shows the judge the passing points of the strip at `start`, of those from position `begin` to before `end`.
template <Real T, class Judge>
void judge_strip(const T* sums, const Strips<T>& strips, Index start, Index begin, Index end, Judge& judge) {
  Vec<T> keys[strip_keys<T>];
  DISCERN_UNROLL
  for (int v = 0; v < strip_keys<T>; ++v) {
    keys[v] = load(sums + v * lanes<T>);
  }
  in_ascending_order(keys, begin - start, end - start, judge.limit, [&](Index lane) {
    judge.consider(Target{}, strips.row(start + lane), strips.panels().lane(start + lane));
  });
}

/// One query against the points from position `begin` to before `end`.
template <class Step, Real T, class Judge>
inline void scan_range(Target /*target*/, Step step, const Strips<T>& strips, Index begin, Index end, const T* query,
                       Judge& judge) {
  constexpr Index features_between_checks = 16;  // A sum only grows, so a strip is left as soon as no key passes.
  const Index features = strips.panels().features();
  for (Index start = begin & -strip_points; start < end; start += strip_points) {
    Vec<T> keys[1][strip_keys<T>]{};
    bool passes = true;
    Index done = 0;
    while (passes && done < features) {
      const Index count = std::min(features_between_checks, features - done);
      const PanelOperand<T> strip{strips.panels().lane(start) + done * panel_width, 2, count, features * panel_width};
      add_tile(step, RowOperand<T>{query + done, 1, 0}, strip, keys);
      passes = any_passes(keys[0], judge.limit);
      done += count;
    }
    judge.work += 400 + 3 * done * strip_points;
    if (passes) {
      T sums[strip_points];
      DISCERN_UNROLL
      for (int v = 0; v < strip_keys<T>; ++v) {
        store(sums + v * lanes<T>, keys[0][v]);
      }
      judge_strip(sums, strips, start, begin, end, judge);
    }
  }
}

/// All queries against all points, in blocks whose keys stay in the first-level cache.
template <class Step, Real T, class Judge>
void scan_all(Target target, Step step, const Strips<T>& strips, const RowOperand<T>& queries, Judge* judges) {
  constexpr Index block_queries = 24;
  constexpr Index block_points = 128;
  alignas(64) T sums[block_queries * block_points];
  for (Index base = 0; base < strips.size(); base += block_points) {
    const Index points = std::min(block_points, strips.panels().points() - base);
    const auto panels = strips.panels().operand().slice(base / panel_width, points / panel_width);
    for (Index first = 0; first < queries.rows; first += block_queries) {
      const Index count = std::min(block_queries, queries.rows - first);
      fill_tiles(target, step, queries.slice(first, count), panels, TileOutput<T>{sums, block_points});
      for (Index query = 0; query < count; ++query) {
        Judge& judge = judges[first + query];
        for (Index offset = 0; offset < points; offset += strip_points) {
          const T* strip = sums + query * block_points + offset;
          Vec<T> keys[strip_keys<T>];
          DISCERN_UNROLL
          for (int v = 0; v < strip_keys<T>; ++v) {
            keys[v] = load(strip + v * lanes<T>);
          }
          if (any_passes(keys, judge.limit)) {
            judge_strip(strip, strips, base + offset, 0, strips.size(), judge);
          }
        }
      }
    }
  }
}
