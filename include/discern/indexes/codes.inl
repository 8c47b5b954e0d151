// Coding rows, and the integer tile. codes.hpp has the method.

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

/// Calls `tile(height, query, first_panel, end_panel)` until all queries have met all panels. The height is a constant:
/// R, or 1. A block of panels stays in the first-level cache while all queries pass.
template <int R, class Tile>
DISCERN_INLINE void cover_with_tiles(Index queries, Index panels, Index panel_bytes, const Tile& tile) {
  const Index block = std::max<Index>(1, 16384 / panel_bytes);
  for (Index first = 0; first < panels; first += block) {
    const Index last = std::min(panels, first + block);
    Index query = 0;
    for (; query + R <= queries; query += R) {
      tile(std::integral_constant<int, R>{}, query, first, last);
    }
    for (; query < queries; ++query) {
      tile(std::integral_constant<int, 1>{}, query, first, last);
    }
  }
}

/// Shows a judge the points in some lanes of a panel, but not the spare ones.
template <class Judge>
DISCERN_INLINE void consider_lanes(unsigned chosen, Index panel, Index points, Judge& judge) {
  for (; chosen != 0; chosen &= chosen - 1) {
    if (const Index row = panel * panel_width + std::countr_zero(chosen); row < points) {
      judge.consider(row);
    }
  }
}

/// A bound on the relative error of a sum over a row, and of the few operations that follow it.
inline float code_rounding(Index features) {
  return (static_cast<float>(features) / lanes<float> + 40) * epsilon<float>;
}

/// Writes a row's codes plus `offset` as bytes, padded to a whole panel width with the code of 0.
inline CodedRow encode_row(const float* row, Index features, int offset, std::int8_t* codes) {
  const Index padded = round_up(features, panel_width);
  const Scratch<float> values(padded);
  std::fill(std::copy_n(row, features, values.data()), values.data() + padded, 0.0F);

  Vec<float> largest{};
  for (Index j = 0; j < padded; j += lanes<float>) {
    largest = max(largest, abs(load(values.data() + j)));
  }
  // Working in units of the largest value keeps the squares in range.
  const float unit = std::max(max_of(largest), 0x1p-100F);
  const auto in_first_lane = (lane_numbers<std::int32_t>() & 2) == 0;
  float longest_square = 0;
  for (Index chunk = 0; chunk < padded; chunk += chunk_words * word_features) {
    Vec<float> squares{};
    for (Index j = chunk; j < std::min(padded, chunk + chunk_words * word_features); j += lanes<float>) {
      const Vec<float> value = load(values.data() + j) * (1 / unit);
      squares = fma(value, value, squares);
    }
    longest_square = std::max({longest_square, sum_of(select(in_first_lane, squares, Vec<float>{})),
                               sum_of(select(in_first_lane, Vec<float>{}, squares))});
  }
  constexpr float longest_codes = 176.5F;  // Rounding 64 codes lengthens them by at most 4.
  const float scale = unit * std::max(1.0F / largest_code, std::sqrt(longest_square) / longest_codes);

  Vec<float> errors{};
  Vec<float> squares{};
  Vec<float> own_squares{};
  const Scratch<std::int32_t> whole(padded);
  for (Index j = 0; j < padded; j += lanes<float>) {
    const Vec<float> value = load(values.data() + j) * (1 / scale);
    const Vec<std::int32_t> shifted = convert<std::int32_t>(value + (largest_code + 0.5F));
    const Vec<float> code = convert<float>(shifted - largest_code);
    errors = fma(value - code, value - code, errors);
    squares = fma(code, code, squares);
    own_squares = fma(value, value, own_squares);
    store(whole.data() + j, shifted + (offset - largest_code));
  }
  narrow_to_bytes(whole.data(), padded, codes);
  const float rounding = code_rounding(features);
  const float length = std::sqrt(sum_of(squares));
  return {scale, scale * (std::sqrt(sum_of(errors)) * (1 + rounding) + length * 4 * epsilon<float>),
          scale * scale * sum_of(squares) * (1 - rounding), scale * std::sqrt(sum_of(own_squares))};
}

