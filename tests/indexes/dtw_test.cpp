#include <algorithm>
#include <cmath>
#include <discern/metrics/dtw.hpp>
#include <discern/nearest/knn.hpp>
#include <optional>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace dtw_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;

/// The whole table, as the textbooks fill it.
double plain_dtw(const MatrixXd& a, const MatrixXd& b, std::optional<Index> band) {
  const Index longer_by = b.rows() - a.rows();
  MatrixXd table = MatrixXd::Constant(a.rows() + 1, b.rows() + 1, detail::infinity<double>);
  table(0, 0) = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      if (!band || (j - i >= std::min<Index>(0, longer_by) - *band && j - i <= std::max<Index>(0, longer_by) + *band)) {
        table(i + 1, j + 1) =
            (a.row(i) - b.row(j)).squaredNorm() + std::min({table(i, j), table(i + 1, j), table(i, j + 1)});
      }
    }
  }
  return std::sqrt(table(a.rows(), b.rows()));
}

/// Random walks of `shortest` to `longest` steps.
template <class Scalar = double>
std::vector<Matrix<Scalar>> walks(int count, Index shortest, Index longest, Index channels, std::uint64_t seed) {
  detail::Random random(seed);
  std::vector<Matrix<Scalar>> all;
  while (std::ssize(all) < count) {
    MatrixXd walk = support::noise(shortest + random.below(longest - shortest + 1), channels, random.bits());
    for (Index step = 1; step < walk.rows(); ++step) {
      walk.row(step) += walk.row(step - 1);
    }
    all.emplace_back(walk.cast<Scalar>());
  }
  return all;
}

template <class Scalar>
void check_search(Index shortest, Index longest, Index channels, const Dtw& metric) {
  auto references = walks<Scalar>(70, shortest, longest, channels, 1);
  references[50] = references[3];  // A tie.
  auto queries = walks<Scalar>(4, shortest, longest, channels, 2);
  queries.push_back(references[3]);
  const auto index = make_index(Auto{}, references, metric);
  for (const Index k : {1, 3, 70}) {
    const auto found = index.search(queries, k);
    for (Index query = 0; query < std::ssize(queries); ++query) {
      std::vector<Neighbor<Scalar>> all;
      for (const auto& reference : references) {
        all.push_back({metric(queries[query], reference), std::ssize(all)});
      }
      std::sort(all.begin(), all.end());
      Index same = 0;
      for (Index rank = 0; rank < k; ++rank) {
        same += all[rank] == Neighbor<Scalar>{found.distances(query, rank), found.indices(query, rank)} ? 1 : 0;
      }
      CHECK(same == k);
    }
  }
}

TEST_CASE("warping matches worked values") {
  CHECK(Dtw{}(column({0, 1, 2, 1, 0}), column({0, 0, 1, 1, 2, 2, 1, 0})) == 0);
  CHECK(Dtw{}(column({1}), column({4, 5})) == 5);
  CHECK(Dtw{}(MatrixXd{{0, 0}, {1, 1}}, MatrixXd{{0, 0}, {0, 0}, {4, 5}}) == 5);
  // The peak comes two steps late.
  const Eigen::RowVectorXf early{{0, 3, 0, 0, 0}};
  const Eigen::VectorXd late{{0, 0, 0, 3, 0}};
  CHECK(Dtw{.band = 2}(early, late) == 0);
  CHECK(Dtw{.band = 1}(early, late) == Approx(std::sqrt(18.0)));
}

TEST_CASE("warping agrees with the whole table, both ways round") {
  for (const Index channels : {1, 3}) {
    const auto all = walks(30, 1, 25, channels, 1);
    for (const auto band : {std::optional<Index>{}, {0}, {1}, {4}, {100}}) {
      for (std::size_t i = 1; i < all.size(); ++i) {
        const double distance = Dtw{band}(all[i - 1], all[i]);
        CHECK(distance == Approx(plain_dtw(all[i - 1], all[i], band)).epsilon(1e-12));
        CHECK(distance == Dtw{band}(all[i], all[i - 1]));
      }
    }
  }
}

