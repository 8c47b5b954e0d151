// Runs the built tool, as a user would.
#pragma once

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/temporary_file.hpp"

using Json = nlohmann::json;
using Strings = std::vector<std::string>;

inline const std::string iris_file = DISCERN_EXAMPLE_DATA "/iris.csv";
inline const std::string wine_file = DISCERN_EXAMPLE_DATA "/wine.csv";

struct ToolRun {
  int status = 0;  ///< The exit status. A signal gives one outside 0 to 127.
  std::string out;
  std::string err;
};

inline std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

/// `input` reaches the tool through a pipe, which it can read as /dev/stdin.
inline ToolRun run_tool(const Strings& arguments, const std::string& input = "") {
  const TemporaryFile in(input);
  const TemporaryFile out;
  const TemporaryFile err;
  std::string command = "cat " + shell_word(in.path()) + " | " + shell_word(DISCERN_TOOL);
  for (const std::string& argument : arguments) command += " " + shell_word(argument);
  command += " >" + shell_word(out.path()) + " 2>" + shell_word(err.path());
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(out.path()), contents_of(err.path())};
}

/// Runs a command whose FILE holds `text`.
inline ToolRun run_on(Strings command, const std::string& text, const Strings& options = {}) {
  command.emplace_back("/dev/stdin");
  command.insert(command.end(), options.begin(), options.end());
  return run_tool(command, text);
}

/// The standard output of a run that must succeed.
inline std::string output_of(const ToolRun& run) {
  INFO(run.err);
  REQUIRE(run.status == 0);
  return run.out;
}

inline Json json_from(const Strings& command, const std::string& text, Strings options = {}) {
  options.emplace_back("--json");
  return Json::parse(output_of(run_on(command, text, options)));
}

inline void check_refused(const ToolRun& run, int status, const std::string& reason) {
  CHECK(run.status == status);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, mentions(reason));
  CHECK(std::ranges::count(run.err, '\n') == 1);
}

/// One feature `x`, which tells the labels in `c` apart with ease: the n-th lies just above 10 n.
inline std::string separable(const Strings& labels, int rows_each) {
  std::string csv = "x,c\n";
  for (std::size_t i = 0; i < labels.size(); ++i) {
    for (int row = 0; row < rows_each; ++row) csv += std::to_string(10.0 * i + 0.1 * row) + "," + labels[i] + "\n";
  }
  return csv;
}

/// A model file that `train` wrote.
class TrainedModel {
 public:
  TrainedModel(const std::string& text, Strings options) {
    const TemporaryFile data(text);
    options.insert(options.begin(), {"train", data.path(), "-o", path()});
    training = run_tool(options);
    output_of(training);
  }

  std::string path() const { return file_.path(); }

  std::string predict(const std::string& text, const Strings& options = {}) const {
    return output_of(run_on({"predict", path()}, text, options));
  }
  Json evaluate(const std::string& text) const { return json_from({"evaluate", path()}, text); }

  ToolRun training;

 private:
  TemporaryFile file_;
};
