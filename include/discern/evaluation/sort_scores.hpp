#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <discern/core/matrix.hpp>
#include <numeric>
#include <vector>

namespace discern::detail {

/// Sorts numbers, none of them NaN. Counting sorts order them by their leading bits, which leaves comparisons only to
/// those that agree in about six digits.
template <Real T>
void sort_scores(std::vector<T>& scores) {
  constexpr int digit_bits = 11;
  constexpr int leading_bits = 3 * digit_bits;
  constexpr std::size_t digits = 1 << digit_bits;
  if (scores.size() < digits / 4) {
    std::sort(scores.begin(), scores.end());
    return;
  }
  const auto key_of = [](double score) {
    const auto bits = std::bit_cast<std::int64_t>(score);  // These descend for negative numbers.
    return (static_cast<std::uint64_t>(bits ^ bits >> 63) | std::uint64_t{bits >= 0} << 63) >> (64 - leading_bits);
  };
  std::vector<T> sorted(scores.size());
  for (int shift = 0; shift < leading_bits; shift += digit_bits) {
    std::vector<std::size_t> places(digits);
    for (const T score : scores) {
      ++places[(key_of(score) >> shift) % digits];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const T score : scores) {
      sorted[places[(key_of(score) >> shift) % digits]++] = score;
    }
    scores.swap(sorted);
  }
  for (auto first = scores.begin(); first != scores.end();) {
    const auto end = std::find_if(first + 1, scores.end(), [&](T score) { return key_of(score) != key_of(*first); });
    if (!std::is_sorted(first, end)) {
      std::sort(first, end);
    }
    first = end;
  }
}

}  // namespace discern::detail
