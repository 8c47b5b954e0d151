// The two passes of a step of sequential minimal optimisation.
//
// A number carries its position in its lowest bits, so that one maximum finds both. That blurs which of two nearly
// equal variables is chosen, and nothing else.

template <Real T>
DISCERN_INLINE Vec<T> with_positions(Vec<T> values, Vec<IntegerOf<T>> positions) {
  return bits_as<T>((bits_as<IntegerOf<T>>(values) & IntegerOf<T>{-largest_working_set}) | positions);
}

template <Real T>
DISCERN_INLINE Index position_of_largest(Vec<T> values) {
  return std::bit_cast<IntegerOf<T>>(max_of(values)) & (largest_working_set - 1);
}

/// Moves the gradient by `step` times the difference of two rows, and returns the steepest variable that can rise.
template <Real T>
DISCERN_INLINE Index move_and_find_riser(const SmoArrays<T>& smo, const T* from, const T* to, T step) {
  Vec<T> best = splat(-smo.blocked);
  auto positions = lane_numbers<IntegerOf<T>>();
  for (Index i = 0; i < smo.width; i += lanes<T>, positions += IntegerOf<T>{lanes<T>}) {
    const Vec<T> gradient = fma(load(from + i) - load(to + i), splat(step), load(smo.gradient + i));
    store(smo.gradient + i, gradient);
    best = max(with_positions<T>(gradient - load(smo.cannot_rise + i), positions), best);
  }
  return position_of_largest<T>(best);
}

/// Finds the variable whose fall, as `riser` rises, gains most by the second-order rule, and the largest slope.
template <Real T>
DISCERN_INLINE SmoPartner<T> find_partner(const SmoArrays<T>& smo, Index riser) {
  const T* row = smo.row(riser);
  const Vec<T> top = splat(smo.gradient[riser] - smo.cannot_rise[riser]);
  const Vec<T> own = splat(smo.diagonal[riser]);
  const Vec<T> least = splat(smo.least_curvature(riser));
  Vec<T> best{};
  Vec<T> gap{};
  auto positions = lane_numbers<IntegerOf<T>>();
  for (Index i = 0; i < smo.width; i += lanes<T>, positions += IntegerOf<T>{lanes<T>}) {
    const Vec<T> slope = max(top - (load(smo.gradient + i) + load(smo.cannot_fall + i)), Vec<T>{});
    const Vec<T> curvature = max(fma(load(row + i), splat(T{-2}), own + load(smo.diagonal + i)), least);
    best = max(with_positions<T>(slope * slope / curvature, positions), best);
    gap = max(slope, gap);
  }
  return {position_of_largest<T>(best), max_of(gap)};
}

/// Takes steps until the gap is at most `goal`, or there are `limit`. Returns their number.
template <Real T>
Index run_smo(Target /*target*/, const SmoArrays<T> smo, T goal, Index limit) {
  Index riser = move_and_find_riser(smo, smo.diagonal, smo.diagonal, T{0});
  for (Index steps = 0; steps < limit; ++steps) {
    const auto [faller, gap] = find_partner(smo, riser);
    const T step = gap > goal ? smo.exchange(riser, faller) : 0;
    if (step == 0) {
      return steps;
    }
    riser = move_and_find_riser(smo, smo.row(faller), smo.row(riser), step);
  }
  return limit;
}
