// A dense row against weights in double.

template <Real T>
double dense_row_dot(Target /*target*/, const T* x, const double* weights, Index features) {
  constexpr int width = lanes<double>;
  Vec<double> sums[4]{};
  Index j = 0;
  for (; j + 4 * width <= features; j += 4 * width) {
    DISCERN_UNROLL
    for (int v = 0; v < 4; ++v) {
      sums[v] = fma(load_doubles(x + j + v * width), load(weights + j + v * width), sums[v]);
    }
  }
  double sum = sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; j < features; ++j) {
    sum += x[j] * weights[j];
  }
  return sum;
}

/// weights += factor x.
template <Real T>
void add_dense_row(Target /*target*/, const T* x, double factor, double* weights, Index features) {
  Index j = 0;
  for (; j + lanes<double> <= features; j += lanes<double>) {
    store(weights + j, fma(load_doubles(x + j), splat(factor), load(weights + j)));
  }
  for (; j < features; ++j) {
    weights[j] += factor * x[j];
  }
}
