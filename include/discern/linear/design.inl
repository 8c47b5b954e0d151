// The products of a dense block, which holds one feature in each line and one sample in each lane.

/// Rounds whole panels of values to float.
template <Real T>
void narrow_values(Target /*target*/, const T* __restrict values, Index count, float* __restrict out) {
  for (Index first = 0; first < count; first += panel_width) {
    DISCERN_UNROLL
    for (Index i = 0; i < panel_width; ++i) {
      out[first + i] = static_cast<float>(values[first + i]);
    }
  }
}

/// Writes `count` rows, less `center`, into lines of `length` values. A line of ones follows, and spare lanes are 0.
template <Real T, Real Stored>
void pack_design_block(Target /*target*/, const T* rows, Index count, Index row_stride, Index col_stride,
                       const T* center, Index features, Stored* lines, Index length) {
  const Index whole = count - count % panel_width;
  const auto pack_panel = [&](Index first, Index j, auto stride) {
    const T* __restrict from = rows + first * stride + j * col_stride;
    Stored* __restrict to = lines + j * length + first;
    const Stored middle = center[j];
    DISCERN_UNROLL
    for (Index i = 0; i < panel_width; ++i) {
      to[i] = from[i * stride] - middle;
    }
  };
  for (Index j = 0; row_stride == 1 && j < features; ++j) {
    for (Index first = 0; first < whole; first += panel_width) {
      pack_panel(first, j, std::integral_constant<Index, 1>{});
    }
  }
  for (Index first = 0; row_stride != 1 && first < whole; first += panel_width) {
    for (Index j = 0; j < features; ++j) {
      pack_panel(first, j, row_stride);
    }
  }
  for (Index j = 0; whole < length && j < features; ++j) {
    for (Index i = whole; i < length; ++i) {
      lines[j * length + i] = i < count ? Stored{rows[i * row_stride + j * col_stride]} - center[j] : 0;
    }
  }
  std::fill(std::fill_n(lines + features * length, count, Stored{1}), lines + (features + 1) * length, Stored{0});
}

/// Adds the lines, times R columns of `weights`, whose rows are `outputs` long, to R lines of `out`. Meanwhile it asks
/// for as many lines that follow.
template <int R, Real T, Real Work>
DISCERN_INLINE void add_combined_lines(const Lines<T>& x, const Work* weights, Index outputs, Work* out) {
  constexpr int vectors = panel_width / lanes<Work>;
  const T* ahead = x.line(x.count);
  for (Index first = 0; first < x.length; first += panel_width) {
    const auto place = [&](int i) { return out + i / vectors * design_block_rows + first + i % vectors * lanes<Work>; };
    Vec<Work> sums[R * vectors];
    DISCERN_UNROLL
    for (int i = 0; i < R * vectors; ++i) {
      sums[i] = load(place(i));
    }
    for (Index j = 0; j < x.count; ++j, ahead += panel_width) {
      prefetch(ahead);
      DISCERN_UNROLL
      for (int v = 0; v < vectors; ++v) {
        const Vec<Work> values = load_as<Work>(x.line(j) + first + v * lanes<Work>);
        DISCERN_UNROLL
        for (int r = 0; r < R; ++r) {
          sums[r * vectors + v] = fma(splat(weights[j * outputs + r]), values, sums[r * vectors + v]);
        }
      }
    }
    DISCERN_UNROLL
    for (int i = 0; i < R * vectors; ++i) {
      store(place(i), sums[i]);
    }
  }
}

/// Writes one line for each column of `weights`. The lines of `x` are taken a few at a time, which the processor
/// fetches ahead. One output has little else to do than wait for them, so it takes fewer still.
template <Real T, Real Work>
void combine_lines(Target /*target*/, const Lines<T> x, const Work* weights, Index outputs, Work* out) {
  const Index group = outputs == 1 ? 4 : 20;
  std::fill_n(out, outputs * design_block_rows, Work{0});
  for (Index j = 0; j < x.count; j += group) {
    const Work* factors = weights + j * outputs;
    const Lines<T> some{x.line(j), std::min(group, x.count - j), x.length, x.stride};
    Index k = 0;
    if constexpr (std::same_as<Work, float>) {
      for (; k + 5 <= outputs; k += 5) {
        add_combined_lines<5>(some, factors + k, outputs, out + k * design_block_rows);
      }
    }
    for (; k + 3 <= outputs; k += 3) {
      add_combined_lines<3>(some, factors + k, outputs, out + k * design_block_rows);
    }
    for (; k < outputs; ++k) {
      add_combined_lines<1>(some, factors + k, outputs, out + k * design_block_rows);
    }
  }
}

