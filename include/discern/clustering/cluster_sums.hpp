#pragma once

#include <algorithm>
#include <discern/clustering/bounded_assignment.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/row_source.hpp>
#include <discern/core/team.hpp>
#include <discern/simd/tile.hpp>
#include <functional>
#include <limits>
#include <span>
#include <tuple>
#include <vector>

namespace discern::detail {

/// A row that joins a cluster, with the sign +1, or leaves it.
struct ClusterTerm {
  Index row;
  int cluster;
  int sign;
};

struct alignas(64) ClusterTally {
  double weight[2]{};  ///< A pair, as the sums are.
  Index rows = 0;      ///< Of positive weight.

  static auto fields(auto& self) { return std::tie(self.weight[0], self.weight[1], self.rows); }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/cluster_sums.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The clusters' sums, with each pair rounded to one double.
struct RoundedSums {
  std::vector<ClusterTally> tallies;
  std::vector<double> sums;

  RoundedSums& operator+=(const RoundedSums& other) {
    require(other.sums.size() == sums.size() && other.tallies.size() == tallies.size(), "KMeans: k differs");
    for (std::size_t cluster = 0; cluster < tallies.size(); ++cluster) {
      const ClusterTally& more = other.tallies[cluster];
      tallies[cluster].weight[0] += more.weight[0];
      tallies[cluster].weight[1] += more.weight[1];
      tallies[cluster].rows += more.rows;
    }
    std::transform(sums.begin(), sums.end(), other.sums.begin(), sums.begin(), std::plus{});
    return *this;
  }
  static auto fields(auto& self) { return std::tie(self.tallies, self.sums); }
};

/// The weighted sum of each cluster's rows, kept up to date from the rows that move.
///
/// Each sum is a pair of doubles, of which the second holds what the first rounded away. So a huge row that passes
/// through a cluster leaves no trace, data far from the origin keeps its digits, and the order of the rows does not
/// show in the means.
template <Real T>
class ClusterSums {
 public:
  ClusterSums(Index k, Index features)
      : features_(features), width_(round_up(features, 8)), sums_(2 * k * width_, 0.0), tallies_(k) {}

  /// Each thread takes the moves of its own clusters, in the order of the rows, so the bits do not depend on the
  /// threads. `weights` is empty if all are 1.
  void apply(const Rows<T>& X, std::span<const double> weights, std::span<const BlockMoves> blocks) {
    constexpr Index terms_at_once = 256;
    Index moves = 0;
    Index longest = 0;
    for (const BlockMoves& block : blocks) {
      moves += std::ssize(block.moves);
      longest = std::max(longest, std::ssize(block.moves));
    }
    const Index k = std::ssize(tallies_);
    // Every part reads the whole list of moves. Beside wide rows that is cheap, and more parts even out the work.
    const Index parts = moves * width_ < 16384 ? 1 : std::min(k, thread_count() * (rows_are_wide(features_) ? 8 : 1));
    parallel_for(parts, [&](Index part) {
      const Scratch<ClusterTerm> terms(2 * longest + terms_at_once);
      const auto is_mine = [first = k * part / parts, count = k * (part + 1) / parts - k * part / parts](int cluster) {
        return static_cast<std::size_t>(cluster - first) < static_cast<std::size_t>(count) ? 1 : 0;
      };
      Index count = 0;
      for (const BlockMoves& block : blocks) {
        for (const auto [offset, from, to] : block.moves) {  // Without branches, which would be tosses of a coin.
          const Index row = block.first_row + offset;

          terms[count] = {row, from, -1};
          count += is_mine(from);
          terms[count] = {row, to, +1};
          count += is_mine(to);
        }
        if (count >= terms_at_once || &block == &blocks.back()) {
          dispatch([&](auto target) {
            add_cluster_terms(target, X, weights, terms.span().first(count), sums_.data(), width_, tallies_.data());
          });
          count = 0;
        }
      }
    });
  }

  ClusterSums& operator+=(const ClusterSums& other) {
    require(other.sums_.size() == sums_.size() && other.tallies_.size() == tallies_.size(), "KMeans: k differs");
    dispatch([&](auto target) {
      add_cluster_sums(target, other.sums_.data(), other.tallies_, sums_.data(), width_, tallies_.data());
    });
    return *this;
  }
  static auto fields(auto& self) { return std::tie(self.tallies_, self.sums_); }

  /// The sums of all members' rows.
  ClusterSums of_team(const Team& team) const {
    ClusterSums all = *this;
    if constexpr (std::same_as<T, double>) {
      team.merge(all);
    } else {  // One double has digits enough for a mean of floats, and halves the message.
      RoundedSums rounded{tallies_, std::vector<double>(sums_.size() / 2)};
      for (std::size_t first = 0; first < rounded.sums.size(); first += width_) {
        const double* highs = &sums_[2 * first];
        std::transform(highs, highs + width_, highs + width_, &rounded.sums[first], std::plus{});
      }
      team.merge(rounded);
      all.tallies_ = std::move(rounded.tallies);
      for (std::size_t first = 0; first < rounded.sums.size(); first += width_) {
        std::fill_n(std::copy_n(&rounded.sums[first], width_, &all.sums_[2 * first]), width_, 0.0);
      }
    }
    return all;
  }

  /// The clusters without a row of positive weight.
  std::vector<Index> empty_clusters() const {
    std::vector<Index> empty;
    for (Index cluster = 0; cluster < std::ssize(tallies_); ++cluster) {
      if (tallies_[cluster].rows == 0) {
        empty.push_back(cluster);
      }
    }
    return empty;
  }

  /// Writes the clusters' means, and returns by how much they lower the inertia around `centers`.
  double fill_means(const RowMatrix<T>& centers, RowMatrix<T>& means) const {
    double gain = 0;
    for (Index cluster = 0; cluster < centers.rows(); ++cluster) {
      const auto& weight = tallies_[cluster].weight;
      dispatch([&](auto target) {
        divide_pairs(target, &sums_[2 * cluster * width_], width_, weight, features_, &means(cluster, 0));
      });
      gain += (weight[0] + weight[1]) * (means.row(cluster) - centers.row(cluster)).squaredNorm();
    }
    return gain;
  }

 private:
  Index features_;
  Index width_;  ///< Whole cache lines, which threads then do not share.
  Buffer<double> sums_;
  std::vector<ClusterTally> tallies_;
};

}  // namespace discern::detail
