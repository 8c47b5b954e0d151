// The inner loops of class moments.

/// Adds weight (x - shift) to `first` and, unless it is null, weight (x - shift)^2 to `second`.
template <Real T>
void add_shifted_row(Target /*target*/, const T* x, const double* shift, Index features, double weight, double* first,
                     double* second) {
  Index j = 0;
  for (; j + lanes<double> <= features; j += lanes<double>) {
    const auto difference = load_doubles(x + j) - load(shift + j);
    const auto weighted = difference * weight;
    store(first + j, load(first + j) + weighted);
    if (second != nullptr) {
      store(second + j, fma(weighted, difference, load(second + j)));
    }
  }
  for (; j < features; ++j) {
    const double difference = x[j] - shift[j];
    first[j] += difference * weight;
    if (second != nullptr) {
      second[j] = fma(difference * weight, difference, second[j]);
    }
  }
}

/// With z = (x - mean) scale, adds weight z^3 to `third` and weight z^4 to `fourth`.
template <Real T>
void add_higher_powers(Target /*target*/, const T* x, const double* mean, const double* scale, Index features,
                       double weight, double* third, double* fourth) {
  Index j = 0;
  for (; j + lanes<double> <= features; j += lanes<double>) {
    const auto z = (load_doubles(x + j) - load(mean + j)) * load(scale + j);
    const auto cube = z * weight * z * z;
    store(third + j, load(third + j) + cube);
    store(fourth + j, fma(cube, z, load(fourth + j)));
  }
  for (; j < features; ++j) {
    const double z = (x[j] - mean[j]) * scale[j];
    const double cube = z * weight * z * z;
    third[j] += cube;
    fourth[j] = fma(cube, z, fourth[j]);
  }
}
