#pragma once

#include <algorithm>
#include <atomic>
#include <discern/core/function_ref.hpp>
#include <discern/core/matrix.hpp>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace discern::detail {

/// The threads that a loop started here would get: one inside any parallel region, ours or the user's.
inline Index thread_count() {
#ifdef _OPENMP
  return omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
#else
  return 1;
#endif
}

/// Calls `body(i)` for each i below `count`, handing them to the threads in order. The caller is one of the threads.
///
/// If bodies throw, the exception of the lowest i reaches the caller, as it would from a plain loop.
inline void parallel_for(Index count, FunctionRef<void(Index)> body) {
  if (count <= 1 || thread_count() == 1) {
    for (Index i = 0; i < count; ++i) {
      body(i);
    }
    return;
  }
  std::atomic<Index> next = 0;
  std::mutex failure_lock;
  std::exception_ptr failure;
  Index first_failed = count;
#ifdef _OPENMP
#pragma omp parallel
#endif
  for (Index i = next++; i < count; i = next++) {
    try {
      body(i);
    } catch (...) {
      next = count;
      const std::lock_guard guard(failure_lock);
      if (i < first_failed) {
        first_failed = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

/// Calls `body(first, size)` in parallel on blocks of at most `largest` items that together cover `count`.
///
/// The blocks are evened out over the threads, so no result may depend on where they begin.
inline void parallel_blocks(Index count, Index largest, FunctionRef<void(Index, Index)> body) {
  constexpr Index worth_sharing = 8;
  const Index needed = divide_up(count, largest);
  const Index blocks = count < worth_sharing ? needed : std::min(count, round_up(needed, thread_count()));
  parallel_for(blocks, [&](Index block) {
    const auto start = [&](Index of) { return of * (count / blocks) + std::min(of, count % blocks); };
    body(start(block), start(block + 1) - start(block));
  });
}

/// Computes `compute(i)` for each i below `count` in parallel, and hands the results to `merge` one at a time, in
/// order. So a sum has the same bits at any thread count. A result lives only until those before it are merged.
template <class Compute, class Merge>
void parallel_reduce(Index count, const Compute& compute, const Merge& merge) {
  std::vector<std::optional<decltype(compute(Index{}))>> waiting(count);
  Index merged = 0;
  std::mutex lock;
  parallel_for(count, [&](Index i) {
    auto result = compute(i);
    const std::lock_guard guard(lock);
    waiting[i].emplace(std::move(result));
    for (; merged < count && waiting[merged]; ++merged) {
      merge(std::move(*waiting[merged]));
      waiting[merged].reset();
    }
  });
}

}  // namespace discern::detail
