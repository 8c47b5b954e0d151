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
#include <limits>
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
    data.ignoring_labels().for_each_part([&](const TrainingSet<T>& part, Index /*first*/) {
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
///
/// All members of a team have the pool, and each measures some of its chunks. Every number comes from one member, so
/// the choices do not depend on the team.
template <Real T>
class SeedingPool {
 public:
  /// `sample` is a priority sample (Duffield, Lund and Thorup, 2007): its keys are the rows' terms of the inertia over
  /// uniform draws. With each term raised to the threshold, sums over it estimate sums over the data.
  SeedingPool(const TopRows<T>& sample, const Team& team)
      : team_(team),
        X_(sample.rows()),
        squared_(Chunks::Zero(divide_up(X_.rows(), chunk_rows), chunk_rows)),
        weights_(squared_),
        first_(squared_.rows() * team.rank() / team.size()),
        end_(squared_.rows() * (team.rank() + 1) / team.size()) {
    require_visible_spread(X_.rows() > 0);
    const auto term_of = [&](const auto& entry) { return std::max(entry.weight * entry.squared, sample.threshold()); };
    double total = 0;
    for (const auto& entry : sample.entries()) {
      total += term_of(entry);
    }
    require_finite_spread(total);
    for (Index i = 0; i < X_.rows(); ++i) {
      const auto& entry = sample.entries()[i];
      squared_(i) = entry.squared;
      weights_(i) = static_cast<T>(term_of(entry) / total) / std::max(entry.squared, std::numeric_limits<T>::min());
    }
    inertias_ = (weights_ * squared_).rowwise().sum();
  }

  /// As a share of that when the pool was drawn.
  T inertia() const { return inertias_.sum(); }

  /// Draws `count` rows in proportion to their inertia, and makes a centre of the one that lowers it most.
  Rows<T> choose_center(Index count, Random& random) {
    Vector<Index> drawn(count);
    for (Index c = 0; c < count; ++c) {
      const Index chunk = draw(inertias_, random.uniform());
      const double within = random.uniform();
      drawn(c) = chunk >= first_ && chunk < end_
                     ? chunk * chunk_rows + draw(weights_.row(chunk) * squared_.row(chunk), within)
                     : 0;
    }
    team_.merge(drawn);
    RowMatrix<T> candidates(count, X_.cols());
    for (Index c = 0; c < count; ++c) {
      candidates.row(c) = X_.row(drawn(c));
    }
    RowMatrix<T> left = measure(candidates);
    team_.merge(left);
    Index best = 0;
    left.template cast<double>().colwise().sum().minCoeff(&best);
    inertias_ = left.col(best);
    for (Index chunk = first_; chunk < end_; ++chunk) {
      squared_.row(chunk) = squared_.row(chunk).min(distances_.row((chunk - first_) * count + best));
    }
    return {row_of(X_, drawn(best)).data(), 1, X_.cols()};
  }

 private:
  using Chunks = Eigen::Array<T, Eigen::Dynamic, chunk_rows, Eigen::RowMajor>;

  /// The position at which the running sum of `terms` passes a share of the whole.
  static Index draw(const auto& terms, double share) {
    Index position = 0;
    for (double rest = share * terms.sum(); position + 1 < terms.size() && (rest -= terms(position)) >= 0;) {
      ++position;
    }
    while (position > 0 && terms(position) == 0) {  // Rounding may carry it past the last term that counts.
      --position;
    }
    return position;
  }

  /// Fills `distances_`, and returns the inertia that each candidate leaves in each chunk: 0 in others' chunks.
  RowMatrix<T> measure(const RowMatrix<T>& candidates) {
    const Index count = candidates.rows();
    if (distances_.rows() != (end_ - first_) * count) {
      distances_.setZero((end_ - first_) * count, chunk_rows);
    }
    RowMatrix<T> left = RowMatrix<T>::Zero(squared_.rows(), count);
    parallel_for(end_ - first_, chunk_rows * (count + 4) * (X_.cols() + 8), [&](Index own) {
      const Index chunk = first_ + own;
      const Index first = chunk * chunk_rows;
      for_each_chunk(first, std::min(chunk_rows, X_.rows() - first), [&](std::span<const Index> rows) {
        dispatch([&](auto target) {
          fill_center_distances(target, X_, rows, all_rows(candidates), &distances_(own * count, 0));
        });
      });
      for (Index c = 0; c < count; ++c) {
        left(chunk, c) = (weights_.row(chunk) * squared_.row(chunk).min(distances_.row(own * count + c))).sum();
      }
    });
    return left;
  }

  const Team& team_;
  Rows<T> X_;
  Chunks squared_;  ///< To the nearest centre. Only this member's chunks are kept up to date.
  Chunks weights_;  ///< What turns those into shares of the inertia when the pool was drawn.
  Index first_;     ///< This member's chunks.
  Index end_;
  Vector<T> inertias_;  ///< Of each chunk.
  Chunks distances_;    ///< Chunk after chunk, and in each chunk candidate after candidate.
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
      SeedingPool<T> pool(sample_, data_.team());
      do {
        data_.monitor.check_stop();
        coverage_.add(pool.choose_center(candidates, random_));
      } while (!done() && pool.inertia() > 0.25);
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
