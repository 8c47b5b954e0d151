// Coding rows, and the integer tile. codes.hpp has the method.

/// What to multiply each row's values by, so that their codes keep all limits. `values` has a vector of rows for each
/// feature of a chunk. Values too small to matter to any key get 0.
template <Real T>
DISCERN_INLINE Vec<T> codes_per_unit(const T* values, Index steps) {
  const T* const end = values + steps * CodeLayout::step_features * lanes<T>;
  Vec<T> largest{};
  for (const T* pair = values; pair < end; pair += 2 * lanes<T>) {
    largest = max(largest, max(abs(load(pair)), abs(load(pair + lanes<T>))));
  }
  // Working in units of the largest value keeps the squares in range.
  const Vec<T> per_unit = select(largest > T{0x1p-100}, T{1} / largest, Vec<T>{});
  Vec<T> step_square{};
  Vec<T> lane_squares[2]{};
  for (const T* step = values; step < end; step += CodeLayout::step_features * lanes<T>) {
    Vec<T> squares[2]{};
    DISCERN_UNROLL
    for (int i = 0; i < CodeLayout::step_features; ++i) {
      const Vec<T> share = load(step + i * lanes<T>) * per_unit;
      squares[i / 2 % 2] = fma(share, share, squares[i / 2 % 2]);
    }
    step_square = max(step_square, max(squares[0], squares[1]));
    lane_squares[0] += squares[0];
    lane_squares[1] += squares[1];
  }
  // Rounding lengthens 4 codes by at most 1, and 64 by at most 4.
  const Vec<T> for_lengths = min(T{73} / sqrt(step_square), T{176.5} / sqrt(max(lane_squares[0], lane_squares[1])));
  return per_unit * min(splat(T{CodeLayout::largest_code}), for_lengths);
}

/// Writes the lines of a chunk for a vector of rows, and adds to the squares of their lengths and errors.
template <Real T>
DISCERN_INLINE void encode_chunk(const T* values, Index steps, CodedSide side, std::uint32_t* out, Vec<T>& squares,
                                 Vec<T>& squared_errors) {
  constexpr std::uint8_t raise = CodeLayout::largest_code;
  const Vec<T> per_unit = codes_per_unit(values, steps);
  Vec<T> own{};  // These three sums are in units of the codes.
  Vec<T> along{};
  Vec<T> across{};
  Vec<std::uint16_t> own_terms{};
  for (Index step = 0; step < steps; ++step) {
    Vec<std::uint32_t> raised[2]{};
    DISCERN_UNROLL
    for (unsigned i = 0; i < CodeLayout::step_features; ++i, values += lanes<T>) {
      const Vec<T> value = load(values) * per_unit;
      const Vec<std::int32_t> code = convert<std::int32_t>(value + T{raise + 0.5});
      const Vec<T> rounded = convert<T>(code) - T{raise};
      own = fma(value, value, own);
      along = fma(value, rounded, along);
      across = fma(value - rounded, value - rounded, across);
      raised[i / 4] |= bits_as<std::uint32_t>(code) << (i % 4 * 8);
    }
    const auto first = bits_as<std::uint8_t>(side == CodedSide::query ? raised[0] : raised[1]);
    const auto second = bits_as<std::uint8_t>(side == CodedSide::query ? raised[1] : raised[0]) - raise;
    own_terms -= multiply_byte_pairs(bits_as<std::uint16_t>(first + raise), bits_as<std::uint16_t>(second));
    store(out + (CodeLayout::chunk_lines + 2 * step) * panel_width, bits_as<std::uint32_t>(first));
    store(out + (CodeLayout::chunk_lines + 2 * step + 1) * panel_width, bits_as<std::uint32_t>(second));
  }
  const Vec<T> unit = select(per_unit > T{0}, T{1} / per_unit, Vec<T>{});
  const Vec<T> one = splat(T{1});  // Less than any divisor but that of zeros.
  store(out + CodeLayout::scale * panel_width, bits_as<std::uint32_t>(own / max(along, one) * unit));
  store(out + CodeLayout::own_terms * panel_width, bits_as<std::uint32_t>(own_terms));
  squares += own * unit * unit;
  // The error is the length times the tangent of the angle to the codes, whose squared sine is at most across / own.
  squared_errors += own * across / max(own - across, one) * unit * unit;
}

