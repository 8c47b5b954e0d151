// A loop over set bits ends unpredictably, so comparisons are collected into whole words before one begins.

/// Appends `first` plus the position of each set bit, as far as that is below `end`.
template <class Position>
DISCERN_INLINE Position* append_set_bits(std::uint64_t bits, Index first, Index end, Position* list) {
  if (end - first < 64) {
    bits &= (std::uint64_t{1} << (end - first)) - 1;
  }
  for (; bits != 0; bits &= bits - 1) {
    *list++ = static_cast<Position>(first + std::countr_zero(bits));
  }
  return list;
}

template <Real T>
int* append_at_least(Target /*target*/, const T* values, Index size, T least, int* list) {
  for (Index first = 0; first < size; first += 64) {
    std::uint64_t bits = 0;
    for (Index i = 0, filled = std::min<Index>(64, size - first); i < filled; i += lanes<T>) {
      bits |= std::uint64_t{bits_of(load(values + first + i) >= least)} << i;
    }
    list = append_set_bits(bits, first, size, list);
  }
  return list;
}
