#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "tool/tool.hpp"

namespace compare_test {

double best_accuracy(const Json& report) { return report.at("results").at(0).at("accuracy"); }

TEST_CASE("compare prints a ranking and the winner's confusion matrix") {
  const ToolRun run = run_tool({"compare", wine_file});
  CHECK(run.status == 0);
  CHECK(run.err.empty());
  CHECK_THAT(run.out, mentions("178 rows, 13 features, 3 classes of 'cultivar'") && mentions("nearest mean") &&
                          mentions("Confusion matrix of "));
}

TEST_CASE("compare lists the methods best first in JSON, on standardised features") {
  const Json report = json_from({"compare"}, contents_of(wine_file));
  CHECK(report.at("failures").empty());
  std::vector<double> accuracies;
  for (const Json& result : report.at("results")) {
    accuracies.push_back(result.at("accuracy"));
    if (result.at("method") == "5-NN") CHECK(accuracies.back() > 0.93);  // about 0.7 on the raw features
  }
  CHECK(accuracies.size() >= 6);
  CHECK(std::is_sorted(accuracies.rbegin(), accuracies.rend()));

  const std::vector<int> first_class = report.at("confusion").at("counts").at(0);
  CHECK(first_class.at(0) + first_class.at(1) + first_class.at(2) == 59);
}

TEST_CASE("compare takes columns by name or number") {
  const std::string csv = "c;who;x;note\na;Al;1,5;\na;Bo;1,6;\na;Cy;1,4;\nb;Di;7,5;\nb;Ed;7,6;\nb;Flo;7,4;late\n";
  for (const std::string label : {"c", "1"}) {
    const Json report =
        json_from({"compare"}, csv, {"--label", label, "--ignore", "who", "--ignore", "4", "--folds", "3"});
    CHECK(report.at("label") == "c");
    CHECK(report.at("features") == Json::array({"x"}));
    CHECK(best_accuracy(report) == 1);
  }
}

TEST_CASE("odd labels stay valid JSON, and cannot steer the terminal") {
  const std::string csv = separable({"\"a\"\"\\\n\"", "b\x1B[2J", "鸢尾", "\xFF"}, 6);
  CHECK(json_from({"compare"}, csv).at("confusion").at("classes") ==
        Json::array({"a\"\\\n", "b\x1B[2J", "鸢尾", "\uFFFD"}));
  CHECK_THAT(run_on({"compare"}, csv).out, mentions("b\\x1b[2J") && !mentions("\x1B"));
}

TEST_CASE("a method that fails does not end the comparison") {
  const Json report = json_from({"compare"}, separable({"a", "b"}, 5));
  CHECK(best_accuracy(report) == 1);
  CHECK_THAT(report.at("failures").dump(), mentions("15-NN") && mentions("k = 15"));
}

TEST_CASE("a class of one row does not end the comparison") {
  const Json report = json_from({"compare"}, separable({"a", "b"}, 15) + "99.5,rare\n");
  CHECK(best_accuracy(report) == Approx(30.0 / 31).margin(0.01));
  CHECK_THAT(report.at("notes").dump(), mentions("'rare'"));
}

TEST_CASE("compare points out labels that differ only in spelling") {
  CHECK_THAT(run_on({"compare"}, separable({"1", "1.0", "Cat", "cat"}, 6)).err,
             mentions("'1' and '1.0'") && mentions("'Cat' and 'cat'"));
}

TEST_CASE("a column that numbers the rows does not give the class away") {
  const int step = GENERATE(1, -3);
  const int stride = GENERATE(1, 37);  // in order, and shuffled
  std::mt19937_64 random(1);
  std::string csv = "n,noise,c\n";
  for (int row = 0; row < 100; ++row) {
    const int number = row * stride % 100;
    csv += std::to_string(number * step) + "," + std::to_string(random() % 50) + (number < 50 ? ",a\n" : ",b\n");
  }
  const Json report = json_from({"compare"}, csv);
  CHECK(report.at("features") == Json::array({"noise"}));
  CHECK_THAT(report.at("notes").dump(), mentions("left out 'n'"));
  CHECK(best_accuracy(report) < 0.75);
  CHECK(best_accuracy(json_from({"compare"}, csv, {"--keep-ids"})) > 0.9);
}

TEST_CASE("compare races the methods on a sample, and says so") {
  const std::string csv = separable({"a", "b"}, 40);
  const Json report = json_from({"compare"}, csv, {"--sample", "40"});
  CHECK(report.at("rows") == 80);
  CHECK(report.at("results").at(0).at("rows") == 40);
  CHECK(report.at("confusion").at("counts") == Json{{20, 0}, {0, 20}});
  CHECK_THAT(report.at("notes").dump(), mentions("raced"));
  CHECK(json_from({"compare"}, csv).at("notes").empty());
}

TEST_CASE("compare reads ARFF with nominal and missing values") {
  std::string arff = "@relation r\n@attribute sky {sun,rain}\n@attribute t numeric\n@attribute play {yes,no}\n@data\n";
  for (int row = 0; row < 5; ++row) arff += "sun,1.5,yes\nsun,?,yes\nrain,1.5,no\n";
  const Json report = json_from({"compare"}, arff);
  CHECK(best_accuracy(report) == 1);
  CHECK_THAT(report.at("notes").dump(), mentions("imputed 5 missing cells of 't'") && mentions("encoded 'sky'"));
}

TEST_CASE("the tool's errors are one line and a non-zero status") {
  check_refused(run_tool({"compare", "absent.csv"}), 1, "cannot open absent.csv");
  check_refused(run_on({"compare"}, "x,c\n1,a\n\"o\nps\",b\n2.5,a\n"), 1, "line 3, column 1");
  check_refused(run_on({"compare"}, separable({"a"}, 10)), 1, "every row has the label 'a'");
  check_refused(run_tool({"compare", wine_file, "--label", "alcohol"}), 1, "too many to be classes");
  check_refused(run_tool({"compare", iris_file, "--label", "1"}), 1, "There are words in 'species'");
  check_refused(run_tool({"compare", wine_file, "--label", "kind"}), 1, "no column named 'kind'");
  check_refused(run_tool({"compare", wine_file, "--label", "0"}), 1, "the first is 1");
  check_refused(run_tool({"compare", wine_file, "--folds", "1"}), 1, "folds");
  check_refused(run_tool({"compare", wine_file, "--fast"}), 2, "--fast");
  check_refused(run_tool({"compare"}), 2, "FILE");
  check_refused(run_tool({}), 2, "--help");
  check_refused(run_tool({"trian"}), 2, "train or tune");
}

TEST_CASE("the tool explains itself") {
  CHECK_THAT(run_tool({"--help"}).out, mentions("compare"));
  const ToolRun run = run_tool({"compare", "--help"});
  CHECK(run.status == 0);
  CHECK_THAT(run.out, mentions("--label") && mentions("--json") && mentions("discern compare iris.csv"));
  CHECK_THAT(run_tool({"train", "--help"}).out, mentions("nearest-mean") && mentions("--gamma"));
}

}  // namespace compare_test
