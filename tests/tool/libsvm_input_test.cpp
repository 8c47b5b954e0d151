#include <string>

#include "support/catch.hpp"
#include "tool/tool.hpp"

namespace libsvm_input_test {

/// Feature 3 tells the classes apart, and each class is spelt in two ways.
std::string samples() {
  std::string text = "# two classes\n-1\n";
  for (int row = 1; row <= 9; ++row) {
    const std::string noise = " 1:0." + std::to_string(row);
    text.append(row % 2 == 0 ? "+1" : "1.0").append(noise).append(" 3:5\n");
    text.append(row % 2 == 0 ? "-1" : "-1.0").append(noise).append("\n");
  }
  return text;
}

TEST_CASE("the tool knows a LIBSVM file by its contents, also in a pipe") {
  const Json report = json_from({"compare"}, samples());
  CHECK(report.at("rows") == 19);
  CHECK(report.at("features") == Strings{"feature 1", "feature 2", "feature 3"});
  CHECK(report.at("confusion").at("classes") == Strings{"-1", "1"});
  CHECK(report.at("results").at(0).at("accuracy") == 1);
}

TEST_CASE("the tool names a fault in a LIBSVM file, and options that do not apply to one") {
  CHECK_THAT(run_tool({"compare", "/dev/stdin"}, samples() + "1 2:1 1:1\n").err, mentions("line 21"));
  CHECK_THAT(run_tool({"compare", "/dev/stdin", "--label", "1"}, samples()).err, mentions("is a LIBSVM file"));
}

TEST_CASE("a model takes LIBSVM files that are narrower or wider than its own") {
  const TrainedModel model(samples(), {"--method", "knn"});
  CHECK(model.predict("1 1:0.5\n") == "label\n-1\n");
  const TemporaryFile wider("1 3:5 7:100\n");
  const ToolRun run = run_tool({"predict", model.path(), wider.path()});
  CHECK(run.out == "label\n1\n");
  CHECK_THAT(run.err, mentions("ignored 4 features"));
}

TEST_CASE("a LIBSVM file whose indices are shifted against the training file's is refused") {
  std::string from_0;
  std::string from_1;
  for (int row = 0; row < 5; ++row) {
    from_0 += "1 0:5 1:1\n-1 1:1\n";
    from_1 += "1 1:5 2:1\n-1 2:1\n";
  }
  const auto predict = [](const std::string& training, const std::string& queries) {
    return run_tool({"predict", TrainedModel(training, {"--method", "knn"}).path(), TemporaryFile(queries).path()});
  };
  check_refused(predict(from_0, from_1), 1, "from 1, but the training file counted from 0");
  check_refused(predict(from_1, from_0), 1, "from 0, but the training file counted from 1");
  CHECK(predict(from_0, "-1 1:1\n").out == "label\n-1\n");
}

TEST_CASE("a LIBSVM model predicts as svm-predict does") {
  const TemporaryFile model(
      "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 4\nrho 0 -1 -0.2\nlabel 7 2 5\nnr_sv 2 1 1\nSV\n"
      "0.25 1 1:-1 2:1\n1 0 2:-2\n-1.25 0.2 1:1 2:-1\n-1 -0.2 2:2\n");
  const std::string rows = "7 1:-2\n2 1:3 2:-1\n5 2:3\n5\n";
  CHECK(output_of(run_on({"predict", model.path()}, rows)) == "label\n7\n2\n5\n2\n");
  CHECK(output_of(run_on({"predict", model.path()}, "-2,0\n0,3\n", {"--separator", ","})) == "label\n7\n5\n");
  CHECK(json_from({"evaluate", model.path()}, rows).at("accuracy") == 0.75);
  check_refused(run_on({"predict", model.path()}, rows, {"--probabilities"}), 1, "-b 1");
}

TEST_CASE("features that a LIBSVM model never saw count in its distances") {
  const TemporaryFile model(
      "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho 0.5\nlabel 1 -1\nnr_sv 1 1\nSV\n"
      "1 1:1\n-1 1:-1\n");
  const TemporaryFile rows("1 1:1\n1 1:1 4:2\n");
  CHECK(output_of(run_tool({"predict", model.path(), rows.path()})) == "label\n1\n-1\n");
}

}  // namespace libsvm_input_test
