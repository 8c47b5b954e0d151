// The contracts that every classifier keeps. Each method's tests call `check_conformance` on its trainers.
//
// The suite works on type-erased models, so that it is compiled once and not once for each trainer.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <discern/core/fit.hpp>
#include <functional>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/model_bytes.hpp"
#include "support/threads.hpp"

namespace support {

/// Where a method, by its definition, differs from the rest.
struct Expectations {
  int classes = 3;
  bool positive_data = false;  ///< The method takes no negative values.
  bool unit_free = true;       ///< Scaling all features by one factor leaves the labels as they are.
  /// How far the scores with a weight of 2 may be from those with the row given twice. Negative where the method
  /// defines weights otherwise, or draws rows at random.
  double repeated_row_tolerance = 1e-7;
};

struct ErasedModel {
  std::vector<int> classes;
  Index features;
  std::function<Eigen::MatrixXd(const Eigen::MatrixXd&)> scores;
  std::function<Eigen::MatrixXd(const Eigen::MatrixXd&)> probabilities;
  std::function<std::vector<int>(const Eigen::MatrixXd&)> predict;
  std::function<int(const Eigen::RowVectorXd&)> predict_one;
  std::function<std::string()> saved{};                        ///< Unset if the model cannot be saved.
  std::function<ErasedModel(const std::string&)> load_like{};  ///< Loads another of its type.
};

using ErasedFit =
    std::function<ErasedModel(const Eigen::MatrixXd&, const std::vector<int>&, const discern::FitOptions&)>;

template <class Model>
ErasedModel erase_model(Model fitted) {
  static_assert(discern::Classifier<Model> && std::copyable<Model>);
  const auto model = std::make_shared<const Model>(std::move(fitted));
  ErasedModel erased{
      model->classes(),
      model->features(),
      [model](const Eigen::MatrixXd& Q) -> Eigen::MatrixXd { return model->scores(Q).template cast<double>(); },
      {},
      [model](const Eigen::MatrixXd& Q) { return model->predict(Q); },
      [model](const Eigen::RowVectorXd& x) { return model->predict_one(x); }};
  if constexpr (discern::ProbabilisticClassifier<Model>) {
    erased.probabilities = [model](const Eigen::MatrixXd& Q) -> Eigen::MatrixXd {
      return model->probabilities(Q).template cast<double>();
    };
  }
  if constexpr (discern::SavableModel<Model>) {
    erased.saved = [model] { return saved(*model); };
    erased.load_like = [](const std::string& bytes) { return erase_model(loaded<Model>(bytes)); };
  }
  return erased;
}

template <class Scalar, class T>
ErasedFit erase(const T& trainer) {
  return [trainer](const Eigen::MatrixXd& X, const std::vector<int>& y, const discern::FitOptions& options) {
    discern::Matrix<Scalar> own = X.cast<Scalar>();
    auto model = erase_model<discern::Model<T, Scalar, int>>(discern::fit(trainer, own, y, options));
    own.setConstant(std::numeric_limits<Scalar>::quiet_NaN());  // A model that borrowed its data would now fail.
    return model;
  };
}

class Conformance {
 public:
  Conformance(ErasedFit fit, const Expectations& expected) : fit_(std::move(fit)), expected_(expected) {
    // Each class stands out in a feature of its own, so that it differs in position and in direction.
    Eigen::MatrixXd all = noise(rows + 41, 5);
    for (Index row = 0; row < all.rows(); ++row) {
      const int label = static_cast<int>(row % expected.classes);
      all(row, label) += 5;
      (row < rows ? y_ : truth_).push_back(10 * label - 7);
    }
    if (expected.positive_data) {
      all = all.cwiseAbs();
    }
    X_ = all.topRows(rows);
    Q_ = all.bottomRows(41);
  }

