// Gaussian log densities with one sample in each lane. A sample's bits depend on neither its lane nor the others.

/// Writes `count` rows to a strip, one feature in each line. Spare lanes of the last vector repeat the last row.
/// `numbers[i]` says which row comes i-th.
template <Real T, class Order>
void rows_to_strip(const RowOperand<T>& rows, Order numbers, Index count, Index features, T* strip) {
  for (Index first = 0; first < count; first += lanes<T>) {
    gather_lanes(rows, features, numbers, first, count, strip + first, strip_width<T>);
  }
}

/// C Gaussians with independent features, from `first`, on V vectors of a strip.
template <int C, int V, Real T>
void diagonal_log_densities(const GaussianTables<T>& tables, Index first, const T* strip, T* out, Index stride) {
  const Standardizers<T>& units = tables.units;
  const Index width = units.centers.cols();
  const T* centers = &units.centers(first, 0);
  const T* scales = &units.scales(first, 0);
  const T* biases = &units.biases(first, 0);
  Vec<T> squares[C][V]{};
  for (Index j = 0; j < units.features; ++j) {
    Vec<T> x[V];
    DISCERN_UNROLL
    for (int v = 0; v < V; ++v) {
      x[v] = load(strip + j * strip_width<T> + v * lanes<T>);
    }
    DISCERN_UNROLL
    for (int i = 0; i < C * V; ++i) {
      const Index at = i / V * width + j;
      const Vec<T> z = fma(x[i % V] - centers[at], splat(scales[at]), splat(biases[at]));
      squares[i / V][i % V] = fma(z, z, squares[i / V][i % V]);
    }
  }
  DISCERN_UNROLL
  for (int i = 0; i < C * V; ++i) {
    store(out + (first + i / V) * stride + i % V * lanes<T>,
          fma(squares[i / V][i % V], splat(T(-0.5)), splat(tables.peaks[first + i / V])));
  }
}

/// One Gaussian with a full covariance, on V vectors of a strip. `standardized` may be the strip itself.
template <int V, Real T>
void full_log_densities(const GaussianTables<T>& tables, Index number, const T* strip, T* standardized, T* out) {
  const Index features = tables.units.features;
  const T* centers = &tables.units.centers(number, 0);
  const T* scales = &tables.units.scales(number, 0);
  const T* biases = &tables.units.biases(number, 0);
  for (Index j = 0; j < features; ++j) {
    const Vec<T> center = splat(centers[j]);
    const Vec<T> scale = splat(scales[j]);
    const Vec<T> bias = splat(biases[j]);
    DISCERN_UNROLL
    for (int v = 0; v < V; ++v) {
      const Index at = j * strip_width<T> + v * lanes<T>;
      store(standardized + at, fma(load(strip + at) - center, scale, bias));
    }
  }
  Vec<T> squares[V]{};
  const T* band = tables.triangles[number].data();
  for (Index depth = first_band_depth(features); depth <= features; depth += strip_tile_rows) {
    Vec<T> whitened[strip_tile_rows][V]{};
    const Index corner = depth - strip_tile_rows;  // After this column, each has a zero in one more of the band's rows.
    add_tile(Dot{}, RowOperand<T>{band, strip_tile_rows, 1, strip_tile_rows}, strip_operand(standardized, corner + 1),
             whitened);
    DISCERN_UNROLL
    for (int zeros = 1; zeros < strip_tile_rows; ++zeros) {
      if (const Index j = corner + zeros; j >= 0) {
        DISCERN_UNROLL
        for (int i = zeros * V; i < strip_tile_rows * V; ++i) {
          whitened[i / V][i % V] =
              fma(splat(band[j * strip_tile_rows + i / V]), load(standardized + j * strip_width<T> + i % V * lanes<T>),
                  whitened[i / V][i % V]);
        }
      }
    }
    band += depth * strip_tile_rows;
    DISCERN_UNROLL
    for (int i = 0; i < strip_tile_rows * V; ++i) {
      squares[i % V] = fma(whitened[i / V][i % V], whitened[i / V][i % V], squares[i % V]);
    }
  }
  DISCERN_UNROLL
  for (int v = 0; v < V; ++v) {
    store(out + v * lanes<T>, fma(squares[v], splat(T(-0.5)), splat(tables.peaks[number])));
  }
}

