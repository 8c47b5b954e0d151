// The model that `train` and `tune` write.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "fitting.hpp"
#include "table.hpp"

namespace tool {

struct SavingOptions {
  std::string file;
  std::string loss_file;
  bool calibrate = true;
};

/// Returns the option that names the model.
CLI::Option* add_saving_options(CLI::App& command, SavingOptions& saving);

/// It reads the loss, so call it before any long work.
Wrapping wrapping_for(const Table& table, const SavingOptions& saving, std::uint64_t seed);

void save_model(const discern::AnyClassifier& model, const std::string& file);

}  // namespace tool
