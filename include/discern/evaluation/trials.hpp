#pragma once

#include <algorithm>
#include <concepts>
#include <discern/core/parallel.hpp>
#include <discern/evaluation/scoreboard.hpp>
#include <discern/evaluation/validation.hpp>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

/// \file
/// How the fits of a grid search are shared out among threads and processes, and how trainers share work.

namespace discern::detail {

/// A trainer, and its position in the grid.
template <class T>
struct Candidate {
  Index number;
  const T* trainer;
};

template <class T>
using Candidates = std::vector<Candidate<T>>;

/// Whether two steps or policies are known to do the same. Those that cannot be compared are not, unless empty.
template <class T>
bool known_equal([[maybe_unused]] const T& one, [[maybe_unused]] const T& other) {
  if constexpr (std::equality_comparable<T>) {
    return one == other;
  } else if constexpr (SavablePolicy<T>) {
    const auto options = [](const T& policy) {
      Writer out;
      out.put(policy);
      return std::move(out).bytes();
    };
    return options(one) == options(other);
  } else {
    return std::is_empty_v<T>;
  }
}

/// Sorts candidates into families whose trainers are `related`, keeping their order.
template <class T, class Related>
std::vector<Candidates<T>> families_of(const Candidates<T>& candidates, const Related& related) {
  std::vector<Candidates<T>> families;
  for (const Candidate<T>& candidate : candidates) {
    const auto home = std::ranges::find_if(
        families, [&](const Candidates<T>& family) { return related(*family[0].trainer, *candidate.trainer); });
    (home == families.end() ? families.emplace_back() : *home).push_back(candidate);
  }
  return families;
}

/// This process's place among those that have the same jobs to do.
struct Crew {
  Index rank = 0;
  Index size = 1;

  /// The jobs below `count` in which this process takes part, each with its crew. Jobs are dealt out whole while there
  /// is one for everybody, and the rest go to several processes each.
  template <class = void>
  std::vector<std::pair<Index, Crew>> share_of(Index count) const {
    const Index rest = count % size;
    std::vector<std::pair<Index, Crew>> jobs;
    for (Index job = rank; job < count - rest; job += size) {
      jobs.emplace_back(job, Crew{});
    }
    if (rest > 0) {
      jobs.emplace_back(count - rest + rank % rest, Crew{rank / rest, divide_up(size - rank % rest, rest)});
    }
    return jobs;
  }
};

/// Some folds of the data, on which candidates are to be tried. It borrows what it is given.
template <Real Scalar, class Kind>
class Trials {
 public:
  using Data = TrainingSet<Scalar, Kind>;

  Trials(const Data& data, const Validation<>& validation, Scoreboard<>& board, Crew crew)
      : data_(&data), validation_(&validation), board_(&board), folds_(positions(validation.folds())), crew_(crew) {}

  /// The training and the test rows together.
  const Data& data() const { return *data_; }
  Index folds() const { return std::ssize(folds_); }

  /// Calls `work(family, fold)` for each family on each fold. It must `record` or `attempt` all of the family.
  template <class T, class Work>
  void run(const std::vector<Candidates<T>>& families, const Work& work) const {
    share_out(std::ssize(families), false, [&](Index family, const Trials& part) {
      if (part.crew_.rank == 0) {
        part.attempt(families[family], part.folds_[0], [&] { work(families[family], part.only_fold()); });
        data_->monitor.update(board_->progress());
      }
    });
  }

  /// For work in two stages: `prepare(family, fold)` returns new features of all rows in `data()`, and
  /// `proceed(family, trials)` tries the family on that fold of them.
  template <class T, class Prepare, class Proceed>
  void run_in_stages(const std::vector<Candidates<T>>& families, const Prepare& prepare, const Proceed& proceed) const {
    const bool divisible = std::ranges::any_of(families, [](const auto& family) { return family.size() > 1; });
    share_out(std::ssize(families), divisible, [&](Index family, const Trials& part) {
      std::optional<Kind> features;
      part.attempt(families[family], part.folds_[0], [&] { features = prepare(families[family], part.only_fold()); });
      if (features) {
        const Data prepared = data_->with_features(*std::move(features));
        Trials next = part;
        next.data_ = &prepared;
        proceed(families[family], next);
      }
    });
  }

