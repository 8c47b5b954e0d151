// Packs scattered rows into panels.

/// Packs the listed rows of `X`, which must ascend, into `out`. Spare lanes repeat the last row.
///
/// `out` needs room for whole panels of `round_up(X.cols(), panel_width)` features.
template <Real T>
PanelOperand<T> gather_panels(const Rows<T>& X, std::span<const Index> rows, T* out) {
  const Index features = X.cols();
  const Index count = std::ssize(rows);
  const Index panel_stride = round_up(features, panel_width) * panel_width;
  // Whole vectors reach into the rows that follow, so the last rows of X go one value at a time.
  const Index last_safe_offset = X.size() - round_up(features, lanes<T>);
  for (Index first = 0; first < round_up(count, panel_width); first += lanes<T>) {
    T* corner = out + first / panel_width * panel_stride + first % panel_width;
    const T* sources[lanes<T>];
    DISCERN_UNROLL
    for (int i = 0; i < lanes<T>; ++i) {
      sources[i] = X.data() + rows[std::min(first + i, count - 1)] * features;
    }
    if (sources[lanes<T> - 1] - X.data() > last_safe_offset) {
      for (Index j = 0; j < features; ++j) {
        DISCERN_UNROLL
        for (int i = 0; i < lanes<T>; ++i) {
          corner[j * panel_width + i] = sources[i][j];
        }
      }
      continue;
    }
    for (Index j = 0; j < features; j += lanes<T>) {
      Vec<T> square[lanes<T>];
      DISCERN_UNROLL
      for (int i = 0; i < lanes<T>; ++i) {
        square[i] = load(sources[i] + j);
      }
      transpose_square(square);
      DISCERN_UNROLL
      for (int i = 0; i < lanes<T>; ++i) {
        store(corner + (j + i) * panel_width, square[i]);
      }
    }
  }
  return {out, divide_up(count, panel_width), features, panel_stride};
}
