#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/core/error.hpp>
#include <discern/core/fit.hpp>
#include <discern/core/model.hpp>
#include <discern/core/random.hpp>
#include <discern/core/sparse.hpp>
#include <discern/core/training_set.hpp>
#include <discern/linear/problems.hpp>
#include <discern/linear/scorer.hpp>
#include <discern/simd/moments.hpp>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// Rows as the perceptron sees them, (x - center) * factors, so that no column's unit or offset sets its pace.
template <Real Scalar, class Rows>
struct LevelledRows {
  Rows X;
  Vector<Scalar> center;
  Eigen::VectorXd factors;
};

inline Eigen::VectorXd inverses_or_zeros(const Eigen::VectorXd& values) {
  return (values.array() > 0).select(values.cwiseInverse(), 0.0);
}

template <Real Scalar>
LevelledRows<Scalar, RowMatrix<Scalar>> levelled_rows(const TrainingSet<Scalar>& data) {
  const Moments moments = overall_moments(data, Spread::diagonal);
  LevelledRows<Scalar, RowMatrix<Scalar>> rows{RowMatrix<Scalar>(data.rows(), data.features()),
                                               moments.means.row(0).cast<Scalar>(),
                                               inverses_or_zeros(moments.variances.row(0).cwiseSqrt())};
  data.X.copy_rows(0, data.rows(), rows.X.data());
  for (auto x : rows.X.rowwise()) {
    x = (x.transpose() - rows.center).template cast<double>().cwiseProduct(rows.factors).template cast<Scalar>();
  }
  return rows;
}

/// Sparse rows are centred only as far as they stay sparse, and each column is divided by its largest value.
template <Real Scalar>
LevelledRows<Scalar, SparseSamples<Scalar>> levelled_rows(const SparseTrainingSet<Scalar>& data) {
  const SparseDesign<Scalar> design(data.X, rough_center(data.X));
  const SparseRows<Scalar>& X = design.samples().all();
  Eigen::VectorXd largest = Eigen::VectorXd::Zero(X.cols());
  for (Index k = 0; k < X.entries(); ++k) {
    largest(X.columns()[k]) = std::max<double>(largest(X.columns()[k]), std::abs(X.values()[k]));
  }
  const Eigen::VectorXd factors = inverses_or_zeros(largest);
  const auto level = [&](int column, Scalar value) { return static_cast<Scalar>(value * factors(column)); };
  return {design.samples().with_values(level), design.center(), factors};
}

/// The perceptron's weights, with one column for each hyperplane, and its rule of correction.
template <Real Scalar>
class PerceptronWeights {
 public:
  PerceptronWeights(Index features, Index planes)
      : weights_(Matrix<Scalar>::Zero(features, planes)), biases_(Vector<Scalar>::Zero(planes)), scores_(planes) {}

  /// If the row's class does not win outright, moves its hyperplane towards the row and the winner's away from it.
  template <class Sample>
  void present(const Sample& x, int label, Scalar step) {
    score(x);
    if (scores_.size() == 1) {
      const auto sign = static_cast<Scalar>(2 * label - 1);
      if (sign * scores_(0) <= 0) {
        add(x, 0, sign * step);
      }
      return;
    }
    const Scalar own = std::exchange(scores_(label), -infinity<Scalar>);
    if (Index rival = 0; scores_.maxCoeff(&rival) >= own) {
      add(x, label, step);
      add(x, rival, -step);
    }
  }

  /// The hyperplanes in the data's own units.
  RowMatrix<double> planes(const Eigen::VectorXd& factors) const {
    RowMatrix<double> all(weights_.rows() + 1, weights_.cols());
    all.topRows(weights_.rows()) = factors.asDiagonal() * weights_.template cast<double>();
    all.row(weights_.rows()) = biases_.template cast<double>();
    return all;
  }

 private:
  template <DenseMatrix Sample>
  void score(const Sample& x) {
    scores_ = biases_;
    scores_.noalias() += weights_.transpose() * x.transpose();
  }
  void score(const SparseRow<Scalar>& x) {
    for (Index plane = 0; plane < scores_.size(); ++plane) {
      scores_(plane) = biases_(plane) + static_cast<Scalar>(sparse_dot(x, &weights_(0, plane)));
    }
  }

  template <DenseMatrix Sample>
  void add(const Sample& x, Index plane, Scalar step) {
    weights_.col(plane) += step * x.transpose();
    biases_(plane) += step;
  }
  void add(const SparseRow<Scalar>& x, Index plane, Scalar step) {
    add_sparse_row(x, step, &weights_(0, plane));
    biases_(plane) += step;
  }

  Matrix<Scalar> weights_;
  Vector<Scalar> biases_;
  Vector<Scalar> scores_;
};

/// The total weight of the training rows that a model labels wrongly.
template <Real Scalar, class Kind>
double training_errors(const LinearScorer<Scalar>& model, const TrainingSet<Scalar, Kind>& data) {
  const std::vector<int> labels = predict_all(model, data.X, data.features(), data.classes);
  double errors = 0;
  for (Index row = 0; row < data.rows(); ++row) {
    errors += labels[row] == data.y[row] ? 0 : data.weight(row);
  }
  return errors;
}

