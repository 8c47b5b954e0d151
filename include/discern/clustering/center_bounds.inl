// A pass of the bounded assignment over wide rows, which keep a lower bound for each centre.
//
// Fetching such a row costs as much as several distances, so each is finished while it is in the cache. Its bounds lie
// together. Those of its own centre and of the spare lanes are NaN, which never calls for a distance.

/// Loosens a row's bounds by the centres' drift, and returns whether they no longer prove its label.
template <Real T>
DISCERN_INLINE bool loosen_row(const MovedCenters<T>& centers, const BoundedRows<T>& block, Index row) {
  const T upper = (block.upper[row] + centers.drift[block.labels[row]]) * RoundingMargin<T>::grow;
  block.upper[row] = upper;
  T* lower = block.lowers + row * block.groups;
  const T* drift = centers.group_drift.data();
  Vec<T> least = splat(infinity<T>);
  for (Index c = 0, end = block.groups; c < end; c += lanes<T>) {
    const Vec<T> bound = fma(load(lower + c), splat(RoundingMargin<T>::shrink), -load(drift + c));
    store(lower + c, bound);
    least = min(bound, least);
  }
  return bits_of(least <= upper) != 0;
}

/// A centre that may be a row's nearest.
template <Real T>
struct Contender {
  Index center;
  T upper;
};

/// Measures the contenders exactly, renews their bounds and returns the nearest.
template <Real T>
Contender<T> settle_exactly(const MovedCenters<T>& centers, const T* x, Index features,
                            std::span<const Index> contenders, T* lower) {
  std::pair<T, Index> best{infinity<T>, std::ssize(centers.drift)};
  for (const Index center : contenders) {
    const T squared = center_distance(x, centers.row(center), features);
    lower[center] = centers.margin.below(std::sqrt(squared));
    best = std::min(best, {squared, center});
  }
  return {best.second, centers.margin.above(std::sqrt(best.first))};
}

/// Drops the centres whose lower bound exceeds `upper` from a list, and returns its new end.
template <Real T>
DISCERN_INLINE Index* keep_within(T upper, const T* lower, Index* begin, Index* end) {
  Index* kept = begin;
  for (const Index center : std::span(begin, end)) {
    *kept = center;
    kept += lower[center] <= upper ? 1 : 0;
  }
  return kept;
}

/// Screens a short row against the listed centres, renews their bounds and returns the best so far.
template <Real T>
Contender<T> screen_centers(const ShortScreen<T>& screen, RoundingMargin<T> margin, Index row,
                            std::span<const Index> listed, Contender<T> best, T* lower, std::int32_t* dots,
                            RowFetch fetch) {
  for (std::size_t i = 0; i < listed.size(); i += short_dots_at_once, fetch.step = 0) {
    fill_some_short_dots<short_dots_at_once>(screen.rows.row(row), screen.centers, listed.subspan(i), dots + i, fetch);
  }
  const ShortRows::Scale scale = screen.rows.scales[row];
  for (const Index center : listed) {
    const DistanceRange range(scale, screen.centers.scales[center], *dots++);
    lower[center] = margin.below(range.low);
    if (const T upper = margin.above(range.high); upper < best.upper) {
      best = {center, upper};
    }
  }
  return best;
}

/// Screens a row against its own centre and those that its bounds do not rule out. The row itself is read only if that
/// leaves several. `listed` and `dots` have a place for each centre.
template <Real T>
void reassign_row(const MovedCenters<T>& centers, const ShortScreen<T>& screen, const BoundedRows<T>& block, Index row,
                  Index upcoming, Index* listed, std::int32_t* dots) {
  T* lower = block.lowers + row * block.groups;
  Contender<T> best{block.labels[row], block.upper[row]};
  listed[0] = best.center;
  Index* end = listed + 1;
  for (Index first = 0; first < block.groups; first += chunk_rows) {
    std::uint64_t bits = 0;
    for (Index c = 0; c < std::min(chunk_rows, block.groups - first); c += lanes<T>) {
      bits |= std::uint64_t{bits_of(load(lower + first + c) <= best.upper)} << c;
    }
    end = append_set_bits(bits, first, block.groups, end);
  }
  prefetch(&screen.rows.scales[block.first + upcoming]);
  const std::int16_t* next = screen.rows.row(block.first + upcoming);
  const auto screen_some = [&](std::span<const Index> some, RowFetch fetch) {
    best = screen_centers(screen, centers.margin, block.first + row, some, best, lower, dots, fetch);
  };
  if (end - listed <= short_dots_at_once) {
    screen_some({listed, end}, {next, short_line});
  } else {  // Its own centre makes the upper bound tight, which may rule others out.
    screen_some({listed, 1}, {next, short_line / 2});
    end = keep_within(best.upper, lower, listed + 1, end);
    screen_some({listed + 1, end}, {next + screen.rows.width / 2, short_line / 2});
  }
  end = keep_within(best.upper, lower, listed, end);
  if (end - listed > 1) {
    best = settle_exactly(centers, block.X.data() + row * block.X.cols(), block.X.cols(), {listed, end}, lower);
  }
  block.labels[row] = static_cast<int>(best.center);
  block.upper[row] = best.upper;
  lower[best.center] = std::numeric_limits<T>::quiet_NaN();
}

/// Gives a row its short form, the first centre, and bounds that prove nothing.
template <Real T>
void begin_row(ShortScreen<T>& screen, const BoundedRows<T>& block, Index row, Index k) {
  shorten_row(Target{}, block.X.data() + row * block.X.cols(), screen.origin, screen.rows, block.first + row);
  T* lower = block.lowers + row * block.groups;
  std::fill_n(lower, block.groups, std::numeric_limits<T>::quiet_NaN());
  std::fill(lower + 1, lower + k, T{0});
  block.labels[row] = 0;
  block.upper[row] = infinity<T>;
}

/// Brings the labels and bounds of a block up to date, writes the changes to `moves` and returns their number.
template <Real T>
Index reassign_by_center_bounds(Target /*target*/, const MovedCenters<T>& centers, ShortScreen<T>& screen,
                                const BoundedRows<T>& block, BlockMoves::Move* moves) {
  const Index k = std::ssize(centers.drift);
  const bool is_first_pass = block.labels[0] < 0;
  const Scratch<Index> doubtful(block.X.rows());
  Index count = 0;
  for (Index first = 0; first < block.X.rows(); first += chunk_rows) {
    std::uint64_t bits = 0;
    for (Index i = 0; i < std::min(chunk_rows, block.X.rows() - first); ++i) {
      bits |= std::uint64_t{is_first_pass || loosen_row(centers, block, first + i)} << i;
    }
    count = append_set_bits(bits, first, block.X.rows(), &doubtful[count]) - doubtful.data();
  }
  const Scratch<Index> listed(k);
  const Scratch<std::int32_t> dots(k);
  Index moved = 0;
  for (Index i = 0; i < count; ++i) {
    const Index row = doubtful[i];
    const int from = block.labels[row];
    if (is_first_pass) {
      begin_row(screen, block, row, k);
    }
    const Index upcoming = doubtful[std::min(i + 2, count - 1)];
    reassign_row(centers, screen, block, row, upcoming, listed.data(), dots.data());
    if (block.labels[row] != from) {
      moves[moved++] = {static_cast<int>(row), from, block.labels[row]};
    }
  }
  return moved;
}
