#include "saving.hpp"

#include "loss.hpp"
#include "output.hpp"

namespace tool {

CLI::Option* add_saving_options(CLI::App& command, SavingOptions& saving) {
  CLI::Option* const output =
      command.add_option("-o,--output", saving.file, "The model file to write")->type_name("MODEL");
  command
      .add_option("--loss", saving.loss_file, "A table of the cost of each decision (row) for each true class (column)")
      ->type_name("FILE")
      ->needs(output);
  command
      .add_flag_callback(
          "--no-calibration", [&saving] { saving.calibrate = false; },
          "Give no probabilities to a method that lacks them")
      ->excludes("--loss")
      ->needs(output);
  return output;
}

Wrapping wrapping_for(const Table& table, const SavingOptions& saving, std::uint64_t seed) {
  Wrapping wrapping{.columns = table.columns, .calibrate = saving.calibrate, .seed = seed};
  if (!saving.loss_file.empty()) {
    Strings classes;
    for (const auto& [label, size] : table.class_sizes) classes.push_back(label);
    wrapping.loss = read_loss(saving.loss_file, classes);
  }
  return wrapping;
}

void save_model(const discern::AnyClassifier& model, const std::string& file) {
  uninterrupted([&] { discern::save(model, file); });
}

}  // namespace tool
