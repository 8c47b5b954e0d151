// Softmax with one sample in each lane, so that few classes still fill the vectors.

/// Normalises the first `width` columns, rounded up to whole vectors, of `count` lines that lie `stride` apart.
///
/// Each stage runs over all columns before the next, so that the latencies of neighbouring vectors overlap.
template <Softmax Form, Real T>
void softmax_lanes(Target /*target*/, T* logits, Index count, Index width, Index stride, T* log_sums) {
  const Index end = count * stride;
  const Scratch<T> totals(round_up(width, lanes<T>));
  for (Index first = 0; first < width; first += lanes<T>) {
    Vec<T> largest = load(logits + first);
    for (Index at = first + stride; at < end; at += stride) {
      largest = max(largest, load(logits + at));
    }
    store(log_sums + first, largest);
  }
  for (Index first = 0; first < width; first += lanes<T>) {
    const Vec<T> largest = load(log_sums + first);
    Vec<T> sum{};
    for (Index at = first; at < end; at += stride) {
      const Vec<T> shifted = load(logits + at) - largest;
      const Vec<T> power = exp(shifted);
      sum += power;
      store(logits + at, Form == Softmax::plain ? power : shifted);
    }
    store(&totals[first], sum);
  }
  for (Index first = 0; first < width; first += lanes<T>) {
    const Vec<T> sum = load(&totals[first]);
    const Vec<T> log_sum = select(sum >= T{1}, log(sum), sum);  // Only NaN fails the test, and `log` would lose it.
    store(log_sums + first, load(log_sums + first) + log_sum);
    store(&totals[first], Form == Softmax::plain ? T{1} / sum : log_sum);
  }
  for (Index first = 0; first < width; first += lanes<T>) {
    const Vec<T> total = load(&totals[first]);
    for (Index at = first; at < end; at += stride) {
      store(logits + at, Form == Softmax::plain ? load(logits + at) * total : load(logits + at) - total);
    }
  }
}

template <Softmax Form, Real T>
void softmax_block(Target target, T* data, Index rows, Index columns, Index row_stride, T* log_sums) {
  constexpr Index chunk = 3 * panel_width;
  const Scratch<T> scratch(columns * chunk);
  T* const lines = scratch.data();
  for (Index first = 0; first < rows; first += chunk) {
    const Index count = std::min(chunk, rows - first);
    T* const corner = data + first * row_stride;
    for (Index column = 0; column < columns; ++column) {
      store(lines + column * chunk + (count - 1) / lanes<T> * lanes<T>, Vec<T>{});  // The spare lanes.
      for (Index row = 0; row < count; ++row) {
        lines[column * chunk + row] = corner[row * row_stride + column];
      }
    }
    T sums[chunk];
    softmax_lanes<Form>(target, lines, columns, count, chunk, sums);
    for (Index column = 0; column < columns; ++column) {
      for (Index row = 0; row < count; ++row) {
        corner[row * row_stride + column] = lines[column * chunk + row];
      }
    }
    if (log_sums != nullptr) {
      std::copy_n(sums, count, log_sums + first);
    }
  }
}
