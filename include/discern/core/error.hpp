#pragma once

#include <array>
#include <charconv>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace discern {

/// The one exception of the library. Its message names the thing, the value and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class T>
concept Printable =
    requires(const T& text, std::string_view view) { view = text; } || std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// Appends text, or a number in the shortest form that reads back the same, whatever the locale.
template <Printable T>
void append(std::string& text, const T& part) {
  if constexpr (std::is_same_v<T, bool>) {
    text += part ? "true" : "false";
  } else if constexpr (std::is_enum_v<T>) {
    append(text, +static_cast<std::underlying_type_t<T>>(part));
  } else if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, char>) {
    std::array<char, 64> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), part).ptr);
  } else {
    text += part;
  }
}

/// A borrowed part of a message. With it, the code that joins parts is compiled once, and not for each message.
class TextPart {
 public:
  TextPart(const char* text) : value_(text) {}
  template <Printable T>
  TextPart(const T& value)
      : value_(&value),
        append_([](std::string& text, const void* own) { append(text, *static_cast<const T*>(own)); }) {}

  void append_to(std::string& text) const {
    if (append_ == nullptr) {
      text += static_cast<const char*>(value_);
    } else {
      append_(text, value_);
    }
  }

 private:
  const void* value_;
  void (*append_)(std::string&, const void*) = nullptr;
};

inline std::string join_parts(std::initializer_list<TextPart> parts) {
  std::string text;
  for (const TextPart& part : parts) {
    part.append_to(text);
  }
  return text;
}

[[noreturn]] inline void throw_error(std::initializer_list<TextPart> parts) { throw Error(join_parts(parts)); }

template <Printable... Parts>
std::string concat(const Parts&... parts) {
  return join_parts({parts...});
}

template <Printable... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw_error({parts...});
}

/// Builds the message only on failure, so a passing check allocates nothing.
template <Printable... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    fail(parts...);
  }
}

}  // namespace detail
}  // namespace discern
