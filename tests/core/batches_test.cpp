#include <discern/core/batches.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/scale_to_range.hpp>
#include <discern/features/standardize.hpp>
#include <discern/metrics/mahalanobis.hpp>
#include <discern/nearest/knn.hpp>
#include <discern/nearest/nearest_mean.hpp>
#include <ranges>

#include "support/batches.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace batches_test {

using namespace discern;
using Eigen::MatrixXd;
using support::Piece;

/// Three classes far from the origin, with a constant feature. The classes arrive in the order 9, 5, -1.
struct Rows300 {
  MatrixXd X = support::noise(300, 4).array() + 1e6;
  std::vector<int> y;
  std::vector<double> weights;

  Rows300() {
    for (Index row = 0; row < X.rows(); ++row) {
      y.push_back(row < 70 ? 9 : row < 150 || row % 2 == 0 ? 5 : -1);
      X(row, 0) += y.back();
      weights.push_back(static_cast<double>(row % 4));
    }
    X.col(3).setConstant(0.1);
  }
};

/// Hands the moments that it is given to the test.
struct MomentProbe {
  struct Nothing {
    using Scalar = double;
  };
  Spread spread;
  Moments* found;

  template <RowSource Data>
  Nothing train(const Data& data) const {
    *found = class_moments(data, spread);
    return {};
  }
};

TEST_CASE("the moments of a stream are those of its rows, from one pass") {
  const Rows300 data;
  for (const Spread spread : {Spread::none, Spread::diagonal, Spread::pooled, Spread::full}) {
    for (const Index size : {1, 37, 300}) {
      Moments whole;
      Moments streamed;
      (void)fit(MomentProbe{spread, &whole}, data.X, data.y, {.weights = data.weights});
      const support::CountedSource source(support::in_batches(data.X, data.y, size, data.weights));
      CHECK(fit(MomentProbe{spread, &streamed}, source).classes() == std::vector{-1, 5, 9});
      CHECK(source.passes() == 1);
      CHECK((streamed.weights == whole.weights && streamed.counts == whole.counts));
      CHECK(streamed.means.isApprox(whole.means, 1e-14));
      CHECK(streamed.variances.isApprox(whole.variances, 1e-9));
      CHECK((spread == Spread::none || streamed.variances.rightCols(1).isZero(0)));
      REQUIRE(streamed.covariances.size() == whole.covariances.size());
      for (std::size_t i = 0; i < whole.covariances.size(); ++i) {
        CHECK(streamed.covariances[i].isApprox(whole.covariances[i], 1e-9));
      }
    }
  }
}

TEST_CASE("a long batch has the same moments, though a stretch of it weighs nothing") {
  const auto [X, y] = support::blobs(13'000, 2, 3, 2);
  std::vector<double> weights(X.rows(), 2);
  std::fill_n(weights.begin(), 5000, 0);
  const std::vector<Piece> batch{{X, y, weights}};
  CHECK(fit(Standardize{}, batch).scales().isApprox(fit(Standardize{}, X, {.weights = weights}).scales(), 1e-12));
  Moments whole;
  Moments streamed;
  (void)fit(MomentProbe{Spread::pooled, &whole}, X, y);
  (void)fit(MomentProbe{Spread::pooled, &streamed}, std::vector<Piece>{{X, y}});
  CHECK((streamed.counts == whole.counts && streamed.covariances[0].isApprox(whole.covariances[0], 1e-12)));
}

TEST_CASE("a pipeline on a stream takes one pass for each step") {
  const Rows300 data;
  const Pipeline trainer{Standardize{}, ScaleToRange{}, NearestMean{.metric = Mahalanobis{}}};
  const support::CountedSource source(support::in_batches(data.X, data.y, 64));
  CHECK(fit(trainer, source).scores(data.X).isApprox(fit(trainer, data.X, data.y).scores(data.X), 1e-9));
  CHECK(source.passes() == 3);

  const Pipeline steps{Standardize{}, ScaleToRange{}};
  CHECK(fit(steps, source).transform(data.X).isApprox(fit(steps, data.X).transform(data.X), 1e-9));
}

TEST_CASE("a view that makes its batches is a source") {
  const Rows300 data;
  const auto thirds = std::views::iota(0, 3) |
                      std::views::transform([&](int third) { return support::in_batches(data.X, data.y, 100)[third]; });
  CHECK(fit(NearestMean{}, thirds).means().isApprox(fit(NearestMean{}, data.X, data.y).means(), 1e-14));
  static_assert(StreamTrainer<NearestMean<>> && !StreamTrainer<Knn<>> && !StreamTrainer<Pipeline<Standardize, Knn<>>>);
}

TEST_CASE("a class whose rows all weigh 0 is no class of a stream") {
  const std::vector<Piece> batches{{MatrixXd{{0}, {5}}, {1, 2}, {1, 0}}, {}, {MatrixXd{{9}}, {3}}};
  CHECK(fit(NearestMean{}, batches).classes() == std::vector{1, 3});
}

TEST_CASE("a fault in a stream is named by its row in the whole source") {
  const Piece good{MatrixXd{{0, 1}, {2, 3}}, {0, 1}};
  const auto fit_after = [&](const Piece& second) { (void)fit(NearestMean{}, std::vector{good, second}); };
  CHECK_THROWS_WITH(fit_after({MatrixXd{{0, 1}, {2, std::nan("")}}, {0, 1}}), mentions("row 3, column 1 is NaN"));
  CHECK_THROWS_WITH(fit_after({MatrixXd{{0}}, {0}}), mentions("row 2 has 1 features"));
  CHECK_THROWS_WITH(fit_after({good.X, {0}}), mentions("1 labels for the 2 rows from row 2"));
  CHECK_THROWS_WITH(fit_after({good.X, good.y, {1, -1}}), mentions("weight of row 3"));
  CHECK_THROWS_WITH(fit(NearestMean{}, std::vector<Piece>(2)), mentions("no training rows"));
  CHECK_THROWS_WITH(fit(NearestMean{}, std::vector<Piece>{{good.X, good.y, {0, 0}}}), mentions("all weights are 0"));
  CHECK_THROWS_WITH(fit(NearestMean{}, std::vector{good}, {.weights = {1, 1}}), mentions("beside a source"));
}

TEST_CASE("a source that changes between passes is refused") {
  const Pipeline twice{Standardize{}, NearestMean{}};
  for (const bool new_label : {false, true}) {
    std::vector<Piece> batches{{MatrixXd{{0}, {1}}, {0, 1}}, {MatrixXd{{2}}, {1}}};
    int updates = 0;
    const auto change = [&](const Progress& progress) {
      if (progress.stage == "rows" && ++updates == 2) {
        batches[1] = new_label ? Piece{MatrixXd{{2}}, {7}} : Piece{};
      }
    };
    CHECK_THROWS_WITH(fit(twice, batches, {.progress = change}), mentions("the source has changed"));
  }
}

TEST_CASE("a stream's fit can be stopped between batches") {
  const Rows300 data;
  std::stop_source stop;
  Index done = 0;
  const auto note = [&](const Progress& progress) {
    done = progress.done;
    if (done >= 20) {
      stop.request_stop();
    }
  };
  CHECK_THROWS_WITH(
      fit(NearestMean{}, support::in_batches(data.X, data.y, 10), {.progress = note, .stop = stop.get_token()}),
      mentions("stopped"));
  CHECK(done == 20);
}

}  // namespace batches_test