/// Hyperplanes that label every row rightly, if there are any. The logistic loss without a penalty then
/// tends to 0, and otherwise stays above ln 2.
template <Real Scalar, class Kind>
std::optional<LinearScorer<Scalar>> separating_planes(const TrainingSet<Scalar, Kind>& data, const Report& report) {
  const auto X = resident_design(data);
  RowTargets rows = class_targets(data, data.classes);
  std::fill_n(rows.weights.begin(), data.rows(), 1.0);
  Newton newton(X, std::move(rows), 0, data.monitor);
  newton.minimize(LogLoss{1}, {.tolerance = 1e-3, .iterations = 1000, .low_enough = 0.5, .reduction = 0.1});
  LinearScorer<Scalar> model(newton.weights(), X.center(), report);
  return training_errors(model, data) == 0 ? std::optional(std::move(model)) : std::nullopt;
}

/// The rows of the two classes that a model, which makes errors, confuses most often.
template <Real Scalar, class Kind>
TrainingSet<Scalar, Kind> most_confused_pair(const LinearScorer<Scalar>& model, const TrainingSet<Scalar, Kind>& data) {
  const std::vector<int> labels = predict_all(model, data.X, data.features(), data.classes);
  std::map<std::pair<int, int>, Index> counts;
  for (Index row = 0; row < data.rows(); ++row) {
    if (labels[row] != data.y[row]) {
      ++counts[std::minmax(labels[row], data.y[row])];
    }
  }
  const auto [first, second] =
      std::ranges::max_element(counts, {}, [](const auto& pair) { return pair.second; })->first;
  std::vector<Index> rows;
  for (Index row = 0; row < data.rows(); ++row) {
    if (data.y[row] == first || data.y[row] == second) {
      rows.push_back(row);
    }
  }
  TrainingSet<Scalar, Kind> pair = data.subset(rows);
  pair.drop_absent_classes();
  return pair;
}

}  // namespace detail

/// The perceptron: each row that is labelled wrongly moves the hyperplanes, until none is. The rows may be sparse.
///
/// It returns the weights with the fewest errors that it saw. `report()` gives the epochs, those
/// errors as the objective, and whether there were none. An epoch takes O(n d classes).
struct Perceptron {
  /// If it is unset, the epochs end once they stop improving. The epochs that a thin margin needs have no useful bound,
  /// so Newton's method then looks for a separating hyperplane, which is returned if there is one.
  std::optional<Index> max_epochs{};
  std::uint64_t seed = 0;  ///< Of the order of the rows.

  template <Real Scalar, detail::LinearSamples Kind>
  LinearScorer<Scalar> train(const TrainingSet<Scalar, Kind>& data) const {
    detail::require(max_epochs.value_or(1) > 0, "Perceptron: max_epochs = ", max_epochs.value_or(1),
                    ", but it must be positive");
    detail::check_linear_problem(data, "Perceptron");
    LinearScorer<Scalar> best = run_epochs(data);
    if (best.report().converged || max_epochs) {
      return best;
    }
    // Two classes that cannot be separated settle the matter at a fraction of the cost.
    if (data.classes > 2 && !detail::separating_planes(detail::most_confused_pair(best, data), {})) {
      return best;
    }
    return detail::separating_planes(data, {.iterations = best.report().iterations, .converged = true})
        .value_or(std::move(best));
  }

 private:
  template <Real Scalar, class Kind>
  LinearScorer<Scalar> run_epochs(const TrainingSet<Scalar, Kind>& data) const {
    const auto rows = detail::levelled_rows(data);
    const Index patience = std::clamp<Index>(20'000 / data.rows(), 10, 200);
    const double heaviest = data.weights.empty() ? 1 : std::ranges::max(data.weights);
    detail::PerceptronWeights<Scalar> weights(data.features(), detail::planes_for(data.classes));
    detail::Random random(seed);
    std::vector<Index> order(data.rows());
    std::iota(order.begin(), order.end(), Index{0});
    RowMatrix<double> best;
    Report report{.objective = detail::infinity<double>};
    Index last_epoch = patience;
    const auto keep_if_best = [&] {
      RowMatrix<double> planes = weights.planes(rows.factors);
      const double errors = detail::training_errors(LinearScorer<Scalar>(planes, rows.center, {}), data);
      if (errors < report.objective) {
        best = std::move(planes);
        report = {report.iterations, errors, errors == 0};
        last_epoch = report.iterations + patience;
      }
    };
    // Counting the errors takes a pass over the rows, so only few rows can afford it several times in an epoch.
    const Index stride = std::clamp<Index>(data.rows() * data.rows() / 256, 1, data.rows());
    while (!report.converged && report.iterations < max_epochs.value_or(last_epoch)) {
      data.monitor.update({.stage = "epochs", .done = report.iterations++, .total = max_epochs.value_or(0)});
      random.shuffle(std::span(order));
      for (Index left = data.rows() - 1; left >= 0 && !report.converged; --left) {
        const Index row = order[left];
        weights.present(rows.X.row(row), data.y[row], static_cast<Scalar>(data.weight(row) / heaviest));
        if (left % stride == 0) {
          keep_if_best();
        }
      }
    }
    return {best, rows.center, report};
  }
};

}  // namespace discern
