#pragma once

#include <algorithm>
#include <cmath>
#include <discern/clustering/center_distances.hpp>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/random.hpp>
#include <discern/core/training_set.hpp>
#include <numeric>
#include <set>
#include <span>
#include <vector>

/// \file
/// Where centres begin: greedy k-means++ (Arthur and Vassilvitskii, 2007), and the refill of empty clusters.
///
/// The training sets here and in lloyd.hpp are contiguous.

namespace discern::detail {

template <Real T>
Rows<T> all_rows(const TrainingSet<T>& data) {
  return {data.X.matrix().data(), data.rows(), data.features()};
}

/// The different rows of positive weight, counted no further than `enough`.
template <Real T>
Index count_distinct_rows(const TrainingSet<T>& data, Index enough) {
  const auto precedes = [&](Index a, Index b) {
    Index j = 0;
    while (j + 1 < data.features() && data.X(a, j) == data.X(b, j)) {
      ++j;
    }
    return data.X(a, j) < data.X(b, j);
  };
  std::set<Index, decltype(precedes)> distinct(precedes);
  for (Index row = 0; row < data.rows() && std::ssize(distinct) < enough; ++row) {
    if (data.weight(row) > 0) {
      distinct.insert(row);
    }
  }
  return std::ssize(distinct);
}

inline void require_finite_spread(double sum_of_squares) {
  require(std::isfinite(sum_of_squares), "KMeans: the squared distances overflow: scale the data down");
}

inline void require_visible_spread(double sum_of_squares) {
  require(sum_of_squares > 0, "KMeans: the squared distances between different rows round to 0: scale the data up");
}

/// Each row's squared distance to the nearest of the centres added so far, or 0 if its weight is 0.
template <Real T>
class Coverage {
 public:
  explicit Coverage(const TrainingSet<T>& data) : data_(data), squared_(data.rows()) {
    for (Index row = 0; row < data.rows(); ++row) {
      squared_[row] = data.weight(row) > 0 ? infinity<T> : 0;
    }
  }

  void add(const Rows<T>& centers) {
    parallel_for(divide_up(data_.rows(), block_rows), [&](Index block) {
      data_.monitor.check_stop();
      const Index first = block * block_rows;
      for_each_nearest_center(all_rows(data_), first, std::min(block_rows, data_.rows() - first), centers,
                              [&](Index row, int, T squared) { squared_[row] = std::min(squared_[row], squared); });
    });
  }

  T operator[](Index row) const { return squared_[row]; }
  Index farthest_row() const { return std::ranges::max_element(squared_) - squared_.begin(); }

 private:
  static constexpr Index block_rows = 512;

  const TrainingSet<T>& data_;
  Buffer<T> squared_;
};

/// Moves the listed centres, one after another, onto the row that is farthest from all centres.
template <Real T>
void move_to_farthest_rows(const TrainingSet<T>& data, std::span<const Index> listed, RowMatrix<T>& centers) {
  Coverage<T> coverage(data);
  for (Index i = 0; i < std::ssize(listed); ++i) {
    coverage.add(i == 0 ? all_rows(centers) : middle_rows(centers, listed[i - 1], 1));
    const Index row = coverage.farthest_row();
    require_visible_spread(coverage[row]);
    centers.row(listed[i]) = all_rows(data).row(row);
  }
}

/// Rows that stand for all rows while centres are chosen, so that a choice costs no pass over the data.
template <Real T>
class SeedingPool {
 public:
  /// Takes every row if there are at most `size`. Otherwise it makes `size` evenly spaced draws in proportion to the
  /// rows' shares of the inertia, and weighs each so that sums over the pool estimate sums over the data.
  SeedingPool(const TrainingSet<T>& data, const Coverage<T>& coverage, Index size, Random& random)
      : X_(all_rows(data)) {
    double total = 0;
    for (Index row = 0; row < data.rows(); ++row) {
      total += data.weight(row) * coverage[row];
    }
    require_finite_spread(total);
    require_visible_spread(total);
    const double draws_per_mass = static_cast<double>(size);
    double reached = random.uniform();
    double next = 1;
    for (Index row = 0; row < data.rows(); ++row) {
      const double share = data.weight(row) * coverage[row] / total;
      reached += share * draws_per_mass;
      if (data.rows() <= size ? share > 0 : reached >= next) {
        const double draws = std::floor(reached) + 1 - next;
        next += draws;
        rows_.push_back(row);
        squared_.push_back(coverage[row]);
        shares_.push_back(data.rows() <= size ? share : draws / draws_per_mass);
      }
    }
  }

