// error: needs IEEE arithmetic
// flags: -ffast-math
#include <discern/core/matrix.hpp>
