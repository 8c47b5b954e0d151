// The lower triangle of a sum of outer products.

// A strip's width is a multiple of a tile's rows.
template <Real T>
inline constexpr int strip_vectors = lanes<T> >= strip_tile_rows ? 3 : 2;
template <Real T>
inline constexpr Index strip_width = strip_vectors<T> * lanes<T>;

/// The first `depth` lines of a strip, as the points of a tile.
template <Real T>
DISCERN_INLINE PanelOperand<T> strip_operand(const T* strip, Index depth) {
  return {strip, 0, depth, panel_width, strip_width<T>};
}

/// Adds each lane to a double in memory.
template <Real T>
DISCERN_INLINE void add_to_doubles(double* sums, Vec<T> v) {
  T values[lanes<T>];
  store(values, v);
  DISCERN_UNROLL
  for (int lane = 0; lane < lanes<T>; lane += lanes<double>) {
    store(sums + lane, load(sums + lane) + load_doubles(values + lane));
  }
}

/// Writes each row, standardized, followed by a 1 and times the root of its weight, as one line of every strip.
template <Real T>
void pack_weighted_rows(const WeightedRow<T>* rows, Index count, const Standardizers<T>& units, T* strips) {
  const Index features = units.features;
  const T* const tables[]{units.centers.data(), units.scales.data(), units.biases.data()};
  const Index table_width = units.centers.cols();
  const Index whole = features - features % lanes<T>;
  const Index strip_size = count * strip_width<T>;
  const Vec<T> one = select(lane_numbers<T>() == static_cast<T>(features - whole), splat(T{1}), Vec<T>{});
  for (Index i = 0; i < count; ++i) {
    const T* x = rows[i].x;
    const T* centers = tables[0] + rows[i].group * table_width;
    const T* scales = tables[1] + rows[i].group * table_width;
    const T* biases = tables[2] + rows[i].group * table_width;
    const Vec<T> root = sqrt(splat(rows[i].weight));
    T* line = strips + i * strip_width<T>;
    Index first = 0;
    for (; first + strip_width<T> <= features; first += strip_width<T>, line += strip_size) {
      DISCERN_UNROLL
      for (int v = 0; v < strip_vectors<T>; ++v) {
        const Index j = first + v * lanes<T>;
        store(line + v * lanes<T>, fma(load(x + j) - load(centers + j), load(scales + j), load(biases + j)) * root);
      }
    }
    for (Index j = first; j <= features; j += lanes<T>, line += lanes<T>) {
      Vec<T> z = j == whole ? one : Vec<T>{};
      if (j < features) {
        z += fma(load_up_to(x + j, features - j) - load(centers + j), load(scales + j), load(biases + j));
      }
      store(line, z * root);
    }
  }
}

/// Adds the products of R columns with the first V vectors of a strip to the sums at `corner`.
template <int V, int R = strip_tile_rows, Real T>
DISCERN_INLINE void add_product_tile(const T* columns, const T* strip, Index count, double* corner, Index stride) {
  Vec<T> sums[R][V]{};
  add_tile(Dot{}, RowOperand<T>{columns, R, 1, strip_width<T>}, strip_operand(strip, count), sums);
  DISCERN_UNROLL
  for (int i = 0; i < R * V; ++i) {
    add_to_doubles<T>(corner + i / V * stride + i % V * lanes<T>, sums[i / V][i % V]);
  }
}

template <Real T>
void add_outer_products(Target /*target*/, const WeightedRow<T>* rows, Index count, const Standardizers<T>& units,
                        double* lower, Index stride) {
  constexpr Index width = strip_width<T>;
  const Index size = units.features + 1;
  const Scratch<T> strips(count * round_up(size, width));
  pack_weighted_rows(rows, count, units, strips.data());
  for (Index top = 0; top < size; top += width) {
    for (Index left = 0; left <= top; left += width) {
      const T* strip = &strips[left * count];
      for (Index row = top; row < std::min(size, top + width); row += strip_tile_rows) {
        const T* columns = &strips[top * count + row - top];
        double* corner = lower + row * stride + left;
        const Index needed = std::min(row + strip_tile_rows, size) - left;
        if (needed + strip_tile_rows <= lanes<T> && row + strip_tile_rows < size) {
          add_product_tile<1, 2 * strip_tile_rows>(columns, strip, count, corner, stride);  // Hides more latency.
          row += strip_tile_rows;
        } else if (needed <= lanes<T>) {
          add_product_tile<1>(columns, strip, count, corner, stride);
        } else if (needed <= 2 * lanes<T>) {
          add_product_tile<2>(columns, strip, count, corner, stride);
        } else {
          add_product_tile<strip_vectors<T>>(columns, strip, count, corner, stride);
        }
      }
    }
  }
}
