// Columns that tell the rows apart instead of describing them.
#pragma once

#include <optional>
#include <string>

#include "common.hpp"

namespace tool {

/// Why a feature is no use, such as "seems only to number the rows", or nothing.
std::optional<std::string> why_only_an_id(const Data& data, Index feature);

}  // namespace tool
