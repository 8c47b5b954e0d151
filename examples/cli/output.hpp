// The files that the tool writes, and Ctrl-C.
#pragma once

#include <functional>
#include <string>

#include "common.hpp"

namespace tool {

/// Makes Ctrl-C end the process at once with status 130, wherever it is but in `uninterrupted`.
void exit_on_interrupt();

/// Holds back one Ctrl-C while a file is written, so that no draft is left behind.
void uninterrupted(const std::function<void()>& write);

/// Throws, before any work is done, if an output is an input, another output or a file of data, or cannot be written.
/// Empty names are skipped.
void check_outputs(const Strings& outputs, Strings inputs);

}  // namespace tool
