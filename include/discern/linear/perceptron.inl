// The perceptron's scores of one dense row.

/// Writes the row's dot product with each of `planes` rows of `weights`, plus its bias, a vector of them at a time. All
/// three arrays have room for a vector more.
template <Real T>
void fill_plane_scores(Target /*target*/, const T* x, Index features, const T* weights, const T* biases, Index planes,
                       T* scores) {
  for (Index first = 0; first < planes; first += lanes<T>) {
    const T* own[lanes<T>];
    Vec<T> sums[lanes<T>];
    DISCERN_UNROLL
    for (int i = 0; i < lanes<T>; ++i) {
      own[i] = weights + std::min(first + i, planes - 1) * features;
      sums[i] = Vec<T>{};
    }
    for (Index j = 0; j < features; j += lanes<T>) {
      const Vec<T> values = load_up_to(x + j, features - j);
      DISCERN_UNROLL
      for (int i = 0; i < lanes<T>; ++i) {
        sums[i] = fma(values, load(own[i] + j), sums[i]);
      }
    }
    transpose_square(sums);
    DISCERN_UNROLL
    for (int i = lanes<T> - 1; i > 0; --i) {
      sums[(i - 1) / 2] += sums[i];
    }
    store(scores + first, sums[0] + load(biases + first));
  }
}
