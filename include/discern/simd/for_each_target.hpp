// Compiles the file that DISCERN_KERNELS names once for each target, in that target's namespace:
//
//   #define DISCERN_KERNELS "discern/folder/kernels.inl"
//   #include <discern/simd/for_each_target.hpp>
//
// That file includes nothing. Its entry points take a `Target` first and are called through `dispatch`. No vector may
// pass to or from code outside these namespaces, so it hands no vector to a standard template.

#ifdef DISCERN_KERNELS

namespace discern::detail::baseline {
#define DISCERN_PRIMITIVES "discern/simd/primitives_baseline.inl"
#include DISCERN_KERNELS
#undef DISCERN_PRIMITIVES
}  // namespace discern::detail::baseline

#ifdef DISCERN_X86_TARGETS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,bmi2"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,bmi,bmi2")
#endif

namespace discern::detail::avx2 {
#define DISCERN_PRIMITIVES "discern/simd/primitives_avx2.inl"
#include DISCERN_KERNELS
#undef DISCERN_PRIMITIVES
}  // namespace discern::detail::avx2

#ifdef __clang__
#pragma clang attribute pop
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,bmi2,avx512f,avx512bw,avx512dq,avx512vl"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl")
#endif

namespace discern::detail::avx512 {
#define DISCERN_PRIMITIVES "discern/simd/primitives_avx512.inl"
#include DISCERN_KERNELS
#undef DISCERN_PRIMITIVES
}  // namespace discern::detail::avx512

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif
#undef DISCERN_KERNELS
#endif
