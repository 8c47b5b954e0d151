// The tile, and the loop that covers a block with tiles.

// The steps work on numbers as well as vectors.
template <class V>
DISCERN_INLINE V add_step(Target /*target*/, Dot /*step*/, V sum, V a, V b) {
  return fma(a, b, sum);
}
template <class V>
DISCERN_INLINE V add_step(Target /*target*/, SquaredDifference /*step*/, V sum, V a, V b) {
  const V difference = a - b;
  return fma(difference, difference, sum);
}
template <class V>
DISCERN_INLINE V add_step(Target /*target*/, AbsoluteDifference /*step*/, V sum, V a, V b) {
  return sum + abs(a - b);
}
template <class V>
DISCERN_INLINE V add_step(Target /*target*/, LargestDifference /*step*/, V sum, V a, V b) {
  return max(sum, abs(a - b));
}

template <Real T>
inline constexpr int panel_vectors = panel_width / lanes<T>;

// The best shape gives three quarters of the registers to sums. A lone row spans more panels, to hide the latency.
template <Real T>
inline constexpr int tile_panels = vector_registers == 32 ? std::max(1, 4 / panel_vectors<T>) : 1;
template <Real T>
inline constexpr int tile_rows = std::max(1, vector_registers * 3 / 4 / (tile_panels<T> * panel_vectors<T>));
template <Real T>
inline constexpr int lone_row_panels = std::max(1, 8 / panel_vectors<T>);

/// Adds `step` over all features to `sums`, for the first R rows against the first V vectors of points.
/// A kernel with an ending of its own calls this and finishes the sums while they are in registers.
template <int R, int V, class Step, Real T>
DISCERN_INLINE void add_tile(Step step, const RowOperand<T>& rows, const PanelOperand<T>& points,
                             Vec<T> (&sums)[R][V]) {
  const T* row = rows.data;
  const T* panel = points.data;
  for (Index left = points.features; left > 0; --left, row += rows.feature_stride, panel += points.feature_stride) {
    Vec<T> values[V];
    DISCERN_UNROLL
    for (int v = 0; v < V; ++v) {
      values[v] = load(panel + v / panel_vectors<T> * points.panel_stride + v % panel_vectors<T> * lanes<T>);
    }
    DISCERN_UNROLL
    for (int r = 0; r < R; ++r) {
      const Vec<T> value = splat(row[r * rows.row_stride]);
      DISCERN_UNROLL
      for (int v = 0; v < V; ++v) {
        sums[r][v] = add_step(Target{}, step, sums[r][v], value, values[v]);
      }
    }
  }
}

/// Covers `rows`, a multiple of R, against P panels.
template <int R, int P, class Step, Real T>
void fill_strip(Step step, RowOperand<T> rows, PanelOperand<T> points, TileOutput<T> out) {
  constexpr int vectors = P * panel_vectors<T>;
  for (Index first = 0; first < rows.rows; first += R) {
    T* corner = out.data + first * out.row_stride;
    Vec<T> sums[R][vectors];
    DISCERN_UNROLL
    for (int i = 0; i < R * vectors; ++i) {
      const T* place = corner + i / vectors * out.row_stride + i % vectors * lanes<T>;
      sums[i / vectors][i % vectors] = out.start == Start::zero ? Vec<T>{} : load(place);
    }
    add_tile(step, rows.slice(first, R), points, sums);
    DISCERN_UNROLL
    for (int i = 0; i < R * vectors; ++i) {
      store(corner + i / vectors * out.row_stride + i % vectors * lanes<T>, sums[i / vectors][i % vectors]);
    }
  }
}

/// Covers `rows`, a multiple of R, against all panels, P at a time while there are as many.
template <int R, int P, class Step, Real T>
DISCERN_INLINE void fill_strips(Step step, const RowOperand<T>& rows, const PanelOperand<T>& points,
                                const TileOutput<T>& out) {
  for (Index panel = 0; panel < points.panels && rows.rows > 0;) {
    const TileOutput<T> part{out.data + panel * panel_width, out.row_stride, out.start};
    if (panel + P <= points.panels) {
      fill_strip<R, P>(step, rows, points.slice(panel, P), part);
      panel += P;
    } else if (R == 1 && P > 2 && panel + 2 <= points.panels) {
      fill_strip<1, std::min(P, 2)>(step, rows, points.slice(panel, 2), part);
      panel += 2;
    } else {
      fill_strip<R, 1>(step, rows, points.slice(panel, 1), part);
      panel += 1;
    }
  }
}

template <class Step, Real T>
void fill_tiles(Target /*target*/, Step step, const RowOperand<T>& rows, const PanelOperand<T>& points,
                const TileOutput<T>& out) {
  const Index whole = rows.rows - rows.rows % tile_rows<T>;
  fill_strips<tile_rows<T>, tile_panels<T>>(step, rows.slice(0, whole), points, out);
  if (whole < rows.rows) {
    fill_strips<1, lone_row_panels<T>>(step, rows.slice(whole, rows.rows - whole), points,
                                       {out.data + whole * out.row_stride, out.row_stride, out.start});
  }
}
