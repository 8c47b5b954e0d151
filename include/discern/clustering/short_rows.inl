// Rounds rows to 16 bits, and takes their dot products.

/// Writes the dot products of `x` with R listed rows of `others`.
template <int R>
DISCERN_INLINE void fill_short_dots(const std::int16_t* x, const ShortRows& others, const Index* listed,
                                    std::int32_t* out, RowFetch fetch) {
  const std::int16_t* rows[R];
  Vec<std::uint32_t> sums[R];
  DISCERN_UNROLL
  for (int r = 0; r < R; ++r) {
    rows[r] = others.row(listed[r]);
    sums[r] = Vec<std::uint32_t>{};
  }
  for (Index j = 0; j < others.width; j += short_line, fetch.next += fetch.step) {
    prefetch(fetch.next);
    DISCERN_UNROLL
    for (int i = 0; i < short_line; i += lanes<std::int16_t>) {
      const auto values = bits_as<std::uint32_t>(load(x + j + i));
      DISCERN_UNROLL
      for (int r = 0; r < R; ++r) {
        sums[r] += multiply_half_pairs(values, bits_as<std::uint32_t>(load(rows[r] + j + i)));
      }
    }
  }
  DISCERN_UNROLL
  for (int r = 0; r < R; ++r) {
    out[r] = static_cast<std::int32_t>(sum_of(sums[r]));
  }
}

/// The same for up to R rows.
template <int R>
DISCERN_INLINE void fill_some_short_dots(const std::int16_t* x, const ShortRows& others, std::span<const Index> listed,
                                         std::int32_t* out, RowFetch fetch) {
  if (listed.size() >= R) {
    fill_short_dots<R>(x, others, listed.data(), out, fetch);
  } else if constexpr (R > 1) {
    fill_some_short_dots<R - 1>(x, others, listed, out, fetch);
  }
}

/// Writes (x - origin) scale, rounded to the nearest integers. The offset lets the conversion round by truncating.
template <Real T>
DISCERN_INLINE void round_to_shorts(const T* __restrict x, const T* __restrict origin, Index count, T scale,
                                    std::int16_t* __restrict out) {
  for (Index j = 0; j < count; ++j) {
    out[j] = static_cast<std::int16_t>(static_cast<std::int32_t>((x[j] - origin[j]) * scale + T(32768.5)) - 32768);
  }
}

template <Real T>
void shorten_row(Target /*target*/, const T* x, const RowVector<T>& origin, ShortRows& rows, Index row) {
  const Index features = origin.size();
  std::int16_t* out = rows.values.data() + row * rows.width;
  std::fill(out + features, out + rows.width, 0);
  const T squared = center_distance(x, origin.data(), features);
  if (!(squared < std::numeric_limits<T>::max() / 16)) {
    std::fill_n(out, features, 0);
    rows.scales[row] = {.error = infinity<double>};
    return;
  }
  const RoundingMargin<T> margin(features);
  const T scale = 32000 / (std::sqrt(squared) + margin.absolute);
  constexpr Index run = 32;  // Compilers turn a loop of a known length into vectors.
  Index j = 0;
  for (; j + run <= features; j += run) {
    for (Index at = j; at < j + run; at += 64 / sizeof(T)) {
      prefetch(x + at, features);  // The next row.
    }
    round_to_shorts(x + j, origin.data() + j, run, scale, out + j);
  }
  round_to_shorts(x + j, origin.data() + j, features - j, scale, out + j);
  // Each value is off by half a step, and by under 0.02 more from the arithmetic in T. The rest of the 0.53
  // covers the rounding of `DistanceRange`.
  const double step = 1 / static_cast<double>(scale);
  std::int32_t dot = 0;
  fill_short_dots<1>(out, rows, &row, &dot, {out, 0});
  rows.scales[row] = {.step = step,
                      .length = std::sqrt(static_cast<double>(dot)) * step,
                      .error = 0.53 * std::sqrt(static_cast<double>(features)) * step,
                      .unrounded_square = squared,
                      .square_error = margin.relative * squared + margin.absolute * margin.absolute};
}
