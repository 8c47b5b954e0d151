// Scans over all active variables.

inline Violation find_violation(Target /*target*/, const DualVariables& dual) {
  const Vec<double> far = splat(infinity<double>);
  Vec<double> highest = -far;
  Vec<double> lowest = far;
  for (Index i = 0; i < dual.size(); i += lanes<double>) {
    const Vec<double> value = load(&dual.value[i]);
    const Vec<double> gradient = load(&dual.gradient[i]);
    highest = max(select(value < load(&dual.upper[i]), gradient, -far), highest);
    lowest = min(select(value > load(&dual.lower[i]), gradient, far), lowest);
  }
  return {max_of(highest), min_of(lowest)};
}

/// Offers the variables that can rise, with `sign` 1 and their upper `bounds`, or those that can fall.
inline void offer_violators(Target /*target*/, const DualVariables& dual, const std::vector<double>& bounds,
                            double sign, WorstViolators& worst) {
  for (Index i = 0; i < dual.size(); i += lanes<double>) {
    const Vec<double> urge = load(&dual.gradient[i]) * sign;
    const auto wanted = (urge > splat(worst.threshold())) & (load(&dual.value[i]) != load(&bounds[i]));
    for (unsigned bits = bits_of(wanted); bits != 0; bits &= bits - 1) {
      const Index position = i + std::countr_zero(bits);
      worst.offer(dual.gradient[position] * sign, position);
    }
  }
}