  void check_answers() const {
    const ErasedModel model = fit_(X_, y_, {});
    CHECK(model.classes == std::vector<int>(y_.begin(), y_.begin() + expected_.classes));
    CHECK(model.features == X_.cols());
    const std::vector<int> labels = model.predict(Q_);
    const Eigen::MatrixXd scores = model.scores(Q_);
    REQUIRE((scores.rows() == Q_.rows() && scores.cols() == expected_.classes && std::ssize(labels) == Q_.rows()));
    const Eigen::MatrixXd probabilities = model.probabilities ? model.probabilities(Q_) : Eigen::MatrixXd();
    Index right = 0;
    for (Index row = 0; row < Q_.rows(); ++row) {
      const Index winner = std::ranges::find(model.classes, labels[row]) - model.classes.begin();
      right += labels[row] == truth_[row] ? 1 : 0;
      CHECK(scores(row, winner) == scores.row(row).maxCoeff());
      CHECK(model.predict_one(Q_.row(row)) == labels[row]);
      CHECK((model.scores(Q_.row(row)) == scores.row(row)));
      if (model.probabilities) {
        CHECK(probabilities(row, winner) == probabilities.row(row).maxCoeff());
        CHECK(probabilities.row(row).sum() == Approx(1).margin(1e-5));
        CHECK(probabilities.row(row).minCoeff() >= 0);
      }
    }
    CHECK(right >= 36);
    CHECK(model.predict(Q_.topRows(0)).empty());
#ifdef SUPPORT_COUNTS_ALLOCATIONS
    const std::vector<Eigen::RowVectorXd> singles(Q_.rowwise().begin(), Q_.rowwise().end());
    std::size_t bytes = 1;
    std::thread([&] {
      model.predict_one(singles[0]);
      bytes = bytes_allocated_by([&] { std::ranges::for_each(singles, std::cref(model.predict_one)); });
    }).join();
    CHECK(bytes == 0);
#endif
  }

  void check_threads() const {
    const auto scores_with = [&](int threads) {
      return with_threads(threads, [&] { return fit_(X_, y_, {}).scores(Q_); });
    };
    const Eigen::MatrixXd alone = scores_with(1);
    CHECK((scores_with(3) == alone));
    const ErasedModel shared = fit_(X_, y_, {});
    Eigen::MatrixXd refitted;
    Eigen::MatrixXd beside;
    std::thread other([&] {
      beside = shared.scores(Q_);
      refitted = fit_(X_, y_, {}).scores(Q_);
    });
    const bool same = shared.scores(Q_) == alone && fit_(X_, y_, {}).scores(Q_) == alone;
    other.join();
    CHECK((same && beside == alone && refitted == alone));
#ifdef _OPENMP
    std::array<Eigen::MatrixXd, 2> inside;
#pragma omp parallel for num_threads(2)
    for (Eigen::MatrixXd& scores : inside) {
      scores = fit_(X_, y_, {}).scores(Q_);
    }
    CHECK((inside[0] == alone && inside[1] == alone));
#endif
  }

  void check_bad_input() const {
    const ErasedModel model = fit_(X_, y_, {});
    for (const double bad : {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()}) {
      Eigen::MatrixXd spoiled = X_;
      spoiled(2, 1) = bad;
      CHECK_THROWS_WITH(fit_(spoiled, y_, {}), mentions("row 2, column 1"));
      CHECK_THROWS_WITH(model.predict(spoiled), mentions("row 2, column 1"));
      CHECK_THROWS_WITH(model.predict_one(spoiled.row(2)), mentions("column 1"));
    }
    CHECK_THROWS_WITH(model.predict(Q_.leftCols(4)), mentions("4 features") && mentions("5"));
    CHECK_THROWS_WITH(model.predict_one(Eigen::RowVectorXd::Ones(6)), mentions("6 features") && mentions("5"));
    CHECK_THROWS_AS(fit_(X_.topRows(0), {}, {}), discern::Error);
    CHECK_THROWS_AS(fit_(X_, truth_, {}), discern::Error);
    CHECK_THROWS_AS(fit_(X_, y_, {.weights = std::vector<double>(rows, 0.0)}), discern::Error);
    // With one class, a method either refuses or predicts it.
    std::vector<int> labels;
    try {
      labels = fit_(X_, std::vector<int>(rows, 4), {}).predict(Q_);
    } catch (const discern::Error& error) {
      CHECK_THAT(error.what(), mentions("class"));
      return;
    }
    CHECK(labels == std::vector<int>(Q_.rows(), 4));
  }

