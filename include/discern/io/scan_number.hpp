#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <discern/core/matrix.hpp>
#include <discern/io/text.hpp>
#include <system_error>

namespace discern::detail {

/// Appends the digits at `at` to `number`, which wraps around if they are many, and returns where they end.
inline const char* scan_digits(const char* at, const char* end, std::uint64_t& number) {
  for (; at != end && is_digit(*at); ++at) number = 10 * number + (*at - '0');
  return at;
}

/// The same, with the first eight characters at once. Having no branch on each digit pays where their number varies.
inline const char* scan_many_digits(const char* at, const char* end, std::uint64_t& number) {
  static constexpr std::array<std::uint64_t, 9> scales{1,       10,        100,        1'000,      10'000,
                                                       100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  if (std::endian::native != std::endian::little || end - at < 8) return scan_digits(at, end, number);
  std::uint64_t digits = 0;
  std::memcpy(&digits, at, sizeof digits);
  digits ^= '0' * each_byte;
  const int count = std::countr_zero((digits | (digits + (0x80 - 10) * each_byte)) & (0x80 * each_byte)) / 8;
  if (count == 0) return at;
  digits <<= 8 * (8 - count);
  // Neighbours merge into numbers of two digits, then four, then eight.
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  digits = (digits * 10'000 + (digits >> 32)) & 0xFFFFFFFF;
  number = number * scales[count] + digits;
  at += count;
  return scan_digits(at, end, number);
}

/// Whether a double lies halfway between two floats, so that rounding it again could err.
inline bool lies_between_floats(double value) {
  constexpr std::uint64_t half = std::uint64_t{1} << 28;
  return (std::bit_cast<std::uint64_t>(value) & (2 * half - 1)) == half;
}

/// Reads a finite number from the start of the text, and returns where it ends. Null leaves it to a slower reader.
///
/// Up to 15 digits and their power of ten are both exact doubles, so one division rounds correctly (Clinger, 1990).
/// That covers most numbers in data files, and is quicker than `from_chars`.
template <Real Scalar>
const char* scan_number(const char* start, const char* end, Scalar& value, char decimal = '.') {
  static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  static constexpr std::array signs{1.0, -1.0};  // A branch on the sign would often be mispredicted.
  if (start == end) return nullptr;
  const int negative = *start == '-';
  std::uint64_t number = 0;
  const char* at = scan_digits(start + negative, end, number);
  const Index whole_digits = at - start - negative;
  Index decimals = 0;
  if (at != end && *at == decimal && at + 1 != end && is_digit(at[1])) {
    const char* const fraction = at + 1;
    at = scan_many_digits(fraction, end, number);
    decimals = at - fraction;
  }
  if (whole_digits > 0 && whole_digits + decimals < std::ssize(powers) && (at == end || (*at | ' ') != 'e')) {
    const double nearest = signs[negative] * static_cast<double>(static_cast<std::int64_t>(number)) / powers[decimals];
    value = static_cast<Scalar>(nearest);
    if (std::same_as<Scalar, double> || !lies_between_floats(nearest)) return at;
  }
  if (decimal != '.') return nullptr;
  const auto [stop, error] = std::from_chars(start, end, value);
  return error == std::errc{} && std::isfinite(value) ? stop : nullptr;
}

}  // namespace discern::detail
