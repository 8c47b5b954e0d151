// Finds the best of many recipes without trying each on all rows.
#pragma once

#include <span>
#include <vector>

#include "fitting.hpp"
#include "terminal.hpp"

namespace tool {

/// All recipes are judged on a small sample, and the leaders on larger ones. Few rows make one round, with all of them.
class Race {
 public:
  using Judge = void (*)(std::span<Standing>, const Data&, const Judging&);

  /// It borrows the data.
  Race(const Data& data, const Judging& judging, Judge judge);

  /// Judges more recipes in the first round.
  void enter(const std::vector<Recipe>& recipes);

  /// Runs the other rounds, and notes what they were. Throws if no recipe works.
  void finish(Notes& notes);

  /// Those that went furthest come first, best first, and failures last. Of equals, the first entered leads.
  const std::vector<Standing>& standings() const { return standings_; }

  /// The rows of the latest round.
  const Data& sample() const { return sample_; }

 private:
  void rank();
  Index move_leaders_to_front();  ///< Returns their number.

  const Data& data_;
  Judging judging_;
  Judge judge_;
  std::vector<Index> round_rows_;
  Data sample_;
  std::vector<Standing> standings_;
};

/// The sum of the variances of the prepared features.
double total_variance(const Data& data);

/// Enters every method's presets, and then the grids of the methods that promise most.
void enter_best_guesses(Race& race);

}  // namespace tool
