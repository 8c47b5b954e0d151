#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <discern/core/memory.hpp>
#include <discern/core/sequences.hpp>
#include <discern/indexes/judge.hpp>
#include <discern/indexes/shortlist.hpp>
#include <discern/metrics/dtw.hpp>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// For each of a reference's `steps`, writes the first value in `Order` among the query's steps that it may meet.
template <class Order, Real T>
void fill_envelope(const Rows<T>& query, Index steps, WarpWindow window, T* envelope) {
  const Index channels = query.cols();
  const Scratch<Index> queue(query.rows());  // The steps in the window that no later one beats, best first.
  for (Index channel = 0; channel < channels; ++channel) {
    Index head = 0;
    Index tail = 0;
    for (Index j = 0, next = 0; j < steps; ++j) {
      for (; next < window.end(j, query.rows()); ++next) {
        while (tail > head && !Order{}(query(queue[tail - 1], channel), query(next, channel))) {
          --tail;
        }
        queue[tail++] = next;
      }
      head += queue[head] < window.first(j) ? 1 : 0;
      envelope[j * channels + channel] = query(queue[head], channel);
    }
  }
  // Every path matches the first steps, and the last.
  std::copy_n(query.data(), channels, envelope);
  std::copy_n(row_of(query, query.rows() - 1).data(), channels, envelope + (steps - 1) * channels);
}

/// Exact search under `Dtw`. It skips the references that lie too far outside the query's envelope, and abandons a warp
/// as soon as it cannot win. `Block` is `SequenceBlock`, or `Rows` where each row is a sequence with one channel.
template <Real T, class Block>
class DtwSearcher {
 public:
  DtwSearcher(Sequences<T> references, const Dtw& metric)
      : references_(std::move(references)), band_(metric.checked_band()), by_length_(references_.rows()) {
    std::iota(by_length_.begin(), by_length_.end(), 0);
    std::ranges::sort(by_length_, {}, [&](Index row) { return std::pair(references_.row(row).rows(), row); });
  }

  void search(const Block& queries, std::span<Shortlist<T>> lists) const {
    for (Index i = 0; i < queries.rows(); ++i) {
      if constexpr (std::same_as<Block, Rows<T>>) {
        search_one(Rows<T>(row_of(queries, i).data(), queries.cols(), 1), lists[i]);
      } else {
        search_one(queries.row(i), lists[i]);
      }
    }
  }

  decltype(auto) points() const {
    if constexpr (std::same_as<Block, Rows<T>>) {
      return Samples<T>(Rows<T>(references_.row(0).data(), references_.rows(), longest()));
    } else {
      return (references_);
    }
  }

 private:
  struct Candidate {
    T bound;
    Index row;
  };

  Index longest() const { return references_.row(by_length_.back()).rows(); }

  /// Keogh's bound: each step of a reference costs at least its distance from the range of the query's steps nearby.
  void bound_all(const Rows<T>& query, std::span<Candidate> candidates) const {
    const Scratch<T> lower(longest() * query.cols());
    const Scratch<T> upper(longest() * query.cols());
    Index steps = 0;
    for (const Index row : by_length_) {
      const Rows<T> reference = references_.row(row);
      if (reference.rows() != steps) {
        steps = reference.rows();
        const auto window = WarpWindow::between(query.rows(), steps, band_);
        fill_envelope<std::less<>>(query, steps, window, lower.data());
        fill_envelope<std::greater<>>(query, steps, window, upper.data());
      }
      const T bound = dispatch([&](auto target) {
        return squares_outside(target, reference.data(), lower.data(), upper.data(), reference.size());
      });
      candidates[row] = {bound, row};
    }
  }

  /// Warps the references in the order of their bounds, a vector of them at a time, until no bound is within reach.
  void search_one(const Rows<T>& query, Shortlist<T>& list) const {
    const Scratch<Candidate> candidates(references_.rows());
    bound_all(query, candidates.span());
    const auto later = [](const Candidate& a, const Candidate& b) { return a.bound > b.bound; };
    std::span<Candidate> heap = candidates.span();
    std::make_heap(heap.begin(), heap.end(), later);

    const KeyMargin<T> margin(static_cast<double>((query.rows() + longest()) * query.cols()));
    bool overflowed = false;
    dispatch([&](auto target) {
      constexpr Index width = warp_lanes<T>(decltype(target){});
      StepSpan<T> group[width];
      Index rows[width];
      T sums[width];
      for (Index count = width; count == width;) {
        const T limit = margin.limit(double{list.bound()} * list.bound());
        const T reach = limit < std::numeric_limits<T>::max() ? limit : infinity<T>;
        for (count = 0; count < width && !heap.empty() && heap.front().bound <= reach; ++count) {
          rows[count] = heap.front().row;
          group[count] = {references_.row(rows[count]).data(), references_.row(rows[count]).rows()};
          std::pop_heap(heap.begin(), heap.end(), later);
          heap = heap.first(heap.size() - 1);
        }
        if (count > 0) {
          warp(target, StepSpan<T>{query.data(), query.rows()}, std::span<const StepSpan<T>>(group, count),
               query.cols(), band_, reach, sums);
        }
        for (Index i = 0; i < count; ++i) {
          const bool joined = list.offer(rows[i], std::sqrt(sums[i]));
          overflowed |= joined && std::isinf(sums[i]);
        }
      }
    });
    check_warp_range(!overflowed || std::isfinite(list.bound()));
  }

  Sequences<T> references_;
  Index band_;
  std::vector<Index> by_length_;  ///< References of one length share the query's envelope.
};

}  // namespace discern::detail
