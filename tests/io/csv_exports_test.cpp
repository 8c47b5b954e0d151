#include <algorithm>
#include <string>

#include "io/tables.hpp"
#include "support/catch.hpp"

namespace csv_exports_test {

using namespace discern;
using namespace tables;

/// How a program saves a table.
struct Style {
  std::string program;
  std::string separator = ",";
  char decimal = '.';
  std::string line_end = "\n";
  std::string top{};
  std::string word_quote{};
  std::string number_quote{};
  std::string corner{};  ///< What the header has above the row names, with its separator.
  int first_row_name = -1;
  bool header = true;
};

std::string saved(const Dataset<>& data, const Style& style) {
  const auto word = [&](const std::string& text) { return style.word_quote + text + style.word_quote; };
  std::string text = style.top;
  if (style.header) {
    text += style.corner;
    for (const std::string& name : data.feature_names) text += word(name) + style.separator;
    text += word(data.label_name) + style.line_end;
  }
  for (Index row = 0; row < data.X.rows(); ++row) {
    if (style.first_row_name >= 0) text += word(detail::concat(row + style.first_row_name)) + style.separator;
    for (const double value : data.X.row(row)) {
      std::string number = detail::concat(style.number_quote, value, style.number_quote);
      std::ranges::replace(number, '.', style.decimal);
      text += number + style.separator;
    }
    text += word(data.y[row]) + style.line_end;
  }
  return text;
}

TEST_CASE("the iris table reads the same, whichever program saved it") {
  const std::vector<Style> styles{
      {.program = "Excel, UTF-8", .line_end = "\r\n", .top = "\xEF\xBB\xBF"},
      {.program = "Excel for Mac", .line_end = "\r"},
      {.program = "Excel, German", .separator = ";", .decimal = ',', .line_end = "\r\n"},
      {.program = "Excel, French, with titles",
       .separator = ";",
       .decimal = ',',
       .top = "Iris de Fisher, 1936;;;;\n;;;;\n"},
      {.program = "Excel, Swiss", .separator = ";", .top = "sep=;\r\n"},
      {.program = "Excel, text with tabs", .separator = "\t", .decimal = ',', .line_end = "\r\n"},
      {.program = "Excel, with used cells beside the table", .line_end = ",,\r\n"},
      {.program = "LibreOffice, quoting all text", .word_quote = "\""},
      {.program = "LibreOffice or Google Sheets, German", .decimal = ',', .number_quote = "\""},
      {.program = "write.csv", .word_quote = "\"", .corner = "\"\",", .first_row_name = 1},
      {.program = "write.csv2",
       .separator = ";",
       .decimal = ',',
       .word_quote = "\"",
       .corner = "\"\";",
       .first_row_name = 1},
      {.program = "write.table", .separator = " ", .word_quote = "\"", .first_row_name = 1},
      {.program = "write.table with tabs and no quotes", .separator = "\t", .first_row_name = 1},
      {.program = "pandas", .corner = ",", .first_row_name = 0},
      {.program = "pandas, read and saved again", .corner = "Unnamed: 0,", .first_row_name = 0},
      {.program = "PowerShell", .top = "#TYPE Iris\n", .word_quote = "\"", .number_quote = "\""},
      {.program = "UCI", .header = false},
      {.program = "typed, with blank lines", .separator = " , ", .line_end = " \n\n"},
      {.program = "Weka",
       .top = "% Iris\n@RELATION iris\n@ATTRIBUTE a REAL\n@ATTRIBUTE b REAL\n@ATTRIBUTE c REAL\n@ATTRIBUTE d REAL\n"
              "@ATTRIBUTE class {setosa,versicolor,virginica,ирис,鸢尾}\n@DATA\n",
       .header = false}};
  Dataset<> iris = read_csv(DISCERN_EXAMPLE_DATA "/iris.csv");
  std::ranges::replace(iris.y, std::string("setosa"), std::string("ирис"));
  std::ranges::replace(iris.y, std::string("virginica"), std::string("鸢尾"));
  for (const Style& style : styles) {
    CAPTURE(style.program);
    const std::string text = saved(iris, style);
    for (const CsvOptions& options : {CsvOptions{}, CsvOptions{.missing = Missing::nan, .text = Text::categories}}) {
      const auto data = read_any(text, options);
      CHECK(has_rows(data, iris.X, iris.y));
      CHECK((!style.header || data.feature_names == iris.feature_names));
    }
    if (style.program != "Weka") CHECK(has_rows(read_any(text, {.like = columns_of(iris)}), iris.X, iris.y));
  }
}

TEST_CASE("a nameless first column is left out only if it names the rows") {
  CHECK(read_any(",x,c\nMazda,1,a\nFiat,2,b\n").file_columns == Strings{"column 1", "x", "c"});
  CHECK(read_any(",x,c\nMazda,1,a\nFiat,2,b\n").feature_names == Strings{"x"});
  CHECK(read_any(",x,c\n0.5,1,a\n1.5,2,b\n").feature_names == Strings{"column 1", "x"});
  CHECK(read_any(",x,c\n7,1,a\n7,2,b\n").feature_names == Strings{"column 1", "x"});
  CHECK(read_any(",x,y\na,1,3\nb,2,4\n", {.label = 0}).y == Strings{"a", "b"});
}

TEST_CASE("margins and row names at the left are all left out") {
  for (const std::string_view text :
       {",Unnamed: 0,x,c\n0,0,5,a\n1,1,6,b\n", ",,x,c\n,1,5,a\n,2,6,b\n", ",,5,a\n,,6,b\n"}) {
    CHECK(has_rows(read_any(text, {.missing = Missing::nan}), Table{{5.0}, {6.0}}, {"a", "b"}));
  }
}

TEST_CASE("a file that a spreadsheet took for one column is refused with the cause") {
  CHECK_THROWS_WITH(read_any("x,c;;\n1,a;;\n"), mentions("each line ends in ';'"));
  CHECK(read_any("x,c;\n1,a;\n", {.separator = ','}).y == Strings{"a;"});
  CHECK_THROWS_WITH(read_any("\"x,c\"\n\"1,a\"\n"), mentions("whole lines are in quotes"));
}

TEST_CASE("the numbers that pandas gives nameless columns are not taken for a sample") {
  const std::string text = ",0,1,2,3\n" + repeated("0,5,6,7,3\n1,8,9,9,4\n", 6);
  CHECK_THROWS_WITH(read_any(text, {.missing = Missing::nan}), mentions("line 1:") && mentions("`header`"));
}

}  // namespace csv_exports_test
