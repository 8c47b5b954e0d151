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
