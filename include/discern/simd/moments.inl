// The inner loops of class moments. Each table has a row for each group.

/// With x less its group's shift, adds weight x to `first` and, unless that is empty, weight x^2 to `second`.
template <Real T, Real Double>
void add_shifted_rows(Target /*target*/, const Batch<T> batch, ClassOf group_of, const double* shifts,
                      ShiftedSums<Double>& sums) {
  const Index features = batch.X.cols();
  double* const weights = sums.weights.data();
  double* const counts = sums.counts.data();
  double* const first = sums.first.data();
  double* const second = sums.second.data();
  const bool squares = sums.second.size() > 0;
  const T* x = batch.X.data();
  for (Index row = 0; row < batch.X.rows(); ++row) {
    const Index group = group_of(batch.first + row);
    const double weight = batch.weight(row);
    weights[group] += weight;
    counts[group] += weight > 0 ? 1 : 0;
    const Index end = (group + 1) * features;
    Index at = end - features;
    for (; at + lanes<double> <= end; at += lanes<double>, x += lanes<double>) {
      const auto difference = load_doubles(x) - load(shifts + at);
      const auto weighted = difference * weight;
      store(first + at, load(first + at) + weighted);
      if (squares) {
        store(second + at, fma(weighted, difference, load(second + at)));
      }
    }
    for (; at < end; ++at, ++x) {
      const double difference = *x - shifts[at];
      first[at] += difference * weight;
      if (squares) {
        second[at] = fma(difference * weight, difference, second[at]);
      }
    }
  }
}

/// With z = (x - mean) scale, adds z^3 to `third` and z^4 to `fourth`, times the row's share of its group's weight.
template <Real T, Real Double>
void add_higher_powers(Target /*target*/, const Batch<T> batch, ClassOf group_of, const BasicMoments<Double>& moments,
                       const double* scales, double* third, double* fourth) {
  const Index features = batch.X.cols();
  const double* const totals = moments.weights.data();
  const double* const means = moments.means.data();
  const T* x = batch.X.data();
  for (Index row = 0; row < batch.X.rows(); ++row) {
    const Index group = group_of(batch.first + row);
    const double share = batch.weight(row) / totals[group];
    const Index end = (group + 1) * features;
    Index at = end - features;
    for (; at + lanes<double> <= end; at += lanes<double>, x += lanes<double>) {
      const auto z = (load_doubles(x) - load(means + at)) * load(scales + at);
      const auto cube = z * share * z * z;
      store(third + at, load(third + at) + cube);
      store(fourth + at, fma(cube, z, load(fourth + at)));
    }
    for (; at < end; ++at, ++x) {
      const double z = (*x - means[at]) * scales[at];
      const double cube = z * share * z * z;
      third[at] += cube;
      fourth[at] = fma(cube, z, fourth[at]);
    }
  }
}
