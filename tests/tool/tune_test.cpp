#include <algorithm>
#include <string>

#include "support/catch.hpp"
#include "tool/tool.hpp"

namespace tune_test {

TEST_CASE("tune searches a method's own grid, but for the options that are given") {
  const Json found = json_from({"tune"}, contents_of(wine_file), {"--method", "svm", "--c", "1,4"});
  CHECK(found.at("results").size() == 2 * 6);
  CHECK(found.at("accuracy") > 0.97);
  CHECK(found.at("accuracy") == found.at("results").at(0).at("accuracy"));
  CHECK(found.at("options") == found.at("results").at(0).at("options"));
}

TEST_CASE("tune scores a setting as compare does") {
  const Strings five{"--method", "knn", "--k", "5", "--vote", "uniform", "--metric", "manhattan"};
  const double tuned = json_from({"tune"}, contents_of(wine_file), five).at("accuracy");
  const Json results = json_from({"compare"}, contents_of(wine_file)).at("results");
  const auto same =
      std::ranges::find_if(results, [](const Json& each) { return each.at("method") == "5-NN, Manhattan"; });
  REQUIRE(same != results.end());
  CHECK(same->at("accuracy") == tuned);
}

TEST_CASE("tune judges by another measure, goes on after a failure, and saves the best") {
  const TemporaryFile model;
  const Json found = json_from({"tune"}, contents_of(iris_file),
                               {"--method", "knn", "--k", "1,15,999", "--measure", "log_loss", "-o", model.path()});
  CHECK(found.at("options").at("k") == 15);
  CHECK(found.at("log_loss") < 0.3);
  CHECK(found.at("accuracy") > 0.9);
  CHECK_THAT(found.at("failures").dump(), mentions("k = 999"));
  CHECK(json_from({"evaluate", model.path()}, contents_of(iris_file)).at("accuracy") > 0.9);
}

TEST_CASE("on many rows only the leaders go on to the next round") {
  std::string csv = "x,c\n";
  for (int row = 0; row < 2600; ++row) csv += "0.5,a\n1.5,b\n";
  const Json results = json_from({"tune"}, csv, {"--method", "least-squares"}).at("results");
  CHECK(results.at(3).at("rows") == 5200);
  CHECK(results.at(4).at("rows") == 4000);
  CHECK(json_from({"tune"}, csv, {"--method", "least-squares", "--no-race"}).at("results").back().at("rows") == 5200);
}

}  // namespace tune_test
