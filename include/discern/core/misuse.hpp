#pragma once

#include <cstddef>

namespace discern::detail {

/// The cause of a common wrong call, as a template argument of a deleted overload that catches the call. The compiler
/// then prints it first, and a `requires` expression still sees an invalid call. Clang shows only 34 characters.
template <std::size_t Size>
struct Misuse {
  char text[Size]{};

  constexpr Misuse(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) {
      text[i] = literal[i];
    }
  }
};

}  // namespace discern::detail
