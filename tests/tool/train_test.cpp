#include <filesystem>
#include <string>

#include "support/catch.hpp"
#include "tool/tool.hpp"

namespace train_test {

TEST_CASE("train picks a method, and its model labels new rows") {
  const TrainedModel model(contents_of(iris_file), {});
  CHECK_THAT(model.training.out, mentions("150 rows") && mentions("is best: accuracy 9"));
  CHECK(model.evaluate(contents_of(iris_file)).at("accuracy") > 0.95);
  CHECK_THAT(model.predict("5.0,3.4,1.5,0.2\n6.9,3.1,6.1,2.3\n"), mentions("\nsetosa\nvirginica\n"));
}

TEST_CASE("every method's model can be saved, opened, and asked for probabilities") {
  const std::string method = GENERATE("bayes", "k-nearest-means", "knn", "least-squares", "linear-svm", "logistic",
                                      "mixtures", "mlp", "multinomial", "nearest-mean", "parzen", "perceptron", "svm");
  INFO(method);
  const TrainedModel model(contents_of(iris_file), {"--method", method});
  CHECK_THAT(model.predict("5.0,3.4,1.5,0.2\n", {"--probabilities"}), mentions("P(virginica)\nsetosa,"));
}

TEST_CASE("train follows a method's options, and searches a list") {
  const std::string csv = separable({"a", "b"}, 6) + "9,a\n";
  CHECK(TrainedModel(csv, {"--method", "knn", "--k", "1"}).predict("x\n9.1\n") == "c\na\n");
  CHECK(TrainedModel(csv, {"--method", "knn", "--k", "3"}).predict("x\n9.1\n") == "c\nb\n");
  CHECK_THAT(TrainedModel(csv, {"--method", "knn", "--k", "10,1"}).training.out, mentions("--k 1 is best"));
}

TEST_CASE("a model imputes with the median of its training rows") {
  const TrainedModel model("x,c\n0.5,low\n1.5,low\n2.5,middle\n,middle\n30.5,high\n40.5,high\n",
                           {"--method", "knn", "--k", "1"});
  CHECK_THAT(model.training.err, mentions("imputed 1 missing cell of 'x'"));
  const ToolRun run = run_on({"predict", model.path()}, "x\n35\nNA\n36\n");
  CHECK(run.out == "c\nhigh\nmiddle\nhigh\n");
  CHECK_THAT(run.err, mentions("imputed 1 missing cell"));
}

TEST_CASE("a model encodes words, and a gap among them is a category") {
  std::string csv = "x,colour,c\n";
  for (int row = 0; row < 3; ++row) csv += "0.5,red,a\n0.5,red,a\n0.5,blue,b\n0.5,,gap\n";
  const TrainedModel model(csv, {"--method", "knn", "--k", "1"});
  CHECK(model.predict("colour,x\nblue,1\n,1\nred,1\n") == "c\nb\ngap\na\n");
  CHECK_THAT(run_on({"predict", model.path()}, "colour,x\ngreen,1\n").err, mentions("1 cell with a category"));
}

TEST_CASE("a rare category does not outweigh a measurement") {
  std::string csv = "x,tag,c\n-1,rare,a\n";
  for (int row = 0; row < 50; ++row) csv += "-1,usual,a\n1,usual,b\n";
  CHECK(TrainedModel(csv, {"--method", "knn", "--k", "1"}).predict("x,tag\n1,rare\n") == "c\nb\n");
}

TEST_CASE("a model does not need the columns that name or number the rows") {
  const TrainedModel model("id,who,x,c\n1,Al,0.5,a\n2,Bo,0.6,a\n3,Cy,7.5,b\n4,Di,7.6,b\n",
                           {"--method", "knn", "--k", "1"});
  CHECK_THAT(model.training.err,
             mentions("'id', which seems only to number") && mentions("'who', which seems only to name"));
  CHECK(model.predict("x\n7\n") == "c\nb\n");
  CHECK(model.predict("id,who,x\n9,Ed,1\n") == "c\na\n");
}

TEST_CASE("a model reads money and percentages, and leaves dates out with a note") {
  const TrainedModel model(
      "price,day,rate,c\n$1.50,2024-01-01,5%,a\n$1.60,2024-01-02,6%,a\n$1.50,2024-01-03,70%,b\n"
      "$1.60,2024-01-04,80%,b\n",
      {"--method", "knn", "--k", "1"});
  CHECK_THAT(model.training.err, mentions("left out 'day', which holds dates"));
  CHECK(model.predict("price,rate\n$1.55,8%\n$1.55,60%\n") == "c\na\nb\n");
  CHECK(model.predict("price,rate\n1.55,0.08\n1.55,0.6\n") == "c\na\nb\n");
}

TEST_CASE("the nameless index that pandas saves is left out, with a note") {
  const TrainedModel model(",x,c\n0,0.5,a\n1,0.6,a\n2,7.5,b\n3,7.6,b\n", {"--method", "knn", "--k", "1"});
  CHECK_THAT(model.training.err, mentions("left out 'column 1'"));
  CHECK(model.predict("x\n7\n") == "c\nb\n");
}

TEST_CASE("a loss moves the decisions away from the costly mistake") {
  const std::string csv = "x,c\n0.1,ill\n0.2,well\n0.3,well\n0.4,well\n";
  const Strings four_votes{"--method", "knn", "--k", "4", "--loss"};
  const auto decision_under = [&](const std::string& table) {
    const TemporaryFile loss(table);
    Strings options = four_votes;
    options.push_back(loss.path());
    return TrainedModel(csv, options).predict("x\nNA\n");
  };
  CHECK(decision_under("0,1\n2,0\n") == "c\nwell\n");
  CHECK(decision_under("0,1\n4,0\n") == "c\nill\n");
  CHECK(decision_under("decide,well,ill\nill,1,0\nwell,0,4\n") == "c\nill\n");
  const TemporaryFile model;
  const TemporaryFile misspelt(",well,sick\nwell,0,4\nill,1,0\n");
  check_refused(run_on({"train"}, csv, {"-o", model.path(), "--loss", misspelt.path()}), 1,
                "no column for the class 'ill'");
}

TEST_CASE("a model that is trained on a stream predicts as one that is trained in memory") {
  const std::string method = GENERATE("bayes", "least-squares", "logistic", "multinomial", "nearest-mean");
  INFO(method);
  std::string csv = "id,x,colour,c\n";
  for (int row = 0; row < 60; ++row) {
    csv += std::to_string(row) + "," + std::to_string(row % 7 + 0.5) + (row % 3 == 0 ? ",red" : ",blue") +
           (row % 7 + row % 3 > 4 ? ",a\n" : ",b\n");
  }
  const TrainedModel streamed(csv, {"--method", method, "--stream"});
  CHECK_THAT(streamed.training.out, mentions("60 rows, 2 features"));
  CHECK(streamed.predict(csv) == TrainedModel(csv, {"--method", method, "--no-calibration"}).predict(csv));
}

TEST_CASE("no output overwrites an input") {
  const std::string csv = separable({"a", "b"}, 6);
  const TemporaryFile data(csv);
  const TemporaryFile link;
  std::filesystem::remove(link.path());
  std::filesystem::create_symlink(data.path(), link.path());
  check_refused(run_tool({"train", data.path(), "-o", data.path()}), 1, "would overwrite");
  check_refused(run_tool({"train", data.path(), "-o", link.path()}), 1, "would overwrite");
  check_refused(run_tool({"compare", data.path(), "--report", data.path()}), 1, "would overwrite");
  const std::string other_data = data.path().string() + ".csv";
  std::filesystem::copy_file(data.path(), other_data);
  check_refused(run_tool({"train", iris_file, "-o", other_data}), 1, "seems to hold data");
  std::filesystem::remove(other_data);
  CHECK(contents_of(data.path()) == csv);
  const TemporaryFile libsvm("1 1:0.5\n");
  check_refused(run_tool({"train", iris_file, "-o", libsvm.path()}), 1, "seems to hold data");
  check_refused(run_tool({"train", iris_file, "-o", "/dev/stdout"}), 1, "prints its results there");
}

TEST_CASE("train names what is wrong, and leaves the old model") {
  const TrainedModel model(separable({"a", "b"}, 6), {"--method", "knn"});
  const std::string before = contents_of(model.path());
  const auto train = [&](const Strings& options) {
    return run_on({"train", "-o", model.path()}, contents_of(iris_file), options);
  };
  check_refused(train({"--method", "forest"}), 2, "forest");
  check_refused(train({"--method", "knn", "--gamma", "1"}), 2, "--gamma is not an option of knn");
  check_refused(train({"--method", "knn", "--vote", "loud"}), 2, "uniform or distance");
  check_refused(train({"--k", "3"}), 2, "--method");
  check_refused(train({"--method", "knn", "--k", "500"}), 1, "k = 500");
  check_refused(train({"--method", "svm", "--stream"}), 1, "choose bayes");
  check_refused(train({"--method", "bayes", "--stream"}), 1, "is a pipe");
  check_refused(run_tool({"train", iris_file, "-o", model.path() + ".d/m"}), 1, "no such folder");
  CHECK(contents_of(model.path()) == before);
}

}  // namespace train_test
