// Softmax with one sample in each lane, so that few classes still fill the vectors.

/// Normalises `count` vectors of logits that lie `stride` apart, and returns the logarithm of the sum of exponentials.
template <Softmax Form, Real T>
DISCERN_INLINE Vec<T> softmax_lanes(T* logits, Index count, Index stride) {
  T* const end = logits + count * stride;
  Vec<T> largest = load(logits);
  for (const T* place = logits; place != end; place += stride) {
    largest = max(largest, load(place));
  }
  Vec<T> sum{};
  for (T* place = logits; place != end; place += stride) {
    const Vec<T> shifted = load(place) - largest;
    const Vec<T> power = exp(shifted);
    sum += power;
    store(place, Form == Softmax::plain ? power : shifted);
  }
  const Vec<T> log_sum = select(sum >= T{1}, log(sum), sum);  // Only NaN fails the comparison, and `log` would lose it.
  const Vec<T> inverse = T{1} / sum;
  for (T* place = logits; place != end; place += stride) {
    store(place, Form == Softmax::plain ? load(place) * inverse : load(place) - log_sum);
  }
  return largest + log_sum;
}

template <Softmax Form, Real T>
void softmax_block(Target /*target*/, T* data, Index rows, Index columns, Index row_stride, T* log_sums) {
  const Scratch<T> scratch(columns * panel_width);
  T* const panel = scratch.data();
  for (Index first = 0; first < rows; first += panel_width) {
    const Index count = std::min(panel_width, rows - first);
    T* const corner = data + first * row_stride;
    if (count < panel_width) {
      std::fill_n(panel, columns * panel_width, T{0});
    }
    for (Index row = 0; row < count; ++row) {
      for (Index column = 0; column < columns; ++column) {
        panel[column * panel_width + row] = corner[row * row_stride + column];
      }
    }
    T sums[panel_width];
    for (Index lane = 0; lane < count; lane += lanes<T>) {
      store(sums + lane, softmax_lanes<Form>(panel + lane, columns, panel_width));
    }
    for (Index row = 0; row < count; ++row) {
      for (Index column = 0; column < columns; ++column) {
        corner[row * row_stride + column] = panel[column * panel_width + row];
      }
    }
    if (log_sums != nullptr) {
      std::copy_n(sums, count, log_sums + first);
    }
  }
}
