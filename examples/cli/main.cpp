// The discern command. Each subcommand, and each family of methods, is a file that adds itself.
#include <CLI/CLI.hpp>
#include <exception>
#include <new>
#include <string>

#include "command.hpp"
#include "options.hpp"
#include "output.hpp"
#include "terminal.hpp"

namespace {

/// The library's messages name its own options, such as `header`, and its functions.
std::string in_terms_of_the_tool(std::string message) {
  const auto replace = [&](const std::string& own, const std::string& ours) {
    for (auto place = message.find(own); place != std::string::npos; place = message.find(own)) {
      message.replace(place, own.size(), ours);
    }
  };
  for (const std::string name : {"label", "ignore", "categorical", "separator", "decimal"}) {
    replace('`' + name + '`', "--" + name);
  }
  replace("`header`", "--header or --no-header");
  replace("Use read_libsvm_sparse,", "The tool holds rows dense. Use the library's sparse rows,");
  replace("Read the training file with `features` large enough for all files of the set",
          "Save the rows as a file, which may be wider than the model");
  replace("Set `first_index` to 0 for all files of the set", "Number the features as the training file does");
  return message;
}

}  // namespace

int main(int argc, char** argv) {
  tool::exit_on_interrupt();
  CLI::App app("Classifies the rows of a table.", "discern");
  app.set_version_flag("--version", "discern " DISCERN_TOOL_VERSION);
  app.require_subcommand(1);
  for (const auto& [name, define] : tool::commands()) define(*app.add_subcommand(name));
  tool::add_examples(app, {"compare iris.csv --report iris.html", "train iris.csv -o iris.model",
                           "evaluate iris.model test.csv", "predict iris.model new.csv > labels.csv", "train --help"});

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // --help or --version
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    tool::Strings names;
    for (const auto& [name, define] : tool::commands()) names.push_back(name);
    const bool has_command = !app.get_subcommands().empty();
    tool::tell((has_command ? error.what() : "start with a command: " + tool::listed(names, "or")) + " (see --help)");
    return 2;
  } catch (const std::bad_alloc&) {
    tool::tell("there is not enough memory");
    return 1;
  } catch (const std::exception& error) {
    tool::tell(in_terms_of_the_tool(error.what()));
    return 1;
  }
  return 0;
}
