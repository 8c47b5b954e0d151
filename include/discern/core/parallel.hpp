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

/// Whether a job of about this many multiply-adds repays the start of threads, which takes microseconds on an idle
/// machine and milliseconds on a busy one.
constexpr bool repays_threads(Index items, Index item_work) {
  return items > (Index{1} << 18) / std::max<Index>(item_work, 1);
}

/// The work of an item that may be heavy.
inline constexpr Index unknown_work = most_of<Index> / 4;

/// Calls `body(i)` for each i below `count`, handing them to the threads in order. The caller is one of the threads.
/// Each begins with the item of its own number, so a loop that is repeated finds that item's data in its cache.
///
/// If bodies throw, the exception of the lowest i reaches the caller, as it would from a plain loop.
inline void parallel_for(Index count, Index item_work, FunctionRef<void(Index)> body) {
  if (count <= 1 || !repays_threads(count, item_work) || thread_count() == 1) {
    for (Index i = 0; i < count; ++i) {
      body(i);
    }
    return;
  }
#ifdef _OPENMP
  std::atomic<Index> next = 0;
  std::mutex failure_lock;
  std::exception_ptr failure;
  Index first_failed = count;
#pragma omp parallel
  for (Index i = omp_get_thread_num(); i < count; i = omp_get_num_threads() + next++) {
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
#endif
}

inline void parallel_for(Index count, FunctionRef<void(Index)> body) { parallel_for(count, unknown_work, body); }

/// How to cut a list of items into blocks.
struct Blocks {
  Index largest;    ///< The most items in one.
  Index item_work;  ///< In multiply-adds, roughly.

  constexpr Blocks(Index most_items, Index work = unknown_work) : largest(most_items), item_work(work) {}
};

/// Calls `body(first, size)` in parallel on blocks of items that together cover `count`.
///
/// The blocks are evened out over the threads, so no result may depend on where they begin.
inline void parallel_blocks(Index count, Blocks cut, FunctionRef<void(Index, Index)> body) {
  constexpr Index fewest_to_share = 8;
  const Index needed = divide_up(count, cut.largest);
  const bool shared = count >= fewest_to_share && repays_threads(count, cut.item_work);
  const Index blocks = shared ? std::min(count, round_up(needed, thread_count())) : needed;
  parallel_for(blocks, repays_threads(count, cut.item_work) ? unknown_work : 0, [&](Index block) {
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
