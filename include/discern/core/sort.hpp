#pragma once

#include <algorithm>
#include <discern/core/labels.hpp>
#include <vector>

namespace discern::detail {

/// Sorts by `key(item)` in the order `before`, and keeps equals as they were.
///
/// `std::stable_sort` would do, but Clang 19 warns of deprecated code inside GCC 12's, in every user's build.
template <class T, class Before, class Key>
void sort_stably(std::vector<T>& items, Before before, const Key& key) {
  std::vector<std::size_t> order = positions(items.size());
  std::sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
    return one < other ? !before(key(items[other]), key(items[one])) : before(key(items[one]), key(items[other]));
  });
  items = pick(items, order);
}

}  // namespace discern::detail