/// Writes whole panels of points, whose spare lanes repeat the last row, or whole vectors of queries.
template <Real T>
void encode_rows(Target /*target*/, const RowOperand<T>& rows, CodeLayout layout, CodedSide side,
                 std::uint32_t* panels) {
  constexpr Index chunk_features = CodeLayout::chunk_features;
  alignas(64) T values[chunk_features * lanes<T>];
  const Index end = side == CodedSide::point ? round_up(rows.rows, panel_width) : rows.rows;
  for (Index first = 0; first < end; first += lanes<T>) {
    std::uint32_t* const panel = panels + layout.offset(first);
    std::uint32_t* out = panel + CodeLayout::row_lines * panel_width;
    Vec<T> squares{};
    Vec<T> squared_errors{};
    for (Index feature = 0; feature < layout.features; feature += chunk_features) {
      const CodeLayout chunk{std::min(chunk_features, layout.features - feature)};
      // The last step may reach past the vectors that are gathered.
      constexpr Index step_values = CodeLayout::step_features * lanes<T>;
      std::fill_n(values + (chunk.steps() - 1) * step_values, step_values, T{0});
      gather_lanes(RowOperand<T>{rows.data + feature, rows.rows, rows.row_stride}, chunk.features, RowsFrom{0}, first,
                   rows.rows, values, lanes<T>);
      encode_chunk(values, chunk.steps(), side, out, squares, squared_errors);
      out += chunk.chunks_size();
    }
    // A squared length counts a little less than it is, which covers all rounding in the keys.
    store(panel + CodeLayout::square * panel_width,
          bits_as<std::uint32_t>(squares * (1 - 8 * key_rounding(layout.features))));
    store(panel + CodeLayout::error * panel_width, bits_as<std::uint32_t>(sqrt(squared_errors)));
  }
}

DISCERN_INLINE Vec<float> load_line(const std::uint32_t* lines, Index line) {
  return bits_as<float>(load(lines + line * panel_width));
}

inline constexpr int code_vectors = panel_vectors<float>;
inline constexpr int code_tile_rows = vector_registers / 2 / code_vectors;

/// For the i-th vector of a tile, its query's word of a line plus its points' words, each `Part` of them on its own.
template <class Part>
DISCERN_INLINE Vec<std::uint16_t> add_words(const std::uint32_t* queries, const std::uint32_t* points, Index line,
                                            int i) {
  return bits_as<std::uint16_t>(bits_as<Part>(splat(queries[line + i / code_vectors])) +
                                bits_as<Part>(load(points + line + i % code_vectors * lanes<float>)));
}

/// The products of one chunk of `size` words, for R adjacent queries and a panel.
template <int R>
DISCERN_INLINE void multiply_codes(const std::uint32_t* queries, const std::uint32_t* points, Index size,
                                   Vec<std::uint16_t> (&sums)[R][code_vectors]) {
  DISCERN_UNROLL
  for (int i = 0; i < R * code_vectors; ++i) {
    sums[i / code_vectors][i % code_vectors] =
        add_words<std::uint16_t>(queries, points, CodeLayout::own_terms * panel_width, i);
  }
  Index line = CodeLayout::chunk_lines * panel_width;
  do {
    DISCERN_UNROLL
    for (int i = 0; i < R * code_vectors; ++i) {
      sums[i / code_vectors][i % code_vectors] +=
          multiply_byte_pairs(add_words<std::uint8_t>(queries, points, line, i),
                              add_words<std::uint8_t>(queries, points, line + panel_width, i));
    }
    line += 2 * panel_width;
  } while (line < size);
}

/// Writes the keys of R adjacent queries, `stride` apart, for some panels.
template <int R, class Judge>
void fill_code_tiles(CodeLayout layout, const std::uint32_t* queries, const CodedJudge<Judge>* judges,
                     const std::uint32_t* panel, Index panels, float* __restrict keys, Index stride) {
  constexpr Index first_chunk = CodeLayout::row_lines * panel_width;
  constexpr Index chunk_size = CodeLayout{CodeLayout::chunk_features}.chunks_size();
  const Index size = layout.panel_size();
  const Vec<std::uint32_t> minus_twos = splat(0xfffefffeU);
  for (; panels > 0; --panels, panel += size, keys += panel_width) {
    for (Index chunk = first_chunk; chunk < size; chunk += chunk_size) {
      Vec<std::uint16_t> sums[R][code_vectors];
      multiply_codes(queries + chunk, panel + chunk, std::min(chunk_size, size - chunk), sums);
      DISCERN_UNROLL
      for (int i = 0; i < R * code_vectors; ++i) {
        const int r = i / code_vectors;
        const int lane = i % code_vectors * lanes<float>;
        const auto dots = multiply_half_pairs(bits_as<std::uint32_t>(sums[r][i % code_vectors]), minus_twos);
        const Vec<float> products =
            convert<float>(bits_as<std::int32_t>(dots)) * load_line(panel + chunk + lane, CodeLayout::scale);
        float* key = keys + r * stride + lane;
        const Vec<float> so_far = chunk > first_chunk
                                      ? load(key)
                                      : fma(load_line(panel + lane, CodeLayout::error), splat(judges[r].per_error),
                                            load_line(panel + lane, CodeLayout::square));
        store(key, fma(products, splat(CodeLayout::read(queries + chunk + r, CodeLayout::scale)), so_far));
      }
    }
  }
}

template <class Judge>
void fill_code_keys(Target /*target*/, CodeLayout layout, const std::uint32_t* points, const std::uint32_t* queries,
                    const CodedJudge<Judge>* judges, const KeyBlock& block) {
  const auto tiles = [&](auto height, Index query, Index panel, Index panels, float* keys) {
    fill_code_tiles<height()>(layout, queries + layout.offset(query), judges + query,
                              points + panel * layout.panel_size(), panels, keys, block.stride);
  };
  cover_with_tiles<code_tile_rows>(block, layout.panel_size() * sizeof(*points), tiles);
}
