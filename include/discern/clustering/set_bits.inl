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

/// Many values pass here, so a table lists eight positions at a time, without a branch.
template <Real T, class Position>
Position* append_at_least(Target /*target*/, const T* values, Index size, T least, Position* __restrict list) {
  for (int first = 0; first < size; first += panel_width) {
    unsigned bits = 0;
    DISCERN_UNROLL
    for (int i = 0; i < panel_width; i += lanes<T>) {
      bits |= bits_of(load(values + first + i) >= least) << i;
    }
    bits &= (1U << std::min(size - first, panel_width)) - 1;
    DISCERN_UNROLL
    for (int i = 0; i < panel_width; i += 8) {
      const unsigned byte = bits >> i & 0xff;
      const Position* offsets = set_bits_of_byte<Position>[byte].data();
      for (int j = 0; j < 8; ++j) {  // Compilers make vectors of it.
        list[j] = first + i + offsets[j];
      }
      list += std::popcount(byte);
    }
  }
  return list;
}
