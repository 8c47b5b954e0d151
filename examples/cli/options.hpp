// The options that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "fitting.hpp"
#include "input.hpp"
#include "methods.hpp"

namespace tool {

/// Adds FILE, and the options that say how to read it.
void add_source_options(CLI::App& command, Source& source);

/// The same, with the options that choose the features.
void add_table_options(CLI::App& command, Source& source);

void add_judging_options(CLI::App& command, Judging& judging);

struct MethodChoice {
  std::string name;
  Choices choices;

  /// Throws a `CLI::ParseError` unless the choices suit it.
  const Method& method() const;
};

/// Adds --method and the options of all methods, and lists them in the help.
CLI::Option* add_method_options(CLI::App& command, MethodChoice& choice);

struct ResultOptions {
  bool json = false;
  std::string report;
};

void add_result_options(CLI::App& command, ResultOptions& results);

/// Ends the help with lines that each follow the word "discern".
void add_examples(CLI::App& command, const Strings& examples);

}  // namespace tool
