// Runs the built tool, as a user would.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "support/temporary_file.hpp"

struct ToolRun {
  int status = 0;  ///< The exit status. A signal gives one outside 0 to 127.
  std::string out;
  std::string err;
};

inline std::string contents_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

/// `input` reaches the tool through a pipe, which it can read as /dev/stdin.
inline ToolRun run_tool(const std::vector<std::string>& arguments, const std::string& input = "") {
  const TemporaryFile in(input);
  const TemporaryFile out;
  const TemporaryFile err;
  std::string command = "cat " + shell_word(in.path()) + " | " + shell_word(DISCERN_TOOL);
  for (const std::string& argument : arguments) command += " " + shell_word(argument);
  command += " >" + shell_word(out.path()) + " 2>" + shell_word(err.path());
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(out.path()), contents_of(err.path())};
}
