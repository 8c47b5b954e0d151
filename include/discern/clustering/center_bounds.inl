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
    const T squared = wide_distance(x, &centers.grouped[center * features], features);
    lower[center] = centers.margin.below(std::sqrt(squared));
    best = std::min(best, {squared, center});
  }
  return {best.second, centers.margin.above(std::sqrt(best.first))};
}

/// Screens a row against its own centre, and then against those that its bounds do not rule out. The row itself is read
/// only if that leaves several. `listed` and `dots` have a place for each centre.
template <Real T>
void reassign_row(const MovedCenters<T>& centers, const ShortScreen<T>& screen, const BoundedRows<T>& block, Index row,
                  Index upcoming, Index* listed, std::int32_t* dots) {
  const RoundingMargin<T> margin = centers.margin;
  T* lower = block.lowers + row * block.groups;
  listed[0] = block.labels[row];
  const std::int16_t* x = screen.rows.row(block.first + row);
  const std::int16_t* to_fetch = screen.rows.row(block.first + upcoming);
  const ShortRows::Scale scale = screen.rows.scales[block.first + row];
  fill_short_dots<1>(x, screen.centers, listed, dots, to_fetch);
  const DistanceRange own(scale, screen.centers.scales[listed[0]], dots[0]);
  Contender<T> best{listed[0], margin.above(own.high)};
  Index* end = listed + 1;
  for (Index first = 0; first < block.groups; first += chunk_rows) {
    std::uint64_t bits = 0;
    for (Index c = 0; c < std::min(chunk_rows, block.groups - first); c += lanes<T>) {
      bits |= std::uint64_t{bits_of(load(lower + first + c) <= best.upper)} << c;
    }
    end = append_set_bits(bits, first, block.groups, end);
  }
  lower[listed[0]] = margin.below(own.low);
  fill_short_dots(x, screen.centers, {listed + 1, end}, dots + 1, to_fetch);
  for (Index i = 1; i < end - listed; ++i) {
    const Index center = listed[i];
    const DistanceRange range(scale, screen.centers.scales[center], dots[i]);
    lower[center] = margin.below(range.low);
    if (const T upper = margin.above(range.high); upper < best.upper) {
      best = {center, upper};
    }
  }
  std::size_t contenders = 0;
  for (const Index center : std::span(listed, end)) {
    listed[contenders] = center;
    contenders += lower[center] <= best.upper ? 1 : 0;
  }
  if (contenders > 1) {
    best = settle_exactly(centers, block.X.data() + row * block.X.cols(), block.X.cols(), {listed, contenders}, lower);
  }
  block.labels[row] = static_cast<int>(best.center);
  block.upper[row] = best.upper;
  lower[best.center] = std::numeric_limits<T>::quiet_NaN();
}

/// Brings the labels and bounds of a block up to date, writes the changes to `moves` and returns their number.
template <Real T>
Index reassign_by_center_bounds(Target target, const MovedCenters<T>& centers, ShortScreen<T>& screen,
                                const BoundedRows<T>& block, BlockMoves::Move* moves) {
  const Index k = std::ssize(centers.drift);
  const bool is_first_pass = block.labels[0] < 0;
  const Scratch<Index> doubtful(block.X.rows());
  Index count = 0;
  for (Index row = 0; row < block.X.rows(); ++row) {
    if (is_first_pass) {
      shorten_row(target, block.X.data() + row * block.X.cols(), screen.origin, screen.rows, block.first + row);
      T* lower = block.lowers + row * block.groups;
      std::fill_n(lower, block.groups, std::numeric_limits<T>::quiet_NaN());
      std::fill(lower + 1, lower + k, T{0});
      block.labels[row] = 0;
    }
    doubtful[count] = row;
    count += is_first_pass || loosen_row(centers, block, row) ? 1 : 0;
  }
  const Scratch<Index> listed(k);
  const Scratch<std::int32_t> dots(k);
  Index moved = 0;
  for (Index i = 0; i < count; ++i) {
    const Index row = doubtful[i];
    const int from = is_first_pass ? -1 : block.labels[row];
    reassign_row(centers, screen, block, row, doubtful[std::min(i + 2, count - 1)], listed.data(), dots.data());
    moves[moved] = {static_cast<int>(row), from, block.labels[row]};
    moved += block.labels[row] != from ? 1 : 0;
  }
  return moved;
}
