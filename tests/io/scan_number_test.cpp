#include <array>
#include <charconv>
#include <cmath>
#include <discern/io/scan_number.hpp>
#include <random>
#include <string>

#include "support/catch.hpp"

namespace scan_number_test {

using namespace discern;

template <class Scalar>
bool agrees_with_from_chars(const std::string& text) {
  const char* const end = text.data() + text.size();
  Scalar found = 0;
  Scalar expected = 0;
  const char* const stop = detail::scan_number(text.data(), end, found);
  return stop == std::from_chars(text.data(), end, expected).ptr && found == expected &&
         std::signbit(found) == std::signbit(expected);
}

TEST_CASE("scan_number rounds as from_chars does") {
  std::mt19937_64 random(1);
  const auto digits = [&](std::size_t most) {
    std::string text(1 + random() % most, '0');
    for (char& digit : text) digit = static_cast<char>('0' + random() % 10);
    return text;
  };
  const std::array<std::string, 5> endings{"", ",", "e-3", ":12345678", "\xC2\xA0/12345678"};
  for (int i = 0; i < 20'000; ++i) {
    const std::string text =
        (i % 2 == 0 ? "-" : "") + digits(9) + "." + digits(12) + endings[random() % endings.size()];
    if (!agrees_with_from_chars<double>(text) || !agrees_with_from_chars<float>(text)) FAIL(text);
  }
  // The nearest double to the last lies just halfway between two floats.
  for (const std::string text : {"-0", "16777217", "9007199254740993", ".5", "8.03369665145874"}) {
    CAPTURE(text);
    CHECK((agrees_with_from_chars<double>(text) && agrees_with_from_chars<float>(text)));
  }
}

TEST_CASE("scan_number leaves alone what is not a finite number") {
  for (const std::string text : {"", "-", "nan", "inf", "1e999", "x"}) {
    double value = 0;
    CHECK(detail::scan_number(text.data(), text.data() + text.size(), value) == nullptr);
  }
}

}  // namespace scan_number_test
