// Numbers that a spreadsheet has formatted as percentages or money.
#pragma once

#include <discern/core/error.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/text.hpp>
#include <string>
#include <string_view>

namespace discern::detail {

/// A cell's text, split into the number that the spreadsheet holds and the symbol that it shows.
struct Amount {
  std::string number;         ///< As `parse_cell_number` takes it. Text that is no amount is left as it is.
  std::string_view symbol{};  ///< Empty if the text is no amount.
};

/// Reads 5%, $5, -$5, ($5) and 5 €. A percentage becomes its share: 5% is 0.05.
inline Amount amount_in(std::string_view text) {
  if (text.empty() || (is_digit(text.front()) && is_digit(text.back()))) return {std::string(text)};
  // The last four are the euro, pound, yen and rupee.
  for (const std::string_view symbol : {"%", "$", "\xE2\x82\xAC", "\xC2\xA3", "\xC2\xA5", "\xE2\x82\xB9"}) {
    const auto place = text.find(symbol);
    if (place == std::string_view::npos) continue;
    const std::string_view before = trim(text.substr(0, place));
    const std::string_view after = trim(text.substr(place + symbol.size()));
    if (!before.empty() && before != "-" && before != "(" && !after.empty() && after != ")") break;
    std::string number = concat(before, after);
    if (number.starts_with('(') && number.ends_with(')')) number = concat('-', number.substr(1, number.size() - 2));
    if (symbol == "%") number += "e-2";  // Dividing would round twice.
    if (is_cell_number(number)) return {number, symbol};
  }
  return {std::string(text)};
}

inline bool is_number_or_amount(std::string_view text) { return is_cell_number(amount_in(text).number); }

}  // namespace discern::detail
