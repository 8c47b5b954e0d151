// A pass of the bounded assignment over rows that keep a lower bound for each group of centres.
//
// Rows in doubt are measured against their own centre, and then, a chunk at a time, against each group in reach.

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

template <Real T>
void bound_ranking(RankedBounds<T>& found, Index rows, RoundingMargin<T> margin) {
  for (Index i = 0; i < rows; i += lanes<T>) {
    const Vec<T> nearest = load(found.ranking.nearest + i);
    store(found.above_nearest + i, distance_above(nearest, margin));
    store(found.below_nearest + i, distance_below(nearest, margin));
    store(found.below_runner_up + i, distance_below(load(found.ranking.runner_up + i), margin));
  }
}

/// Measures at most a chunk of rows against the centres of a group.
template <Real T>
void measure_group(const MovedCenters<T>& centers, Index group, const Rows<T>& X, std::span<const Index> rows,
                   RankedBounds<T>& found) {
  const Index first = group * centers.groups.size;
  const Index count = std::min(centers.groups.size, std::ssize(centers.groups.members) - first);
  if (centers.groups.are_panels() && count <= panel_width / 2) {
    rank_panel<panel_width / 2>(X, rows, centers.panels.panel(group), count, found.ranking);
  } else if (centers.groups.are_panels()) {
    rank_panel<panel_width>(X, rows, centers.panels.panel(group), count, found.ranking);
  } else {
    rank_centers(Target{}, X, rows, Rows<T>(&centers.grouped[first * X.cols()], count, X.cols()), found.ranking);
  }
  bound_ranking(found, std::ssize(rows), centers.margin);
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

/// Fills the gaps between each centre and a group.
template <Real T>
void measure_gaps(Target /*target*/, const MovedCenters<T>& centers, Index group, T* gaps) {
  RankedBounds<T> found;
  for_each_chunk(0, centers.all.rows(), [&](std::span<const Index> chunk) {
    measure_group(centers, group, centers.all, chunk, found);
    for (Index i = 0; i < std::ssize(chunk); ++i) {
      gaps[chunk[i]] = centers.groups.group_of[chunk[i]] == group ? found.below_runner_up[i] : found.below_nearest[i];
    }
  });
}

/// Lists the rows that may have a nearer centre in a group, by their bounds and by the gap from their centre to it.
template <Real T>
std::span<Index> rows_in_reach(const MovedCenters<T>& centers, const BoundedRows<T> block, Index group, Index* list) {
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
  const T* gaps = &centers.gaps(group, 0);
  std::size_t kept = 0;
  for (const Index row : std::span(list, end)) {
    const T upper = block.upper[row];
    const T bound = (gaps[block.labels[row]] - upper) * RoundingMargin<T>::shrink;
    *block.lower(row, group) = bound;  // It proves the label, or else the visit replaces it.
    list[kept] = row;
    kept += bound <= upper ? 1 : 0;
  }
  return {list, kept};
}

/// Makes the upper bounds of the listed rows tight, and writes lower bounds on the same distances to `own_below`.
template <Real T>
void measure_own_centers(const MovedCenters<T>& centers, const BoundedRows<T> block, std::span<const Index> list,
                         T* own_below) {
  const Index features = block.X.cols();
  RankedBounds<T> found{};
  for (Index first = 0; first < std::ssize(list); first += chunk_rows) {
    const auto rows = list.subspan(first, std::min(chunk_rows, std::ssize(list) - first));
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const T* x = block.X.data() + rows[i] * features;
      fill_pair_sums<1>(SquaredDifference{}, &x, centers.row(block.labels[rows[i]]), features,
                        &found.ranking.nearest[i]);
    }
    bound_ranking(found, std::ssize(rows), centers.margin);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      block.upper[rows[i]] = found.above_nearest[i];
      own_below[rows[i]] = found.below_nearest[i];
    }
  }
}

/// Gives each listed row the nearest centre of a group, if that beats its own.
template <Real T>
void visit_group(const MovedCenters<T>& centers, Index group, const BoundedRows<T> block, std::span<const Index> list,
                 T* own_below) {
  const int* members = centers.groups.members.data() + group * centers.groups.size;
  const int* group_of = centers.groups.group_of.data();
  const Index features = block.X.cols();
  RankedBounds<T> found;
  for (Index first = 0; first < std::ssize(list); first += chunk_rows) {
    const auto rows = list.subspan(first, std::min(chunk_rows, std::ssize(list) - first));
    measure_group(centers, group, block.X, rows, found);
    std::uint64_t promising = 0;
    for (Index i = 0; i < std::ssize(rows); ++i) {
      *block.lower(rows[i], group) = found.below_nearest[i];
      promising |= std::uint64_t{found.below_nearest[i] <= block.upper[rows[i]]} << i;
    }
    for (; promising != 0; promising &= promising - 1) {
      const int i = std::countr_zero(promising);
      const Index row = rows[i];
      const int own = block.labels[row];
      const int center = members[found.ranking.center[i]];
      const auto own_rank = [&] {
        return std::pair(center_distance(&block.X.coeffRef(row, 0), centers.row(own), features), own);
      };
      const bool too_close_to_call = center != own && found.above_nearest[i] >= own_below[row];
      if (too_close_to_call && own_rank() < std::pair(found.ranking.nearest[i], center)) {
        continue;
      }
      T& left_behind = *block.lower(row, group_of[own]);
      left_behind = min(left_behind, own_below[row]);
      *block.lower(row, group) = found.below_runner_up[i];
      block.labels[row] = center;
      block.upper[row] = found.above_nearest[i];
      own_below[row] = found.below_nearest[i];
    }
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
      if (to != from) {
        moves[moved++] = {static_cast<int>(row), from, to};
      }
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
  const Scratch<T> own_below(count);
  for (Index i = 0; i < std::ssize(doubtful); ++i) {
    moves[i] = {static_cast<int>(doubtful[i]), is_first_pass ? -1 : block.labels[doubtful[i]], 0};
  }
  measure_own_centers(centers, block, doubtful, own_below.data());
  for (Index group = 0; group < block.groups && !doubtful.empty(); ++group) {
    visit_group(centers, group, block, rows_in_reach(centers, block, group, lists.row(1)), own_below.data());
  }
  Index moved = 0;
  for (const BlockMoves::Move move : std::span(moves, doubtful.size())) {
    if (const int to = block.labels[move.offset]; to != move.from) {
      moves[moved++] = {move.offset, move.from, to};
    }
  }
  return moved;
}
