#include <discern/io/csv.hpp>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/temporary_file.hpp"

namespace csv_test {

using namespace discern;
using Strings = std::vector<std::string>;

Dataset<double> read(std::string_view text, const CsvOptions& options = {}) {
  return read_csv(TemporaryFile(text).path(), options);
}

Dataset<double> read_in_blocks(const TemporaryFile& file, std::size_t block_size, const CsvOptions& options) {
  return detail::read_csv_from<double>(detail::TextSource(file.path(), block_size), options);
}

bool holds(const Dataset<double>& data, const RowMatrix<double>& X, const Strings& y) {
  return data.X.rows() == X.rows() && data.X.cols() == X.cols() && data.X == X && data.y == y;
}

TEST_CASE("read_csv reads the example data") {
  const auto iris = read_csv(DISCERN_EXAMPLE_DATA "/iris.csv", {.label = "species"});
  REQUIRE(iris.X.rows() == 150);
  CHECK(iris.feature_names == Strings{"sepal_length", "sepal_width", "petal_length", "petal_width"});
  CHECK(iris.X.col(0).sum() == Approx(876.5));
  CHECK(iris.y.back() == "virginica");

  const auto wine = read_csv<float>(DISCERN_EXAMPLE_DATA "/wine.csv");
  REQUIRE(wine.X.cols() == 13);
  CHECK(wine.X(0, 0) == 14.23F);
  CHECK(wine.y.front() == "1");
  CHECK(wine.label_name == "cultivar");
}

TEST_CASE("every ordinary way of saving a CSV table gives the same data") {
  const std::string_view text = GENERATE(as<std::string_view>{},                                         //
                                         "x,y,c\n1.5,-2,a\n3,4e3,b b\n",                                 //
                                         "1.5,-2,a\n3,4000,b b",                                         //
                                         "\xEF\xBB\xBFx,y,c\r\n1.5,-2,a\r\n3,4000,b b\r\n",              //
                                         "x,y,c\r1.5,-2,a\r3,4000,b b\r",                                //
                                         "x;y;c\n1,5;-2;a\n3;4000;b b\n",                                //
                                         "1,5;-2;a\n3;4.000,0;b b\n",                                    //
                                         "x, cm;y, cm;c\n1.5;-2;a\n3;4'000;b b\n",                       //
                                         "x\ty\tc\n1,5\t−2\ta\n3\t4 000\tb b\n",                         //
                                         "x|y|c\n1.5|-2|a\n+3|4000|b b\n",                               //
                                         "x  y  c\n 1.5   -2 a \n3   4000 \"b b\"\n",                    //
                                         "\"x\",\"y\",\"c\"\n\"1,5\",\"-2\",\"a\"\n3,4000, \"b b\" \n",  //
                                         "x , y , c\n 1.5 , -2 , a\xC2\xA0\n3,\"4,000.0\",b b \n",       //
                                         "sep=;\nx;y;c\n1,5;-2;a\n3;4000;b b\n",                         //
                                         "Survey,,\nDate:,2024\n\nx,y,c\n1.5,-2,a\n3,4000,b b\n",        //
                                         "# A comment\n1.5,-2,a\n3,4000,b b\n",                          //
                                         "\nx,y,c,\n1.5,-2,a,\n,,,\n  \n3,4000,b b,,\n\n",               //
                                         ",,,\n,x,y,c\n,1.5,-2,a\n,3,4000,b b\n");
  CAPTURE(text);
  CHECK(holds(read(text), RowMatrix<double>{{1.5, -2}, {3, 4000}}, {"a", "b b"}));
}

TEST_CASE("commas and spaces inside CSV cells are not taken for the separator") {
  CHECK(holds(read("x,c\n12,5 stars\n"), RowMatrix<double>{{12.0}}, {"5 stars"}));
  CHECK_THROWS_WITH(read("x;c\n1,5 kg;a\n2,5 kg;b\n"), mentions("line 2, column 1 ('x'): '1,5 kg' is not"));
  CHECK(holds(read("1,234,567\ta\n"), RowMatrix<double>{{1234567.0}}, {"a"}));
  CHECK(holds(read("1 \t2 a\n", {.separator = ' '}), RowMatrix<double>{{1, 2}}, {"a"}));
  CHECK(holds(read("c;who;x;note\na;Al;1,5;\n", {.label = 0, .ignore = {1, 3}}), RowMatrix<double>{{1.5}}, {"a"}));
}

TEST_CASE("CSV labels keep their script, quotes, separators and line breaks") {
  CHECK(read("x,c\n1,鸢尾\n2,\"a,\"\"b\"\"\nc\"\n3,5\" disk\n4,\"NA\"\n5,007\n").y ==
        Strings{"鸢尾", "a,\"b\"\nc", "5\" disk", "NA", "007"});
}

TEST_CASE("CSV columns are chosen by name or position") {
  const std::string_view text = "name,c,x,note\nAda,p,1,\nBo,q,2,late\n";
  const RowMatrix<double> X{{1.0}, {2.0}};
  CHECK(holds(read(text, {.label = "c", .ignore = {"name", "note"}}), X, {"p", "q"}));
  CHECK(holds(read(text, {.label = 1, .ignore = {0, -1}}), X, {"p", "q"}));
  CHECK(read("p,1\nq,2\n", {.label = 0}).feature_names == Strings{"column 2"});

  CHECK_THROWS_WITH(read(text, {.label = "kind"}), mentions("no column named 'kind'") && mentions("'note'"));
  CHECK_THROWS_WITH(read(text, {.label = 4}), mentions("only 4 columns"));
  CHECK_THROWS_WITH(read("c,c\n1,2\n", {.label = "c"}), mentions("2 columns named 'c'"));
  CHECK_THROWS_WITH(read("x,c\n1,2\n", {.ignore = {"x"}}), mentions("no column left"));
  CHECK_THROWS_WITH(read(text, {.label = "c", .header = false}), mentions("by position"));
}

TEST_CASE("with no_label, every CSV column is a feature") {
  const RowMatrix<double> X{{1, 5}, {2, 25}};
  for (const std::string_view text :
       {"x,y\n1,5\n2,25\n", "1;5\n2;25\n", "1 5\n2 25\n", "1.0,5.0\n2,25\n", "1, 5\n2, 25\n"}) {
    CAPTURE(text);
    CHECK(holds(read(text, {.label = no_label}), X, {}));
  }
  const auto data = read("who,x,y\nAda,1,5\nBo,2,25\n", {.label = no_label, .ignore = {"who"}});
  CHECK(holds(data, X, {}));
  CHECK(data.feature_names == Strings{"x", "y"});
  CHECK(data.label_name.empty());
  CHECK_THROWS_WITH(read("x,c\n1,a\n", {.label = no_label}), mentions("line 2, column 2 ('c')"));
  CHECK_THROWS_WITH(read("x\n", {.label = no_label}), mentions("no rows"));
}

TEST_CASE("with no_label, a CSV file may have one column") {
  for (const std::string_view text : {"1.5\n-2\n", "\r\nx\r\n1.5\r\n-2\r\n\r\n", "x,\n1.5,\n-2,\n", "x\n\"1,5\"\n-2\n",
                                      "Length, cm\n1.5\n-2\n", "Sensor 1\n1.5\n-2\n", "sep=;\nx\n1,5\n-2\n"}) {
    CAPTURE(text);
    CHECK(holds(read(text, {.label = no_label}), RowMatrix<double>{{1.5}, {-2.0}}, {}));
  }
  CHECK_THROWS_WITH(read("x,y\n1\n2\n", {.label = no_label}), mentions("line 2,"));
}

TEST_CASE("a gap in a lone CSV column is a missing value, at any block size") {
  for (const std::string gap : {"\n", "\"\"\n", "\n\n\n"}) {
    const TemporaryFile file("x\n1\n2\n" + gap + "3\n");
    for (const std::size_t block_size : {1, 1000}) {
      CHECK_THROWS_WITH(read_in_blocks(file, block_size, {.label = no_label}),
                        mentions("line 4: the value is missing"));
    }
  }
}

TEST_CASE("a lone CSV column with marks in its numbers is not taken for two") {
  const RowMatrix<double> one{{1.5}, {2.25}};
  for (const std::string top : {"", "x\n", "Length, cm\n"}) {
    const std::string text = top + "1,5\n2,25\n";
    CAPTURE(text);
    CHECK_THROWS_WITH(read(text, {.label = no_label}),
                      mentions("'1,5' could be one number") && mentions("`separator`"));
    CHECK(holds(read(text, {.label = no_label, .separator = ';'}), one, {}));
    CHECK(holds(read(text, {.label = no_label, .decimal = ','}), one, {}));
    CHECK(holds(read(text, {.label = no_label, .separator = ','}), RowMatrix<double>{{1, 5}, {2, 25}}, {}));
  }
  for (const std::string_view text : {"x\n3\n1,5\n", "1,234.5\n2,000.0\n", "1 234\n5 678\n"}) {
    CHECK_THROWS_WITH(read(text, {.label = no_label}), mentions("could be one number"));
  }
}

TEST_CASE("text in a CSV feature never becomes a number") {
  CHECK_THROWS_WITH(read("x,y\n1,2\n", {.header = false}), mentions("line 1, column 1: 'x' is not"));
  CHECK_THROWS_WITH(read("1,2o,a\n3,4,b\n"), mentions("line 1, column 2") && mentions("`header`"));
  for (const std::string cell : {"red", "1.5.2", "5%", "inf", "1 2", "1e", "\"12,34,5\""}) {
    CHECK_THROWS_WITH(read("x,c\n1.5,a\n\n" + cell + ",b\n"), mentions("line 4, column 1 ('x')"));
  }
  CHECK_THROWS_WITH(read_csv<float>(TemporaryFile("x,c\n1e39,a\n").path()), mentions("too large for a float"));
}

TEST_CASE("a CSV row of the wrong shape is refused at its line") {
  const CsvOptions plain{.header = false, .separator = ','};
  CHECK_THROWS_WITH(read("1\t2\n3\t4\n", plain), mentions("line 1:"));
  CHECK_THROWS_WITH(read("1,2\n3\n", plain), mentions("line 2,"));
  CHECK_THROWS_WITH(read("1,2\n3,\n", plain), mentions("line 2,"));
  CHECK_THROWS_WITH(read("x,c\n1,a\n1,5,b\n"), mentions("line 3, column 3"));
  CHECK_THROWS_WITH(read("x,c\n1,\"a\nb\"\n2,\"c\n3,d\n"), mentions("line 4,") && mentions("never closed"));
  CHECK_THROWS_WITH(read("x,c\n1,\"a\"b\n"), mentions("line 2,") && mentions("closing quote"));
}

TEST_CASE("a damaged first CSV row is not taken for a title") {
  CHECK_THROWS_AS(read("1,a\n1,2,a\n3,4,b\n"), Error);
  CHECK_THROWS_AS(read("1\n1,2,a\n3,4,b\n"), Error);
  CHECK_THROWS_AS(read("NA,NA,a\n1,2,a\n3,4,b\n"), Error);
  CHECK_THROWS_AS(read("x,c\n1,2,a\n3,4,b\n"), Error);
}

TEST_CASE("a missing CSV cell is refused at its place") {
  for (const std::string mark : {"", " ", "NA", "?", "NaN", "#N/A"}) {
    CHECK_THROWS_WITH(read("x,y,c\n1,2,a\n3," + mark + ",b\n"),
                      mentions("line 3, column 2 ('y'): the value is missing"));
    CHECK_THROWS_WITH(read("x,y,c\n1,2,a\n3,4," + mark + "\n"),
                      mentions("line 3, column 3 ('c'): the label is missing"));
  }
}

TEST_CASE("a CSV file without data is refused") {
  CHECK_THROWS_WITH(read(""), mentions("is empty"));
  CHECK_THROWS_WITH(read("\n,,\n"), mentions("is empty"));
  CHECK_THROWS_WITH(read("x,c\n"), mentions("no rows"));
}

TEST_CASE("a mark that could be decimal or group thousands needs the option") {
  const std::string_view text = "x;c\n1.234;a\n985;b\n";
  CHECK_THROWS_WITH(read(text), mentions("line 2,") && mentions("'1.234'") && mentions("`decimal`"));
  CHECK(read(text, {.decimal = '.'}).X(0, 0) == 1.234);
  CHECK(read(text, {.decimal = ','}).X(0, 0) == 1234);
  CHECK(read("x;c\n1.234;a\n0.985;b\n").X(0, 0) == 1.234);
  CHECK_THROWS_WITH(read("x,c\n\"1,234\",a\n"), mentions("`decimal`"));
  CHECK_THROWS_WITH(read("x;c\n1,5;a\n2.5;b\n"), mentions("line 3,") && mentions("decimal mark"));
}

TEST_CASE("whole numbers may be grouped where another column shows the decimal mark") {
  CHECK(read("x;y;c\n1.234;0,5;a\n985;2;b\n").X(0, 0) == 1234);
  CHECK(read("x,y,c\n\"68,167\",0.5,a\n").X(0, 0) == 68167);
  CHECK_THROWS_WITH(read("x;c\n1,5;a\n1.234;b\n"), mentions("line 3,") && mentions("`decimal`"));
}

TEST_CASE("a CSV header of numbers is not taken for a sample") {
  std::string rows;
  for (int i = 0; i < 6; ++i) rows += "5,6,7,3\n8,9,9,4\n";
  for (const std::string header : {"400,410,420,class\n", "0,1,2,3\n"}) {
    CHECK_THROWS_WITH(read(header + rows), mentions("line 1:") && mentions("`header`"));
    CHECK(read(header + rows, {.header = true}).X.rows() == 12);
    CHECK(read(header + rows, {.header = false}).X.rows() == 13);
  }
  CHECK_THROWS_WITH(read("0,1,2,3\n" + rows, {.label = no_label}), mentions("`header`"));
  CHECK(read(rows, {.label = no_label}).X.rows() == 12);
}

TEST_CASE("random CSV tables read back exactly, and errors keep their line, at any block size") {
  std::mt19937_64 random(1);
  const Strings labels{"a", "b\"", "c,d", "\"e\"", "f\n\ng", "h,\"\n,\"i"};
  const Strings cells{"a", "b\"", "\"c,d\"", R"( """e""")", "\"f\r\n\ng\"", "\"h,\"\"\n,\"\"i\" "};
  RowMatrix<double> X(200, 2);
  Strings y;
  std::string text = "x,c,y\n";
  for (Index row = 0; row < X.rows(); ++row) {
    for (double& value : X.row(row)) value = static_cast<double>(random() % 2'000'000) / 7 - 1e5;
    const std::size_t pick = random() % labels.size();
    y.push_back(labels[pick]);
    text += detail::concat(X(row, 0), ',', cells[pick], ',', X(row, 1), random() % 4 == 0 ? "\r\n\n" : "\n");
  }
  const TemporaryFile good(text);
  const TemporaryFile bad(text + "oops,a,1\n" + text);
  const std::string bad_line = detail::concat("line ", std::ranges::count(text, '\n') + 1, ", column 1");

  for (const std::size_t block_size : {1, 7, 64, 1000, 100'000}) {
    CAPTURE(block_size);
    CHECK(holds(read_in_blocks(good, block_size, {.label = "c"}), X, y));
    CHECK_THROWS_WITH(read_in_blocks(bad, block_size, {.label = "c"}), mentions(bad_line));
  }
}

}  // namespace csv_test
