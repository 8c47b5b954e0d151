#pragma once

#include <algorithm>
#include <bit>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/row_source.hpp>
#include <discern/simd/moment_sum.hpp>
#include <discern/simd/scatter.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// Numbers each row's group from 0, or puts all rows in group 0 if there is no list.
struct ClassOf {
  std::span<const int> numbers;
  Index operator()(Index row) const { return numbers.empty() ? 0 : numbers[row]; }
};

/// Sums of differences from a row of each class, which keep the digits of data that lies far from the origin.
template <Real T>
struct ShiftedSums {
  Vector<T> weights;
  RowMatrix<T> first;
  RowMatrix<T> second;
  Vector<T> counts{};  ///< Of the rows of positive weight, for those who keep it.

  ShiftedSums& operator+=(const ShiftedSums& other) {
    weights += other.weights;
    counts += other.counts;
    first += other.first;
    second += other.second;
    return *this;
  }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/simd/moments.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {
namespace detail {

/// Each group must have a row of positive weight.
template <Real Scalar>
Moments means_and_variances(const TrainingSet<Scalar>& data, Index groups, ClassOf group_of, bool variances) {
  using Double = Precise<Scalar>;
  const Index features = data.features();
  RowMatrix<Double> shifts(groups, features);
  std::vector<bool> seen(groups);
  for (Index row = 0, missing = groups; missing > 0 && row < data.rows(); ++row) {
    if (data.weight(row) > 0 && !seen[group_of(row)]) {
      seen[group_of(row)] = true;
      --missing;
      data.X.copy_rows(row, 1, &shifts(group_of(row), 0));
    }
  }
  const ShiftedSums<Double> zero{Vector<Double>::Zero(groups), RowMatrix<Double>::Zero(groups, features),
                                 RowMatrix<Double>::Zero(variances ? groups : 0, features),
                                 Vector<Double>::Zero(groups)};
  const auto add = [&](ShiftedSums<Double>& sums, const Batch<Scalar>& batch) {
    dispatch([&](auto target) { add_shifted_rows(target, batch, group_of, shifts.data(), sums); });
  };
  ShiftedSums<Double> sums = sum_over_rows(data, zero, add, std::max<Index>(1024, 32 * groups));
  sums.first.array().colwise() /= sums.weights.array();
  if (variances) {
    for (Index i = 0; i < sums.first.size(); ++i) {
      require(sums.first(i) == 0 || sums.second(i) > 0, "the spread of column ", i % features,
              " underflows: scale it up");
    }
    sums.second = (sums.second.array().colwise() / sums.weights.array() - sums.first.array().square()).max(0.0);
  }
  require(sums.first.allFinite() && sums.second.allFinite(), "the spread of the data overflows: scale it down");
  return {std::move(sums.weights), shifts + sums.first, std::move(sums.second), {}, std::move(sums.counts)};
}

/// The variances around the groups' means, over all groups.
template <Real T>
RowVector<T> pooled_variances(const BasicMoments<T>& moments) {
  RowVector<T> pooled = RowVector<T>::Zero(moments.variances.cols());
  const double total = moments.weights.sum();
  for (Index group = 0; group < moments.weights.size(); ++group) {
    for (Index j = 0; j < pooled.size(); ++j) {
      pooled(j) += moments.weights(group) / total * moments.variances(group, j);
    }
  }
  return pooled;
}

/// How far each group's mean of feature j lies from the mean of all: exactly 0 if the means are equal.
template <Real T>
std::vector<double> mean_offsets(const BasicMoments<T>& moments, Index j) {
  const double total = moments.weights.sum();
  std::vector<double> offsets(moments.weights.size());
  double mean = 0;
  for (Index group = 0; group < std::ssize(offsets); ++group) {
    offsets[group] = moments.means(group, j) - moments.means(0, j);
    mean += moments.weights(group) / total * offsets[group];
  }
  for (double& offset : offsets) {
    offset -= mean;
  }
  return offsets;
}

/// The variance of feature j between the groups.
template <Real T>
double variance_of_means(const BasicMoments<T>& moments, Index j) {
  const double total = moments.weights.sum();
  double variance = 0;
  for (Index group = 0; const double offset : mean_offsets(moments, j)) {
    variance += moments.weights(group++) / total * offset * offset;
  }
  return variance;
}

/// The covariance of the listed rows, each around its group's mean.
template <Real Scalar>
Eigen::MatrixXd covariance_of(const TrainingSet<Scalar>& data, std::span<const Index> rows,
                              const Standardizers<Scalar>& units, ClassOf group_of, double total_weight) {
  using Sums = Scatter<Precise<Scalar>>;
  const Index features = data.features();
  const Index blocks = divide_up(std::ssize(rows), Sums::block_rows);
  const auto parts = static_cast<Index>(std::bit_floor(std::clamp<std::size_t>(rows.size() / 3000, 1, 16)));
  // Rows that the cache holds need no copy. For others, copying is the fastest way to fetch them.
  const bool in_place = data.X.is_contiguous() && data.rows() * features <= Index{1} << 18;
  const Scalar* values = data.X.matrix().data();
  const auto sum_part = [&](Index part) {
    Sums scatter(features);
    const ScratchRows<Scalar> gathered(in_place ? 0 : Sums::block_rows, features);
    const Scratch<WeightedRow<Scalar>> block(Sums::block_rows);
    for (Index number = blocks * part / parts; number < blocks * (part + 1) / parts; ++number) {
      data.monitor.check_stop();
      const Index first = number * Sums::block_rows;
      const auto members = rows.subspan(first, std::min(Sums::block_rows, std::ssize(rows) - first));
      if (!in_place) {
        data.X.gather_rows(members, gathered.data());
      }
      for (Index i = 0; i < std::ssize(members); ++i) {
        block[i] = {in_place ? values + members[i] * features : gathered.row(i), static_cast<int>(group_of(members[i])),
                    static_cast<Scalar>(data.weight(members[i]) / total_weight)};
      }
      scatter.add(block.data(), std::ssize(members), units);
    }
    return scatter;
  };
  Sums total(features);
  parallel_reduce(parts, sum_part, [&](const Sums& scatter) { total += scatter; });
  return total.covariance(units.deviations(group_of(rows[0])));
}

/// Adds the skews and kurtoses to moments that have the rest.
template <Real Scalar, Real Double>
void measure_tails(const TrainingSet<Scalar>& data, ClassOf group_of, BasicMoments<Double>& moments) {
  const Index groups = moments.weights.size();
  const Index features = data.features();
  const RowMatrix<Double> scales = inverse_roots(moments.variances);
  const auto add = [&](RowMatrix<Double>& sums, const Batch<Scalar>& batch) {
    dispatch([&](auto target) {
      add_higher_powers(target, batch, group_of, moments, scales.data(), sums.data(), &sums(groups, 0));
    });
  };
  const RowMatrix<Double> zero = RowMatrix<Double>::Zero(2 * groups, features);
  const RowMatrix<Double> sums = sum_over_rows(data, zero, add, std::max<Index>(1024, 32 * groups));
  moments.skews = sums.topRows(groups);
  moments.kurtoses = sums.bottomRows(groups);
}

template <Real Scalar>
Moments group_moments(const TrainingSet<Scalar>& data, Index groups, ClassOf group_of, Spread spread) {
  BasicMoments<Precise<Scalar>> moments = means_and_variances(data, groups, group_of, spread != Spread::none);
  if (spread == Spread::none || spread == Spread::diagonal) {
    return moments;
  }
  if (spread == Spread::tails) {
    measure_tails(data, group_of, moments);
  }
  const bool pooled = spread == Spread::pooled;
  std::vector<std::vector<Index>> members(pooled ? 1 : groups);
  for (Index group = 0; group < std::ssize(members); ++group) {
    members[group].reserve(pooled ? data.rows() : static_cast<Index>(moments.counts(group)));
  }
  for (Index row = 0; row < data.rows(); ++row) {
    if (data.weight(row) > 0) {
      members[pooled ? 0 : group_of(row)].push_back(row);
    }
  }
  const Standardizers<Scalar> units(
      moments.means, pooled ? inverse_roots(pooled_variances(moments)) : inverse_roots(moments.variances));
  moments.covariances.resize(members.size());
  const Index row_work = (data.features() + 16) * (data.features() + 16) / 2;
  parallel_for(std::ssize(members), data.rows() / std::ssize(members) * row_work, [&](Index group) {
    const double weight = pooled ? moments.weights.sum() : moments.weights(group);
    moments.covariances[group] = covariance_of(data, members[group], units, group_of, weight);
  });
  return moments;
}

/// Moments, and the class of each of their groups.
template <Real Scalar>
using PartMoments = std::pair<BasicMoments<Precise<Scalar>>, std::vector<int>>;

/// The moments of some rows, with a group for each class or one for all. A class without rows is left out.
template <Real Scalar>
PartMoments<Scalar> moments_of_part(const TrainingSet<Scalar>& part, bool by_class, Spread spread) {
  if (!by_class || part.y.empty()) {
    return {group_moments(part, 1, ClassOf{}, spread), {0}};
  }
  std::vector<int> groups(part.classes);  // At first 1 for a class with rows, and then its number among those.
  for (const int label : part.y) {
    groups[label] = 1;
  }
  std::vector<int> present;
  for (int label = 0; label < part.classes; ++label) {
    if (std::exchange(groups[label], static_cast<int>(present.size())) == 1) {
      present.push_back(label);
    }
  }
  const std::vector<int> numbers = pick(groups, part.y);
  return {group_moments(part, std::ssize(present), ClassOf{numbers}, spread), std::move(present)};
}

/// The moments of a stream are those of its parts, joined.
template <Real Scalar>
Moments joined_moments(const TrainingStream<Scalar>& data, bool by_class, Spread spread) {
  MomentSum<Precise<Scalar>> sum(data.features(), spread);
  const std::vector<int> order = data.discover_classes([&](const TrainingSet<Scalar>& part, Index /*first*/) {
    // Narrow rows are cut into slices, each of which makes all its passes on one thread and in its cache.
    const Index slice_rows = part.features() <= 32 ? std::max(4096, 256 * part.classes) : part.rows();
    const Index slices = std::max<Index>(1, part.rows() / slice_rows);
    const auto of_slice = [&](Index i) {
      const TrainingSet<Scalar> slice = part.slice(part.rows() * i / slices, part.rows() * (i + 1) / slices);
      return slice.total_weight() > 0 ? moments_of_part(slice, by_class, spread) : PartMoments<Scalar>{};
    };
    parallel_reduce(slices, of_slice, [&](const auto& found) { sum.add(found.first, found.second); });
  });
  data.team().merge(sum);
  return std::move(sum).of(by_class && !order.empty() ? order : std::vector{0});
}

}  // namespace detail

/// The moments of each class, summed in double around a shift. O(n d), or O(n d^2) with covariances. A stream is read
/// once.
template <Real Scalar>
Moments class_moments(const TrainingSet<Scalar>& data, Spread spread) {
  return detail::group_moments(data, std::max(data.classes, 1), detail::ClassOf{data.y}, spread);
}
template <Real Scalar>
Moments class_moments(const TrainingStream<Scalar>& data, Spread spread) {
  return detail::joined_moments(data, true, spread);
}

/// The moments of all rows, as one class.
template <Real Scalar>
Moments overall_moments(const TrainingSet<Scalar>& data, Spread spread) {
  return detail::group_moments(data, 1, detail::ClassOf{}, spread);
}
template <Real Scalar>
Moments overall_moments(const TrainingStream<Scalar>& data, Spread spread) {
  return detail::joined_moments(data, false, spread);
}

}  // namespace discern
