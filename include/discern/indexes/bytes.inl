// Rows as bytes, and the tile of their absolute differences. bytes.hpp has the method.

/// Writes the low byte of each of `count` numbers, which is a multiple of `panel_width`.
inline void narrow_to_bytes(const std::int32_t* numbers, Index count, void* out) {
  for (Index j = 0; j < count; j += panel_width) {
    std::uint8_t bytes[panel_width];
    for (Index lane = 0; lane < panel_width; ++lane) {
      bytes[lane] = static_cast<std::uint8_t>(numbers[j + lane]);
    }
    std::memcpy(static_cast<std::uint8_t*>(out) + j, bytes, sizeof bytes);
  }
}

/// Writes the bytes of a row in units. `width` is a multiple of `panel_width`.
template <Real T>
ByteRemainder round_to_bytes(Target /*target*/, const T* units, Index width, std::uint64_t* words) {
  const Scratch<std::int32_t> whole(width);
  Vec<T> errors{};
  Vec<T> excesses{};
  for (Index j = 0; j < width; j += lanes<T>) {
    const Vec<T> value = load(units + j);
    const Vec<T> inside = min(max(value, Vec<T>{}), splat(T{255}));
    const Vec<std::int32_t> code = convert<std::int32_t>(inside + T{0.5});
    errors += abs(inside - convert<T>(code));
    excesses += abs(value - inside);
    store(whole.data() + j, code);
  }
  narrow_to_bytes(whole.data(), width, words);
  const float rounding = key_rounding(width);
  const float error = sum_of(errors);
  const float excess = sum_of(excesses);
  return {error + rounding * (error + excess) + static_cast<float>(width) * 256 * 8 * epsilon<float>, excess};
}

/// Packs rows in units as the points from `first`, which starts a panel. Spare lanes repeat the last row.
template <Real T>
void pack_bytes(Target target, const RowOperand<T>& rows, Index first, BytePanels& panels) {
  const Scratch<std::uint64_t> words(rows.row_stride / BytePanels::word_features);
  for (Index i = 0; i < round_up(rows.rows, panel_width); ++i) {
    const auto [error, excess] =
        round_to_bytes(target, rows.slice(std::min(i, rows.rows - 1), 1).data, rows.row_stride, words.data());
    panels.errors[first + i] = error;
    panels.excesses[first + i] = excess;
    const Index lane = i % panel_width;
    std::uint64_t* out = &panels.values[(first + i - lane) * panels.words + lane % 2 * panel_width / 2 + lane / 2];
    for (Index word = 0; word < panels.words; ++word) {
      out[word * panel_width] = words[word];
    }
  }
}

inline constexpr int byte_vectors = panel_width / lanes<std::uint64_t>;
inline constexpr int byte_tile_rows = std::max(1, vector_registers / 2 / byte_vectors);

/// Writes the keys of R queries, `stride` apart, for one panel.
template <int R>
DISCERN_INLINE void fill_byte_tile(const BytePanels& points, Index panel, const ByteQueries& queries, Index first,
                                   float* keys, Index stride) {
  const std::uint64_t* line = points.values.data() + panel * panel_width * points.words;
  const std::uint64_t* words = queries.words + first * queries.stride;
  Vec<std::uint64_t> sums[R][byte_vectors];
  DISCERN_UNROLL
  for (int i = 0; i < R * byte_vectors; ++i) {
    sums[i / byte_vectors][i % byte_vectors] = Vec<std::uint64_t>{};
  }
  for (const std::uint64_t* end = words + points.words; words < end; ++words, line += panel_width) {
    DISCERN_UNROLL
    for (int i = 0; i < R * byte_vectors; ++i) {
      const int r = i % R;
      const int v = i / R;
      sums[r][v] += sum_byte_gaps(splat(words[r * queries.stride]), load(line + v * lanes<std::uint64_t>));
    }
  }
  const float* errors = &points.errors[panel * panel_width];
  const float* excesses = &points.excesses[panel * panel_width];
  const ByteRemainder* remainders = queries.remainders + first;
  DISCERN_UNROLL
  for (int i = 0; i < R * panel_vectors<float>; ++i) {
    const int r = i / panel_vectors<float>;
    const int v = i % panel_vectors<float>;
    const int lane = v * lanes<float>;
    // The odd points' sums go between the even points'.
    const auto gaps = convert<float>(bits_as<std::int32_t>(sums[r][v] | (sums[r][panel_vectors<float> + v] << 32U)));
    store(keys + r * stride + lane,
          gaps + abs(load(excesses + lane) - remainders[r].excess) - (load(errors + lane) + remainders[r].error));
  }
}

template <class = void>
void fill_byte_keys(Target /*target*/, const BytePanels& points, const ByteQueries& queries, const KeyBlock& block) {
  const auto tiles = [&](auto height, Index query, Index first, Index panels, float* keys) {
    for (Index panel = 0; panel < panels; ++panel) {
      fill_byte_tile<height()>(points, first + panel, queries, query, keys + panel * panel_width, block.stride);
    }
  };
  cover_with_tiles<byte_tile_rows>(block, points.words * BytePanels::word_features * panel_width, tiles);
}
