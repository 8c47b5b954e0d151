#pragma once

#include <discern/core/error.hpp>

/// Runs `call`. An `Error` is a right answer to bad input, and anything else that goes wrong is a finding.
void attempt(const auto& call) {
  try {
    call();
  } catch (const discern::Error&) {
    return;
  }
}
