// Squared distances from a chunk of rows to centres, and the two least of each row.

/// The canonical squared distance of one pair.
template <Real T>
T center_distance(const T* row, const T* center, Index features) {
  if (rows_are_wide(features)) {
    return pair_sum(Target{}, SquaredDifference{}, row, center, features);
  }
  T squared = 0;
  for (Index j = 0; j < features; ++j) {
    squared = add_step(Target{}, SquaredDifference{}, squared, center[j], row[j]);
  }
  return squared;
}

/// Writes the squared distance from `rows[i]` to centre c at `out[c * chunk_rows + i]`, and some number to the spare
/// places of the last vector. The rows are at most a chunk.
template <Real T>
void fill_center_distances(Target target, const Rows<T>& X, std::span<const Index> rows, const Rows<T>& centers,
                           T* out) {
  const Index features = X.cols();
  const Index count = std::ssize(rows);
  if (!rows_are_wide(features)) {
    const Scratch<T> panels(chunk_rows * round_up(features, panel_width));
    fill_tiles(target, SquaredDifference{}, row_operand(centers), gather_panels(X, rows, panels.data()),
               TileOutput<T>{out, chunk_rows});
    return;
  }
  for (Index c = 0; c < centers.rows(); ++c) {
    store(out + c * chunk_rows + round_up(count, lanes<T>) - lanes<T>, Vec<T>{});
  }
  Index i = 0;
  for (; i + 3 <= count; i += 3) {
    const T* three[]{X.data() + rows[i] * features, X.data() + rows[i + 1] * features,
                     X.data() + rows[i + 2] * features};
    for (Index c = 0; c < centers.rows(); ++c) {
      fill_pair_sums<3>(SquaredDifference{}, three, centers.data() + c * features, features, out + c * chunk_rows + i);
    }
  }
  for (; i < count; ++i) {
    for (Index c = 0; c < centers.rows(); ++c) {
      out[c * chunk_rows + i] = center_distance(X.data() + rows[i] * features, centers.data() + c * features, features);
    }
  }
}

/// Takes `count` more centres, from `first`, into the ranking of some rows.
template <Real T>
void rank_distances(const T* distances, Index rows, Index first, Index count, CenterRanking<T>& ranking) {
  for (Index i = 0; i < rows; i += lanes<T>) {
    Vec<T> nearest = first == 0 ? splat(infinity<T>) : load(ranking.nearest + i);
    Vec<T> runner_up = first == 0 ? nearest : load(ranking.runner_up + i);
    auto number = splat(static_cast<IntegerOf<T>>(first));
    auto center = first == 0 ? number : load(ranking.center + i);
    for (Index c = 0; c < count; ++c, number += 1) {
      const Vec<T> distance = load(distances + c * chunk_rows + i);
      center = select(distance < nearest, number, center);
      runner_up = min(runner_up, max(nearest, distance));
      nearest = min(nearest, distance);
    }
    store(ranking.nearest + i, nearest);
    store(ranking.runner_up + i, runner_up);
    store(ranking.center + i, center);
  }
}

/// Ranks the centres for each listed row. The rows are at most a chunk.
template <Real T>
void rank_centers(Target target, const Rows<T>& X, std::span<const Index> rows, const Rows<T>& centers,
                  CenterRanking<T>& ranking) {
  constexpr Index most_centers = 72;  // Their distances stay in the first-level cache.
  alignas(64) T distances[most_centers * chunk_rows];
  for (Index first = 0; first < centers.rows(); first += most_centers) {
    const Index count = std::min(most_centers, centers.rows() - first);
    fill_center_distances(target, X, rows, Rows<T>(centers.data() + first * X.cols(), count, X.cols()), distances);
    rank_distances(distances, std::ssize(rows), first, count, ranking);
  }
}

/// The same for the first `count` centres of a panel, at most `Most`. Narrow rows are read where they lie, and give the
/// same bits.
template <Index Most, Real T>
void rank_panel(const Rows<T>& X, std::span<const Index> rows, const T* panel, Index count, CenterRanking<T>& ranking) {
  constexpr int vectors = divide_up(Most, lanes<T>);
  constexpr Index width = vectors * lanes<T>;
  constexpr int together = std::clamp(vector_registers * 3 / 4 / vectors, 1, 8);  // Rows, each with a pointer.
  const Index features = X.cols();
  const Index size = std::ssize(rows);
  alignas(64) T by_row[(chunk_rows + together) * width];
  for (Index first = 0; first < size; first += together) {
    const T* x[together];
    DISCERN_UNROLL
    for (int r = 0; r < together; ++r) {
      x[r] = X.data() + rows[std::min(first + r, size - 1)] * features;
    }
    Vec<T> sums[together * vectors]{};
    for (Index j = 0; j < features; ++j) {
      DISCERN_UNROLL
      for (int i = 0; i < together * vectors; ++i) {
        const Vec<T> values = load(panel + j * panel_width + i % vectors * lanes<T>);
        sums[i] = add_step(Target{}, SquaredDifference{}, sums[i], values, splat(x[i / vectors][j]));
      }
    }
    DISCERN_UNROLL
    for (int i = 0; i < together * vectors; ++i) {
      store(by_row + first * width + i * lanes<T>, sums[i]);
    }
  }
  alignas(64) T by_center[width * chunk_rows];
  for (Index first = 0; first < size; first += lanes<T>) {
    gather_lanes(RowOperand<T>{by_row, size, width}, width, RowsFrom{0}, first, size, by_center + first, chunk_rows);
  }
  rank_distances(by_center, size, 0, count, ranking);
}
