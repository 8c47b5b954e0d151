/// exp, log and tanh of one value, through the vector code.
template <Real T>
void probe_elementary(Target /*target*/, T x, T* results) {
  results[0] = exp(splat(x))[0];
  results[1] = log(splat(x))[1];
  results[2] = tanh(splat(x))[0];
}

/// The sum, least and largest of the lane numbers plus 1, and the lanes.
template <Real T>
void probe_folds(Target /*target*/, T* results) {
  const Vec<T> v = lane_numbers<T>() + T{1};
  results[0] = sum_of(v);
  results[1] = min_of(v);
  results[2] = max_of(v);
  results[3] = static_cast<T>(std::popcount(bits_of(v > T{0})));
}