inline void encode_panel(Target /*target*/, const RowOperand<float>& rows, Index features, std::uint32_t* panel) {
  const Index words = divide_up(features, word_features);
  const Scratch<std::int8_t> codes(round_up(features, panel_width));
  for (Index lane = 0; lane < rows.rows; ++lane) {
    const CodedRow coded = encode_row(rows.slice(lane, 1).data, features, 0, codes.data());
    std::uint32_t* out = panel + lane;
    for (Index chunk = 0; chunk < words; chunk += chunk_words) {
      std::uint32_t* start = std::exchange(out, out + panel_width);
      std::uint16_t cancel[2]{};
      for (Index word = chunk; word < std::min(words, chunk + chunk_words); ++word, out += panel_width) {
        const std::int8_t* four = codes.data() + word * word_features;
        std::memcpy(out, four, word_features);
        cancel[0] = static_cast<std::uint16_t>(cancel[0] - largest_code * (four[0] + four[1]));
        cancel[1] = static_cast<std::uint16_t>(cancel[1] - largest_code * (four[2] + four[3]));
      }
      std::memcpy(start, cancel, sizeof cancel);
    }
    out[CodePanels::scale * panel_width] = std::bit_cast<std::uint32_t>(coded.scale);
    out[CodePanels::error * panel_width] = std::bit_cast<std::uint32_t>(coded.error);
    out[CodePanels::length * panel_width] = std::bit_cast<std::uint32_t>(coded.length);
    out[CodePanels::square_less_error * panel_width] =
        std::bit_cast<std::uint32_t>(coded.square - coded.error * coded.error * 1.0001F);
  }
}

/// A query's side of the two tests, each with the point's terms taken to the left.
struct CodedQuery {
  CodedRow coded;
  float rounding;
  float error_factor;
  float threshold;
  float product_threshold;

  void set_limit(float limit) {
    const float reach = (std::sqrt(limit) + coded.error) * 1.0001F;
    error_factor = -2 * reach;
    threshold = reach * reach - coded.square;
    product_threshold = limit - coded.length * coded.length * (1 - 2 * rounding);
  }

  /// Whether |a - b|^2 <= (radius + both errors)^2, for some points of a panel whose last lines start at `lines`.
  DISCERN_INLINE unsigned passes_triangle(Vec<std::int32_t> dots, const std::uint32_t* lines) const {
    const Vec<float> key =
        fma(read(lines, CodePanels::error), splat(error_factor), read(lines, CodePanels::square_less_error));
    return bits_of(less_twice_product(key, dots, lines) <= threshold);
  }

  /// Whether the rows are within the radius if their dot product is as large as the errors allow.
  DISCERN_INLINE unsigned passes_product(Vec<std::int32_t> dots, const std::uint32_t* lines) const {
    const Vec<float> length = read(lines, CodePanels::length);
    const Vec<float> doubt = length * coded.error + read(lines, CodePanels::error) * (coded.length + coded.error);
    const Vec<float> key = length * length * (1 - 2 * rounding) - doubt * (2 + 4 * rounding);
    return bits_of(less_twice_product(key, dots, lines) <= product_threshold);
  }

  DISCERN_INLINE Vec<float> less_twice_product(Vec<float> key, Vec<std::int32_t> dots,
                                               const std::uint32_t* lines) const {
    return fma(convert<float>(dots) * read(lines, CodePanels::scale), splat(-2 * coded.scale), key);
  }

  DISCERN_INLINE static Vec<float> read(const std::uint32_t* lines, CodePanels::Line line) {
    return bits_as<float>(load(lines + line * panel_width));
  }
};

inline constexpr int code_vectors = panel_vectors<float>;
inline constexpr int code_tile_rows = vector_registers / 2 / code_vectors;

