// Model files in memory.
#pragma once

#include <discern/io/model_file.hpp>
#include <sstream>
#include <string>

namespace support {

std::string saved(const auto& model) {
  std::ostringstream file;
  save(model, file);
  return file.str();
}

template <class M>
M loaded(const std::string& bytes) {
  return discern::load<M>(std::istringstream(bytes));
}

/// A file with a right checksum around any content.
inline std::string sealed(const std::string& content) {
  std::ostringstream file;
  discern::detail::write_model_file(file, content);
  return file.str();
}

}  // namespace support
