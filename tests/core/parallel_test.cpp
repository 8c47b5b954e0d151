#include <algorithm>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/random.hpp>
#include <numeric>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/catch.hpp"
#include "support/threads.hpp"

namespace parallel_test {

using namespace discern;

TEST_CASE("a parallel loop rethrows the exception of its lowest item") {
  const auto body = [](Index i) {
    if (i >= 17) {
      throw std::out_of_range(std::to_string(i));
    }
  };
  CHECK_THROWS_WITH(support::with_threads(4, [&] { detail::parallel_for(1000, body); }), "17");
}

TEST_CASE("parallel blocks cover each item once and keep to their size") {
  for (const Index count : {0, 1, 7, 8, 100, 1001}) {
    std::vector<int> visits(count);
    support::with_threads(3, [&] {
      detail::parallel_blocks(count, 16, [&](Index first, Index size) {
        for (Index i = first; i < first + size; ++i) {
          visits[i] += size <= 16 ? 1 : 100;
        }
      });
    });
    CHECK(visits == std::vector<int>(count, 1));
  }
}

TEST_CASE("a parallel reduction merges in order") {
  std::vector<Index> merged;
  support::with_threads(
      5, [&] { detail::parallel_reduce(200, [](Index i) { return i; }, [&](Index i) { merged.push_back(i); }); });
  std::vector<Index> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(merged == expected);
}

TEST_CASE("nested scratch memory does not overlap or move") {
  const detail::Scratch<int> outer(100);
  std::ranges::fill(outer.span(), 1);
  const detail::Scratch<int> inner(100000);
  std::ranges::fill(inner.span(), 2);
  CHECK(std::ranges::count(outer.span(), 1) == 100);
}

TEST_CASE("random draws follow the standard's engine") {
  detail::Random random(5489);
  for (int i = 1; i < 10000; ++i) {
    random.bits();
  }
  CHECK(random.bits() == 9981545732273789042U);  // The value that the C++ standard gives for mt19937_64.
}

TEST_CASE("light work stays on the calling thread, and heavy work is shared") {
  const auto threads_used = [](Index item_work) {
    std::vector<std::thread::id> workers(100);
    return support::with_threads(2, [&] {
      detail::parallel_blocks(100, {10, item_work}, [&](Index first, Index count) {
        std::fill_n(&workers[first], count, std::this_thread::get_id());
      });
      return std::pair(std::ssize(std::set(workers.begin(), workers.end())), detail::thread_count());
    });
  };
  CHECK(threads_used(100).first == 1);
  const auto [used, available] = threads_used(1'000'000);
  CHECK(used == available);
}

}  // namespace parallel_test
