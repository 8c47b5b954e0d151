#pragma once

#include <iostream>
#include <string>
#include <string_view>

namespace tool {

/// Spells out control characters, so that a user's text stays on its line and cannot steer the terminal.
inline std::string printable(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7F) {
      shown += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    } else {
      shown += c;
    }
  }
  return shown;
}

/// Writes one line to standard error.
inline void tell(std::string_view message) { std::cerr << "discern: " << printable(message) << '\n'; }

}  // namespace tool
