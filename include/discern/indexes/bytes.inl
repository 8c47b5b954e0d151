// Rows as bytes, and the tile of their absolute differences. bytes.hpp has the method.

/// Writes the bytes of a row in units. `width` is a multiple of `panel_width`.
inline ByteRemainder round_to_bytes(const float* units, Index width, std::uint64_t* words) {
  const Scratch<std::int32_t> whole(width);
  Vec<float> errors{};
  Vec<float> excesses{};
  for (Index j = 0; j < width; j += lanes<float>) {
    const Vec<float> value = load(units + j);
    const Vec<float> inside = min(max(value, Vec<float>{}), splat(255.0F));
    const Vec<std::int32_t> code = convert<std::int32_t>(inside + 0.5F);
    errors += abs(inside - convert<float>(code));
    excesses += abs(value - inside);
    store(whole.data() + j, code);
  }
  narrow_to_bytes(whole.data(), width, words);
  const float rounding = code_rounding(width);
  const float error = sum_of(errors);
  const float excess = sum_of(excesses);
  return {error + rounding * (error + excess) + static_cast<float>(width) * 256 * 8 * epsilon<float>, excess};
}

/// Packs rows in units as the points from `first`, which starts a panel. Spare lanes repeat the last row.
inline void pack_bytes(Target /*target*/, const RowOperand<float>& rows, Index first, BytePanels& panels) {
  const Scratch<std::uint64_t> words(rows.row_stride / BytePanels::word_features);
  for (Index i = 0; i < round_up(rows.rows, panel_width); ++i) {
    const auto [error, excess] =
        round_to_bytes(rows.slice(std::min(i, rows.rows - 1), 1).data, rows.row_stride, words.data());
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
inline constexpr int byte_tile_rows = std::max(1, vector_registers * 3 / 4 / byte_vectors);

/// R queries, whose words lie `stride` apart, against one panel.
template <int R, class Judge>
DISCERN_INLINE void search_byte_tile(const BytePanels& points, Index panel, const std::uint64_t* words, Index stride,
                                     const ByteRemainder* queries, Judge* judges) {
  const std::uint64_t* line = points.values.data() + panel * panel_width * points.words;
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
      sums[r][v] += sum_byte_gaps(splat(words[r * stride]), load(line + v * lanes<std::uint64_t>));
    }
  }
  unsigned passing[R]{};
  unsigned any = 0;
  DISCERN_UNROLL
  for (int i = 0; i < R * code_vectors; ++i) {
    const int r = i / code_vectors;
    const int v = i % code_vectors;
    const Index point = panel * panel_width + v * lanes<float>;
    // The odd points' sums go between the even points'.
    const Vec<float> gaps = convert<float>(bits_as<std::int32_t>(sums[r][v] | (sums[r][code_vectors + v] << 32U)));
    const Vec<float> key = gaps - load(&points.errors[point]) + abs(load(&points.excesses[point]) - queries[r].excess);
    passing[r] |= bits_of(key <= judges[r].limit + queries[r].error) << (v * lanes<float>);
    any |= passing[r];
  }
  for (int r = 0; any != 0 && r < R; ++r) {
    consider_lanes(passing[r], panel, points.points, judges[r]);
  }
}

template <class Judge>
void search_bytes(Target /*target*/, const BytePanels& points, const RowOperand<float>& rows, Judge* judges) {
  const Index stride = rows.row_stride / BytePanels::word_features;
  const Scratch<std::uint64_t> words(rows.rows * stride);
  const Scratch<ByteRemainder> queries(rows.rows);
  for (Index query = 0; query < rows.rows; ++query) {
    queries[query] = round_to_bytes(rows.slice(query, 1).data, rows.row_stride, &words[query * stride]);
  }
  const Index panel_bytes = points.words * BytePanels::word_features * panel_width;
  const auto tiles = [&](auto height, Index query, Index first, Index end) {
    for (Index panel = first; panel < end; ++panel) {
      search_byte_tile<height()>(points, panel, &words[query * stride], stride, &queries[query], judges + query);
    }
  };
  cover_with_tiles<byte_tile_rows>(rows.rows, divide_up(points.points, panel_width), panel_bytes, tiles);
}
