// One Gaussian against a batch that has a line for each of its D features.

/// Feature j of the vector of rows from `first`, standardized.
template <Real T>
DISCERN_INLINE Vec<T> standardized_feature(const SmallGaussian<T>& gaussian, const Rows<T>& columns, int j,
                                           Index first) {
  const Vec<T> x = load(columns.data() + j * columns.cols() + first);
  return fma(x - gaussian.centers[j], splat(gaussian.scales[j]), splat(gaussian.biases[j]));
}

template <int D, Real T>
void fill_small_log_densities(Target /*target*/, const SmallGaussian<T> gaussian, const Rows<T> columns, T* out) {
  for (Index first = 0; first < columns.cols(); first += lanes<T>) {
    Vec<T> z[D];
    Vec<T> squares{};
    DISCERN_UNROLL
    for (int i = 0; i < D; ++i) {
      z[i] = standardized_feature(gaussian, columns, i, first);
      Vec<T> whitened = z[i] * gaussian.whitening[i][i];
      DISCERN_UNROLL
      for (int j = 0; j < D; ++j) {
        if (j < i) {
          whitened = fma(z[j], splat(gaussian.whitening[i][j]), whitened);
        }
      }
      squares = fma(whitened, whitened, squares);
    }
    store(out + first, fma(squares, splat(T(-0.5)), splat(gaussian.peak)));
  }
}

/// Adds the weighted products of z, with a 1 appended, to `scatter`. A row of weight 0 may hold anything, even NaN.
template <int D, Real T, Real Sum>
void add_small_products(Target /*target*/, const SmallGaussian<T>& gaussian, const Rows<T> columns, const T* shares,
                        const T* weights, Index features, Scatter<Sum>& scatter) {
  constexpr int size = D + 1;
  Vec<T> sums[size * size];
  DISCERN_UNROLL
  for (Vec<T>& sum : sums) {
    sum = Vec<T>{};
  }
  for (Index first = 0; first < columns.cols(); first += lanes<T>) {
    const Vec<T> weight = load(shares + first) * load(weights + first);
    const auto counts = weight >= std::numeric_limits<T>::min();
    Vec<T> z[size];
    DISCERN_UNROLL
    for (int i = 0; i < size; ++i) {
      z[i] = i < D ? select(counts, standardized_feature(gaussian, columns, i, first), Vec<T>{}) : splat(T{1});
      const Vec<T> weighted = select(counts, weight, Vec<T>{}) * z[i];
      DISCERN_UNROLL
      for (int j = 0; j < size; ++j) {
        if (j <= i) {
          sums[i * size + j] = fma(weighted, z[j], sums[i * size + j]);
        }
      }
    }
  }
  DISCERN_UNROLL
  for (int i = 0; i < size; ++i) {
    DISCERN_UNROLL
    for (int j = 0; j < size; ++j) {
      if (j <= i) {  // The sums of the padding are 0, so they may go anywhere.
        scatter.add_product(std::min<Index>(i, features), std::min<Index>(j, features), sum_of(sums[i * size + j]));
      }
    }
  }
}
