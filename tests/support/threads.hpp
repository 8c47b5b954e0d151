#pragma once

#ifdef _OPENMP
#include <omp.h>
#endif

namespace support {

/// The result of `call()` with OpenMP set to `threads` threads.
template <class Call>
auto with_threads([[maybe_unused]] int threads, const Call& call) {
#ifdef _OPENMP
  struct Restore {
    int former = omp_get_max_threads();
    ~Restore() { omp_set_num_threads(former); }
  } const restore;
  omp_set_num_threads(threads);
#endif
  return call();
}

}  // namespace support
