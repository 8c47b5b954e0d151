#pragma once

#include <algorithm>
#include <array>
#include <discern/core/error.hpp>
#include <discern/evaluation/confusion.hpp>
#include <discern/evaluation/log_loss.hpp>
#include <discern/evaluation/roc.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace discern {

/// What to judge a classifier by.
enum class Measure { accuracy, balanced_accuracy, macro_f1, kappa, matthews, roc_auc, log_loss };

/// The measures' names, in the order of `Measure`.
inline constexpr std::array<std::string_view, 7> measure_names{"accuracy", "balanced_accuracy", "macro_f1", "kappa",
                                                               "matthews", "roc_auc",           "log_loss"};

constexpr std::string_view name_of(Measure measure) { return measure_names.at(static_cast<std::size_t>(measure)); }
constexpr bool larger_is_better(Measure measure) { return measure != Measure::log_loss; }

namespace detail {

/// What a measure needs to know of a model's answers.
enum class MeasureNeeds {
  winners,
  ranking,  ///< Probabilities if the model has them, and otherwise scores.
  probabilities,
};

constexpr MeasureNeeds needs_of(Measure measure) {
  if (measure == Measure::roc_auc) {
    return MeasureNeeds::ranking;
  }
  return measure == Measure::log_loss ? MeasureNeeds::probabilities : MeasureNeeds::winners;
}

/// A model's answers for some rows, by class number. What the measure does not need may be empty.
struct Answers {
  std::vector<int> winners{};
  Eigen::MatrixXd scores{};
  Eigen::MatrixXd probabilities{};
};

/// How far each score lies above the best other of its row. Scores rank a row's classes; these also rank the rows.
template <Real T>
Matrix<T> leads_over_rivals(Matrix<T> scores) {
  for (auto row : scores.rowwise()) {
    Index winner = 0;
    const double best = row.maxCoeff(&winner);
    row(winner) = -infinity<double>;
    const double second = row.maxCoeff();
    for (double& score : row) {
      score = score == best ? 0 : score - best;
    }
    row(winner) = best == second ? 0 : best - second;
  }
  return scores;
}

template <class = void>
double measured(Measure measure, std::span<const int> truth, const Answers& answers) {
  const bool has_probabilities = answers.probabilities.size() > 0;
  switch (measure) {
    case Measure::accuracy:
      return accuracy(truth, answers.winners);
    case Measure::balanced_accuracy:
      return confusion(truth, answers.winners).balanced_accuracy();
    case Measure::macro_f1:
      return confusion(truth, answers.winners).macro_f1();
    case Measure::kappa:
      return confusion(truth, answers.winners).kappa();
    case Measure::matthews:
      return confusion(truth, answers.winners).matthews();
    case Measure::roc_auc:
      return mean_roc_area(truth, has_probabilities ? answers.probabilities : leads_over_rivals(answers.scores));
    case Measure::log_loss:
      require(has_probabilities, "log_loss needs probabilities, which this trainer lacks: wrap it in Calibrated");
      return mean_log_loss(truth, answers.probabilities);
  }
  fail("there is no measure with the number ", measure);
}

}  // namespace detail
}  // namespace discern