  void record(Index candidate, const Fold<Scalar, Kind>& fold, const Answers& answers) const {
    board_->record(candidate, fold.number, validation_->judge(fold, answers));
  }

  /// Runs `work`, and returns whether it ended well. An `Error` is the failure of the candidates that have no result.
  template <class T>
  bool attempt(const Candidates<T>& candidates, Index fold, FunctionRef<void()> work) const {
    try {
      work();
      return true;
    } catch (const Error& error) {
      data_->monitor.check_stop();
      for (const Candidate<T>& candidate : candidates) {
        board_->record_failure(candidate.number, fold, error.what());
      }
      return false;
    }
  }

 private:
  Fold<Scalar, Kind> only_fold() const { return validation_->fold(*data_, folds_[0]); }

  /// Calls `job(family, part)` for this process's share of all families and folds, where `part` has one fold.
  void share_out(Index families, bool divisible, FunctionRef<void(Index, const Trials&)> job) const {
    const auto jobs = crew_.share_of(families * folds());
    const auto start = [&](Index i) {
      data_->monitor.check_stop();
      Trials part = *this;
      part.folds_ = {folds_[jobs[i].first % folds()]};
      part.crew_ = jobs[i].second;
      job(jobs[i].first / folds(), part);
    };
    const Index side_by_side = count_side_by_side(std::ssize(jobs), divisible);
    parallel_for(side_by_side, start);
    for (Index i = side_by_side; i < std::ssize(jobs); ++i) {
      start(i);
    }
  }

  /// How many jobs get a thread each. The others, too few to fill the threads, take turns and have all threads inside
  /// them. So do all jobs if a copy of the data for each thread would be large, and large jobs that are `divisible`
  /// into smaller ones, which share what memory they need.
  Index count_side_by_side(Index jobs, bool divisible) const {
    constexpr Index most_bytes = Index{1} << 29;
    constexpr Index rows_for_threads = 2048;
    const Index threads = thread_count();
    const bool large = data_->rows() >= rows_for_threads;
    if ((large && divisible) || stored_values() * Index{sizeof(Scalar)} > most_bytes / threads) {
      return 0;
    }
    const Index rest = jobs % threads;
    const bool fill_threads = jobs >= 8 * threads || 2 * rest > threads;
    return fill_threads || (!divisible && !large) ? jobs : jobs - rest;
  }

  Index stored_values() const {
    if constexpr (requires { data_->X.all().entries(); }) {
      return data_->X.all().entries();
    } else {
      return data_->rows() * data_->features();
    }
  }

  const Data* data_;
  const Validation<>* validation_;
  Scoreboard<>* board_;
  std::vector<Index> folds_;
  Crew crew_;
};

/// Fits and tests each candidate by itself.
template <class T, Real Scalar, class Kind>
void try_separately(const Candidates<T>& candidates, const Trials<Scalar, Kind>& trials) {
  std::vector<Candidates<T>> singles;
  singles.reserve(candidates.size());
  for (const Candidate<T>& candidate : candidates) {
    singles.push_back({candidate});
  }
  trials.run(singles, [&](const Candidates<T>& single, const Fold<Scalar, Kind>& fold) {
    trials.record(single[0].number, fold, fold.answers_of(single[0].trainer->train(fold.train)));
  });
}

/// The hook of `grid_search`: tries candidates of one type. A trainer whose fits have work in common specialises it,
/// and gets the results of `try_separately` sooner. The results must not depend on the threads or the crew.
template <class T>
struct SharedWork {
  template <Real Scalar, class Kind>
  static void run(const Candidates<T>& candidates, const Trials<Scalar, Kind>& trials) {
    try_separately(candidates, trials);
  }
};

}  // namespace discern::detail
