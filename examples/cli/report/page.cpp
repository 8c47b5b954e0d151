// The document, and the figures that are only text.
#include "page.hpp"

#include "html.hpp"
#include "style.hpp"

namespace tool::report {

Page::Page(std::string_view title, std::string_view subtitle) : title_(title) {
  body_ = Html("header", {}, Html("h1", {}, title_) + Html("p", {}, std::string(subtitle))).markup();
}

void Page::add(const Summary& summary) {
  if (summary.facts.empty()) return;
  Html facts;
  for (const auto& [name, value] : summary.facts) {
    facts += Html("div", {}, Html("dt", {}, name) + Html("dd", {}, value));
  }
  body_ += Html("dl", {}, facts).markup();
}

void Page::add(const Notes& notes) {
  if (notes.lines.empty()) return;
  Html items;
  for (const std::string& line : notes.lines) items += Html("li", {}, line);
  add_section("Notes", "What you should know about the data, and what was done to it.",
              Html("ul", {{"class", "notes"}}, items));
}

void Page::add(const TextTable& table) {
  if (table.rows.empty()) return;
  Html headings;
  for (const std::string& column : table.columns) headings += Html("th", {}, name_tag(column));
  Html rows;
  for (const auto& row : table.rows) {
    Html cells("th", {}, name_tag(row.at(0)));
    for (std::size_t i = 1; i < table.columns.size(); ++i) cells += Html("td", {}, row.at(i));
    rows += Html("tr", {}, cells);
  }
  add_section(table.heading, table.guide, table_of("plain", headings, rows));
}

void Page::add_section(std::string_view heading, std::string_view guide, const Html& figure) {
  const Html caption = Html("h2", {}, std::string(heading)) + Html("p", {}, std::string(guide));
  body_ += '\n' + Html("section", {}, caption + figure).markup();
}

std::string Page::html() const {
  return R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)" + Html("title", {}, title_).markup() +
         "\n<style>" + style_sheet + "</style>\n</head>\n<body>\n" + body_ + "\n</body>\n</html>\n";
}

}  // namespace tool::report