  /// The inertia, as a share of that when the pool was drawn.
  double inertia() const { return std::reduce(shares_.begin(), shares_.end()); }

  /// Draws `count` rows in proportion to their inertia, and makes a centre of the one that lowers it most.
  Index choose_center(Index count, Random& random) {
    const Index size = std::ssize(rows_);
    const Scratch<double> running(size);
    std::partial_sum(shares_.begin(), shares_.end(), running.data());
    std::vector<Index> candidates(count);
    RowMatrix<T> centers(count, X_.cols());
    for (Index c = 0; c < count; ++c) {
      const double place = (1 - random.uniform()) * running[size - 1];
      candidates[c] = rows_[std::ranges::lower_bound(running.span(), place) - running.span().begin()];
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
    return candidates[best];
  }

 private:
  /// Fills `distances_`, and returns the candidate that leaves the least inertia.
  Index measure(const RowMatrix<T>& candidates) {
    using Chunk = Eigen::Array<T, 1, chunk_rows>;
    const Index size = std::ssize(rows_);
    const Index chunks = divide_up(size, chunk_rows);
    distances_.resize(chunks * candidates.rows() * chunk_rows, 0);
    RowMatrix<T> left(chunks, candidates.rows());
    parallel_for(chunks, [&](Index chunk) {
      const Index first = chunk * chunk_rows;
      const Index count = std::min(chunk_rows, size - first);
      T* distances = &distances_[first * candidates.rows()];
      dispatch([&](auto target) {
        fill_center_distances(target, X_, std::span(rows_).subspan(first, count), all_rows(candidates), distances);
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
  std::vector<Index> rows_;
  std::vector<T> squared_;      ///< To the nearest centre.
  std::vector<double> shares_;  ///< Of the inertia when the pool was drawn.
  Buffer<T> distances_;         ///< Chunk after chunk, and in each chunk candidate after candidate.
};

/// A row, drawn in proportion to its weight.
template <Real T>
Index draw_row(const TrainingSet<T>& data, Random& random) {
  const double place = 1 - random.uniform();
  if (data.weights.empty()) {
    return static_cast<Index>(std::ceil(place * static_cast<double>(data.rows()))) - 1;
  }
  std::vector<double> running(data.rows());
  std::partial_sum(data.weights.begin(), data.weights.end(), running.begin());
  return std::ranges::lower_bound(running, place * running.back()) - running.begin();
}

/// Greedy k-means++: each centre is the best of several rows drawn in proportion to their inertia.
///
/// The pool is drawn afresh whenever the inertia has fallen to a quarter, so a small, far cluster enters it as soon as
/// it matters. Where the pool is a small part of the data, more candidates cost little, and miss fewer clusters.
template <Real T>
RowMatrix<T> draw_k_means_start(const TrainingSet<T>& data, Index k, Random& random) {
  const Index pool_size = std::max<Index>(1024, 32 * k);
  const auto usual_candidates = static_cast<Index>(2 + std::log(static_cast<double>(k)));
  const Index candidates = round_up(std::clamp<Index>(4 * data.rows() / pool_size, usual_candidates, 24), 6);
  RowMatrix<T> centers(k, data.features());
  centers.row(0) = all_rows(data).row(draw_row(data, random));
  Coverage<T> coverage(data);
  for (Index covered = 0, chosen = 1; chosen < k;) {
    coverage.add(middle_rows(centers, covered, chosen - covered));
    covered = chosen;
    SeedingPool<T> pool(data, coverage, pool_size, random);
    for (; chosen < k && pool.inertia() > 0.25; ++chosen) {
      data.monitor.check_stop();
      centers.row(chosen) = all_rows(data).row(pool.choose_center(candidates, random));
    }
  }
  return centers;
}

}  // namespace discern::detail
