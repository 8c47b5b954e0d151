#pragma once

#include <algorithm>
#include <cstdlib>
#include <discern/core/error.hpp>
#include <string_view>

// Vector extensions exist in GCC and Clang. Other compilers get the same kernels on a plain array type.
#if !defined(__GNUC__) && !defined(DISCERN_PORTABLE_VECTORS)
#define DISCERN_PORTABLE_VECTORS
#endif

#if defined(__x86_64__) && !defined(DISCERN_PORTABLE_VECTORS)
#define DISCERN_X86_TARGETS
#include <immintrin.h>
#endif

#ifdef __GNUC__
#define DISCERN_INLINE [[gnu::always_inline]] inline
#define DISCERN_NOINLINE [[gnu::noinline]]
#define DISCERN_UNROLL _Pragma("GCC unroll 32")  // An array of vectors stays in registers only if its loops unroll.
#else
#define DISCERN_INLINE inline
#define DISCERN_NOINLINE
#define DISCERN_UNROLL
#endif

namespace discern::detail {

// Each target has a namespace with its own copy of every kernel, and a tag through which a call finds that copy.
namespace baseline {
struct Target {};
}  // namespace baseline
namespace avx2 {
struct Target {};
}  // namespace avx2
namespace avx512 {
struct Target {};
}  // namespace avx512

enum class Isa { baseline, avx2, avx512 };

inline Isa best_supported_isa() {
#ifdef DISCERN_X86_TARGETS
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? Isa::avx512 : Isa::avx2;
  }
#endif
  return Isa::baseline;
}

inline Isa parse_isa(std::string_view name) {
  if (name == "baseline") {
    return Isa::baseline;
  }
  if (name == "avx2") {
    return Isa::avx2;
  }
  require(name == "avx512" || name.empty(), "DISCERN_ISA is '", name, "', but must be baseline, avx2 or avx512");
  return Isa::avx512;
}

/// The best instruction set of this processor, capped by the environment variable DISCERN_ISA.
inline Isa active_isa() {
  static const Isa isa = [] {
    const char* cap = std::getenv("DISCERN_ISA");
    return std::min(best_supported_isa(), parse_isa(cap == nullptr ? "" : cap));
  }();
  return isa;
}

/// Calls `kernel` with the tag of the active target: `dispatch([&](auto target) { return sum(target, values); })`.
template <class Kernel>
decltype(auto) dispatch(const Kernel& kernel) {
#ifdef DISCERN_X86_TARGETS
  const Isa isa = active_isa();
  if (isa == Isa::avx512) {
    return kernel(avx512::Target{});
  }
  if (isa == Isa::avx2) {
    return kernel(avx2::Target{});
  }
#endif
  return kernel(baseline::Target{});
}

}  // namespace discern::detail