template <int C, int V, Real T>
DISCERN_INLINE void all_diagonal_log_densities(const GaussianTables<T>& tables, const T* strip, T* out, Index stride) {
  Index first = 0;
  for (; first + C <= std::ssize(tables.peaks); first += C) {
    diagonal_log_densities<C, V>(tables, first, strip, out, stride);
  }
  for (; first < std::ssize(tables.peaks); ++first) {
    diagonal_log_densities<1, V>(tables, first, strip, out, stride);
  }
}

/// Writes Gaussian k's value for row i to `out[k * stride + i]`, up to a whole vector of rows.
template <Real T>
void fill_log_densities(Target /*target*/, const GaussianTables<T>& tables, const RowOperand<T>& rows, T* out,
                        Index stride) {
  constexpr Index width = strip_width<T>;
  const Index features = tables.units.features;
  const Index depth = round_up(features, lanes<T>);
  const Index whole = round_up(rows.rows, lanes<T>) / width * width;  // The rest takes a vector at a time.
  const Scratch<T> spare(depth * width);
  if (tables.triangles.empty()) {
    for (Index first = 0; first < rows.rows; first += first < whole ? width : lanes<T>) {
      const Index count = std::min(first < whole ? width : lanes<T>, rows.rows - first);
      rows_to_strip(rows, RowsFrom{first}, count, features, spare.data());
      if (first < whole) {
        all_diagonal_log_densities<2, strip_vectors<T>>(tables, spare.data(), out + first, stride);
      } else {
        all_diagonal_log_densities<4, 1>(tables, spare.data(), out + first, stride);
      }
    }
    return;
  }
  // A triangle may be large, so it serves all strips while it is in the cache.
  const Scratch<T> strips(depth * round_up(rows.rows, width));
  for (Index first = 0; first < rows.rows; first += width) {
    const Index count = std::min(width, rows.rows - first);
    rows_to_strip(rows, RowsFrom{first}, count, features, &strips[first * depth]);
  }
  for (Index number = 0; number < std::ssize(tables.peaks); ++number, out += stride) {
    for (Index first = 0; first < whole; first += width) {
      full_log_densities<strip_vectors<T>>(tables, number, &strips[first * depth], spare.data(), out + first);
    }
    for (Index first = whole; first < rows.rows; first += lanes<T>) {
      full_log_densities<1>(tables, number, &strips[whole * depth + first - whole], spare.data(), out + first);
    }
  }
}

/// Writes the value of one Gaussian with a full covariance to `out[i]`, for each listed row i.
template <Real T>
void fill_listed_log_densities(Target /*target*/, const GaussianTables<T>& tables, Index number,
                               const RowOperand<T>& rows, std::span<const int> list, T* out) {
  constexpr Index width = strip_width<T>;
  const Scratch<T> strip(round_up(tables.units.features, lanes<T>) * width);
  for (Index first = 0; first < std::ssize(list); first += width) {
    const Index count = std::min(width, std::ssize(list) - first);
    rows_to_strip(rows, &list[first], count, tables.units.features, strip.data());
    T values[width];
    if (count <= lanes<T>) {
      full_log_densities<1>(tables, number, strip.data(), strip.data(), values);
    } else if (count <= 2 * lanes<T>) {
      full_log_densities<2>(tables, number, strip.data(), strip.data(), values);
    } else {
      full_log_densities<strip_vectors<T>>(tables, number, strip.data(), strip.data(), values);
    }
    for (Index i = 0; i < count; ++i) {
      out[list[first + i]] = values[i];
    }
  }
}
