#include <discern/io/arff.hpp>
#include <string>

#include "io/tables.hpp"
#include "support/catch.hpp"

namespace arff_test {

using namespace discern;
using namespace tables;

Dataset<> read(std::string_view text, const ArffOptions& options = {}) {
  return read_arff(TemporaryFile(text).path(), options);
}

/// Its data starts at line 6.
const std::string header = "@relation r\n@attribute x numeric\n@attribute y numeric\n@attribute c {p,q}\n@data\n";

TEST_CASE("an ARFF file reads the same as people really write it") {
  for (const std::string& text : {
           header + "1.5,-2,p\n0,4e3,q\n",
           header + "\n% a comment\n 1.5\t-2 , 'p' % another\n'0',,+4000.,\"q\"",
           header + "{0 1.5, 1 -2}\n0,4000,q\n",
           std::string(
               "\xEF\xBB\xBF% Title\r\n@RELATION 'a b'\r\n@Attribute\t'x'\tREAL [0,9]\r\n@ATTRIBUTE y integer[0,9]\r\n"
               "@attribute c{ p , q } % classes\r\n\r\n@DATA\r\n1.5,-2,p\r\n{1 4000,2 q}\r\n"),
       }) {
    CAPTURE(text);
    const auto data = read(text);
    CHECK(has_rows(data, Table{{1.5, -2}, {0, 4000}}, {"p", "q"}));
    CHECK((data.feature_names == Strings{"x", "y"} && data.label_name == "c"));
    CHECK((data.weights.empty() && data.categories.empty()));
  }
}

TEST_CASE("quoted ARFF values hold commas, braces, quotes and question marks") {
  const std::string top = "@relation r\n@attribute x real\n@attribute c ";
  CHECK(read(top + "{ 'a, b', z }\n@data\n1,'a, b'\n2,z\n").y == Strings{"a, b", "z"});
  CHECK(read(top + "string\n@data\n1,'it\\'s'\n2,'?'\n3,\"{5%}\\n\"\n").y == Strings{"it's", "?", "{5%}\n"});
}

TEST_CASE("what a sparse ARFF row omits is 0, or the first declared value") {
  CHECK(has_rows(read(header + "{1 5}\n{2 q}\n{}\n"), Table{{0, 5}, {0, 0}, {0, 0}}, {"p", "q", "p"}));
  CHECK(read(header + "{0 2.0}\n{}\n", {.label = "x", .ignore = {"c"}}).y == Strings{"2", "0"});
  CHECK_THROWS_WITH(read("@attribute x real\n@attribute s string\n@data\n{1 a}\n{0 1}\n"),
                    mentions("line 5: attribute 2 ('s')"));
}

TEST_CASE("an ARFF row weighs 1 unless it says otherwise") {
  CHECK(read(header + "1,2,p\n1,2,q,{2.5}\n{0 1}, {0}\n{}\n").weights == std::vector{1.0, 2.5, 0.0, 1.0});
}

TEST_CASE("nominal ARFF features and missing values need their options") {
  const std::string text =
      "@attribute hue {red,blue}\n@attribute x real\n@attribute c {p,q}\n@data\nblue,?,p\n?,1,q\nred,2,?\n";
  CHECK_THROWS_WITH(read(text), mentions("line 1") && mentions("'hue'") && mentions("Text::categories"));
  CHECK_THROWS_WITH(read(text, {.text = Text::categories}),
                    mentions("line 5: attribute 2 ('x')") && mentions("Missing::nan"));
  const auto data = read(text, {.missing = Missing::nan, .text = Text::categories});
  CHECK(has_rows(data, Table{{1, gap}, {gap, 1}}, {"p", "q"}));
  CHECK(data.categories == std::vector<Strings>{{"red", "blue"}, {}});
  CHECK(data.unlabelled_rows == 1);
}

TEST_CASE("string, date and relational ARFF attributes can be ignored, but are no features") {
  const std::string text =
      "@relation r\n@attribute s string\n@attribute d date \"yyyy-MM-dd HH:mm\"\n@attribute bag relational\n"
      "  @attribute inner real\n@end bag\n@attribute x real\n@attribute c {p}\n@data\n'a b','2024-01-31 "
      "12:00','1\\n2',7,p\n";
  CHECK(has_rows(read(text, {.ignore = {"s", 1, "bag"}}), Table{{7.0}}, {"p"}));
  CHECK_THROWS_WITH(read(text, {.text = Text::categories}), mentions("line 2") && mentions("free text"));
  CHECK_THROWS_WITH(read(text, {.ignore = {"s"}}), mentions("line 3") && mentions("a date"));
  CHECK_THROWS_WITH(read(text, {.ignore = {"s", "d"}}), mentions("line 4") && mentions("relational"));
  CHECK_THROWS_WITH(read(text, {.label = "bag"}), mentions("cannot be the `label`"));
}

TEST_CASE("a fault in an ARFF row is named with its line") {
  const auto refused = [](const std::string& row, const char* cause) {
    CHECK_THROWS_WITH(read(header + "1,2,p\n\n" + row + "\n"), mentions("line 8") && mentions(cause));
  };
  refused("1,2", "has 2 values");
  refused("1,,p", "'p' is not a finite number");
  refused("1,2,p,q", "more values");
  refused("1,2,P", "'P' is not among the values that line 4 declares");
  refused("1,2,?", "the label is missing");
  refused("1,nan,p", "'nan' is not a finite number");
  refused("1,2,'p", "never closed");
  refused("1,2,'p'q", "closing quote");
  refused("1,2,p,{-1}", "the weight");
  refused("1,2,p,{1},3", "follows the end");
  refused("{1 1, 0 1}", "must increase");
  refused("{3 1}", "from 0 to 2");
  refused("{1}", "a value is missing");
  refused("{1 1", "does not end in '}'");
}

TEST_CASE("a fault in an ARFF header is named") {
  CHECK_THROWS_WITH(read("x,c\n1,a\n"), mentions("line 1: expected @relation"));
  CHECK_THROWS_WITH(read("@attribute petal width real\n"), mentions("'width' is not numeric") && mentions("quotes"));
  CHECK_THROWS_WITH(read("@attribute c {a,b\n"), mentions("does not end in '}'"));
  CHECK_THROWS_WITH(read("@attribute c {very big,very small}\n"), mentions("'very' twice"));
  CHECK_THROWS_WITH(read("@attribute x real {2}\n"), mentions("Weights of attributes"));
  CHECK_THROWS_WITH(read("@attribute b relational\n@data\n"), mentions("no @end"));
  CHECK_THROWS_WITH(read("@relation r\n@data\n"), mentions("no @attribute"));
  CHECK_THROWS_WITH(read("@attribute x real\n"), mentions("no line @data"));
  CHECK_THROWS_WITH(read(header), mentions("no rows"));
}

}  // namespace arff_test
