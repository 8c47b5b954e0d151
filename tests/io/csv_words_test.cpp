#include <string>

#include "io/tables.hpp"
#include "support/catch.hpp"

namespace csv_words_test {

using namespace discern;
using namespace tables;

const CsvOptions lenient{.missing = Missing::nan, .text = Text::categories};

/// A file whose one feature, x, holds the cells.
std::string column_of(const Strings& cells) {
  std::string text = "x\tc\n";
  for (const std::string& cell : cells) text += cell + "\ta\n";
  return text;
}

Strings numbered(const std::string& before, int count, const std::string& after) {
  Strings cells;
  for (int i = 0; i < count; ++i) cells.push_back(detail::concat(before, i + 1, after));
  return cells;
}

TEST_CASE("by default a missing cell and a text feature are refused with their place and option") {
  CHECK_THROWS_WITH(read_any("x,y,c\n1,,a\n"), mentions("line 2, column 2 ('y')") && mentions("Missing::nan"));
  CHECK_THROWS_WITH(read_any("x,y,c\n1,red,a\n"), mentions("line 2, column 2 ('y')") && mentions("Text::categories"));
  CHECK_THROWS_WITH(read_any("x,y,c\n1,red,a\n2,,b\n", {.text = Text::categories}), mentions("line 3, column 2"));
}

TEST_CASE("missing CSV features become NaN, and rows without a label are left out and counted") {
  const auto data = read_any("x,y,c\n1,,a\n\"NA\",?,b\n5,6,\n7,8,NA\n9,0,a\n", {.missing = Missing::nan});
  CHECK(has_rows(data, Table{{1, gap}, {gap, gap}, {9, 0}}, {"a", "b", "a"}));
  CHECK(data.unlabelled_rows == 2);
  CHECK(
      has_rows(read_any("a,1,\nb,2,3\n", {.label = 0, .missing = Missing::nan}), Table{{1, gap}, {2, 3}}, {"a", "b"}));
  CHECK_THROWS_WITH(read_any("x,c\n1,\n2,\n", lenient), mentions("no row with a label in 'c'"));
}

TEST_CASE("a column of words becomes positions among its sorted categories") {
  const auto data =
      read_any("hue,x,ok,c\nred,1,TRUE,a\n\"5\"\" blue\",2,FALSE,b\n,3,TRUE,a\n\"NA\",4,TRUE,a\n", lenient);
  CHECK(data.categories == std::vector<Strings>{{"5\" blue", "NA", "red"}, {}, {"FALSE", "TRUE"}});
  CHECK(same(data.X, Table{{2, 1, 1}, {0, 2, 0}, {gap, 3, 1}, {1, 4, 1}}));
  CHECK(read_any("x,c\n1,a\n", lenient).categories.empty());
}

TEST_CASE("categories may first show far down a file") {
  const std::string text = "doors,hue,c\n" + repeated("2,red,a\n04,red,b\n", 200) + "5more,blue,a\n5more,red,b\n";
  const TemporaryFile file(text);
  const auto data = detail::read_csv_from<double>(detail::TextSource(file.path(), 500), lenient);
  CHECK(data.categories == std::vector<Strings>{{"04", "2", "5more"}, {"blue", "red"}});
  CHECK(same(data.X.bottomRows(4), Table{{1, 1}, {0, 1}, {2, 0}, {2, 1}}));
  CHECK(stream_csv(file.path(), lenient).columns() == columns_of(data));
}

TEST_CASE("a stray word does not turn a column of numbers into categories") {
  for (const int above : {2, 300}) {
    for (const Strings& strays : {Strings{"1o"}, Strings{"12 kg"}, Strings{"inf"}, Strings(40, "unknown")}) {
      Strings cells = numbered("", 300, "");
      cells.insert(cells.begin() + above, strays.begin(), strays.end());
      CHECK_THROWS_WITH(
          read_any(column_of(cells), lenient),
          mentions(detail::concat("line ", above + 2, ", column 1 ('x'): '", strays[0], "' is not a number")));
    }
  }
  CHECK_THROWS_WITH(read_any(column_of({"1", "2", "1", "2", "2o"}), lenient),
                    mentions("'2o'") && mentions("`categorical`"));
}

TEST_CASE("percentages and money are the numbers that the spreadsheet holds") {
  const std::string text = "rate;price;c\n14,6%;1.200,50 €;a\n;#DIV/0!;a\n-5 %;(3,00 €);b\n";
  const Table X{{0.146, 1200.5}, {gap, gap}, {-0.05, -3}};
  const auto data = read_any(text, lenient);
  CHECK((same(data.X, X) && data.categories.empty()));
  CHECK(same(read_any(text, {.missing = Missing::nan, .like = columns_of(data)}).X, X));
  CHECK(same(read_any("\"$1,200.50\",a\n-$3,b\n$ -4,b\n", lenient).X, Table{{1200.5}, {-3.0}, {-4.0}}));
  CHECK(read_any("5%,95%,c\n1,2,a\n", lenient).feature_names == Strings{"5%", "95%"});
  CHECK_THROWS_WITH(read_any(text), mentions("line 2, column 1") && mentions("Text::categories"));
  CHECK_THROWS_WITH(read_any("1,5%\n2,5%\n", {.label = no_label, .text = Text::categories}), mentions("one number"));
}

TEST_CASE("a column's numbers must all have one unit") {
  for (const Strings& cells : {Strings{"$5", "£6"}, Strings{"5%", "6"}, Strings{"5", "6%"}}) {
    CHECK_THROWS_WITH(read_any(column_of(cells), lenient), mentions("line 3,") && mentions("differs in its unit"));
  }
}

TEST_CASE("dates and free text can be skipped, but a stray word cannot") {
  const CsvOptions skipping{.text = Text::categories_or_skip};
  const TemporaryFile file("day,x,hue,c\n2024-01-31,1,red,a\n2024-02-01,2,blue,b\n");
  const auto data = read_csv(file.path(), skipping);
  CHECK((has_rows(data, Table{{1, 1}, {2, 0}}, {"a", "b"}) && data.feature_names == Strings{"x", "hue"}));
  CHECK(stream_csv(file.path(), skipping).columns() == columns_of(data));

  std::string long_table = "key,x,c\n";
  for (const std::string& key : numbered("w", detail::most_categories + 2, "")) long_table += key + ",1,a\n";
  const auto keyed = read_any(long_table, skipping);
  CHECK((keyed.feature_names == Strings{"x"} && keyed.categories.empty()));

  const std::string arff = "@attribute s string\n@attribute x real\n@attribute d date\n@attribute c {a}\n@data\n";
  CHECK(has_rows(read_any(arff + "Al,7,2024,a\n", skipping), Table{{7.0}}, {"a"}));
  CHECK_THROWS_WITH(read_any(column_of({"1.5", "2.5", "2o"}), skipping), mentions("'2o'"));
  CHECK_THROWS_WITH(read_any(column_of({"12:30", "12:31"}), skipping), mentions("no feature but dates"));
}

TEST_CASE("codes of which most are whole numbers are categories") {
  Strings tickets = numbered("3470", 60, "");
  for (const std::string& ticket : numbered("PC 175", 20, "")) tickets.push_back(ticket);
  CHECK(read_any(column_of(tickets), lenient).categories.at(0).size() == 80);
}

TEST_CASE("amounts in other units and dates are not taken for categories") {
  for (const Strings& cells :
       {numbered("", 30, ",5 cm"), numbered("USD ", 3, ".25"), Strings{"1 kg", "2 kg", "3 g", "4 g", "5 lb", "6 lb"}}) {
    CHECK_THROWS_WITH(read_any(column_of(cells), lenient), mentions("line 2,") && mentions("number with a unit"));
  }
  for (const Strings& cells : {numbered("2024-01-", 9, ""), numbered("", 9, "/1/24"), numbered("", 9, ".01.2024"),
                               numbered("", 9, ":30"), numbered("Jan ", 9, ", 2024")}) {
    CHECK_THROWS_WITH(read_any(column_of(cells), lenient), mentions("line 2,") && mentions("a date or a time"));
  }
}

TEST_CASE("codes, names, ranges and a few levels are categories, though they have digits") {
  for (const Strings& cells :
       {numbered("A", 30, ""), numbered("Patient ", 30, ""), Strings{"10-19", "20-29", "30-39"},
        Strings{"7590-VHVEG", "5575-GNVDE"}, Strings{"36 months", "60 months", "36 months", "60 months"},
        Strings{"Golf", "320", "A4", "Polo"}, Strings{"0", "1", "3+", "2", "3+"}}) {
    CAPTURE(cells.front());
    const auto data = read_any(column_of(cells), lenient);
    REQUIRE(data.categories.size() == 1);
    for (Index row = 0; row < data.X.rows(); ++row)
      CHECK(data.categories[0][static_cast<int>(data.X(row, 0))] == cells[row]);
  }
}

TEST_CASE("a column that is listed as categorical is that, whatever it holds") {
  const std::string text = "zip,x,c\n10115,1,a\n01067,2,b\n";
  CHECK(read_any(text, {.categorical = {"zip"}}).categories == std::vector<Strings>{{"01067", "10115"}, {}});
  CHECK_THROWS_WITH(read_any(text + "1,red,a\n", {.categorical = {0}}), mentions("line 4, column 2"));
  CHECK_THROWS_WITH(read_any(text, {.categorical = {"c"}}), mentions("'c'") && mentions("not a feature"));
}

TEST_CASE("too much text for categories is refused") {
  CHECK_THROWS_WITH(read_any(column_of(numbered("w", detail::most_categories + 1, "")), lenient),
                    mentions("line 100002,") && mentions("`ignore`"));
}

TEST_CASE("a table of words alone keeps its first row unless that is a header") {
  const std::string rows = "red,up to 5 kg,a\nblue,more,b\nred,more,a\nblue,up to 5 kg,a\n";
  CHECK(read_any(rows, lenient).X.rows() == 4);
  for (const std::string top : {"hue,load,c\n", "Survey,,\nhue,load,c\n"}) {
    const auto data = read_any(top + rows, lenient);
    CHECK((data.X.rows() == 4 && data.feature_names == Strings{"hue", "load"}));
  }
  CHECK(read_any("5more,red,a\n2,red,b\n5more,blue,a\n", lenient).X.rows() == 3);
  CHECK(read_any("c,hue,note\na,red,\nb,red,\n", {.label = 0, .missing = Missing::nan, .text = Text::categories})
            .label_name == "c");
  CHECK_THROWS_WITH(read_any("pink,none,a\n" + rows, lenient), mentions("line 1:") && mentions("`header`"));
  CHECK_THROWS_WITH(read_any("x,y,c\n1,2,a\nx,y,c\n3,4,b\n", lenient), mentions("line 3, column 1"));
}

}  // namespace csv_words_test
