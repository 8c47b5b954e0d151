#pragma once

#include <algorithm>
#include <discern/core/fit.hpp>
#include <discern/core/team.hpp>
#include <discern/evaluation/shared_neighbors.hpp>
#include <discern/evaluation/shared_steps.hpp>
#include <discern/evaluation/shared_svm.hpp>
#include <discern/evaluation/trials.hpp>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace discern {

/// A trainer of a grid that threw an `Error`.
struct GridFailure {
  Index trainer;        ///< Its position in the grid.
  std::string message;  ///< From the first fold on which it failed.
};

template <class M>
struct GridSearch {
  std::vector<double> scores;                  ///< Each trainer's mean over the folds, or NaN if it failed.
  std::vector<double> deviations;              ///< The standard deviation over the folds.
  Index best;                                  ///< The first trainer with the best score.
  M model;                                     ///< The best trainer, fitted on all rows.
  std::vector<typename M::Label> predictions;  ///< The best trainer's label for each row while that was held out.
  std::vector<GridFailure> failures;
};

namespace detail {

struct GridRanking {
  std::vector<double> scores;
  std::vector<double> deviations;
  Index best = -1;
  std::vector<GridFailure> failures;
};

template <class = void>
GridRanking rank_trainers(const Scoreboard<>& board, Index trainers, Measure measure) {
  // Equal means differ by their rounding if the folds' scores come in another order.
  constexpr double rounding = 1e-12;
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  const double sign = larger_is_better(measure) ? 1 : -1;
  GridRanking ranking{std::vector(trainers, none), std::vector(trainers, none), -1, {}};
  for (Index trainer = 0; trainer < trainers; ++trainer) {
    if (const std::optional<std::string> failure = board.failure(trainer)) {
      ranking.failures.push_back({trainer, *failure});
      continue;
    }
    std::tie(ranking.scores[trainer], ranking.deviations[trainer]) = mean_and_deviation(board.scores(trainer));
    if (ranking.best < 0 || sign * (ranking.scores[trainer] - ranking.scores[ranking.best]) > rounding) {
      ranking.best = trainer;
    }
  }
  if (ranking.best < 0) {
    fail("grid_search: every trainer failed. The first: ", ranking.failures[0].message);
  }
  return ranking;
}

/// The entry point for MPI: `grid_search` by a team whose members all pass the same arguments. They share out the
/// folds' fits, and each ends with the result that it would have had alone.
template <class T, SampleMatrix Input, Labels List>
auto grid_search_by(const Team& team, const std::vector<T>& grid, const Input& X, const List& y,
                    const CrossValidationOptions& options) {
  require(!grid.empty(), "grid_search: the grid has no trainers");
  const T& strictest = *std::ranges::min_element(grid, {}, [](const T& trainer) { return takes_missing(trainer); });
  const auto [classes, data] = rows_to_validate(strictest, X, y, options);
  const Validation<> validation(data.y, data.classes, options);
  Candidates<T> candidates;
  for (const T& trainer : grid) {
    candidates.push_back({std::ssize(candidates), &trainer});
  }

  Scoreboard<> board(std::ssize(grid), options.folds);
  data.monitor.update(board.progress());
  SharedWork<T>::run(candidates, Trials(data, validation, board, {team.rank(), team.size()}));
  board.collect(team);
  data.monitor.update(board.progress());

  GridRanking ranking = rank_trainers(board, std::ssize(grid), options.measure);
  auto predictions = pick(classes, validation.predictions(board.winners(ranking.best, team)));
  auto model = fit(grid[ranking.best], X, y, {options.weights, options.progress, options.stop});
  return GridSearch<decltype(model)>{
      std::move(ranking.scores), std::move(ranking.deviations), ranking.best,
      std::move(model),          std::move(predictions),        std::move(ranking.failures)};
}

}  // namespace detail

/// Cross-validates each trainer of `grid` on the same folds, in parallel, and fits the best on all rows.
///
/// A trainer that throws an `Error` is listed in `failures`, and the search goes on. It throws if all do.
template <class T, SampleMatrix Input, Labels List>
  requires Trainer<T, detail::ScalarOf<Input>, detail::SamplesOf<Input>> && (!PartialLabels<List>)
[[nodiscard]] auto grid_search(const std::vector<T>& grid, const Input& X, const List& y,
                               const CrossValidationOptions& options = {}) {
  return detail::grid_search_by(Team{}, grid, X, y, options);
}

}  // namespace discern