  void check_weights_and_units() const {
    const Eigen::MatrixXd plain = fit_(X_, y_, {}).scores(Q_);
    Eigen::MatrixXd longer(rows + 4, X_.cols());
    longer << X_, X_.topRows(4);
    std::vector<int> longer_y = y_;
    longer_y.insert(longer_y.end(), y_.begin(), y_.begin() + 4);

    std::vector<double> weights(rows, 1.0);
    weights.resize(rows + 4, 0.0);
    CHECK((fit_(longer, longer_y, {.weights = weights}).scores(Q_) - plain).cwiseAbs().maxCoeff() <= 1e-9);
    if (expected_.repeated_row_tolerance >= 0) {
      weights.resize(rows);
      std::fill_n(weights.begin(), 4, 2.0);
      const Eigen::MatrixXd gap = fit_(X_, y_, {.weights = weights}).scores(Q_) - fit_(longer, longer_y, {}).scores(Q_);
      CHECK(gap.cwiseAbs().maxCoeff() <= expected_.repeated_row_tolerance);
    }
    if (expected_.unit_free) {
      const std::vector<int> labels = fit_(X_, y_, {}).predict(Q_);
      CHECK(fit_(X_ * 1e-9, y_, {}).predict(Q_ * 1e-9) == labels);
      CHECK(fit_(X_ * 1e9, y_, {}).predict(Q_ * 1e9) == labels);
    }
  }

  void check_saving() const {
    const ErasedModel model = fit_(X_, y_, {});
    if (!model.saved) {
      return;
    }
    const ErasedModel again = model.load_like(model.saved());
    CHECK((again.classes == model.classes && again.predict(Q_) == model.predict(Q_)));
    CHECK((again.scores(Q_) == model.scores(Q_)));
    CHECK((!model.probabilities || again.probabilities(Q_) == model.probabilities(Q_)));
    CHECK((again.saved() == model.saved()));
  }

  void check_progress_and_stop() const {
    int calls = 0;
    bool on_caller = true;
    const auto caller = std::this_thread::get_id();
    const auto count = [&](const discern::Progress&) {
      ++calls;
      on_caller = on_caller && std::this_thread::get_id() == caller;
    };
    fit_(X_, y_, {.progress = count});
    CHECK((calls > 0 && on_caller));
    std::stop_source source;
    const auto stop = [&](const discern::Progress&) { source.request_stop(); };
    CHECK_THROWS_WITH(fit_(X_, y_, {.progress = stop, .stop = source.get_token()}), mentions("stopped"));
    const auto give_up = [left = 1](const discern::Progress&) mutable {
      if (left-- == 0) throw std::range_error("enough");
    };
    CHECK_THROWS_AS(fit_(X_, y_, {.progress = give_up}), std::range_error);
  }

  /// A failed allocation, at several points of a fit and a prediction, is a `std::bad_alloc` and harms nothing.
  void check_failed_allocations() const {
#ifdef SUPPORT_COUNTS_ALLOCATIONS
    with_threads(1, [&] {
      const Eigen::MatrixXd expected = fit_(X_, y_, {}).scores(Q_);
      const auto is_clean_with = [&](long failure) {
        allocations_to_failure = failure;
        try {
          return fit_(X_, y_, {}).scores(Q_) == expected;
        } catch (const std::bad_alloc&) {
          return true;
        }
      };
      is_clean_with(0);
      const long count = -allocations_to_failure;
      for (long point = 0; point < failure_points; ++point) {
        const bool clean = is_clean_with(1 + point * count / failure_points);
        allocations_to_failure = 0;
        CHECK(clean);
      }
      CHECK(is_clean_with(0));
    });
#endif
  }

 private:
  static constexpr Index rows = 150;
  static constexpr long failure_points = 12;

  ErasedFit fit_;
  Expectations expected_;
  Eigen::MatrixXd X_;
  Eigen::MatrixXd Q_;
  std::vector<int> y_;
  std::vector<int> truth_;
};

/// Runs the suite with models of one scalar. Each method runs double, and float for at least one of its trainers.
template <class Scalar = double, class T>
void check_conformance(const T& trainer, Expectations expected = {}) {
  if (std::is_same_v<Scalar, float> && expected.repeated_row_tolerance >= 0) {
    expected.repeated_row_tolerance = std::max(expected.repeated_row_tolerance, 2e-3);
  }
  const Conformance suite(erase<Scalar>(trainer), expected);
  suite.check_answers();
  suite.check_threads();
  suite.check_bad_input();
  suite.check_weights_and_units();
  suite.check_saving();
  suite.check_progress_and_stop();
  suite.check_failed_allocations();
}

}  // namespace support
