#include <string>

#include "io/tables.hpp"
#include "support/catch.hpp"

namespace like_test {

using namespace discern;
using namespace tables;

/// The features x and hue, with the categories blue and red.
Columns trained() {
  return columns_of(read_any("id,x,c,hue,note\n7,1,a,red,\n8,2,b,blue,\n",
                             {.label = "c", .ignore = {"id", "note"}, .text = Text::categories}));
}

TEST_CASE("a file for a model is matched by name, in any order, with or without its label") {
  const Table X{{5, 1}, {6, 0}};
  CHECK(has_rows(read_any("hue;more;c;x\nred;any text;b;5\nblue;;a;6\n", {.like = trained()}), X, {"b", "a"}));
  CHECK(has_rows(read_any("hue,x\nred,5\nblue,6\n", {.like = trained()}), X, {}));
  CHECK(has_rows(read_any("hue,x,c\nred,5,b\nblue,6,a\n", {.label = no_label, .like = trained()}), X, {}));
  CHECK(has_rows(read_any("k,hue,x\nb,red,5\na,blue,6\n", {.label = "k", .like = trained()}), X, {"b", "a"}));
  CHECK(has_rows(read_any("hue,x\nred,5\nblue,6\n", {.label = "c", .ignore = {"id"}, .like = trained()}), X, {}));

  CHECK_THROWS_WITH(read_any("x,colour\n5,red\n", {.like = trained()}),
                    mentions("lacks the column 'hue'") && mentions("'colour'"));
  CHECK_THROWS_WITH(read_any("x,x,hue\n5,6,red\n", {.like = trained()}), mentions("several columns named 'x'"));
  CHECK_THROWS_WITH(read_any("x,hue\nlow,red\n", {.like = trained()}),
                    mentions("line 2, column 1") && mentions("trained on numbers"));
  CHECK_THROWS_WITH(read_any("x\n5\n", {.like = Columns{}}), mentions("columns_of"));
}

TEST_CASE("columns that share a name are paired in order") {
  const Columns twins = columns_of(read_any("x,x,c\n1,2,a\n"));
  CHECK(same(read_any("c,x,x\na,3,4\n", {.like = twins}).X, Table{{3, 4}}));
}

TEST_CASE("where a model used one of two columns that share a name, the file must say which") {
  const Columns second = columns_of(read_any("x,x,c\n1,2,a\n", {.ignore = {0}}));
  CHECK_THROWS_WITH(read_any("x,x\n3,4\n", {.like = second}), mentions("several columns named 'x'"));
  CHECK(same(read_any("x,x\n3,4\n", {.ignore = {0}, .like = second}).X, Table{{4.0}}));
}

TEST_CASE("without a header, a file for a model is matched by position") {
  const Table X{{5, 1}};
  CHECK(has_rows(read_any("9,5,b,red,late\n", {.like = trained()}), X, {"b"}));
  CHECK(has_rows(read_any("9,5,red,late\n", {.like = trained()}), X, {}));
  CHECK(has_rows(read_any("5,b,red\n", {.like = trained()}), X, {"b"}));
  CHECK(has_rows(read_any("5,red\n", {.like = trained()}), X, {}));
  CHECK_THROWS_WITH(read_any("1,2,3,4,5,6\n", {.like = trained()}), mentions("6 columns") && mentions("2 features"));

  const Columns nameless = columns_of(read_any("1,2,a\n3,4,b\n"));
  CHECK(has_rows(read_any("u,v,w\n5,1,b\n", {.like = nameless}), X, {"b"}));
  CHECK(has_rows(read_any(",u,v\n0,5,1\n", {.like = nameless}), X, {}));
  CHECK(has_rows(read_any("5,1\n", {.like = nameless}), X, {}));
}

TEST_CASE("a headerless file that could lack either the label or an unused column is refused") {
  const Columns columns = columns_of(read_any("id,x,y,c\n7,1,2,0\n", {.ignore = {"id"}}));
  CHECK_THROWS_WITH(read_any("1,2,3\n", {.like = columns}), mentions("could lack the label"));
  CHECK(same(read_any("1,2,3\n", {.ignore = {0}, .like = columns}).X, Table{{2, 3}}));
}

TEST_CASE("categories keep their training positions, and an unseen one gets the next") {
  const auto data = read_any("x,hue\n1,red\n2,amber\n3,Blue\n4,7\n", {.like = trained()});
  CHECK(same(data.X, Table{{1, 1}, {2, 2}, {3, 0}, {4, 2}}));
  CHECK(data.categories == trained().categories);
  const Columns doors{.feature_names = {"doors"}, .categories = {{"2", "5more", "A", "a", "Bb", "bB"}}};
  CHECK(same(read_any("doors\n2.0\na\nbb\n", {.like = doors}).X, Table{{0.0}, {3.0}, {6.0}}));
}

TEST_CASE("a file for a model loses no row, and has gaps only if the model takes them") {
  const std::string text = "x,hue,c\n,red,?\n2,NA,b\n";
  Columns columns = trained();
  CHECK_THROWS_WITH(read_any(text, {.like = columns}), mentions("line 2, column 1") && mentions("cannot fill it in"));
  CHECK(read_any("x,hue,c\n1,red,\n", {.like = columns}).y == Strings{""});
  columns.takes_missing = true;
  CHECK(has_rows(read_any(text, {.like = columns}), Table{{gap, 1}, {2, gap}}, {"", "b"}));
}

TEST_CASE("a model's columns carry over from one format to another") {
  const std::string arff =
      "@relation r\n@attribute hue {red,green,blue}\n@attribute x {5,6}\n@attribute c {a,b}\n@data\nblue,6,?\n{}\n";
  CHECK(has_rows(read_any(arff, {.like = trained()}), Table{{6, 0}, {5, 1}}, {"", "a"}));
  const Columns of_arff = columns_of(read_any(arff, {.missing = Missing::nan, .text = Text::categories}));
  CHECK(has_rows(read_any("x,hue\n6,blue\n", {.like = of_arff}), Table{{2, 1}}, {}));

  const Columns of_libsvm = columns_of(read_libsvm(TemporaryFile("1 0:7 2:5\n-1\n").path()));
  CHECK(of_libsvm.feature_names == Strings{"feature 0", "feature 1", "feature 2"});
  CHECK(has_rows(read_any("1 1:4\n", {.like = of_libsvm}), Table{{0, 4, 0}}, {"1"}));
  CHECK(has_rows(read_any("u,v,w,c\n0,4,0,1\n", {.like = of_libsvm}), Table{{0, 4, 0}}, {"1"}));
  CHECK(has_rows(read_any("1 2:4\n", {.like = columns_of(read_any("x,y,c\n1,2,a\n"))}), Table{{0, 4}}, {"1"}));
  CHECK_THROWS_WITH(read_any("1 3:4\n", {.like = of_libsvm}), mentions("line 1: index 3"));
  CHECK_THROWS_WITH(read_any("1 1:4\n", {.like = trained()}), mentions("categories"));
}

}  // namespace like_test
