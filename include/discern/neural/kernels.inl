// What a network does between its tiles. Counts are whole panels unless they say otherwise.

/// Writes (x - mean) scale, for any number of features.
template <Real T>
void standardize_inputs(Target /*target*/, const T* x, const T* mean, const T* scale, Index features, T* out) {
  Index j = 0;
  for (; j + lanes<T> <= features; j += lanes<T>) {
    store(out + j, (load(x + j) - load(mean + j)) * load(scale + j));
  }
  for (; j < features; ++j) {
    out[j] = (x[j] - mean[j]) * scale[j];
  }
}

template <Real T>
void activate_units(Target /*target*/, Activation activation, T* sums, Index count) {
  for (Index j = 0; j < count; j += lanes<T>) {
    const Vec<T> sum = load(sums + j);
    store(sums + j, activation == Activation::relu ? max(Vec<T>{}, sum) : tanh(sum));
  }
}

/// Multiplies each error by the activation's slope, which follows from the unit's output.
template <Real T>
void scale_by_slopes(Target /*target*/, Activation activation, const T* outputs, T* errors, Index count) {
  for (Index j = 0; j < count; j += lanes<T>) {
    const Vec<T> output = load(outputs + j);
    const Vec<T> error = load(errors + j);
    store(errors + j,
          activation == Activation::relu ? select(output > T{0}, error, Vec<T>{}) : error * (T{1} - output * output));
  }
}

/// One step of Adam, which also updates the running means of the gradient and of its square.
template <Real T>
void adam_update(Target /*target*/, const AdamStep& step, const T* gradients, T* means, T* squares, T* weights,
                 Index count) {
  const Vec<T> mean_rate = splat(static_cast<T>(1 - AdamStep::mean_decay));
  const Vec<T> square_rate = splat(static_cast<T>(1 - AdamStep::square_decay));
  const Vec<T> size = splat(static_cast<T>(step.size));
  // The two floors keep an idle unit's numbers from decaying into the subnormals, which many processors take slowly.
  const Vec<T> least_mean = splat(T(1e-15));
  const Vec<T> least_square = splat(T(1e-16));
  for (Index j = 0; j < count; j += lanes<T>) {
    const Vec<T> gradient = load(gradients + j);
    Vec<T> mean = fma(mean_rate, gradient - load(means + j), load(means + j));
    mean = select(abs(mean) < least_mean, Vec<T>{}, mean);
    const Vec<T> square =
        fma(square_rate, fma(gradient, gradient, least_square) - load(squares + j), load(squares + j));
    store(means + j, mean);
    store(squares + j, square);
    store(weights + j, load(weights + j) - size * mean / sqrt(square));
  }
}
