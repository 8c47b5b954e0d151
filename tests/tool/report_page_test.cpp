#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "../../examples/cli/report/page.hpp"
#include "support/catch.hpp"

namespace report_page_test {

using namespace tool::report;

constexpr double none = std::numeric_limits<double>::quiet_NaN();

/// The body of a page that has one figure.
template <class Figure>
std::string drawn(const Figure& figure) {
  Page page("Title");
  page.add(figure);
  const std::string html = page.html();
  return html.substr(html.find("<body>"));
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

bool has(const std::string& text, const std::string& part) { return occurrences(text, part) > 0; }

TEST_CASE("a report escapes users' text in every figure") {
  const std::string text = "\"><x>&";
  const std::vector<std::string> two{text, text};
  const Quantity quantity{.name = text};
  Page page(text, text);
  page.add(Summary{{{text, text}}});
  page.add(Notes{two});
  page.add(
      Ranking{{{text, 1, 0, Ranking::Outcome::dropped, text}, {text, 0, 0, Ranking::Outcome::failed, text}}, quantity});
  page.add(ConfusionMatrix{two, {{1, 2}, {3, 4}}});
  page.add(RocCurves{{{text, {0, 1}, {0, 1}, 0.5}}});
  page.add(Regions{.groups = two, .x = {text}, .cells = {{0, 1}}, .points = {{0.5, 0, 1}}});
  page.add(Tuning{.across = {text, two}, .scores = {0, 1}, .quantity = quantity});
  page.add(Tuning{.across = {text, two}, .down = Tuning::Option{text, {text}}, .scores = {0, 1}});
  page.add(TextTable{text, text, two, {two}});
  const std::string html = page.html();
  CHECK(occurrences(html, "<section>") == 8);
  CHECK(has(html, "<bdi title=\"&quot;&gt;&lt;x&gt;&amp;\">&quot;&gt;&lt;x&gt;&amp;</bdi>"));
  CHECK_FALSE(has(html, "<x"));
  CHECK(occurrences(html, "href=") == occurrences(html, "href=\"#"));
}

TEST_CASE("a score that rounds to zero has no sign in a report") {
  const std::string html = drawn(Ranking{{{"a", -0.0001}, {"b", -0.002}}, {.percent = false}});
  CHECK((has(html, "<td>0.000</td>") && has(html, "<td>-0.002</td>")));
}

TEST_CASE("a report keeps any script, and shows stand-ins for control characters and broken UTF-8") {
  CHECK(has(drawn(Notes{{"é花🌸"}}), "<li>é花🌸</li>"));
  CHECK(has(drawn(Notes{{std::string("a\0\n\x7F", 4)}}), "<li>a&#9216;&#9226;&#65533;</li>"));
  CHECK(has(drawn(Notes{{"caf\xE9<"}}), "<li>caf&#65533;&lt;</li>"));
  for (const char* broken : {"\xC0\xBC", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE8\x8A"}) {
    const std::string html = drawn(Notes{{broken}});
    CHECK(has(html, "<li>&#65533;"));
    CHECK_FALSE(has(html, std::string(1, broken[0])));
  }
}

TEST_CASE("a report cuts a long label between characters") {
  std::string label;
  for (int i = 0; i < 13; ++i) label += "花";
  CHECK(has(drawn(Tuning{.across = {"x", {label + "花花"}}, .scores = {1}}), ">" + label + "…</text>"));
}

TEST_CASE("a ranking places scores and deviations on one scale") {
  // The bars span 50% to 100%, and a margin of 2% of that makes the scale 49% to 101%.
  const std::string html = drawn(Ranking{{{"A", 0.95, 0.1},
                                          {"B", 0.75, 0.25, Ranking::Outcome::dropped},
                                          {"C", 0, 0, Ranking::Outcome::failed, "singular"}}});
  CHECK(has(html, R"(class="spread" x1="69.23%" y1="50%" x2="98.08%")"));
  CHECK(has(html, R"(class="best" cx="88.46%")"));
  CHECK(has(html, R"(class="dropped" cx="50%")"));
  CHECK(has(html, "<b>Failed </b>singular"));
  CHECK(occurrences(html, "<circle") == 2);
}

TEST_CASE("a confusion matrix ends its rows with recall and its columns with precision") {
  const std::string html = drawn(ConfusionMatrix{{"a", "b"}, {{3, 0}, {1, 0}}});
  CHECK(has(html, "<span>100.0%</span></td></tr>"));
  CHECK(has(html, "<span>0.0%</span></td></tr>"));
  CHECK(has(html, R"(Precision</th><td class="rate"><span>75.0%</span></td><td class="rate"><span>–</span>)"));
}

TEST_CASE("a ROC curve rises from the lower left and keeps its corners") {
  const std::string html = drawn(RocCurves{{{"a", {0, 0, 0, 0.25, 1}, {0, 0.001, 0.5, 1, 1}, 0.9375}}});
  CHECK(has(html, R"(points="0,1000 0,999 0,500 250,0 1000,0")"));
  CHECK(has(html, "<b>0.938</b>"));
}

TEST_CASE("regions merge cells into runs, with the first row at the bottom") {
  const std::string html = drawn(Regions{.groups = {"a", "b"},
                                         .x = {"x", -2, 2},
                                         .y = Regions::Axis{"y", 0, 10},
                                         .cells = {{0, 0, 0}, {0, 1, 1}},
                                         .points = {{1, 2, 1}, {none, 2, 0}}});
  CHECK(has(html, R"(d="M0 0h1v1H0zM0 1h3v1H0z"><title>Region of a)"));
  CHECK(has(html, R"(d="M1 0h2v1H1z"><title>Region of b)"));
  CHECK(has(html, R"(d="M1 1v-1M1 1h1M2 1h1")"));
  CHECK(has(html, R"(<g class="points"><use href="#m1" x="75%" y="80%"></use></g>)"));
  CHECK(has(html, R"(<text x="50%" y="100%" dy="16">0</text>)"));
}

TEST_CASE("a heat map frames the best setting and names a failed one") {
  const std::string html = drawn(Tuning{.across = {"C", {"1", "10"}},
                                        .down = Tuning::Option{"gamma", {"0.1", "1"}},
                                        .scores = {0.5, none, 0.9, 0.7},
                                        .best = 2});
  CHECK(has(html, R"(class="chosen" x="0%" y="50%" width="50%" height="50%")"));
  CHECK(has(html, "C = 10, gamma = 0.1: failed"));
  CHECK(has(html, "The best is C = 1, gamma = 1, with 90.0%."));
}

TEST_CASE("a line chart centres constant values and breaks at a missing one") {
  const std::string html = drawn(Elbow{.values = {7, 7, none, 7}, .chosen_k = 2});
  CHECK(has(html, R"(class="best" cx="37.5%" cy="50%")"));
  CHECK(occurrences(html, "class=\"trend\"") == 1);
}

TEST_CASE("a report leaves out an empty figure and refuses one whose sizes disagree") {
  CHECK_FALSE(has(drawn(Notes{}) + drawn(Ranking{}) + drawn(Regions{}) + drawn(RocCurves{}), "<section>"));
  CHECK_THROWS_AS(drawn(ConfusionMatrix{{"a", "b"}, {{1, 2}}}), std::logic_error);
  CHECK_THROWS_AS(drawn(Tuning{.across = {"k", {"1"}}, .scores = {1, 2}}), std::logic_error);
}

TEST_CASE("a map of many rows stays small and keeps a rare class") {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  Regions regions{.groups = {"common", "rare"}, .y = Regions::Axis{}};
  for (int i = 0; i < 100'000; ++i) regions.points.push_back({uniform(random), uniform(random), i < 5 ? 1U : 0U});
  const std::string html = drawn(regions);
  CHECK(html.size() < 150'000);
  CHECK(occurrences(html, "href=\"#m1\"") == 5 + 1);  // The legend has one.
  CHECK(has(html, "2005 of 100000 rows"));
}

}  // namespace report_page_test
