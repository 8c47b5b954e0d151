// The pass over a symmetric matrix that each reflection of a tridiagonalisation takes.

/// Subtracts v w' + w v' from the lower triangle of a matrix of `size` columns that lie `stride` apart, and adds the
/// result times u to `image`: the share of the first `count` columns. Doing both at once reads the matrix once.
template <Real T>
void reflect_and_multiply(Target /*target*/, T* column, Index count, Index size, Index stride, const T* v, const T* w,
                          const T* u, T* image) {
  constexpr int ways = 2;
  for (Index j = 0; j < count; ++j, column += stride) {
    const T v_j = v[j];
    const T w_j = w[j];
    const T u_j = u[j];
    Vec<T> sums[ways]{};
    Index end = size;  // From the end, so that all columns meet `image` in the same vectors.
    for (; end - ways * Index{lanes<T>} > j; end -= ways * Index{lanes<T>}) {
      DISCERN_UNROLL
      for (int way = 0; way < ways; ++way) {
        const Index i = end - (way + 1) * Index{lanes<T>};
        const Vec<T> entries = fma(load(w + i), splat(-v_j), fma(load(v + i), splat(-w_j), load(column + i)));
        sums[way] = fma(entries, load(u + i), sums[way]);
        store(image + i, fma(entries, splat(u_j), load(image + i)));
        store(column + i, entries);
      }
    }
    T sum = sum_of(sums[0] + sums[1]);
    for (Index i = j; i < end; ++i) {
      column[i] -= w[i] * v_j + v[i] * w_j;
      sum += column[i] * u[i];
      image[i] += i > j ? column[i] * u_j : 0;
    }
    image[j] += sum;
  }
}