/// Adds the dot products of A lines from line i of `a` with B lines from line j of `b`.
template <int A, int B, Real T, Real Work>
DISCERN_INLINE void add_dot_tile(const Lines<T>& a, Index i, const Lines<Work>& b, Index j, double* out) {
  constexpr int ways = std::min<int>(4 / B, panel_width / lanes<Work>);  // Few sums would wait for each other.
  Vec<Work> sums[A * B * ways];
  DISCERN_UNROLL
  for (Vec<Work>& sum : sums) {
    sum = Vec<Work>{};
  }
  for (Index at = 0; at < a.length;) {
    DISCERN_UNROLL
    for (int way = 0; way < ways; ++way, at += lanes<Work>) {
      DISCERN_UNROLL
      for (int s = 0; s < A * B; ++s) {
        const Vec<Work> left = load_as<Work>(a.line(i + s % A) + at);
        sums[way * A * B + s] = fma(left, load(b.line(j + s / A) + at), sums[way * A * B + s]);
        if (B == 1 && way * lanes<Work> * sizeof(T) % 64 == 0) {  // So little arithmetic would wait for memory.
          prefetch(a.line(i + s + 2 * A) + at);
        }
      }
    }
  }
  DISCERN_UNROLL
  for (int s = A * B * (ways - 1) - 1; s >= 0; --s) {
    sums[s] += sums[s + A * B];
  }
  DISCERN_UNROLL
  for (int s = 0; s < A * B; ++s) {
    out[(i + s % A) * b.count + j + s / A] += sum_of(sums[s]);
  }
}

template <int A, Real T, Real Work>
DISCERN_INLINE void add_dot_strip(const Lines<T>& a, Index i, const Lines<Work>& b, Index j, Index end, double* out) {
  for (; j + 4 <= end; j += 4) {
    add_dot_tile<A, 4>(a, i, b, j, out);
  }
  for (; j + 2 <= end; j += 2) {
    add_dot_tile<A, 2>(a, i, b, j, out);
  }
  if (j < end) {
    add_dot_tile<A, 1>(a, i, b, j, out);
  }
}

/// Adds the dot product of line i of `a` and line j of `b` to `out(i, j)`, a row-major matrix. With `lower`, the
/// entries above the diagonal are not all computed. Each product is summed in `Work`.
template <Real T, Real Work>
void add_line_dots(Target /*target*/, const Lines<T> a, const Lines<Work> b, bool lower, double* out) {
  constexpr Index group = 64 / sizeof(Work);  // These lines of `b` stay in the first-level cache.
  for (Index j = 0; j < b.count; j += group) {
    const Index end = std::min(j + group, b.count);
    Index i = lower ? j : 0;
    for (; i + 3 <= a.count; i += 3) {
      add_dot_strip<3>(a, i, b, j, lower ? std::min(end, i + 3) : end, out);
    }
    for (; i < a.count; ++i) {
      add_dot_strip<1>(a, i, b, j, end, out);
    }
  }
}

/// Writes each line times `factors`, lane by lane.
template <Real T, Real Work>
void scale_lines(Target /*target*/, const Lines<T> x, const Work* factors, Work* out) {
  for (Index j = 0; j < x.count; ++j) {
    for (Index at = 0; at < x.length; at += lanes<Work>) {
      store(out + j * x.length + at, load_as<Work>(x.line(j) + at) * load(factors + at));
    }
  }
}

/// Adds the sum of each line's squares times `factors` to entries of `out` that lie `stride` apart.
template <Real T>
void add_scaled_squares(Target /*target*/, const Lines<T> x, const double* factors, double* out, Index stride) {
  for (Index j = 0; j < x.count; ++j) {
    Vec<double> sum{};
    for (Index first = 0; first < x.length; first += panel_width) {
      Vec<double> part{};  // Panels do not wait for each other.
      DISCERN_UNROLL
      for (Index at = 0; at < panel_width; at += lanes<double>) {
        const Vec<double> values = load_doubles(x.line(j) + first + at);
        part = fma(values * load(factors + first + at), values, part);
      }
      sum += part;
    }
    out[j * stride] += sum_of(sum);
  }
}
