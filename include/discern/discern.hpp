#pragma once

/// \file
/// The whole library. Each header below also compiles alone.

#include <discern/core/fit.hpp>
