// The exponential function for kernels that need many of its values.

/// Replaces each x, which is not much above 0, by 2^x. It is quicker than `exp`: a power of two needs no splitting of
/// ln 2, and several vectors hide each other's latency.
template <Real T, int V>
DISCERN_INLINE void raise_two(Vec<T> (&x)[V]) {
  using L = Layout<T>;
  constexpr int terms = std::same_as<T, float> ? 6 : 12;
  Vec<T> whole[V];
  Vec<T> series[V];
  DISCERN_UNROLL
  for (int v = 0; v < V; ++v) {
    x[v] = max(splat(T{-L::bias}), x[v]);
    whole[v] = x[v] + (L::rounder + L::bias);
    x[v] -= whole[v] - (L::rounder + L::bias);
    series[v] = splat(static_cast<T>(power_of_two_series[terms]));
  }
  DISCERN_UNROLL
  for (int n = terms - 1; n >= 0; --n) {
    DISCERN_UNROLL
    for (int v = 0; v < V; ++v) {
      series[v] = fma(series[v], x[v], splat(static_cast<T>(power_of_two_series[n])));
    }
  }
  DISCERN_UNROLL
  for (int v = 0; v < V; ++v) {
    x[v] = series[v] * bits_as<T>(bits_as<typename L::Bits>(whole[v]) << L::mantissa_bits);
  }
}
