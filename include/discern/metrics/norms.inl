// The canonical distance of the norms: the one function whose bits every index returns.

template <class V>
DISCERN_INLINE V add_step(Target /*target*/, PowerOfDifference step, V sum, V a, V b) {
  const V gap = abs(a - b);
  if (step.whole > 0) {
    V lower_power = V{} + 1;
    for (int i = 1; i < step.whole; ++i) {
      lower_power *= gap;
    }
    return fma(lower_power, gap, sum);
  }
  if (keeps_largest(step)) {
    return max(sum, gap);
  }
  if constexpr (Real<V>) {
    return sum + std::pow(gap, step.p);
  } else {
    using T = LaneOf<V>;
    return sum + select(gap >= std::numeric_limits<T>::min(), exp(log(gap) * static_cast<T>(step.p)), V{});
  }
}

/// From this many features on, the canonical sum uses vectors.
inline constexpr Index canonical_vector_features = 16;

/// Continues `sum` through the features from `first`, one at a time. Those of `b` lie `b_stride` apart.
template <class Step, Real T>
DISCERN_INLINE double add_steps(Step step, double sum, const T* a, const T* b, Index b_stride, Index first,
                                Index features) {
  for (Index j = first; j < features; ++j) {
    sum = add_step(Target{}, step, sum, static_cast<double>(a[j]), static_cast<double>(b[j * b_stride]));
  }
  return sum;
}

template <Index Stride, Real T, int... Lane>
DISCERN_INLINE Vec<double> load_spaced(const T* from, std::integer_sequence<int, Lane...> /*all*/) {
  if constexpr (Stride == 1) {
    return load_doubles(from);
  } else {
    return Vec<double>{static_cast<double>(from[Lane * Stride])...};
  }
}

/// The sum of `step` over the features of two samples, in double.
template <Index Stride = 1, class Step, Real T>
double sum_steps(Target target, Step step, const T* a, const T* b, Index features) {
  constexpr int chains = canonical_vector_features / lanes<double>;
  Vec<double> sums[chains];
  DISCERN_UNROLL
  for (Vec<double>& sum : sums) {
    sum = Vec<double>{};  // GCC clears a whole array with a slow string instruction.
  }
  Index j = 0;
  while (j + canonical_vector_features <= features) {
    DISCERN_UNROLL
    for (int c = 0; c < chains; ++c, j += lanes<double>) {
      const auto spaced = load_spaced<Stride>(b + j * Stride, std::make_integer_sequence<int, lanes<double>>{});
      sums[c] = add_step(target, step, sums[c], load_doubles(a + j), spaced);
    }
  }
  Vec<double> total = sums[0];
  DISCERN_UNROLL
  for (int c = 1; c < chains; ++c) {
    total = keeps_largest(step) ? max(total, sums[c]) : total + sums[c];
  }
  return add_steps(step, keeps_largest(step) ? max_of(total) : sum_of(total), a, b, Stride, j, features);
}

/// The distance when its power left the range of double: the differences are divided by the largest first.
template <class Step, Real T>
double rescaled_distance(Target target, Step step, const T* a, const T* b, Index b_stride, Index features) {
  const double largest = add_steps(LargestDifference{}, 0.0, a, b, b_stride, 0, features);
  if (largest == 0 || std::isinf(largest)) {
    return largest;
  }
  double sum = 0;
  for (Index j = 0; j < features; ++j) {
    sum = add_step(target, step, sum, (static_cast<double>(a[j]) - b[j * b_stride]) / largest, 0.0);
  }
  return largest * root_of(step, sum);
}

/// The distance between two samples. The features of `b` lie `Stride` apart, which changes no bit of it.
template <Index Stride = 1, class Step, Real T>
inline T norm_distance(Target target, Step step, const T* a, const T* b, Index features) {
  const double sum = features < canonical_vector_features ? add_steps(step, 0.0, a, b, Stride, 0, features)
                                                          : sum_steps<Stride>(target, step, a, b, features);
  constexpr bool can_leave_range =
      std::same_as<Step, PowerOfDifference> || (std::same_as<Step, SquaredDifference> && std::same_as<T, double>);
  if (can_leave_range && !(sum > 1e-280 && sum < 1e300)) [[unlikely]] {
    return static_cast<T>(rescaled_distance(target, step, a, b, Stride, features));
  }
  return static_cast<T>(root_of(step, sum));
}

/// The distance from each query to each reference, in one call so that successive pairs overlap in the processor.
template <class Step, Real T>
void fill_norm_distances(Target target, Step step, const Rows<T>& queries, const Rows<T>& references, T* out) {
  for (Index query = 0; query < queries.rows(); ++query) {
    for (Index row = 0; row < references.rows(); ++row) {
      *out++ =
          norm_distance(target, step, row_of(queries, query).data(), row_of(references, row).data(), queries.cols());
    }
  }
}
