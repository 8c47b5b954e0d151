#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <discern/core/progress.hpp>
#include <discern/core/samples.hpp>
#include <discern/indexes/shortlist.hpp>
#include <random>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

/// The groups of equal rows, if those are common. An index then holds one row of each, which is measured once for all.
///
/// Groups are numbered in the order of their first rows, so the k nearest rows lie in the k nearest groups.
template <Real T>
class Copies {
 public:
  /// Samples of other kinds are not grouped.
  Copies(const auto& /*points*/, const Monitor& /*monitor*/) {}

  Copies(const Samples<T>& points, const Monitor& monitor) {
    if (points.rows() >= 256 && estimate_other_copies(points) >= 2) {
      group(points, monitor);
    }
  }

  bool empty() const { return firsts_.empty(); }
  Index groups() const { return std::ssize(firsts_); }

  /// The first row of each group, or all rows if there are no groups.
  Samples<T> distinct(const Samples<T>& points) const {
    return empty() ? points : points.subset(std::vector<Index>(firsts_.begin(), firsts_.end()));
  }
  const auto& distinct(const auto& points) const {
    return points;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it within the expression.
  }
  /// The inverse of `distinct`.
  Samples<T> repeated(const Samples<T>& distinct) const {
    std::vector<Index> group_of(next_.size());
    for (Index group = 0; group < groups(); ++group) {
      for (int row = firsts_[group]; row != none; row = next_[row]) {
        group_of[row] = group;
      }
    }
    return empty() ? distinct : distinct.subset(group_of);
  }

  /// Fills `list` with the rows of the groups that a search found.
  std::span<const Neighbor<T>> expand(std::span<const Neighbor<T>> found, Shortlist<T> list) const {
    for (const auto& [distance, group] : found) {
      int row = firsts_[group];
      while (row != none && list.offer(row, distance)) {  // Once one is turned down, so are the later ones.
        row = next_[row];
      }
    }
    return list.finish();
  }

 private:
  static constexpr int none = -1;

  static std::size_t hash_of(const T* row, Index features) {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(row), features * sizeof(T)});
  }

  /// How many others equal a typical row, from the equal pairs in a sample that holds eight pairs for each row.
  static Index estimate_other_copies(const Samples<T>& points) {
    std::mt19937_64 random(points.rows());
    struct Probe {
      std::size_t hash;
      Index row;
      bool operator==(const Probe&) const = default;
    };
    std::vector<Probe> sample(static_cast<std::size_t>(4 * std::sqrt(points.rows())));
    const Scratch<T> values(points.cols());
    for (auto& [hash, row] : sample) {
      row = static_cast<Index>(random() % points.rows());
      points.copy_rows(row, 1, values.data());
      hash = hash_of(values.data(), points.cols());
    }
    std::ranges::sort(sample, {}, [](const Probe& probe) { return std::pair(probe.hash, probe.row); });
    sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
    Index pairs = 0;
    for (Index i = 1, run = 0; i < std::ssize(sample); ++i) {
      run = sample[i].hash == sample[i - 1].hash ? run + 1 : 0;
      pairs += run;
    }
    return pairs / 8;
  }

  void group(const Samples<T>& points, const Monitor& monitor) {
    Buffer<std::size_t> hashes(points.rows());
    parallel_blocks(points.rows(), cache_block_rows(points.cols()), [&](Index first, Index count) {
      monitor.check_stop();
      points.with_rows(first, count, [&](const Rows<T>& rows) {
        for (Index i = 0; i < count; ++i) {
          hashes[first + i] = hash_of(row_of(rows, i).data(), rows.cols());
        }
      });
    });
    const auto equal = [&](int a, int b) {
      return hashes[a] == hashes[b] && points.matrix().row(a) == points.matrix().row(b);
    };
    // A hash table of each group's latest row. A node for each, as in std::unordered_set, would cost more than a tree.
    std::vector<int> latest(std::bit_ceil(2 * hashes.size()), none);
    next_.assign(hashes.size(), none);
    for (int row = 0; row < points.rows(); ++row) {
      std::size_t slot = hashes[row] & (latest.size() - 1);
      while (latest[slot] != none && !equal(latest[slot], row)) {
        slot = (slot + 1) & (latest.size() - 1);
      }
      if (const int before = std::exchange(latest[slot], row); before != none) {
        next_[before] = row;
      } else {
        firsts_.push_back(row);
      }
    }
    firsts_.shrink_to_fit();
  }

  std::vector<int> firsts_;  ///< Each group's first row.
  std::vector<int> next_;    ///< For each row, the next one of its group.
};

}  // namespace discern::detail
