#include <string>

#include "support/catch.hpp"
#include "tool/tool.hpp"

namespace report_test {

std::string page_from(const Strings& command, const std::string& text, Strings options = {}) {
  const TemporaryFile page;
  options.insert(options.end(), {"--report", page.path()});
  output_of(run_on(command, text, options));
  return contents_of(page.path());
}

TEST_CASE("each command's report has its figures") {
  const std::string iris = contents_of(iris_file);
  const auto shows_a_classifier = [](const std::string& page) {
    CHECK_THAT(page, mentions("Confusion") && mentions("ROC curves") && mentions("Decision regions") &&
                         mentions("First principal component (73% of the variance)"));
  };
  const std::string comparison = page_from({"compare"}, iris);
  shows_a_classifier(comparison);
  CHECK_THAT(comparison, mentions("nearest mean"));
  const std::string tuning = page_from({"tune"}, iris, {"--method", "svm"});
  shows_a_classifier(tuning);
  CHECK_THAT(tuning, mentions("0.015625"));
  shows_a_classifier(page_from({"evaluate", TrainedModel(iris, {"--method", "bayes"}).path()}, iris));
  CHECK_THAT(page_from({"cluster"}, iris), mentions("Map of the clusters") && mentions("elbow"));
}

TEST_CASE("a report takes one feature, words, gaps and a class of one row, and escapes the labels") {
  const std::string one_feature = separable({"<u>", "a&b"}, 8) + "50.5,rare\n";
  CHECK_THAT(page_from({"tune"}, one_feature, {"--method", "bayes"}), mentions("&lt;u&gt;") && !mentions("<u>"));
  std::string mixed = "x,colour,c\n";
  for (int row = 0; row < 4; ++row) mixed += "0.5,red,a\n,blue,b\n1.5,,a\n";
  CHECK_THAT(page_from({"tune"}, mixed, {"--method", "logistic"}), mentions("Decision regions"));
}

}  // namespace report_test
