#pragma once

#include <functional>

#include "input.hpp"
#include "open_model.hpp"
#include "terminal.hpp"

namespace tool {

/// Reads a file as a model needs it, and holds one batch at a time.
void for_each_batch(const OpenModel& model, const Source& source, LabelUse labels, Notes& notes,
                    const std::function<void(const Data&)>& use);

}  // namespace tool
