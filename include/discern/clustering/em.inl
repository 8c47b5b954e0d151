// The inner loops of expectation-maximisation, on log densities with one sample in each lane.

/// Lists the rows whose share in a component is above `least`, and returns their number.
template <Real T>
Index list_members(Target /*target*/, Rows<T> rows, const T* shares, const T* weights, T least, int component,
                   WeightedRow<T>* members) {
  constexpr Index chunk = 64;  // A loop over set bits ends unpredictably, so it should end seldom.
  Index count = 0;
  for (Index first = 0; first < rows.rows(); first += chunk) {
    const Index size = std::min(chunk, rows.rows() - first);
    std::uint64_t above = 0;
    for (Index i = 0; i < size; i += lanes<T>) {
      above |= std::uint64_t{bits_of(load(shares + first + i) > least)} << i;
    }
    for (above &= ~std::uint64_t{0} >> (chunk - size); above != 0; above &= above - 1) {
      const Index row = first + std::countr_zero(above);
      members[count++] = {rows.data() + row * rows.cols(), component, shares[row] * weights[row]};
    }
  }
  return count;
}

/// Adds the weighted sums of z and z^2 for V vectors of features from `first`. Only the last may be partly filled.
template <int V, Real T>
DISCERN_INLINE void add_power_sums(const WeightedRow<T>* rows, Index count, const Standardizers<T>& units, Index first,
                                   double* sums, double* squares) {
  const T* centers = &units.centers(rows[0].group, first);
  const T* scales = &units.scales(rows[0].group, first);
  const T* biases = &units.biases(rows[0].group, first);
  const Index last = units.features - first - (V - 1) * lanes<T>;
  Vec<T> totals[2][V]{};
  for (Index i = 0; i < count; ++i) {
    const T* x = rows[i].x + first;
    const Vec<T> weight = splat(rows[i].weight);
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

/// The same for all features. Returns the sum of the weights.
template <Real T>
double add_power_sums(Target /*target*/, const WeightedRow<T>* rows, Index count, const Standardizers<T>& units,
                      double* sums, double* squares) {
  for (Index first = 0; first < units.features; first += 4 * lanes<T>) {
    const Index vectors = divide_up(units.features - first, lanes<T>);
    if (vectors == 1) {
      add_power_sums<1>(rows, count, units, first, sums, squares);
    } else if (vectors == 2) {
      add_power_sums<2>(rows, count, units, first, sums, squares);
    } else if (vectors == 3) {
      add_power_sums<3>(rows, count, units, first, sums, squares);
    } else {
      add_power_sums<4>(rows, count, units, first, sums, squares);
    }
  }
  double weight = 0;
  for (Index i = 0; i < count; ++i) {
    weight += rows[i].weight;
  }
  return weight;
}
