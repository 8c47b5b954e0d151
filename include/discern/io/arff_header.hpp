// The part of an ARFF file above its data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/arff_line.hpp>
#include <discern/io/category_index.hpp>
#include <discern/io/line_pieces.hpp>
#include <discern/io/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace discern::detail {

struct ArffAttribute {
  enum class Type { numeric, nominal, string, date, relational };

  std::string name;
  std::size_t line = 0;
  Type type = Type::numeric;
  std::vector<std::string> values{};  ///< Of a nominal attribute.
};

template <class = void>
std::vector<std::string> take_nominal_values(ArffLine& line) {
  std::vector<std::string> values;
  while (line.at_word()) values.emplace_back(line.word("a value").text);
  if (!line.take('}')) line.refuse("the list of values does not end in '}'");
  if (values.empty()) line.refuse("the list of values is empty");
  if (std::ssize(values) > most_categories) line.refuse("the list has more than ", most_categories, " values");
  std::vector<std::string_view> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  if (const auto twin = std::ranges::adjacent_find(sorted); twin != sorted.end()) {
    line.refuse("the list has ", excerpt(*twin), " twice. A value with a space or a comma goes in quotes");
  }
  return values;
}

/// Reads what follows "@attribute".
template <class = void>
ArffAttribute take_attribute(ArffLine& line, std::size_t number) {
  using enum ArffAttribute::Type;
  ArffAttribute attribute{std::string(line.word("the attribute's name").text), number};
  if (line.take('{')) {
    attribute.type = nominal;
    attribute.values = take_nominal_values(line);
  } else {
    const std::string spelling(line.word("the attribute's type").text);
    const std::string type = lower_case(spelling.substr(0, spelling.find('[')));
    if (type == "string" || type == "date" || type == "relational") {
      attribute.type = type == "string" ? string : type == "date" ? date : relational;
    } else if (type != "numeric" && type != "real" && type != "integer") {
      line.refuse(excerpt(spelling), " is not numeric, real, integer, string, date, relational or a list in braces. ",
                  "A name with a space goes in quotes");
    }
    while (line.at_word()) line.word("a range or a date's pattern");
  }
  if (!line.at_end()) line.refuse(excerpt(line.rest()), " follows the type. Weights of attributes are not supported");
  return attribute;
}

/// Reads up to and with the line "@data". The attributes inside a relational one are passed over.
template <class = void>
std::vector<ArffAttribute> read_arff_header(LinePieces& lines) {
  std::vector<ArffAttribute> attributes;
  int depth = 0;
  for (TextPiece piece = lines.next_line(); !piece.lines.empty(); piece = lines.next_line()) {
    ArffLine line(piece, piece.lines.substr(0, piece.lines.size() - 1));
    if (line.at_end()) continue;
    const std::string_view whole = line.rest();
    const std::string keyword = line.at_word() ? lower_case(line.word("a keyword").text) : "";
    if (keyword == "@attribute") {
      const ArffAttribute attribute = take_attribute(line, piece.first_line);
      if (depth == 0) attributes.push_back(attribute);
      if (attribute.type == ArffAttribute::Type::relational) ++depth;
    } else if (keyword == "@end" && depth > 0) {
      --depth;
    } else if (keyword == "@data") {
      if (depth > 0) line.refuse("the relational attribute ", excerpt(attributes.back().name), " has no @end");
      if (attributes.empty()) line.refuse("no @attribute stands above @data");
      if (!line.at_end()) line.refuse("the first row must start on the line after @data");
      return attributes;
    } else if (keyword != "@relation") {
      line.refuse("expected @relation, @attribute or @data, but found ", excerpt(whole));
    }
  }
  fail(lines.name(), " has no line @data, so it is not an ARFF file or it is cut short");
}

}  // namespace discern::detail
