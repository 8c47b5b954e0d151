// The sum of a class's windows at a query, kept as `scaled` e^`largest` so that it cannot underflow.

/// Adds exp(log weight - squared distance) for `count` windows, a whole number of vectors.
template <Real T>
void add_windows(Target /*target*/, const T* squared, const T* log_weights, Index count, WindowSum<T>& sum) {
  Vec<T> peaks = splat(-infinity<T>);
  for (Index i = 0; i < count; i += lanes<T>) {
    peaks = max(load(log_weights + i) - load(squared + i), peaks);
  }
  const T peak = max_of(peaks);
  constexpr T negligible = 2 * std::numeric_limits<T>::digits;  // A chunk this far down is lost in the rounding.
  if (!(peak > sum.largest - negligible)) {
    return;
  }
  if (peak > sum.largest) {
    sum.scaled *= std::exp(sum.largest - peak);
    sum.largest = peak;
  }
  Vec<T> powers{};
  for (Index i = 0; i < count; i += lanes<T>) {
    powers += exp(load(log_weights + i) - load(squared + i) - sum.largest);
  }
  sum.scaled += sum_of(powers);
}
