// A pass of the bounded assignment over rows that keep a lower bound for each group of centres.
//
// The rows that need a group are queued, and measured against it a chunk at a time.

/// The bounds that a ranking proves.
template <Real T>
struct alignas(64) RankedBounds {
  CenterRanking<T> ranking;
  T above_nearest[chunk_rows];
  T below_nearest[chunk_rows];
  T below_runner_up[chunk_rows];
};

template <Real T>
DISCERN_INLINE Vec<T> distance_above(Vec<T> squared, RoundingMargin<T> margin) {
  return fma(sqrt(squared), splat(1 + margin.relative), splat(margin.absolute));
}

/// A lower bound on a distance, which stays finite where its square overflowed.
template <Real T>
DISCERN_INLINE Vec<T> distance_below(Vec<T> squared, RoundingMargin<T> margin) {
  const Vec<T> root = sqrt(min(squared, splat(std::numeric_limits<T>::max())));
  return fma(root, splat(1 - margin.relative), splat(-margin.absolute));
}

/// Measures at most a chunk of rows against the centres of a group.
template <Real T>
void measure_group(const MovedCenters<T>& centers, Index group, const Rows<T>& X, std::span<const Index> rows,
                   RankedBounds<T>& found) {
  const Index first = group * centers.groups.size;
  const Index count = std::min(centers.groups.size, std::ssize(centers.groups.members) - first);
  const RoundingMargin<T> margin = centers.margin;
  if (centers.groups.are_panels()) {
    rank_panel(X, rows, centers.panels.panel(group), count, found.ranking);
  } else {
    rank_centers(Target{}, X, rows, Rows<T>(&centers.grouped[first * X.cols()], count, X.cols()), found.ranking);
  }
  for (Index i = 0; i < std::ssize(rows); i += lanes<T>) {
    const Vec<T> nearest = load(found.ranking.nearest + i);
    store(found.above_nearest + i, distance_above(nearest, margin));
    store(found.below_nearest + i, distance_below(nearest, margin));
    store(found.below_runner_up + i, distance_below(load(found.ranking.runner_up + i), margin));
  }
}

/// Loosens the bounds by the centres' drift, and lists the rows whose label they no longer prove.
template <Real T>
std::span<Index> loosen_bounds(const MovedCenters<T>& centers, const BoundedRows<T> block, Index* list) {
  constexpr int vectors = chunk_rows / lanes<T>;
  const Vec<T> shrink = splat(RoundingMargin<T>::shrink);
  const Index count = block.X.rows();
  const T* drift = centers.drift.data();
  Index* end = list;
  for (Index first = 0; first < count; first += chunk_rows) {
    Vec<T> least[vectors];
    DISCERN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      least[v] = splat(infinity<T>);
    }
    for (Index group = 0; group < block.groups; ++group) {
      T* lower = block.lower(first, group);
      const Vec<T> change = splat(-centers.group_drift[group]);
      DISCERN_UNROLL
      for (int v = 0; v < vectors; ++v) {
        const Vec<T> bound = fma(load(lower + v * lanes<T>), shrink, change);
        store(lower + v * lanes<T>, bound);
        least[v] = min(least[v], bound);
      }
    }
    std::uint64_t doubtful = 0;
    DISCERN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      Vec<T> own_drift{};
      DISCERN_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) {
        own_drift[lane] = drift[block.labels[first + v * lanes<T> + lane]];
      }
      const Vec<T> upper = (load(block.upper + first + v * lanes<T>) + own_drift) * RoundingMargin<T>::grow;
      store(block.upper + first + v * lanes<T>, upper);
      doubtful |= std::uint64_t{bits_of(least[v] <= upper)} << (v * lanes<T>);
    }
    end = append_set_bits(doubtful, first, count, end);
  }
  return {list, end};
}

/// Lists the rows that may have a nearer centre in a group.
template <Real T>
std::span<Index> rows_in_reach(const BoundedRows<T> block, Index group, Index* list) {
  Index* end = list;
  for (Index first = 0; first < block.X.rows(); first += chunk_rows) {
    const T* lower = block.lower(first, group);
    std::uint64_t bits = 0;
    DISCERN_UNROLL
    for (int i = 0; i < chunk_rows; i += lanes<T>) {
      bits |= std::uint64_t{bits_of(load(lower + i) <= load(block.upper + first + i))} << i;
    }
    end = append_set_bits(bits, first, block.X.rows(), end);
  }
  return {list, end};
}

/// The nearest centre so far of a row in doubt.
template <Real T>
struct NearestSoFar {
  T squared;
  T below;  ///< The lower bound that its group gets if a centre of another group wins.
};

