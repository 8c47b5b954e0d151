// Products of many rows with a block of a few vectors. Both have the features in the lanes, so nothing is packed.

/// Writes the dot products of each row with the block's vectors, side by side.
template <Real T>
void dot_with_block(Target /*target*/, const Rows<T>& rows, const T* block, T* dots) {
  constexpr int together = 12 / block_vectors;
  const Index width = rows.cols();
  for (Index first = 0; first < rows.rows(); first += together) {
    Index numbers[together];  // The last row stands in for those that the last group lacks.
    Vec<T> sums[together][block_vectors];
    DISCERN_UNROLL
    for (int i = 0; i < together * block_vectors; ++i) {
      numbers[i / block_vectors] = std::min(first + i / block_vectors, rows.rows() - 1);
      sums[i / block_vectors][i % block_vectors] = Vec<T>{};
    }
    for (Index j = 0; j < width; j += lanes<T>) {
      DISCERN_UNROLL
      for (int v = 0; v < block_vectors; ++v) {
        DISCERN_UNROLL
        for (int r = 0; r < together; ++r) {
          sums[r][v] = fma(load(rows.data() + numbers[r] * width + j), load(block + v * width + j), sums[r][v]);
        }
      }
    }
    DISCERN_UNROLL
    for (int i = 0; i < together * block_vectors; ++i) {
      const int r = i / block_vectors;
      dots[numbers[r] * block_vectors + i % block_vectors] = sum_of(sums[r][i % block_vectors]);
    }
  }
}

/// Adds each row to the block's vectors, times the factors that lie side by side for it.
template <Real T>
void add_rows_to_block(Target /*target*/, const Rows<T>& rows, const T* factors, T* block) {
  constexpr int across = 3;
  const Index width = rows.cols();
  for (Index j = 0; j < width; j += across * lanes<T>) {
    Vec<T> sums[block_vectors][across];
    DISCERN_UNROLL
    for (int i = 0; i < block_vectors * across; ++i) {
      sums[i / across][i % across] = load(block + i / across * width + j + i % across * lanes<T>);
    }
    add_tile(Dot{}, RowOperand<T>{factors, block_vectors, 1, block_vectors},
             PanelOperand<T>{rows.data() + j, 0, rows.rows(), panel_width, width}, sums);
    DISCERN_UNROLL
    for (int i = 0; i < block_vectors * across; ++i) {
      store(block + i / across * width + j + i % across * lanes<T>, sums[i / across][i % across]);
    }
  }
}
