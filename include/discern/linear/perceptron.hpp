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
#include <optional>
#include <span>
#include <utility>
#include <vector>

#define DISCERN_KERNELS "discern/linear/perceptron.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {
namespace detail {

/// Rows as the perceptron sees them, (x - center) * factors, so that no column's unit or offset sets its pace.
template <Real Scalar, class Rows>
struct LevelledRows {
  Rows X;
  Vector<Scalar> center;
  Vector<Precise<Scalar>> factors;
};

template <Real Scalar>
LevelledRows<Scalar, RowMatrix<Scalar>> levelled_rows(const TrainingSet<Scalar>& data) {
  const auto moments = overall_moments(data, Spread::diagonal);
  LevelledRows<Scalar, RowMatrix<Scalar>> rows{RowMatrix<Scalar>(data.rows(), data.features()),
                                               moments.means.row(0).template cast<Scalar>(),
                                               inverse_roots(moments.variances).row(0)};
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
  Vector<Precise<Scalar>> largest = Vector<Precise<Scalar>>::Zero(X.cols());
  for (Index k = 0; k < X.entries(); ++k) {
    largest(X.columns()[k]) = std::max<double>(largest(X.columns()[k]), std::abs(X.values()[k]));
  }
  const Vector<Precise<Scalar>> factors = (largest.array() > 0).select(largest.cwiseInverse(), 0.0);
  const auto level = [&](int column, Scalar value) { return static_cast<Scalar>(value * factors(column)); };
  return {design.samples().with_values(level), design.center(), factors};
}

/// The perceptron's weights, and its rule of correction.
template <Real Scalar>
class PerceptronWeights {
 public:
  PerceptronWeights(Index features, Index planes)
      : features_(features),
        planes_(planes),
        weights_(features * planes + panel_width, Scalar{0}),
        biases_(planes + panel_width, Scalar{0}),
        scores_(biases_) {}

  /// If the row's class does not win outright, moves its hyperplane towards the row and the winner's away from it.
  template <class Sample>
  void present(const Sample& x, int label, Scalar step) {
    score(x);
    if (planes_ == 1) {
      const auto sign = static_cast<Scalar>(2 * label - 1);
      if (sign * scores_[0] <= 0) {
        add(x, 0, sign * step);
      }
      return;
    }
    const Scalar own = std::exchange(scores_[label], -infinity<Scalar>);
    if (const int rival = best_score(scores_.data(), planes_); scores_[rival] >= own) {
      add(x, label, step);
      add(x, rival, -step);
    }
  }

  /// The hyperplanes in the data's own units.
  RowMatrix<Precise<Scalar>> planes(const Vector<Precise<Scalar>>& factors) const {
    RowMatrix<Precise<Scalar>> all(features_ + 1, planes_);
    for (Index plane = 0; plane < planes_; ++plane) {
      for (Index j = 0; j < features_; ++j) {
        all(j, plane) = factors(j) * weights_[plane * features_ + j];
      }
      all(features_, plane) = biases_[plane];
    }
    return all;
  }

 private:
  template <DenseMatrix Sample>
  void score(const Sample& x) {
    dispatch([&](auto target) {
      if (planes_ == 1) {
        scores_[0] = biases_[0] + dense_row_dot(target, x.data(), weights_.data(), features_);
      } else {
        fill_plane_scores(target, x.data(), features_, weights_.data(), biases_.data(), planes_, scores_.data());
      }
    });
  }
  void score(const SparseRow<Scalar>& x) {
    for (Index plane = 0; plane < planes_; ++plane) {
      scores_[plane] = biases_[plane] + static_cast<Scalar>(sparse_dot(x, &weights_[plane * features_]));
    }
  }

