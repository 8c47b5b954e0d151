#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <string>

namespace tool {

/// Gives a subcommand its description, its options, and the callback that does its work or throws.
using DefineCommand = void (*)(CLI::App&);

inline std::map<std::string, DefineCommand>& commands() {
  static std::map<std::string, DefineCommand> all;
  return all;
}

/// A constant of this type, at namespace scope, adds a subcommand to the tool.
struct Command {
  Command(const std::string& name, DefineCommand define) { commands().emplace(name, define); }
};

}  // namespace tool
