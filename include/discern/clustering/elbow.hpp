#pragma once

#include <algorithm>
#include <discern/clustering/k_means.hpp>
#include <discern/clustering/separation.hpp>
#include <discern/core/fit.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace discern {

/// The curve of inertia against k, and its knee.
template <Real T>
struct Elbow {
  Index k;                       ///< The knee. One blob gives 1.
  std::vector<double> inertias;  ///< For k = 1, 2 and so on. It never rises.
  KMeansModel<T> model;          ///< The clustering at the knee.
};

namespace detail {

/// The clustering with one more centre than `before`, and no more inertia.
template <Real T>
KMeansModel<T> with_one_more_center(KMeans options, const TrainingSet<T>& data, const KMeansModel<T>& before) {
  options.k = before.centers().rows() + 1;
  KMeansModel<T> fresh = options.learn(data);
  if (fresh.inertia() <= before.inertia()) {
    return fresh;
  }
  RowMatrix<T> start(options.k, data.features());
  start << before.centers(), before.centers().row(0);  // The repeated centre gets no rows, and is refilled.
  options.start = start;
  return options.learn(data);
}

/// Whether each centre up to the k-th gains over twice as much as any later one. One later gain alone may be luck.
inline bool bends_at(const std::vector<double>& inertias, Index k) {
  double least_before = infinity<double>;
  double most_after = 0;
  for (Index center = 2; center <= std::ssize(inertias); ++center) {
    const double gain = inertias[center - 2] - inertias[center - 1];
    if (center <= k) {
      least_before = std::min(least_before, gain);
    } else {
      most_after = std::max(most_after, gain);
    }
  }
  return k + 1 < std::ssize(inertias) && least_before > 2 * most_after;
}

template <Real T>
Elbow<T> find_elbow(KMeans options, const TrainingSet<T>& given, Index max_k) {
  TrainingSet<T> data = with_contiguous_rows(given);
  data.monitor = given.monitor.silent();
  const Index last = count_distinct_rows(data, max_k);
  options.k = 1;
  KMeansModel<T> model = options.learn(data);
  Elbow<T> found{1, {model.inertia()}, model};
  std::vector<std::pair<Index, KMeansModel<T>>> doubtful;  // Beyond the last k that is clear.
  for (Index k = 2; k <= last; ++k) {
    given.monitor.update({.stage = "values of k", .done = k - 1, .total = last});
    model = with_one_more_center(options, data, model);
    found.inertias.push_back(model.inertia());
    const Apart apart = Separation<T>(data, model.centers(), model.assignments(), model.inertia()).verdict();
    if (apart == Apart::clearly) {
      std::tie(found.k, found.model) = std::tie(k, model);
      doubtful.clear();
    } else if (apart == Apart::perhaps) {
      doubtful.emplace_back(k, model);
    }
  }
  for (const auto& candidate : doubtful) {
    if (bends_at(found.inertias, candidate.first)) {
      std::tie(found.k, found.model) = candidate;
    }
  }
  return found;
}

}  // namespace detail

/// Runs k-means for each k up to `max_k`, or up to the number of distinct rows, and finds the knee of the curve.
///
/// The curve falls steeply while new centres part groups, and slowly once they only cut blobs. The knee is the last k
/// at which every two clusters are clearly apart, or else narrowly apart while the slope at least halves. The `k` of
/// `options` is not used.
template <SampleMatrix Input>
[[nodiscard]] Elbow<detail::ScalarOf<Input>> elbow(const KMeans& options, const Input& X, Index max_k = 10,
                                                   const FitOptions& fit_options = {}) {
  detail::require(max_k >= 1, "elbow: max_k = ", max_k, ", but it must be at least 1");
  detail::require(options.start.size() == 0, "elbow: a start fits only one k, so leave it out");
  const auto data = detail::checked_training_set(detail::SamplesOf<Input>(X), fit_options);
  return detail::with_progress(data.monitor, [&] { return detail::find_elbow(options, data, max_k); });
}

}  // namespace discern
