// Shows a judge the points of a strip whose keys pass its limit.

template <Real T>
inline constexpr int strip_keys = strip_points / lanes<T>;

template <Real T, int N>
DISCERN_INLINE void load_keys(const T* from, Vec<T> (&keys)[N]) {
  DISCERN_UNROLL
  for (int v = 0; v < N; ++v) {
    keys[v] = load(from + v * lanes<T>);
  }
}

template <Real T, int N>
DISCERN_INLINE void store_keys(T* to, const Vec<T> (&keys)[N]) {
  DISCERN_UNROLL
  for (int v = 0; v < N; ++v) {
    store(to + v * lanes<T>, keys[v]);
  }
}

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
  return bits_of(min(least_by_lane(keys), splat(std::numeric_limits<T>::max())) <= limit) != 0;
}

/// Calls `visit(lane, key)` for the lanes from `first` to before `last`, by ascending key, until a key exceeds `limit`.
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
    visit(static_cast<Index>(bits_as<Bits>(least)[0] & lane_mask), least[0]);
  }
}

/// Shows the judge the passing points of the strip at `start`, of those from position `begin` to before `end`.
template <Real T, class Judge>
void judge_strip(const T* sums, const Strips<T>& strips, Index start, Index begin, Index end, Judge& judge) {
  Vec<T> keys[strip_keys<T>];
  load_keys(sums, keys);
  in_ascending_order(keys, begin - start, end - start, judge.limit,
                     [&](Index lane, T key) { judge.propose(Target{}, strips, start + lane, key); });
}

/// A sum only grows, so a query leaves a strip as soon as no key passes. It looks after this many features.
inline constexpr Index stage_features = 16;

/// The features of the strip at `start` that the stage from `first` adds.
template <Real T>
DISCERN_INLINE PanelOperand<T> strip_stage(const Strips<T>& strips, Index start, Index first) {
  const Index features = strips.panels().features();
  return {strips.panels().lane(start) + first * panel_width, 2, std::min(stage_features, features - first),
          features * panel_width};
}

/// One query against the points from position `begin` to before `end`.
template <class Step, Real T, class Judge>
inline void scan_range(Target /*target*/, Step step, const Strips<T>& strips, Index begin, Index end, const T* query,
                       Judge& judge) {
  for (Index start = begin & -strip_points; start < end; start += strip_points) {
    Vec<T> keys[1][strip_keys<T>]{};
    bool passes = true;
    for (Index first = 0; passes && first < strips.panels().features(); first += stage_features) {
      const PanelOperand<T> stage = strip_stage(strips, start, first);
      add_tile(step, RowOperand<T>{query + first, 1, 0}, stage, keys);
      passes = any_passes(keys[0], judge.limit);
      judge.work += 200 + stage.features * strip_points;
    }
    if (passes) {
      T sums[strip_points];
      store_keys(sums, keys[0]);
      judge_strip(sums, strips, start, begin, end, judge);
    }
  }
}

/// The queries of a group against the strip at `start`, which stays in the cache. Each stage runs for all the queries
/// that are left, two at a time, so no branch depends on a single one.
template <class Step, Real T, class Judge>
void scan_strip_together(Step step, const Strips<T>& strips, Index start, Index begin, Index end,
                         const RowOperand<T>& queries, QuerySet left, Judge* judges) {
  constexpr int abreast = strip_keys<T> <= 4 ? 2 : 1;
  alignas(64) T sums[group_queries][strip_points];
  for (Index first = 0; left != 0 && first < strips.panels().features(); first += stage_features) {
    const PanelOperand<T> stage = strip_stage(strips, start, first);
    for (QuerySet waiting = std::exchange(left, 0); waiting != 0;) {
      int members[abreast]{};
      Vec<T> keys[abreast][strip_keys<T>]{};
      DISCERN_UNROLL
      for (int r = 0; r < abreast; ++r, waiting &= waiting - 1) {
        members[r] = waiting != 0 ? std::countr_zero(waiting) : members[0];
        if (first > 0) {
          load_keys(sums[members[r]], keys[r]);
        }
      }
      const Index apart = (members[abreast - 1] - members[0]) * queries.row_stride;
      add_tile(step, RowOperand<T>{queries.slice(members[0], 1).data + first, abreast, apart}, stage, keys);
      DISCERN_UNROLL
      for (int r = 0; r < abreast; ++r) {
        store_keys(sums[members[r]], keys[r]);
        left |= QuerySet{any_passes(keys[r], judges[members[r]].limit)} << members[r];
      }
    }
  }
  for (; left != 0; left &= left - 1) {
    judge_strip(sums[std::countr_zero(left)], strips, start, begin, end, judges[std::countr_zero(left)]);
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
          load_keys(strip, keys);
          if (any_passes(keys, judge.limit)) {
            judge_strip(strip, strips, base + offset, 0, strips.size(), judge);
          }
        }
      }
    }
  }
  for (Index query = 0; query < queries.rows; ++query) {
    judges[query].finish(target, strips);
  }
}
