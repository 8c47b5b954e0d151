#include <string>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "tool/tool.hpp"

namespace cluster_test {

const std::string six = "x,y\n0,2\n1,1\n2,0\n3,5\n4,4\n5,3\n";

/// Four blobs in a row, and a column of noise with deviation `noise`.
std::string blobs_in_a_row(double noise) {
  const Eigen::MatrixXd X = support::noise(240, 2);
  std::string csv = "x,y\n";
  for (int row = 0; row < X.rows(); ++row) {
    csv += std::to_string(X(row, 0) + 20 * (row % 4)) + "," + std::to_string(noise * X(row, 1)) + "\n";
  }
  return csv;
}

TEST_CASE("cluster takes every column of numbers, and gives means in the file's units") {
  const Json report = json_from({"cluster"}, six, {"--k", "2"});
  CHECK(report.at("features") == Json{"x", "y"});
  const int first = report.at("assignments").at(0);
  CHECK(report.at("clusters").at(first) == Json{{"rows", 3}, {"mean", {1.0, 1.0}}});
  CHECK(json_from({"cluster"}, six, {"--k", "2", "--scale", "none"}).at("inertia") == 8);
  CHECK(json_from({"cluster"}, "x;y\n0,5;1,5\n2,5;2,5\n", {"--k", "1"}).at("clusters").at(0).at("mean") ==
        Json{1.5, 2.0});
  const std::string lines = run_on({"cluster"}, six, {"--k", "2", "--assignments"}).out;
  CHECK((lines == "0\n0\n0\n1\n1\n1\n" || lines == "1\n1\n1\n0\n0\n0\n"));
}

TEST_CASE("cluster finds k with either method") {
  for (const std::string method : {"kmeans", "mixture"}) {
    const Json report = json_from({"cluster"}, blobs_in_a_row(1), {"--method", method});
    CHECK(report.at("k") == 4);
    CHECK(report.at("clusters").at(0).at("rows") == 60);
  }
  CHECK_THAT(run_on({"cluster"}, blobs_in_a_row(1)).out, mentions("k = 4, at the elbow"));
  CHECK_THAT(run_on({"cluster"}, blobs_in_a_row(1), {"--max-k", "4"}).err, mentions("--max-k"));
}

TEST_CASE("cluster standardises unless that hides groups") {
  const Json wine = json_from({"cluster"}, contents_of(wine_file), {"--label", "cultivar"});
  CHECK((wine.at("standardized") == true && wine.at("k") == 3));
  CHECK(json_from({"cluster"}, blobs_in_a_row(1), {"--k", "4"}).at("standardized") == false);
}

TEST_CASE("cluster leaves out text, row numbers and what the user names") {
  const std::string csv = "id,x,kind\n1,0.5,a\n2,1.5,b\n3,7.5,a\n";
  CHECK(json_from({"cluster"}, csv).at("features") == Json{"x"});
  CHECK_THAT(run_on({"cluster"}, csv).err, mentions("'kind'") && mentions("'id'"));
  CHECK(json_from({"cluster"}, six, {"--ignore", "y", "--keep-ids"}).at("features") == Json{"x"});
  CHECK(json_from({"cluster"}, six, {"--label", "x", "--keep-ids"}).at("features") == Json{"y"});
}

TEST_CASE("cluster leaves out a last column of text with gaps, and points out one of numbered classes") {
  CHECK(json_from({"cluster"}, "0.5,1.5,a\n2.5,3.5,\n", {"--k", "1"}).at("features") == Json{"column 1", "column 2"});
  CHECK_THAT(run_on({"cluster"}, contents_of(wine_file), {"--k", "1"}).err, mentions("'cultivar' has few"));
}

TEST_CASE("cluster takes one column, and does not split its decimal commas") {
  CHECK(json_from({"cluster"}, "x\n0.5\n2.5\n", {"--k", "1"}).at("clusters").at(0).at("mean") == Json{1.5});
  CHECK_THAT(run_on({"cluster"}, "x\n0,5\n2,5\n").err, mentions("could be one number"));
  CHECK(json_from({"cluster"}, "x\n0,5\n2,5\n", {"--k", "1", "--decimal", ","}).at("clusters").at(0).at("mean") ==
        Json{1.5});
}

TEST_CASE("cluster takes words and gaps, and gives each category's share") {
  const Json report = json_from({"cluster"}, "kind,x\na,0.5\na,\na,1.5\nb,8.5\nb,9.5\nb,9\n", {"--k", "1"});
  CHECK(report.at("features") == Json{"kind = a", "kind = b", "x"});
  CHECK(report.at("clusters").at(0).at("mean").at(0).get<double>() == Approx(0.5));
  CHECK(report.at("clusters").at(0).at("mean").at(2).get<double>() == Approx(5.8));
}

TEST_CASE("cluster names what is wrong") {
  CHECK_THAT(run_on({"cluster"}, six, {"--k", "7"}).err, mentions("6 distinct rows"));
  CHECK_THAT(run_on({"cluster"}, six + "6,7x\n").err, mentions("'7x'"));
  CHECK_THAT(run_on({"cluster"}, "x;y\n1;1.234\n1;2.345\n").err, mentions("--decimal"));
  CHECK(run_on({"cluster"}, six, {"--k", "0"}).status == 2);
  CHECK(run_on({"cluster"}, six, {"--method", "other"}).status == 2);
}

}  // namespace cluster_test
