#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/clustering/center_distances.hpp>
#include <discern/clustering/passes.hpp>
#include <discern/clustering/top_rows.hpp>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/random.hpp>
#include <numeric>
#include <span>
#include <vector>

/// \file
/// Where centres begin: greedy k-means++ (Arthur and Vassilvitskii, 2007), and the refill of empty clusters.
///
/// Every choice depends on the rows and their numbers among all, and not on the part or the process that holds them.

namespace discern::detail {

inline void require_finite_spread(double sum_of_squares) {
  require(std::isfinite(sum_of_squares), "KMeans: the squared distances overflow: scale the data down");
}

inline void require_visible_spread(bool some_row_is_no_center) {
  require(some_row_is_no_center, "KMeans: the squared distances between different rows round to 0: scale the data up");
}

/// A growing list of centres, and the rows' distances to them.
template <Real T>
class Coverage {
 public:
  explicit Coverage(const TrainingStream<T>& data) : data_(data) {}

  void add(const Rows<T>& centers) { centers_.insert(centers_.end(), centers.data(), centers.data() + centers.size()); }
  Rows<T> centers(Index first = 0) const {
    return {centers_.data() + first * data_.features(), std::ssize(centers_) / data_.features() - first,
            data_.features()};
  }

  /// Each row's squared distance to the nearest centre, or 0 if its weight is 0. Rows that stay in memory are measured
  /// only against the centres that are new.
  std::span<const T> measure(const TrainingSet<T>& part) {
    constexpr Index block_rows = 512;
    squared_.resize(part.rows());
    parallel_for(divide_up(part.rows(), block_rows), [&](Index block) {
      part.monitor.check_stop();
      const Index first = block * block_rows;
      for_each_nearest_center(all_rows(part), first, std::min(block_rows, part.rows() - first), centers(measured_),
                              [&](Index row, int, T squared) {
                                const T most = part.weight(row) > 0 ? infinity<T> : 0;
                                squared_[row] = std::min(measured_ > 0 ? squared_[row] : most, squared);
                              });
    });
    measured_ = data_.resident() ? centers().rows() : 0;
    return squared_;
  }

 private:
  const TrainingStream<T>& data_;
  std::vector<T> centers_;
  Index measured_ = 0;
  Buffer<T> squared_;
};

/// Moves the listed centres onto the row that is farthest from all centres, one in each pass.
template <Real T>
void move_to_farthest_rows(const TrainingStream<T>& data, std::span<const Index> listed, RowMatrix<T>& centers) {
  Coverage<T> coverage(data);
  coverage.add(all_rows(centers));
  for (const Index center : listed) {
    TopRows<T> farthest(1, data.features());
    data.for_each_unlabelled_part([&](const TrainingSet<T>& part, Index /*first*/) {
      const std::span<const T> squared = coverage.measure(part);
      farthest.offer(part, [&](Index row) { return typename TopRows<T>::Entry{squared[row], 1, squared[row]}; });
    });
    farthest.finish(data.team());
    require_visible_spread(!farthest.entries().empty());
    centers.row(center) = farthest.rows();
    coverage.add(farthest.rows());
  }
}

/// Rows that stand for all rows while centres are chosen, so that a choice costs no pass over the data.
template <Real T>
class SeedingPool {
 public:
  /// `sample` is a priority sample (Duffield, Lund and Thorup, 2007): its keys are the rows' terms of the inertia over
  /// uniform draws. With each term raised to the threshold, sums over it estimate sums over the data.
  explicit SeedingPool(const TopRows<T>& sample) : X_(sample.rows()) {
    require_visible_spread(X_.rows() > 0);
    for (const auto& entry : sample.entries()) {
      squared_.push_back(entry.squared);
      shares_.push_back(std::max(entry.weight * entry.squared, sample.threshold()));
    }
    const double total = inertia();
    require_finite_spread(total);
    std::ranges::for_each(shares_, [&](double& share) { share /= total; });
  }

  /// The inertia, as a share of that when the pool was drawn.
  double inertia() const { return std::reduce(shares_.begin(), shares_.end()); }

  /// Draws `count` rows in proportion to their inertia, and makes a centre of the one that lowers it most.
  Rows<T> choose_center(Index count, Random& random) {
    const Index size = X_.rows();
    const Scratch<double> running(size);
    std::partial_sum(shares_.begin(), shares_.end(), running.data());
    std::vector<Index> candidates(count);
    RowMatrix<T> centers(count, X_.cols());
    for (Index c = 0; c < count; ++c) {
      const double place = (1 - random.uniform()) * running[size - 1];
      candidates[c] = std::ranges::lower_bound(running.span(), place) - running.span().begin();
      centers.row(c) = X_.row(candidates[c]);
    }
    const Index best = measure(centers);
    for (Index i = 0; i < size; ++i) {
      const T squared = distances_[(i / chunk_rows * count + best) * chunk_rows + i % chunk_rows];
      if (squared < squared_[i]) {
        shares_[i] *= squared / squared_[i];
        squared_[i] = squared;
      }
    }
    return {row_of(X_, candidates[best]).data(), 1, X_.cols()};
  }