/// Gives each listed row the nearest centre of a group: `Always`, or only if that beats the row's nearest so far.
template <bool Always, Real T>
void visit_group(const MovedCenters<T>& centers, Index group, const BoundedRows<T> block, std::span<const Index> list,
                 NearestSoFar<T>* so_far) {
  const int* members = centers.groups.members.data() + group * centers.groups.size;
  RankedBounds<T> found;
  for (Index first = 0; first < std::ssize(list); first += chunk_rows) {
    const auto rows = list.subspan(first, std::min(chunk_rows, std::ssize(list) - first));
    measure_group(centers, group, block.X, rows, found);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const Index row = rows[i];
      const T squared = found.ranking.nearest[i];
      const int center = members[found.ranking.center[i]];
      if constexpr (!Always) {
        if (squared > so_far[row].squared || (squared == so_far[row].squared && center > block.labels[row])) {
          *block.lower(row, group) = found.below_nearest[i];
          continue;
        }
        *block.lower(row, centers.groups.group_of[block.labels[row]]) = so_far[row].below;
      }
      so_far[row] = {squared, found.below_nearest[i]};
      block.labels[row] = center;
      block.upper[row] = found.above_nearest[i];
      *block.lower(row, group) = found.below_runner_up[i];
    }
  }
}

/// Measures each row in doubt against its own group, which makes its upper bound tight.
template <Real T>
void visit_own_groups(const MovedCenters<T>& centers, const BoundedRows<T> block, std::span<const Index> doubtful,
                      NearestSoFar<T>* so_far) {
  const ScratchRows<Index> queues(block.groups, chunk_rows);
  const Scratch<std::size_t> waiting(block.groups);
  std::fill_n(waiting.data(), block.groups, 0);
  for (const Index row : doubtful) {
    const Index group = centers.groups.group_of[block.labels[row]];
    queues.row(group)[waiting[group]] = row;
    if (++waiting[group] == chunk_rows) {
      visit_group<true>(centers, group, block, {queues.row(group), std::exchange(waiting[group], 0)}, so_far);
    }
  }
  for (Index group = 0; group < block.groups; ++group) {
    visit_group<true>(centers, group, block, {queues.row(group), waiting[group]}, so_far);
  }
}

/// With one group, a single visit settles each row in doubt. Writes the changes to `moves` and returns their number.
template <Real T>
Index visit_only_group(const MovedCenters<T>& centers, const BoundedRows<T> block, std::span<const Index> doubtful,
                       bool is_first_pass, BlockMoves::Move* moves) {
  RankedBounds<T> found;
  Index moved = 0;
  for (Index first = 0; first < std::ssize(doubtful); first += chunk_rows) {
    const auto rows = doubtful.subspan(first, std::min(chunk_rows, std::ssize(doubtful) - first));
    measure_group(centers, 0, block.X, rows, found);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const Index row = rows[i];
      const int from = is_first_pass ? -1 : block.labels[row];
      const auto to = static_cast<int>(found.ranking.center[i]);
      block.labels[row] = to;
      block.upper[row] = found.above_nearest[i];
      block.lowers[row] = found.below_runner_up[i];
      moves[moved] = {static_cast<int>(row), from, to};
      moved += to != from ? 1 : 0;
    }
  }
  return moved;
}

/// Brings the labels and bounds of a block up to date, writes the changes to `moves` and returns their number.
template <Real T>
Index reassign_by_group_bounds(Target /*target*/, const MovedCenters<T>& centers, const BoundedRows<T>& block,
                               BlockMoves::Move* moves) {
  const Index count = block.X.rows();
  const bool is_first_pass = block.labels[0] < 0;
  if (is_first_pass) {
    std::fill_n(block.labels, round_up(count, chunk_rows), 0);
    std::fill_n(block.upper, round_up(count, chunk_rows), T{0});
    std::fill_n(block.lowers, round_up(count, chunk_rows) * block.groups, T{0});
  }
  const ScratchRows<Index> lists(2, count);
  const auto doubtful = loosen_bounds(centers, block, lists.row(0));
  if (block.groups == 1) {
    return visit_only_group(centers, block, doubtful, is_first_pass, moves);
  }
  const Scratch<NearestSoFar<T>> so_far(count);
  for (Index i = 0; i < std::ssize(doubtful); ++i) {
    moves[i] = {static_cast<int>(doubtful[i]), is_first_pass ? -1 : block.labels[doubtful[i]], 0};
  }
  visit_own_groups(centers, block, doubtful, so_far.data());
  for (Index group = 0; group < block.groups && !doubtful.empty(); ++group) {
    visit_group<false>(centers, group, block, rows_in_reach(block, group, lists.row(1)), so_far.data());
  }
  Index moved = 0;
  for (const BlockMoves::Move move : std::span(moves, doubtful.size())) {
    moves[moved] = {move.offset, move.from, block.labels[move.offset]};
    moved += block.labels[move.offset] != move.from ? 1 : 0;
  }
  return moved;
}