/// R queries, whose words lie `stride` apart, against one panel.
template <int R, class Judge>
DISCERN_INLINE void search_code_tile(const CodePanels& points, Index panel, const std::uint32_t* words, Index stride,
                                     CodedQuery* queries, Judge* judges) {
  const std::uint32_t* line = points.values.data() + panel * points.panel_size();
  Vec<std::int32_t> dots[R][code_vectors]{};
  for (Index chunk = 0; chunk < points.words; chunk += chunk_words) {
    Vec<std::uint16_t> sums[R][code_vectors];
    DISCERN_UNROLL
    for (int i = 0; i < R * code_vectors; ++i) {
      sums[i / code_vectors][i % code_vectors] = bits_as<std::uint16_t>(load(line + i % code_vectors * lanes<float>));
    }
    line += panel_width;
    const std::uint32_t* end = words + std::min(points.words, chunk + chunk_words);
    for (const std::uint32_t* word = words + chunk; word < end; ++word, line += panel_width) {
      DISCERN_UNROLL
      for (int i = 0; i < R * code_vectors; ++i) {
        const auto query = bits_as<std::uint16_t>(splat(word[i / code_vectors * stride]));
        const auto point = bits_as<std::uint16_t>(load(line + i % code_vectors * lanes<float>));
        sums[i / code_vectors][i % code_vectors] += multiply_byte_pairs(query, point);
      }
    }
    DISCERN_UNROLL
    for (int i = 0; i < R * code_vectors; ++i) {
      const auto pairs = bits_as<std::uint32_t>(sums[i / code_vectors][i % code_vectors]);
      dots[i / code_vectors][i % code_vectors] +=
          (bits_as<std::int32_t>(pairs << 16U) >> 16) + (bits_as<std::int32_t>(pairs) >> 16);
    }
  }
  unsigned passing[R]{};
  unsigned any = 0;
  DISCERN_UNROLL
  for (int i = 0; i < R * code_vectors; ++i) {
    const int r = i / code_vectors;
    const int v = i % code_vectors;
    passing[r] |= queries[r].passes_triangle(dots[r][v], line + v * lanes<float>) << (v * lanes<float>);
    any |= passing[r];
  }
  if (any == 0) {
    return;
  }
  DISCERN_UNROLL
  for (int r = 0; r < R; ++r) {
    unsigned also = 0;
    DISCERN_UNROLL
    for (int v = 0; v < code_vectors; ++v) {
      also |= queries[r].passes_product(dots[r][v], line + v * lanes<float>) << (v * lanes<float>);
    }
    passing[r] &= also;
  }
  for (int r = 0; r < R; ++r) {
    if (passing[r] != 0) {
      consider_lanes(passing[r], panel, points.points, judges[r]);
      queries[r].set_limit(judges[r].limit);
    }
  }
}

template <class Judge>
void search_codes(Target /*target*/, const CodePanels& points, const RowOperand<float>& rows, Index features,
                  Judge* judges) {
  const Index stride = round_up(features, panel_width) / word_features;
  const Scratch<std::uint32_t> words(rows.rows * stride);
  const Scratch<CodedQuery> queries(rows.rows);
  for (Index query = 0; query < rows.rows; ++query) {
    auto* codes = reinterpret_cast<std::int8_t*>(words.data() + query * stride);
    queries[query].coded = encode_row(rows.slice(query, 1).data, features, largest_code, codes);
    queries[query].rounding = code_rounding(features);
    queries[query].set_limit(judges[query].limit);
  }
  const auto tiles = [&](auto height, Index query, Index first, Index end) {
    for (Index panel = first; panel < end; ++panel) {
      search_code_tile<height()>(points, panel, &words[query * stride], stride, &queries[query], judges + query);
    }
  };
  cover_with_tiles<code_tile_rows>(rows.rows, points.panels(), points.panel_size() * word_features, tiles);
}