 private:
  /// Fills `distances_`, and returns the candidate that leaves the least inertia.
  Index measure(const RowMatrix<T>& candidates) {
    using Chunk = Eigen::Array<T, 1, chunk_rows>;
    const Index size = X_.rows();
    const Index chunks = divide_up(size, chunk_rows);
    distances_.resize(chunks * candidates.rows() * chunk_rows, 0);
    RowMatrix<T> left(chunks, candidates.rows());
    parallel_for(chunks, [&](Index chunk) {
      const Index first = chunk * chunk_rows;
      const Index count = std::min(chunk_rows, size - first);
      T* distances = &distances_[first * candidates.rows()];
      for_each_chunk(first, count, [&](std::span<const Index> rows) {
        dispatch([&](auto target) { fill_center_distances(target, X_, rows, all_rows(candidates), distances); });
      });
      Chunk squared = Chunk::Zero();
      Chunk weights = Chunk::Zero();
      for (Index i = 0; i < count; ++i) {
        squared(i) = squared_[first + i];
        weights(i) = static_cast<T>(shares_[first + i]) / std::max(squared(i), std::numeric_limits<T>::min());
      }
      for (Index c = 0; c < candidates.rows(); ++c) {
        left(chunk, c) = (weights * squared.min(Chunk::Map(distances + c * chunk_rows))).sum();
      }
    });
    Index best = 0;
    left.template cast<double>().colwise().sum().minCoeff(&best);
    return best;
  }

  Rows<T> X_;
  std::vector<T> squared_;      ///< To the nearest centre.
  std::vector<double> shares_;  ///< Of the inertia when the pool was drawn.
  Buffer<T> distances_;         ///< Chunk after chunk, and in each chunk candidate after candidate.
};

/// A number in (0, 1] that looks random, and depends on the seed and the row alone: SplitMix64's output at that place.
inline double uniform_for_row(std::uint64_t seed, Index row) {
  std::uint64_t bits = seed + static_cast<std::uint64_t>(row) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11) + 1) * 0x1p-53;
}

/// Greedy k-means++: each centre is the best of several rows drawn in proportion to their inertia. It is a run in the
/// sense of `run_together`.
///
/// One pass draws the first centre, and each later one a pool. That is drawn afresh whenever the inertia has fallen to
/// a quarter, so a small, far cluster enters it as soon as it matters.
template <Real T>
class KMeansStart {
 public:
  KMeansStart(const TrainingStream<T>& data, Index k, std::uint64_t seed)
      : data_(data), k_(k), random_(seed), pass_seed_(random_.bits()), coverage_(data), sample_(1, data.features()) {}

  Rows<T> centers() const { return coverage_.centers(); }
  bool done() const { return centers().rows() == k_; }

  void add(const TrainingSet<T>& part, Index first) {
    const std::span<const T> distances = centers().rows() > 0 ? coverage_.measure(part) : std::span<const T>();
    sample_.offer(part, [&](Index row) {
      const double weight = part.weight(row);
      const T squared = distances.empty() ? 1 : distances[row];
      return typename TopRows<T>::Entry{weight * squared / uniform_for_row(pass_seed_, first + row), weight, squared};
    });
  }

  void end_pass() {
    const Index pool_size = std::max<Index>(1024, 32 * k_);
    sample_.finish(data_.team());
    if (centers().rows() == 0) {
      coverage_.add(sample_.rows());
    } else {
      // Where the pool is a small part of the data, more candidates cost little, and miss fewer clusters.
      const auto usual = static_cast<Index>(2 + std::log(static_cast<double>(k_)));
      const Index candidates = round_up(std::clamp<Index>(4 * data_.rows() / pool_size, usual, 24), 6);
      for (SeedingPool<T> pool(sample_); !done() && pool.inertia() > 0.25;) {
        data_.monitor.check_stop();
        coverage_.add(pool.choose_center(candidates, random_));
      }
    }
    sample_ = {pool_size, data_.features()};
    pass_seed_ = random_.bits();
  }

 private:
  const TrainingStream<T>& data_;
  Index k_;
  Random random_;
  std::uint64_t pass_seed_;
  Coverage<T> coverage_;
  TopRows<T> sample_;
};

}  // namespace discern::detail