TEST_CASE("search with bounds gives the bits of warping every pair") {
  for (const auto band : {std::optional<Index>{}, {0}, {3}}) {
    check_search<double>(20, 20, 1, Dtw{band});
    check_search<double>(1, 12, 2, Dtw{band});
    check_search<float>(15, 24, 1, Dtw{band});
    check_search<float>(11, 11, 3, Dtw{band});
  }
}

TEST_CASE("the nearest neighbours of a sequence vote on it") {
  const std::vector<MatrixXd> gestures{column({0, 1, 2, 1, 0}), column({2, 1, 0, 1, 2}), column({0, 2, 0}),
                                       column({2, 2, 0, 2})};
  const std::vector y{4, 9, 4, 9};
  const MatrixXd slow = column({0, 0, 1, 1, 2, 2, 1, 0});
  const auto nearest = fit(NearestNeighbor{.metric = Dtw{}}, gestures, y);
  CHECK(nearest.predict_one(slow) == 4);
  CHECK(nearest.predict(gestures) == y);
  CHECK(nearest.predict(std::vector<Eigen::VectorXf>{Eigen::Vector3f{2, 0, 2}}) == std::vector{9});
  CHECK(nearest.predict(std::vector<MatrixXd>{}).empty());
  CHECK(fit(NearestNeighbor{.metric = Dtw{}}, gestures, y, {.weights = {0, 1, 1, 1}}).predict(gestures) == y);
  const auto three = fit(Knn{.k = 3, .metric = Dtw{.band = 1}}, gestures, y);
  CHECK(three.probabilities(std::vector{slow})(0, 0) == Approx(2.0 / 3));
#ifdef SUPPORT_COUNTS_ALLOCATIONS
  CHECK(support::bytes_allocated_by([&] { (void)nearest.predict_one(slow); }) == 0);
#endif
}

TEST_CASE("the rows of a matrix are warped as sequences of one channel") {
  const MatrixXd X{{0, 3, 0, 0, 0}, {0, 0, 0, 1, 0}};
  const MatrixXd Q{{0, 0, 0, 3, 0}};
  const auto model = fit(NearestNeighbor{.metric = Dtw{}}, X, std::vector{0, 1});
  CHECK((model.predict(Q)[0] == 0 && model.predict_one(Q.row(0)) == 0));
}

TEST_CASE("a bad sequence is named") {
  const auto train = [](const std::vector<MatrixXd>& X, Dtw metric = {}) {
    return fit(NearestNeighbor{.metric = metric}, X, std::vector<int>(X.size()));
  };
  const MatrixXd good = column({0, 1});
  const MatrixXd spoiled = column({0, 1, std::nan("")});
  CHECK_THROWS_WITH(train({}), mentions("no training rows"));
  CHECK_THROWS_WITH(train({good, MatrixXd(0, 1)}), mentions("sequence 1 is empty"));
  CHECK_THROWS_WITH(train({good, MatrixXd::Zero(2, 3)}), mentions("sequence 1 has 3 channels"));
  CHECK_THROWS_WITH(train({good, spoiled}), mentions("sequence 1, step 2, channel 0"));
  CHECK_THROWS_WITH(train({good}, {.band = -1}), mentions("band = -1"));
  CHECK_THROWS_WITH(train({good}).predict(std::vector{good, spoiled}), mentions("sequence 1, step 2"));
  CHECK_THROWS_WITH(train({good}).predict_one(spoiled), mentions("step 2"));
  CHECK_THROWS_WITH(train({good}).predict_one(MatrixXd::Zero(2, 3)), mentions("3 features"));
  CHECK_THROWS_WITH(train({good, good}).predict_one(1e200 * good), mentions("overflows"));
  CHECK(train({1e200 * good, good}).predict_one(good) == 0);
  CHECK_THROWS_WITH(Dtw{}(good, 1e200 * good), mentions("overflows"));
  CHECK_THROWS_WITH(Dtw{}(good, MatrixXd::Zero(2, 3)), mentions("1 and 3 channels"));
}

}  // namespace dtw_test
