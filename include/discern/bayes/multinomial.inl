// A sparse row times a table with one line of `classes` values for each feature.

/// Writes whole vectors, and sums in the order of a tile, so that a dense row gives the same bits.
template <Real T>
void sum_table_lines(Target /*target*/, SparseRow<T> row, const T* table, Index classes, T* out) {
  for (Index first = 0; first < classes; first += lanes<T>) {
    Vec<T> sums{};
    for (Index i = 0; i < row.size; ++i) {
      sums = fma(splat(row.values[i]), load(table + row.columns[i] * classes + first), sums);
    }
    store(out + first, sums);
  }
}
