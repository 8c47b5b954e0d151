#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/parallel.hpp>
#include <discern/evaluation/class_columns.hpp>
#include <discern/evaluation/sort_scores.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace discern {

/// What comes of calling a row positive if its score is at least a threshold. The first point is (0, 0), where no row
/// is called positive; one follows for each distinct score, from the largest down, and the last is (1, 1).
struct RocCurve {
  std::vector<double> thresholds{detail::infinity<double>};
  std::vector<double> false_positive_rates{0};
  std::vector<double> true_positive_rates{0};
  /// The chance that a positive row scores above a negative one, with a tie counting a half.
  double area = 0;
};

namespace detail {

/// The area under the curve of the class `positive` against all others. Each point but the first goes to
/// `visit(threshold, false positive rate, true positive rate)`.
double sweep_roc(std::span<const int> truth, int positive, std::span<const double> scores, const auto& visit) {
  require(truth.size() == scores.size(), "ROC: there are ", truth.size(), " true labels, but ", scores.size(),
          " scores");
  std::vector<double> positives;
  std::vector<double> negatives;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    require(!std::isnan(scores[row]), "ROC: the score of row ", row, " is NaN");
    (truth[row] == positive ? positives : negatives).push_back(scores[row]);
  }
  require(!positives.empty() && !negatives.empty(), "ROC: a curve needs positive and negative rows, but there are ",
          positives.size(), " and ", negatives.size());
  const auto all_positives = static_cast<double>(positives.size());
  const auto all_negatives = static_cast<double>(negatives.size());
  sort_scores(positives);
  sort_scores(negatives);

  const auto largest = [](const std::vector<double>& left) { return left.empty() ? -infinity<double> : left.back(); };
  const auto take = [](std::vector<double>& left, double score) {
    double count = 0;
    for (; !left.empty() && left.back() == score; left.pop_back()) {
      ++count;
    }
    return count;
  };
  double area = 0;
  double hits = 0;
  double false_alarms = 0;
  while (!positives.empty() || !negatives.empty()) {
    const double threshold = std::max(largest(positives), largest(negatives));
    const double new_hits = take(positives, threshold);
    const double new_alarms = take(negatives, threshold);
    area += new_alarms * (hits + new_hits / 2);  // Whole and half pairs, which add up exactly.
    hits += new_hits;
    false_alarms += new_alarms;
    visit(threshold, false_alarms / all_negatives, hits / all_positives);
  }
  return area / (all_positives * all_negatives);
}

template <class = void>
double roc_area(std::span<const int> truth, int positive, std::span<const double> scores) {
  return sweep_roc(truth, positive, scores, [](auto... /*point*/) {});
}

template <class = void>
RocCurve trace_roc(std::span<const int> truth, int positive, std::span<const double> scores) {
  RocCurve curve;
  curve.area = sweep_roc(truth, positive, scores, [&](double threshold, double false_rate, double true_rate) {
    curve.thresholds.push_back(threshold);
    curve.false_positive_rates.push_back(false_rate);
    curve.true_positive_rates.push_back(true_rate);
  });
  return curve;
}

/// The truth as 0 and 1.
template <Labels Truth>
std::vector<int> two_class_codes(const Truth& truth) {
  auto [classes, codes] = encode_labels(truth);
  require(classes.size() == 2, "ROC: one score for each row needs two classes, but the truth has ", classes.size(),
          classes.size() > 2 ? ". Name the positive one, or pass a column for each" : "");
  return std::move(codes);
}

/// The mean area of each class against the rest, over the classes that have rows.
template <Real T>
double mean_roc_area(std::span<const int> truth, const Matrix<T>& scores) {
  std::vector<int> present = encode_labels(truth).classes;
  std::erase(present, unlabelled);
  require(!present.empty(), "ROC: no row belongs to any of the classes");
  std::vector<double> areas(present.size());
  parallel_for(std::ssize(present), 512 * scores.rows(), [&](Index i) {
    areas[i] = roc_area(truth, present[i], std::span(scores.col(present[i]).data(), scores.rows()));
  });
  return std::accumulate(areas.begin(), areas.end(), 0.0) / static_cast<double>(areas.size());
}

}  // namespace detail

/// The curve of two classes, from one score for each row that is larger for the later label. Scores may be infinite.
template <Labels Truth>
RocCurve roc_curve(const Truth& truth, const Numbers& scores) {
  return detail::trace_roc(detail::two_class_codes(truth), 1, scores);
}

/// The curve of the label `positive` against all others.
template <Labels Truth>
RocCurve roc_curve(const Truth& truth, const Numbers& scores, const LabelOf<Truth>& positive) {
  return detail::trace_roc(detail::true_columns(truth, std::vector<LabelOf<Truth>>{positive}, 1, "ROC"), 0, scores);
}

/// The area under the curve of two classes.
template <Labels Truth>
double roc_auc(const Truth& truth, const Numbers& scores) {
  return detail::roc_area(detail::two_class_codes(truth), 1, scores);
}

/// The same from an Eigen vector. From a matrix with a column for each of the sorted labels in `truth`, such as a
/// model's probabilities, it is the mean area of each class against the rest.
template <Labels Truth, DenseMatrix Scores>
double roc_auc(const Truth& truth, const Scores& scores) {
  if (scores.rows() == 1 || scores.cols() == 1) {
    return roc_auc(truth, Numbers(scores));
  }
  return detail::mean_roc_area(detail::true_columns(truth, scores.cols(), "ROC"), NumberMatrix(scores));
}

/// The same with a column for each of a model's `classes`. Those without rows are left out, and a row with any other
/// label is a negative for all.
template <Labels Truth, Labels Classes>
double roc_auc(const Truth& truth, const NumberMatrix& scores, const Classes& classes) {
  return detail::mean_roc_area(detail::true_columns(truth, classes, scores.cols(), "ROC"), scores);
}

}  // namespace discern
