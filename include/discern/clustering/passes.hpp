#pragma once

#include <algorithm>
#include <discern/core/row_source.hpp>
#include <set>
#include <utility>
#include <vector>

/// \file
/// How the clusterings see their rows. They are written for a `TrainingStream` of contiguous parts, of which a set in
/// memory is the simplest case, so they are compiled once for each scalar.

namespace discern::detail {

template <Real T>
TrainingStream<T> contiguous_stream(const TrainingSet<T>& data) {
  return {with_contiguous_rows(data), 0, {.rows = data.rows()}, Team()};
}
template <Real T>
TrainingStream<T> contiguous_stream(const TrainingStream<T>& data) {
  return data.with_features(data.features(), [](const TrainingSet<T>& part) { return with_contiguous_rows(part).X; });
}

/// The rows of a contiguous part.
template <Real T>
Rows<T> all_rows(const TrainingSet<T>& part) {
  return {part.X.matrix().data(), part.rows(), part.features()};
}

/// Reads the rows until all runs are `done()`. In a pass, each that is not gets `add(part, first)` for every part of
/// this process, and then `end_pass()`, where it may talk to the team.
template <Real T, class Run>
void run_together(const TrainingStream<T>& data, std::vector<Run>& runs) {
  while (!std::ranges::all_of(runs, &Run::done)) {
    data.ignoring_labels().for_each_part([&](const TrainingSet<T>& part, Index first) {
      for (Run& run : runs) {
        if (!run.done()) {
          run.add(part, first);
        }
      }
    });
    for (Run& run : runs) {
      if (!run.done()) {
        run.end_pass();
      }
    }
  }
}

/// Objectives closer than this, relatively, count as equal, so that no choice depends on the order of a sum.
inline constexpr double objective_rounding = 1e-11;

/// The different rows of positive weight, counted no further than `enough`.
template <RowSource Data, class T = typename Data::Scalar>
Index count_distinct_rows(const Data& data, Index enough) {
  std::set<std::vector<T>> distinct;
  std::vector<T> values(data.features());
  data.ignoring_labels().for_each_part([&](const TrainingSet<T>& part, Index /*first*/) {
    for (Index row = 0; row < part.rows() && std::ssize(distinct) < enough; ++row) {
      if (part.weight(row) > 0) {
        part.X.copy_rows(row, 1, values.data());
        distinct.insert(values);
      }
    }
  });
  // The rows themselves travel only if no member has enough of its own.
  if (std::ranges::max(data.team().gather(Index{std::ssize(distinct)})) >= enough) {
    return enough;
  }
  for (const auto& theirs : data.team().gather(std::vector<std::vector<T>>(distinct.begin(), distinct.end()))) {
    distinct.insert(theirs.begin(), theirs.end());
  }
  return std::min<Index>(std::ssize(distinct), enough);
}

}  // namespace discern::detail
