// Dynamic time warping with one reference in each lane, and its lower bound.
//
// The table of least sums has a row for each step of the query, and is filled a column at a time.

/// Two vectors are enough to hide the latency of the recurrence.
inline constexpr int warp_vectors = 2;
template <Real T>
inline constexpr Index warp_width = warp_vectors * lanes<T>;

template <Real T>
constexpr Index warp_lanes(Target /*target*/) {
  return warp_width<T>;
}

/// The rows of a column to fill: those from `first` up to `end`.
struct WholeRange {
  Index first;
  Index end;
};

/// The same for references of unequal length, where each lane takes only a part of the range.
template <Real T>
struct RaggedRange : WholeRange {
  Vec<IntegerOf<T>> firsts[warp_vectors];
  Vec<IntegerOf<T>> ends[warp_vectors];
};

/// Turns `column` into the next one, for the references' `step`. Its first cell stands for the row before the table.
/// Returns a bit for each lane that has a cell within `limit`.
template <Real T, class Range>
DISCERN_INLINE std::uint64_t warp_column(const T* query, const T* step, Index channels, const Range& range, T limit,
                                         T* column) {
  T* cell = column + range.first * warp_width<T>;
  Vec<T> diagonal[warp_vectors];
  Vec<T> above[warp_vectors];
  Vec<T> least[warp_vectors];
  DISCERN_UNROLL
  for (int v = 0; v < warp_vectors; ++v) {
    diagonal[v] = load(cell + v * lanes<T>);
    above[v] = least[v] = splat(infinity<T>);
    store(cell + v * lanes<T>, above[v]);
  }
  for (Index i = range.first, end = range.end; i < end; ++i) {
    cell += warp_width<T>;
    Vec<T> cost[warp_vectors]{};
    Index channel = 0;
    do {
      const Vec<T> value = splat(query[i * channels + channel]);
      DISCERN_UNROLL
      for (int v = 0; v < warp_vectors; ++v) {
        const Vec<T> theirs = load(step + channel * warp_width<T> + v * lanes<T>);
        cost[v] = add_step(Target{}, SquaredDifference{}, cost[v], value, theirs);
      }
    } while (++channel < channels);
    DISCERN_UNROLL
    for (int v = 0; v < warp_vectors; ++v) {
      if constexpr (std::same_as<Range, RaggedRange<T>>) {
        const auto row = static_cast<IntegerOf<T>>(i);
        cost[v] = select((range.firsts[v] <= row) & (range.ends[v] > row), cost[v], splat(infinity<T>));
      }
      const Vec<T> left = load(cell + v * lanes<T>);
      above[v] = cost[v] + min(above[v], min(left, diagonal[v]));
      diagonal[v] = left;
      least[v] = min(least[v], above[v]);
      store(cell + v * lanes<T>, above[v]);
    }
  }
  std::uint64_t within = 0;
  DISCERN_UNROLL
  for (int v = 0; v < warp_vectors; ++v) {
    within |= std::uint64_t{bits_of(least[v] <= limit)} << (v * lanes<T>);
  }
  return within;
}

/// Each lane's window at the references' first step, not cut to the table. It moves down a row with each step.
template <Real T>
DISCERN_INLINE RaggedRange<T> first_windows(Index query_steps, std::span<const StepSpan<T>> references, Index band) {
  RaggedRange<T> range{};
  for (Index lane = 0; lane < std::ssize(references); ++lane) {
    const auto [behind, ahead] = WarpWindow::between(query_steps, references[lane].count, band);
    range.firsts[lane / lanes<T>][lane % lanes<T>] = static_cast<IntegerOf<T>>(-behind);
    range.ends[lane / lanes<T>][lane % lanes<T>] = static_cast<IntegerOf<T>>(ahead + 1);
  }
  return range;
}

/// Writes the least sum of squared differences along a warping path from `query` to each of at most `warp_lanes`
/// references. A sum above `limit` may come out as infinity. A lane's bits do not depend on the other lanes.
template <Real T>
void warp(Target /*target*/, StepSpan<T> query, std::span<const StepSpan<T>> references, Index channels, Index band,
          T limit, T* sums) {
  constexpr Index width = warp_width<T>;
  const Index count = std::ssize(references);
  const auto [shortest, longest] = std::ranges::minmax(references, {}, &StepSpan<T>::count);
  const WarpWindow widest{WarpWindow::between(query.count, longest.count, band).behind,
                          WarpWindow::between(query.count, shortest.count, band).ahead};
  RaggedRange<T> ragged = first_windows(query.count, references, band);

  const Scratch<T> steps(longest.count * channels * width);
  std::fill_n(steps.data(), longest.count * channels * width, T{0});
  for (Index lane = 0; lane < count; ++lane) {
    const auto [values, length] = references[lane];
    for (Index i = 0; i < length * channels; ++i) {
      steps[i * width + lane] = values[i];
    }
  }
  const Scratch<T> column((query.count + 1) * width);
  for (Index i = 0; i < (query.count + 1) * width; i += lanes<T>) {
    store(&column[i], splat(i < width ? T{0} : infinity<T>));
  }

  std::fill_n(sums, count, infinity<T>);
  // Every path crosses each column, and its sum never falls. So a lane is over once a whole column is past the limit.
  std::uint64_t running = (std::uint64_t{1} << count) - 1;
  for (Index j = 0; running != 0; ++j) {
    const WholeRange range{widest.first(j), widest.end(j, query.count)};
    const T* step = &steps[j * channels * width];
    if (shortest.count != longest.count) {
      static_cast<WholeRange&>(ragged) = range;
      running &= warp_column(query.values, step, channels, ragged, limit, column.data());
      for (int v = 0; v < warp_vectors; ++v) {
        ragged.firsts[v] += 1;
        ragged.ends[v] += 1;
      }
    } else if (channels == 1) {  // A constant lets the compiler drop the loop over the channels.
      running &= warp_column(query.values, step, 1, range, limit, column.data());
    } else {
      running &= warp_column(query.values, step, channels, range, limit, column.data());
    }
    for (Index lane = 0; lane < count && j + 1 >= shortest.count; ++lane) {
      if (j + 1 == references[lane].count) {
        sums[lane] = column[query.count * width + lane];
        running &= ~(std::uint64_t{1} << lane);
      }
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
