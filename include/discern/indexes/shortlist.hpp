#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern {

/// A row of an index and its distance from a query. Neighbours are ordered by distance, and then by row.
template <Real Scalar>
struct Neighbor {
  Scalar distance;
  Index row;

  bool operator==(const Neighbor&) const = default;
  bool operator<(const Neighbor& other) const {
    return distance < other.distance || (distance == other.distance && row < other.row);
  }
};

namespace detail {

/// The k for which an index is built where nobody knows better.
inline constexpr Index usual_k = 5;

/// Puts a neighbour among the sorted ones before `place`, which is free.
template <Real T>
inline void insert_in_order(std::span<Neighbor<T>> sorted, Index place, Neighbor<T> neighbor) {
  for (; place > 0 && neighbor < sorted[place - 1]; --place) {
    sorted[place] = sorted[place - 1];
  }
  sorted[place] = neighbor;
}

/// Deals the neighbours into bins by distance, and returns true, unless a bin would be crowded.
template <Real T>
bool deal_by_distance(std::span<Neighbor<T>> neighbors) {
  T nearest = infinity<T>;
  T furthest = -infinity<T>;
  for (const Neighbor<T>& neighbor : neighbors) {
    nearest = std::min(nearest, neighbor.distance);
    furthest = std::max(furthest, neighbor.distance);
  }
  const Index bins = 4 * std::ssize(neighbors);
  if (bins > 16384 || !(nearest < furthest) || !std::isnormal(static_cast<T>(bins) / (furthest - nearest))) {
    return false;
  }
  const T per_unit = static_cast<T>(bins - 1) / (furthest - nearest);
  const auto bin_of = [&](const Neighbor<T>& each) { return static_cast<Index>((each.distance - nearest) * per_unit); };
  const Scratch<int> ends(bins);
  std::fill_n(ends.data(), bins, 0);
  for (const Neighbor<T>& neighbor : neighbors) {
    if (++ends[bin_of(neighbor)] > 32) {
      return false;
    }
  }
  std::partial_sum(ends.data(), ends.data() + bins, ends.data());
  const Scratch<Neighbor<T>> undealt(std::ssize(neighbors));
  std::copy(neighbors.begin(), neighbors.end(), undealt.data());
  for (const Neighbor<T>& neighbor : undealt.span()) {
    neighbors[--ends[bin_of(neighbor)]] = neighbor;
  }
  return true;
}

/// Once dealt, few neighbours are out of order, and so few comparisons are hard to predict.
template <Real T>
void sort_neighbors(std::span<Neighbor<T>> neighbors) {
  if (!deal_by_distance(neighbors)) {
    std::sort(neighbors.begin(), neighbors.end());
    return;
  }
  for (Index i = 1; i < std::ssize(neighbors); ++i) {
    insert_in_order(neighbors, i, neighbors[i]);
  }
}

}  // namespace detail

/// The answer to one query, as it forms: the k nearest rows, or all rows within a radius.
///
/// An index offers it every row that may lie within `bound()`, once each and in any order.
template <Real Scalar>
class Shortlist {
 public:
  /// Keeps as many of the nearest rows as `places` holds.
  explicit Shortlist(std::span<Neighbor<Scalar>> places) : places_(places) {}
  /// Appends the rows within `radius` to `found`.
  Shortlist(Scalar radius, std::vector<Neighbor<Scalar>>& found) : bound_(radius), within_(&found) {}

  /// No row further away than this can join. It never grows.
  Scalar bound() const { return bound_; }

  /// The k of a search for the k nearest, and 0 for a search within a radius.
  Index places() const { return std::ssize(places_); }

  /// Whether a row at this distance or more would be turned down, ties included.
  bool is_closed_to(Index row, Scalar distance) const {
    if (distance != bound_ || size_ == 0 || size_ < places()) {
      return distance > bound_;
    }
    return row > (places() > longest_sorted ? places_.front() : places_.back()).row;
  }

  /// Returns whether the row joined.
  bool offer(Index row, Scalar distance) {
    if (distance > bound_) {
      return false;
    }
    if (within_ != nullptr || std::ssize(places_) > longest_sorted) [[unlikely]] {
      return offer_to_long_list({distance, row});
    }
    const Neighbor<Scalar> offered{distance, row};
    Index place = size_;
    if (size_ < std::ssize(places_)) {
      ++size_;
    } else if (!(offered < places_[--place])) {
      return false;
    }
    detail::insert_in_order(places_, place, offered);
    if (size_ == std::ssize(places_)) {
      bound_ = places_.back().distance;
    }
    return true;
  }

  /// Ends the search, and gives the rows in order.
  std::span<const Neighbor<Scalar>> finish() {
    const auto found = within_ != nullptr ? std::span(*within_) : places_.first(size_);
    if (within_ != nullptr || std::ssize(places_) > longest_sorted) {
      detail::sort_neighbors(found);
    }
    return found;
  }

 private:
  /// A longer list is kept as a heap, so that an offer costs log k and not k.
  static constexpr Index longest_sorted = 32;

  bool offer_to_long_list(Neighbor<Scalar> offered) {
    if (within_ != nullptr) {
      within_->push_back(offered);
      return true;
    }
    if (size_ < places()) {
      places_[size_++] = offered;
      if (size_ < places()) {
        return true;
      }
      std::make_heap(places_.begin(), places_.end());
    } else if (offered < places_.front()) {
      replace_furthest(offered);
    } else {
      return false;
    }
    bound_ = places_.front().distance;
    return true;
  }

  /// One pass down the heap, where the standard's pop and push take two. The choice of a child does not branch.
  void replace_furthest(Neighbor<Scalar> offered) {
    Index hole = 0;
    for (Index child = 1; child < size_; child = 2 * hole + 1) {
      const Neighbor<Scalar>& left = places_[child];
      const Neighbor<Scalar>& right = places_[std::min(child + 1, size_ - 1)];
      if (left.distance == right.distance) [[unlikely]] {
        child += static_cast<Index>(left.row < right.row);
      } else {
        child += static_cast<Index>(left.distance < right.distance);
      }
      if (places_[child] < offered) {
        break;
      }
      places_[std::exchange(hole, child)] = places_[child];
    }
    places_[hole] = offered;
  }

  std::span<Neighbor<Scalar>> places_;
  Index size_ = 0;
  Scalar bound_ = detail::infinity<Scalar>;
  std::vector<Neighbor<Scalar>>* within_ = nullptr;
};

}  // namespace discern
