// The inner loops of the M-step. Lines hold one value for each row of a batch, and are a whole number of vectors long.

/// Multiplies a line by the rows' weights, and returns its sum. A row of weight 0 may hold anything, even NaN.
template <Real T>
double weigh_line(Target /*target*/, T* line, const T* weights, Index rows) {
  Vec<T> sum{};
  for (Index i = 0; i < rows; i += lanes<T>) {
    const Vec<T> weighted = select(load(weights + i) > T{0}, load(line + i) * load(weights + i), Vec<T>{});
    store(line + i, weighted);
    sum += weighted;
  }
  return sum_of(sum);
}

/// Adds the weighted sums of z and z^2 for V vectors of features from `first`. Only the last may be partly filled.
template <int V, Real T>
DISCERN_INLINE void add_power_vectors(const Members<T>& members, const Standardizers<T>& units, Index first,
                                      double* sums, double* squares) {
  const T* centers = &units.centers(members.component, first);
  const T* scales = &units.scales(members.component, first);
  const T* biases = &units.biases(members.component, first);
  const Index last = units.features - first - (V - 1) * lanes<T>;
  Vec<T> totals[2][V]{};
  for (const int row : members.list) {
    const T* x = members.rows + row * units.features + first;
    const Vec<T> weight = splat(members.weights[row]);
    DISCERN_UNROLL
    for (int v = 0; v < V; ++v) {
      const Index j = v * lanes<T>;
      const Vec<T> values = v + 1 < V ? load(x + j) : load_up_to(x + j, last);
      const Vec<T> z = fma(values - load(centers + j), load(scales + j), load(biases + j));
      const Vec<T> weighted = z * weight;
      totals[0][v] += weighted;
      totals[1][v] = fma(weighted, z, totals[1][v]);
    }
  }
  DISCERN_UNROLL
  for (int v = 0; v < V; ++v) {
    add_to_doubles<T>(sums + first + v * lanes<T>, totals[0][v]);
    add_to_doubles<T>(squares + first + v * lanes<T>, totals[1][v]);
  }
}

/// The same for all features from `first`: V vectors at a time while there are as many, and then the rest at once.
template <int V = 5, Real T>
void add_power_sums(Target target, const Members<T>& members, const Standardizers<T>& units, double* sums,
                    double* squares, Index first = 0) {
  for (; first + (V - 1) * lanes<T> < units.features; first += V * lanes<T>) {
    add_power_vectors<V>(members, units, first, sums, squares);
  }
  if constexpr (V > 1) {
    add_power_sums<V - 1>(target, members, units, sums, squares, first);
  }
}
