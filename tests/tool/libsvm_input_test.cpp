#include <nlohmann/json.hpp>
#include <string>
#include <vector>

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
  const ToolRun run = run_tool({"compare", "/dev/stdin", "--json"}, samples());
  INFO(run.err);
  REQUIRE(run.status == 0);
  const auto report = nlohmann::json::parse(run.out);
  CHECK(report.at("rows") == 19);
  CHECK(report.at("features") == std::vector<std::string>{"feature 1", "feature 2", "feature 3"});
  CHECK(report.at("confusion").at("classes") == std::vector<std::string>{"-1", "1"});
  CHECK(report.at("results").at(0).at("accuracy") == 1);
}

TEST_CASE("the tool names a fault in a LIBSVM file, and options that do not apply to one") {
  CHECK_THAT(run_tool({"compare", "/dev/stdin"}, samples() + "1 2:1 1:1\n").err, mentions("line 21"));
  CHECK_THAT(run_tool({"compare", "/dev/stdin", "--label", "1"}, samples()).err, mentions("is a LIBSVM file"));
}

}  // namespace libsvm_input_test
