#include <algorithm>
#include <cstdlib>
#include <string>

#include "support/catch.hpp"
#include "tool/tool.hpp"

namespace predict_test {

const Strings nearest{"--method", "knn", "--k", "1"};

TEST_CASE("predict matches columns by name, with or without the label") {
  const TrainedModel model("x,y,c\n0.5,9.5,a\n0.6,9.6,a\n9.5,0.5,b\n9.6,0.6,b\n", nearest);
  CHECK(model.predict("x,y\n0,9\n9,0\n") == "c\na\nb\n");
  CHECK(model.predict("c,y,note,x\nb,9,late,0\n,0,,9\n") == "c\na\nb\n");
  check_refused(run_on({"predict", model.path()}, "x,z\n1,2\n"), 1, "lacks the column 'y'");
}

TEST_CASE("predict writes each class's probability") {
  const TrainedModel model("x,c\n0.1,a\n0.2,b\n0.3,b\n0.4,b\n", {"--method", "knn", "--k", "4"});
  CHECK(model.predict("x\n0\n", {"--probabilities"}) == "c,P(a),P(b)\nb,0.25,0.75\n");
  const TrainedModel bare(separable({"a", "b"}, 6), {"--method", "svm", "--no-calibration"});
  check_refused(run_on({"predict", bare.path()}, "x\n0\n", {"--probabilities"}), 1, "gives no probabilities");
}

TEST_CASE("a label becomes neither a formula nor a terminal's command, and numbers stay numbers") {
  const TrainedModel model(separable({"=1+1", "@x", "-A1", "-1", "+1", "\"a,\"\"b\"", "\x1B[2J", "\xC2\x9B!"}, 2),
                           nearest);
  CHECK(model.predict("x\n0\n10\n20\n30\n40\n50\n60\n70\n") ==
        "c\n'=1+1\n'@x\n'-A1\n-1\n+1\n\"a,\"\"b\"\n\\x1b[2J\n\\xc2\\x9b!\n");
}

TEST_CASE("evaluate gives worked measures, and says which rows it could not judge") {
  const TrainedModel model(separable({"a", "b"}, 2), nearest);
  const Json result = model.evaluate("x,c\n0,a\n0,a\n0,a\n0,b\n10,b\n10,\n");
  CHECK(result.at("accuracy") == 0.8);
  CHECK(result.at("balanced_accuracy") == 0.75);
  CHECK(result.at("classes").at(0).at("precision") == 0.75);
  CHECK(result.at("confusion").at("counts") == Json{{3, 0}, {1, 1}});
  CHECK_THAT(result.at("notes").dump(), mentions("left out 1 row without a label"));
  CHECK_THAT(model.evaluate("x,c\n0,a\n0,z\n").at("notes").dump(), mentions("'z'"));
  CHECK_THAT(output_of(run_on({"evaluate", model.path()}, "x,c\n0,a\n0,b\n")), mentions("1 of 2 rows right"));
  check_refused(run_on({"evaluate", model.path()}, "x\n0\n"), 1, "no column of classes named 'c'");
}

TEST_CASE("evaluate knows a class in another program's spelling") {
  CHECK(TrainedModel(separable({"1", "TRUE"}, 2), nearest).evaluate("x,c\n0,1.0\n10,True\n").at("accuracy") == 1);
  CHECK(TrainedModel(separable({"cat", "Cat"}, 2), nearest).evaluate("x,c\n0,cat\n10,cat\n").at("accuracy") == 0.5);
}

TEST_CASE("predict reads standard input, and quotes a class that would read as missing") {
  const TrainedModel model(separable({"EU", "\"NA\""}, 2), nearest);
  CHECK(output_of(run_tool({"predict", model.path(), "-"}, "x\n0\n10\n")) == "c\nEU\n\"NA\"\n");
}

TEST_CASE("predict and evaluate go through every batch of a long file") {
  const TrainedModel model(separable({"a", "b"}, 2), {"--method", "nearest-mean", "--no-calibration"});
  std::string csv = "x,c\n";
  for (int row = 0; row < 60'000; ++row) csv += "0,a\n9,b\n";
  CHECK(std::ranges::count(model.predict(csv), '\n') == 120'001);
  CHECK(model.evaluate(csv).at("confusion").at("counts") == Json{{60'000, 0}, {0, 60'000}});
}

TEST_CASE("a file that is no model is named") {
  check_refused(run_tool({"predict", iris_file, iris_file}), 1, "is not a discern model");
  check_refused(run_tool({"evaluate", "absent.model", iris_file}), 1, "cannot open absent.model");
}

TEST_CASE("Ctrl-C ends the tool with status 130, and writes no model") {
  const TemporaryFile pipe;
  const TemporaryFile model;
  // Opening the pipe waits for the tool, which has by then set itself up, and waits for rows in turn.
  const std::string fifo = shell_word(pipe.path());
  const std::string script = "rm " + fifo + "; mkfifo " + fifo + "; " + shell_word(DISCERN_TOOL) + " train " + fifo +
                             " -o " + shell_word(model.path()) + " 2>/dev/null & exec 3>" + fifo +
                             "; kill -INT $!; wait $!";
  const int status = std::system(script.c_str());
  CHECK(WEXITSTATUS(status) == 130);
  CHECK(contents_of(model.path()).empty());
}

}  // namespace predict_test
