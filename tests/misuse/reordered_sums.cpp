// error: needs IEEE arithmetic
// flags: -ffast-math -fno-finite-math-only
#include <discern/core/matrix.hpp>
