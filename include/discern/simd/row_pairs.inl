// Sums over pairs of rows as they lie, with features in the lanes: for wide rows that are not worth packing.

/// Writes the sum of `step` over the features for each of R rows and a point. Four sums for each hide the latency.
template <int R, class Step, Real T>
DISCERN_INLINE void fill_pair_sums(Step step, const T* const* rows, const T* point, Index features, T* out) {
  constexpr int ways = 4;
  Vec<T> sums[R][ways];
  DISCERN_UNROLL
  for (int i = 0; i < R * ways; ++i) {
    sums[i / ways][i % ways] = Vec<T>{};
  }
  Index j = 0;
  for (; j + ways * lanes<T> <= features; j += ways * lanes<T>) {
    DISCERN_UNROLL
    for (int way = 0; way < ways; ++way) {
      const Index at = j + way * lanes<T>;
      DISCERN_UNROLL
      for (int r = 0; r < R; ++r) {
        sums[r][way] = add_step(Target{}, step, sums[r][way], load(point + at), load(rows[r] + at));
      }
    }
  }
  for (; j < features; j += lanes<T>) {
    const Vec<T> value = load_up_to(point + j, features - j);
    DISCERN_UNROLL
    for (int r = 0; r < R; ++r) {
      sums[r][0] = add_step(Target{}, step, sums[r][0], value, load_up_to(rows[r] + j, features - j));
    }
  }
  DISCERN_UNROLL
  for (int r = 0; r < R; ++r) {
    out[r] = sum_of((sums[r][0] + sums[r][1]) + (sums[r][2] + sums[r][3]));
  }
}

template <class Step, Real T>
T pair_sum(Target /*target*/, Step step, const T* row, const T* point, Index features) {
  T sum = 0;
  fill_pair_sums<1>(step, &row, point, features, &sum);
  return sum;
}
