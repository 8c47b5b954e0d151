// Packs scattered rows with one row in each lane.

/// Writes feature j of a vector's worth of rows at `out + j * stride`, and zeros up to a whole vector of features.
/// The rows are `numbers[first]` and those after it. Lanes from `count` on repeat the last row.
template <Real T, class Order>
DISCERN_INLINE void gather_lanes(const RowOperand<T>& rows, Index features, Order numbers, Index first, Index count,
                                 T* out, Index stride) {
  const T* sources[lanes<T>];
  DISCERN_UNROLL
  for (int i = 0; i < lanes<T>; ++i) {
    sources[i] = rows.data + numbers[std::min(first + i, count - 1)] * rows.row_stride;
  }
  for (Index j = 0; j < features; j += lanes<T>) {
    Vec<T> square[lanes<T>];
    DISCERN_UNROLL
    for (int i = 0; i < lanes<T>; ++i) {
      square[i] = load_up_to(sources[i] + j, features - j);
    }
    transpose_square(square);
    DISCERN_UNROLL
    for (int i = 0; i < lanes<T>; ++i) {
      store(out + (j + i) * stride, square[i]);
    }
  }
}

/// Packs the listed rows of `X` into `out`. Spare lanes repeat the last row.
///
/// `out` needs room for whole panels of `round_up(X.cols(), panel_width)` features.
template <Real T>
PanelOperand<T> gather_panels(const Rows<T>& X, std::span<const Index> rows, T* out) {
  const RowOperand<T> source = row_operand(X);
  const Index features = X.cols();
  const Index count = std::ssize(rows);
  const Index panel_stride = round_up(features, panel_width) * panel_width;
  for (Index first = 0; first < round_up(count, panel_width); first += lanes<T>) {
    T* corner = out + first / panel_width * panel_stride + first % panel_width;
    gather_lanes(source, features, rows, first, count, corner, panel_width);
  }
  return {out, divide_up(count, panel_width), features, panel_stride};
}
