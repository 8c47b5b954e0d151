#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <discern/simd/dispatch.hpp>
#include <discern/simd/panels.hpp>
#include <discern/simd/vector.hpp>
#include <span>

/// \file
/// Lists of the positions at which comparisons hold.

namespace discern::detail {

/// For each byte, the positions of its set bits, and then zeros.
template <class Position>
inline constexpr auto set_bits_of_byte = [] {
  std::array<std::array<Position, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) {
        table[byte][count++] = bit;
      }
    }
  }
  return table;
}();

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/set_bits.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The positions of the values that reach `least`, written to `list`. It reads and writes whole panels.
template <Real T>
std::span<const int> list_at_least(const T* values, Index size, T least, int* list) {
  return {list, dispatch([&](auto target) { return append_at_least(target, values, size, least, list); })};
}

}  // namespace discern::detail
