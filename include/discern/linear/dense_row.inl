// A dense row against weights, which may have a wider scalar.

/// Loads as many values as a vector of `As` holds.
template <Real As, Real T>
DISCERN_INLINE Vec<As> load_as(const T* from) {
  if constexpr (std::same_as<As, double>) {
    return load_doubles(from);
  } else {
    return load(from);
  }
}

/// The dot product of `x` and `weights`, summed in the weights' scalar.
template <Real T, Real Weight>
Weight dense_row_dot(Target /*target*/, const T* x, const Weight* weights, Index count) {
  constexpr int width = lanes<Weight>;
  Vec<Weight> sums[4] = {};
  Index i = 0;
  for (; i + 4 * width <= count; i += 4 * width) {
    DISCERN_UNROLL
    for (int v = 0; v < 4; ++v) {
      sums[v] = fma(load_as<Weight>(x + i + v * width), load(weights + i + v * width), sums[v]);
    }
  }
  for (; i + width <= count; i += width) {
    sums[0] = fma(load_as<Weight>(x + i), load(weights + i), sums[0]);
  }
  Weight total = sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < count; ++i) {
    total = fma(static_cast<Weight>(x[i]), weights[i], total);
  }
  return total;
}

/// weights += factor x.
template <Real T, Real Weight>
void add_dense_row(Target /*target*/, const T* x, Weight factor, Weight* weights, Index count) {
  Index i = 0;
  for (; i + lanes<Weight> <= count; i += lanes<Weight>) {
    store(weights + i, fma(load_as<Weight>(x + i), splat(factor), load(weights + i)));
  }
  for (; i < count; ++i) {
    weights[i] += factor * x[i];
  }
}
