// Sums that are kept as pairs of doubles, and the sum of squares around a centre.

/// Knuth's two-sum, on numbers or vectors: `low` gains exactly what rounding takes from `high`.
template <class V>
DISCERN_INLINE void add_to_pair(V term, V& high, V& low) {
  const V sum = high + term;
  const V taken = sum - high;
  low += (high - (sum - taken)) + (term - taken);
  high = sum;
}

/// Adds each term to its cluster's pairs: `width` high parts and then as many low ones.
template <Real T>
void add_cluster_terms(Target /*target*/, const Rows<T>& X, std::span<const double> weights,
                       std::span<const ClusterTerm> terms, double* sums, Index width, ClusterTally* tallies) {
  const Index features = X.cols();
  const Index lookahead = 1 + divide_up(128, features);
  for (Index i = 0; i < std::ssize(terms); ++i) {
    const auto [row, cluster, sign] = terms[i];
    const double weight = sign * (weights.empty() ? 1.0 : weights[row]);
    if (weight == 0) {
      continue;
    }
    ClusterTally& tally = tallies[cluster];
    add_to_pair(weight, tally.weight[0], tally.weight[1]);
    tally.rows += sign;
    const T* x = X.data() + row * features;
    const T* upcoming = X.data() + terms[std::min(i + lookahead, std::ssize(terms) - 1)].row * features;
    double* highs = sums + 2 * cluster * width;
    double* lows = highs + width;
    Index j = 0;
    for (; j + lanes<double> <= features; j += lanes<double>) {
      prefetch(upcoming + j);
      Vec<double> high = load(highs + j);
      Vec<double> low = load(lows + j);
      add_to_pair(load_doubles(x + j) * weight, high, low);
      store(highs + j, high);
      store(lows + j, low);
    }
    for (; j < features; ++j) {
      add_to_pair(x[j] * weight, highs[j], lows[j]);
    }
  }
}

/// Adds the pairs and tallies of other rows.
inline void add_cluster_sums(Target /*target*/, const double* more, std::span<const ClusterTally> more_tallies,
                             double* sums, Index width, ClusterTally* tallies) {
  for (const ClusterTally& other : more_tallies) {
    tallies->rows += other.rows;
    tallies->weight[1] += other.weight[1];
    add_to_pair(other.weight[0], tallies->weight[0], tallies->weight[1]);
    for (Index j = 0; j < width; j += lanes<double>) {
      Vec<double> high = load(sums + j);
      Vec<double> low = load(sums + width + j) + load(more + width + j);
      add_to_pair(load(more + j), high, low);
      store(sums + j, high);
      store(sums + width + j, low);
    }
    ++tallies;
    more += 2 * width;
    sums += 2 * width;
  }
}

/// Divides the pairs by `total`. The remainder corrects each quotient, so that the mean of equal rows is that row.
template <Real T>
void divide_pairs(Target /*target*/, const double* sums, Index width, const double (&total)[2], Index features,
                  T* out) {
  const double weight = total[0] + total[1];
  for (Index j = 0; j < features; j += lanes<double>) {
    const Vec<double> high = load(sums + j);
    const Vec<double> low = load(sums + width + j);
    const Vec<double> rough = (high + low) / weight;
    const Vec<double> mean = rough + (fma(rough, splat(-total[0]), high) + fma(rough, splat(-total[1]), low)) / weight;
    for (Index lane = 0; lane < std::min<Index>(lanes<double>, features - j); ++lane) {
      out[j + lane] = static_cast<T>(mean[lane]);
    }
  }
}

/// The weighted sum of squared distances from rows to their centres. Infinite if one is too large for T.
template <Real T>
double sum_of_squares_around(Target /*target*/, const Batch<T>& batch, const Rows<T>& centers, const int* labels) {
  const Index features = centers.cols();
  double total = 0;
  for (Index row = 0; row < batch.X.rows(); ++row) {
    const T* x = batch.X.data() + row * features;
    const T* center = centers.data() + labels[row] * features;
    Vec<double> sums[2]{};
    Index j = 0;
    for (; j + 2 * lanes<double> <= features; j += 2 * lanes<double>) {
      prefetch(x + j, 1024);
      DISCERN_UNROLL
      for (int way = 0; way < 2; ++way) {
        const Index at = j + way * lanes<double>;
        sums[way] = add_step(Target{}, SquaredDifference{}, sums[way], load_doubles(x + at), load_doubles(center + at));
      }
    }
    double squared = sum_of(sums[0] + sums[1]);
    for (; j < features; ++j) {
      squared = add_step<double>(Target{}, SquaredDifference{}, squared, x[j], center[j]);
    }
    if (batch.weight(row) > 0) {
      total += squared <= std::numeric_limits<T>::max() ? batch.weight(row) * squared : infinity<double>;
    }
  }
  return total;
}