  template <DenseMatrix Sample>
  void add(const Sample& x, Index plane, Scalar step) {
    dispatch([&](auto target) { add_dense_row(target, x.data(), step, &weights_[plane * features_], features_); });
    biases_[plane] += step;
  }
  void add(const SparseRow<Scalar>& x, Index plane, Scalar step) {
    add_sparse_row(x, step, &weights_[plane * features_]);
    biases_[plane] += step;
  }

  Index features_;
  Index planes_;
  Buffer<Scalar> weights_;  ///< Plane after plane.
  Buffer<Scalar> biases_;
  Buffer<Scalar> scores_;
};

/// What `predict_all` gives, without checking the rows again.
template <Real Scalar, class Kind>
std::vector<int> training_labels(const LinearScorer<Scalar>& model, const TrainingSet<Scalar, Kind>& data) {
  std::vector<int> labels(data.rows());
  parallel_blocks(data.rows(), query_blocks(model, data.features(), data.classes), [&](Index first, Index count) {
    data.X.with_rows(first, count, [&](const auto& block) {
      predict_block(model, block, data.classes, std::span(labels).subspan(first, count));
    });
  });
  return labels;
}

/// The total weight of the training rows that a model labels wrongly.
template <Real Scalar, class Kind>
double training_errors(const LinearScorer<Scalar>& model, const TrainingSet<Scalar, Kind>& data) {
  const std::vector<int> labels = training_labels(model, data);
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

/// Whether a few classes, which a model confuses with each other, already cannot be separated. That settles the matter
/// at a fraction of the cost. It tries 2, 8, 32 and so on.
template <Real Scalar, class Kind>
bool few_classes_overlap(const LinearScorer<Scalar>& model, const TrainingSet<Scalar, Kind>& data) {
  const std::vector<int> labels = training_labels(model, data);
  std::vector<std::vector<Index>> mistaken_for(data.classes);
  for (Index row = 0; row < data.rows(); ++row) {
    if (labels[row] != data.y[row]) {
      mistaken_for[data.y[row]].push_back(labels[row]);
      mistaken_for[labels[row]].push_back(data.y[row]);
    }
  }
  std::vector<double> ties(data.classes);  // With the classes taken. The most confused one has a head start.
  for (int label = 0; label < data.classes; ++label) {
    ties[label] = static_cast<double>(mistaken_for[label].size()) / static_cast<double>(data.rows());
  }
  const auto members = data.rows_by_class();
  std::vector<Index> rows;
  for (int taken = 0, wanted = 2; 3 * wanted <= 2 * data.classes; wanted *= 4) {
    for (; taken < wanted; ++taken) {
      const int next = argmax(ties.data(), data.classes);
      rows.insert(rows.end(), members[next].begin(), members[next].end());
      ties[next] = -infinity<double>;
      std::for_each(mistaken_for[next].begin(), mistaken_for[next].end(), [&](Index other) { ++ties[other]; });
    }
    TrainingSet<Scalar, Kind> few = data.subset(rows);
    few.drop_absent_classes();
    if (!separating_planes(few, {})) {
      return true;
    }
  }
  return false;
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
    if (best.report().converged || max_epochs || detail::few_classes_overlap(best, data)) {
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
    const double heaviest = detail::heaviest_weight(data.weights);
    detail::PerceptronWeights<Scalar> weights(data.features(), detail::planes_for(data.classes));
    detail::Random random(seed);
    std::vector<Index> order = detail::positions(data.rows());
    RowMatrix<detail::Precise<Scalar>> best;
    Report report{.objective = detail::infinity<double>};
    Index last_epoch = patience;
    const auto keep_if_best = [&] {
      auto planes = weights.planes(rows.factors);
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
        detail::prefetch_row(rows.X.row(order[std::max<Index>(left - 4, 0)]));
        weights.present(rows.X.row(row), data.y[row], static_cast<Scalar>(data.weight(row) / heaviest));
        if (left == 0 || (left >= stride && left % stride == 0)) {
          keep_if_best();
        }
      }
    }
    return {best, rows.center, report};
  }
};

}  // namespace discern
