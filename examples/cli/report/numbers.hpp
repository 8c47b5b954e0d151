// Numbers as text, the same in every locale. One that is not finite is a dash.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "page.hpp"

namespace tool::report {

inline std::string formatted(double value, std::chars_format format, int precision) {
  if (!std::isfinite(value)) return "–";
  std::array<char, 400> digits{};  // The largest double has 309.
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, format, precision).ptr};
}

inline std::string with_decimals(double value, int decimals) {
  const bool rounds_to_zero = std::abs(value) * std::pow(10, decimals) < 0.5;  // Which must not keep a minus sign.
  return formatted(rounds_to_zero ? 0 : value, std::chars_format::fixed, decimals);
}

/// With no trailing zeros, and too few digits to show the error in 0.1 + 0.2.
inline std::string plain_number(double value) { return formatted(value, std::chars_format::general, 14); }

/// A share from 0 to 1, as "97.3%".
inline std::string percentage(double share) {
  return with_decimals(100 * share, 1) + (std::isfinite(share) ? "%" : "");
}

inline std::string score_text(double score, const Quantity& quantity) {
  return quantity.percent ? percentage(score) : with_decimals(score, 3);
}

}  // namespace tool::report
