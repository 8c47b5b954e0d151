// Dynamic time warping with one reference in each lane, and its lower bound.

/// Two vectors are enough to hide the latency of the recurrence.
inline constexpr int warp_vectors = 2;

template <Real T>
constexpr Index warp_lanes(Target /*target*/) {
  return warp_vectors * lanes<T>;
}

/// Writes the least sum of squared differences along a warping path from `query` to each of at most `warp_lanes`
/// references. A sum above `limit` may come out as infinity. A lane's bits do not depend on the other lanes.
template <Real T>
void warp(Target /*target*/, StepSpan<T> query, std::span<const StepSpan<T>> references, Index channels, Index band,
          T limit, T* sums) {
  using Step = IntegerOf<T>;
  constexpr Index width = warp_vectors * lanes<T>;
  const Index count = std::ssize(references);
  // The table has a row for each step of the query, and is filled a column at a time: `column` is the last one, after
  // a cell for the row before the first. `widest` covers every lane's window, and `ragged` says that they differ.
  const Scratch<T> column((query.count + 1) * width);
  const Scratch<T> step(channels * width);
  std::fill_n(column.data(), width, T{0});
  std::fill_n(column.data() + width, query.count * width, infinity<T>);
  std::fill_n(step.data(), channels * width, T{0});
  std::fill_n(sums, count, infinity<T>);
  Index shortest = references[0].count;
  Index longest = shortest;
  for (const StepSpan<T>& reference : references) {
    shortest = std::min(shortest, reference.count);
    longest = std::max(longest, reference.count);
  }
  const bool ragged = shortest != longest;
  const WarpWindow widest{WarpWindow::between(query.count, longest, band).behind,
                          WarpWindow::between(query.count, shortest, band).ahead};

  Step firsts[width]{};
  Step ends[width]{};
  for (Index j = 0; j < longest; ++j) {
    for (Index lane = 0; lane < count; ++lane) {
      const StepSpan<T>& reference = references[lane];
      for (Index channel = 0; channel < channels && j < reference.count; ++channel) {
        step[channel * width + lane] = reference.values[j * channels + channel];
      }
      if (ragged) {
        const WarpWindow own = WarpWindow::between(query.count, reference.count, band);
        firsts[lane] = static_cast<Step>(own.first(j));
        ends[lane] = static_cast<Step>(j < reference.count ? own.end(j, query.count) : 0);
      }
    }

    const Index first = widest.first(j);
    const Index end = widest.end(j, query.count);
    T* cell = column.data() + first * width;
    Vec<T> diagonal[warp_vectors];
    Vec<T> above[warp_vectors];
    Vec<T> least[warp_vectors];
    DISCERN_UNROLL
    for (int v = 0; v < warp_vectors; ++v) {
      diagonal[v] = load(cell + v * lanes<T>);
      above[v] = least[v] = splat(infinity<T>);
      store(cell + v * lanes<T>, above[v]);
    }
    for (Index i = first; i < end; ++i) {
      cell += width;
      Vec<T> cost[warp_vectors]{};
      for (Index channel = 0; channel < channels; ++channel) {
        const Vec<T> value = splat(query.values[i * channels + channel]);
        DISCERN_UNROLL
        for (int v = 0; v < warp_vectors; ++v) {
          cost[v] =
              add_step(Target{}, SquaredDifference{}, cost[v], value, load(&step[channel * width + v * lanes<T>]));
        }
      }
      DISCERN_UNROLL
      for (int v = 0; v < warp_vectors; ++v) {
        if (ragged) {
          const auto row = static_cast<Step>(i);
          const auto inside = (load(firsts + v * lanes<T>) <= row) & (load(ends + v * lanes<T>) > row);
          cost[v] = select(inside, cost[v], splat(infinity<T>));
        }
        const Vec<T> left = load(cell + v * lanes<T>);
        above[v] = cost[v] + min(above[v], min(left, diagonal[v]));
        diagonal[v] = left;
        least[v] = min(least[v], above[v]);
        store(cell + v * lanes<T>, above[v]);
      }
    }

    for (Index lane = 0; lane < count && j + 1 >= shortest; ++lane) {
      if (j + 1 == references[lane].count) {
        sums[lane] = column[query.count * width + lane];
      }
    }
    // Every path crosses this column, and its sum never falls.
    std::uint64_t hopeful = 0;
    DISCERN_UNROLL
    for (int v = 0; v < warp_vectors; ++v) {
      hopeful |= std::uint64_t{bits_of(least[v] <= limit)} << (v * lanes<T>);
    }
    if (hopeful == 0 || std::countr_zero(hopeful) >= count) {
      return;
    }
  }
}

/// The sum of the squared distances from `values` to the intervals from `lower` to `upper`.
template <Real T>
T squares_outside(Target /*target*/, const T* values, const T* lower, const T* upper, Index count) {
  Vec<T> sums{};
  Index i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) {
    const Vec<T> value = load(values + i);
    const Vec<T> excess = value - min(load(upper + i), max(load(lower + i), value));
    sums = fma(excess, excess, sums);
  }
  T sum = sum_of(sums);
  for (; i < count; ++i) {
    const T excess = values[i] - min(upper[i], max(lower[i], values[i]));
    sum = fma(excess, excess, sum);
  }
  return sum;
}
