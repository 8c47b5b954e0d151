#pragma once

#include <algorithm>
#include <discern/clustering/bounded_assignment.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/row_source.hpp>
#include <discern/simd/tile.hpp>
#include <limits>
#include <span>
#include <utility>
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
  bool changed = false;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/clustering/cluster_sums.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// The weighted sum of each cluster's rows, kept up to date from the rows that move.
///
/// Each sum is a pair of doubles, of which the second holds what the first rounded away. So a huge row that passes
/// through a cluster leaves no trace, and data far from the origin keeps its digits.
template <Real T>
class ClusterSums {
 public:
  /// `weights` is empty if all are 1.
  ClusterSums(const Rows<T>& X, std::span<const double> weights, Index k)
      : X_(X), weights_(weights), width_(round_up(X.cols(), 8)), sums_(2 * k * width_, 0.0), tallies_(k) {}

  /// Each thread takes the moves of its own clusters, in the order of the rows, so the bits do not depend on the
  /// threads.
  void apply(std::span<const BlockMoves> blocks, std::span<const int> labels) {
    constexpr Index terms_at_once = 256;
    Index moves = 0;
    Index longest = 0;
    for (const BlockMoves& block : blocks) {
      moves += std::ssize(block.moves);
      longest = std::max(longest, std::ssize(block.moves));
    }
    const Index k = std::ssize(tallies_);
    // Every part reads the whole list of moves. Beside wide rows that is cheap, and more parts even out the work.
    const Index parts = moves * width_ < 16384 ? 1 : std::min(k, thread_count() * (rows_are_wide(X_.cols()) ? 8 : 1));
    parallel_for(parts, [&](Index part) {
      const Scratch<ClusterTerm> terms(2 * longest + terms_at_once);
      const auto is_mine = [first = k * part / parts, count = k * (part + 1) / parts - k * part / parts](int cluster) {
        return static_cast<std::size_t>(cluster - first) < static_cast<std::size_t>(count) ? 1 : 0;
      };
      Index count = 0;
      for (const BlockMoves& block : blocks) {
        for (const auto [offset, from] : block.moves) {  // Without branches, which would be tosses of a coin.
          const Index row = block.first_row + offset;
          const int to = labels[row];
          terms[count] = {row, from, -1};
          count += is_mine(from);
          terms[count] = {row, to, +1};
          count += is_mine(to);
        }
        if (count >= terms_at_once || &block == &blocks.back()) {
          dispatch([&](auto target) {
            add_cluster_terms(target, X_, weights_, terms.span().first(count), sums_.data(), width_, tallies_.data());
          });
          count = 0;
        }
      }
    });
  }

  /// Whether the cluster has no row of positive weight.
  bool is_empty(Index cluster) const { return tallies_[cluster].rows == 0; }
  /// Whether no row of positive weight has moved since `move_to_means`.
  bool is_settled() const { return std::ranges::none_of(tallies_, &ClusterTally::changed); }

  /// Moves the centres to their clusters' means, and returns by how much that lowers the inertia.
  double move_to_means(RowMatrix<T>& centers) {
    double gain = 0;
    RowVector<T> mean(centers.cols());
    for (Index cluster = 0; cluster < centers.rows(); ++cluster) {
      ClusterTally& tally = tallies_[cluster];
      if (std::exchange(tally.changed, false)) {
        dispatch([&](auto target) {
          divide_pairs(target, &sums_[2 * cluster * width_], width_, tally.weight, mean.size(), mean.data());
        });
        gain += (tally.weight[0] + tally.weight[1]) * (mean - centers.row(cluster)).squaredNorm();
        centers.row(cluster) = mean;
      }
    }
    return gain;
  }

 private:
  Rows<T> X_;
  std::span<const double> weights_;
  Index width_;  ///< Whole cache lines, which threads then do not share.
  Buffer<double> sums_;
  std::vector<ClusterTally> tallies_;
};

}  // namespace discern::detail
