// `load_any` compiles every method's prediction, so it has this file to itself.
#include "open_model.hpp"

#include <discern/io/libsvm_model.hpp>
#include <discern/io/load_any.hpp>
#include <filesystem>
#include <fstream>
#include <iomanip>

namespace tool {
namespace {

OpenModel open_libsvm_model(const std::string& file) {
  const auto model = discern::read_libsvm_model(file);
  const bool counts_from_0 = model.features() == discern::read_libsvm_model(file, {.first_index = 0}).features();
  return {{model, {.first_index = counts_from_0 ? 0 : 1}}, true};
}

}  // namespace

OpenModel open_model(const std::string& file) {
  // A look at a pipe would use up its start.
  if (std::filesystem::is_regular_file(file)) {
    std::string first_word;
    std::ifstream(file) >> std::setw(16) >> first_word;
    if (first_word == "svm_type") return open_libsvm_model(file);
  }
  return {discern::load_any(file)};
}

}  // namespace tool
