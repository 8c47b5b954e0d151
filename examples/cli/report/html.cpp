#include "html.hpp"

#include <algorithm>
#include <cwchar>
#include <locale>

namespace tool::report {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

/// Removes the first character from `text`, or the first byte if it starts none.
char32_t take_character(std::u8string_view& text) {
  static const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  char32_t character = replacement_character;
  const char8_t* read = nullptr;
  char32_t* written = nullptr;
  utf8.in(state, text.data(), text.data() + text.size(), read, &character, &character + 1, written);
  text.remove_prefix(std::max<std::ptrdiff_t>(read - text.data(), 1));
  return character;
}

/// The character, or a stand-in where HTML forbids it.
char32_t showable(char32_t character) {
  constexpr char32_t control_pictures = 0x2400;
  if (character < 0x20) return control_pictures + character;
  const bool control = character >= 0x7F && character < 0xA0;
  const bool surrogate = character >= 0xD800 && character < 0xE000;
  return control || surrogate ? replacement_character : character;
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

constexpr std::size_t longest_tooltip = 200;

}  // namespace

Html::Html(const std::string& text) {
  const std::u8string bytes(text.begin(), text.end());
  for (std::u8string_view rest = bytes; !rest.empty();) {
    const auto start = rest.begin();
    const char32_t character = take_character(rest);
    if (character == '&') {
      markup_ += "&amp;";
    } else if (character == '<') {
      markup_ += "&lt;";
    } else if (character == '>') {
      markup_ += "&gt;";
    } else if (character == '"') {
      markup_ += "&quot;";
    } else if (const char32_t shown = showable(character); shown != character || shown == replacement_character) {
      markup_ += "&#" + std::to_string(shown) + ';';
    } else {
      markup_.append(start, rest.begin());
    }
  }
}

Html::Html(std::string_view tag, Attributes attributes, const Html& content) {
  markup_.append("<").append(tag);
  for (const auto& [name, value] : attributes) {
    if (!value.empty()) markup_.append(" ").append(name).append("=\"").append(Html(value).markup_).append("\"");
  }
  markup_.append(">").append(content.markup_).append("</").append(tag).append(">");
}

std::size_t length_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string shortened(std::string_view text, std::size_t limit) {
  if (length_of(text) <= limit) return std::string(text);
  std::size_t end = 0;
  for (std::size_t begun = 0; !starts_character(text[end]) || ++begun < limit;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

Html name_tag(const std::string& name) {
  return {"bdi", {{"title", shortened(name, longest_tooltip)}}, shortened(name, 60)};
}

Html tooltip(const std::string& text) { return {"title", {}, shortened(text, longest_tooltip)}; }

Html scrolling(const Html& content) { return {"div", {{"class", "scrolling"}}, content}; }

Html table_of(const std::string& kind, const Html& headings, const Html& rows) {
  return scrolling(
      Html("table", {{"class", kind}}, Html("thead", {}, Html("tr", {}, headings)) + Html("tbody", {}, rows)));
}

}  // namespace tool::report
