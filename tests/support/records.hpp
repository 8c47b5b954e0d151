// Records of model files, without the file around them.
#pragma once

#include <discern/core/archive.hpp>
#include <string>
#include <utility>

namespace support {

/// Writes a part, and reads it back as if it had the given shape.
template <class Part>
Part reopened(const Part& part, discern::Shape shape) {
  discern::Writer out;
  out.record(part);
  const std::string bytes = std::move(out).bytes();
  return discern::Reader(bytes, "the file").record<Part>(shape);
}

}  // namespace support
