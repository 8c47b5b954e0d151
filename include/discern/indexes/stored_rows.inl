/// Writes the sum of `step` over the features for a query and each listed row of `values`.
template <class Step, Real T>
void fill_listed_sums(Target target, Step step, const Row<T>& query, const T* values, std::span<const Index> rows,
                      T* sums) {
  const auto start = [&](Index i) { return values + rows[i] * query.size(); };
  Index i = 0;
  for (; i + rows_abreast <= std::ssize(rows); i += rows_abreast) {
    const T* starts[rows_abreast];
    for (int j = 0; j < rows_abreast; ++j) {
      starts[j] = start(i + j);
    }
    fill_pair_sums<rows_abreast>(step, starts, query.data(), query.size(), sums + i);
  }
  for (; i < std::ssize(rows); ++i) {
    sums[i] = pair_sum(target, step, start(i), query.data(), query.size());
  }
}
