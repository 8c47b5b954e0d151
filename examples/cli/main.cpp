// The discern command. Each subcommand, and each family of methods, is a file that adds itself.
#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <string>

#include "command.hpp"
#include "terminal.hpp"

int main(int argc, char** argv) {
  CLI::App app("Classifies the rows of a table.", "discern");
  app.set_version_flag("--version", "discern " DISCERN_TOOL_VERSION);
  app.require_subcommand(1);
  for (const auto& [name, define] : tool::commands()) define(*app.add_subcommand(name));

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // --help or --version
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    tool::tell(std::string(error.what()) + " (see --help)");
    return 2;
  } catch (const std::exception& error) {
    tool::tell(error.what());
    return 1;
  }
  if (!std::cout.flush()) {
    tool::tell("cannot write to standard output");
    return 1;
  }
  return 0;
}
