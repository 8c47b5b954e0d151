// Markup that is safe by construction: whatever goes in as a string comes out as text.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace tool::report {

using Attributes = std::initializer_list<std::pair<std::string_view, std::string>>;

/// A piece of HTML or SVG.
class Html {
 public:
  Html() = default;

  /// Escapes `text`. Control characters become visible symbols, and bytes that are not UTF-8 become U+FFFD.
  Html(const std::string& text);
  Html(const char* text) : Html(std::string(text)) {}

  /// An element. Values are escaped, and attributes with empty values are left out.
  Html(std::string_view tag, Attributes attributes, const Html& content = {});

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }

  friend Html operator+(Html first, const Html& second) {
    first += second;
    return first;
  }

  [[nodiscard]] const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

/// The number of characters in UTF-8 text.
std::size_t length_of(std::string_view text);

/// At most `limit` characters, of which the last is an ellipsis if any were cut.
std::string shortened(std::string_view text, std::size_t limit);

/// A user's name for something, cut to the room that it has and shown in full under the pointer.
Html name_tag(const std::string& name);

/// What an SVG element shows under the pointer.
Html tooltip(const std::string& text);

/// Lets wide content scroll sideways in a narrow window.
Html scrolling(const Html& content);

/// A table of the CSS class `kind`, with a row of `th` cells over `tr` rows.
Html table_of(const std::string& kind, const Html& headings, const Html& rows);

}  // namespace tool::report
