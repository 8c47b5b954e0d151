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
  Vec<double> sums[chains]{};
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

/// The squared Euclidean distance in the samples' own scalar, for a screen: twice as many lanes as the canonical sum.
template <Real T>
inline T quick_key(Target target, const T* a, const T* b, Index features) {
  if (features < lanes<T>) {
    return static_cast<T>(add_steps(SquaredDifference{}, 0.0, a, b, 1, 0, features));
  }
  // The last vector may overlap those before it, and counts only its new lanes.
  const Index last = features - lanes<T>;
  const Index whole = (features - 1) & -Index{lanes<T>};
  Vec<T> sums[4]{add_step(target, SquaredDifference{}, Vec<T>{}, load(a + last), load(b + last))};
  sums[0] = select(lane_numbers<T>() >= static_cast<T>(whole - last), sums[0], Vec<T>{});
  Index j = 0;
  while (j + 4 * lanes<T> <= whole) {
    DISCERN_UNROLL
    for (int c = 0; c < 4; ++c, j += lanes<T>) {
      sums[c] = add_step(target, SquaredDifference{}, sums[c], load(a + j), load(b + j));
    }
  }
  for (; j < whole; j += lanes<T>) {
    sums[1] = add_step(target, SquaredDifference{}, sums[1], load(a + j), load(b + j));
  }
  return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}
