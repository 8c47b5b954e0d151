#include <cmath>
#include <discern/indexes/kd_tree.hpp>
#include <discern/metrics/mahalanobis.hpp>
#include <discern/nearest/k_nearest_means.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/conformance.hpp"
#include "support/data.hpp"

namespace k_nearest_means_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Ints = std::vector<int>;

const MatrixXd three = column({0, 1, 2, 20, 21, 22, 40, 41, 42});
const Ints outer{0, 0, 0, 1, 1, 1, 0, 0, 0};

TEST_CASE("the k nearest means keep the contracts of a classifier") {
  support::check_conformance(KNearestMeans{.max_means = 3});
  // Several means in one blob depend on the drawn starts.
  support::check_conformance<float>(KNearestMeans{.means = 2, .metric = Manhattan{}, .index = KdTree{}},
                                    {.repeated_row_tolerance = -1});
}

TEST_CASE("the k nearest means find how many modes each class has") {
  const auto model = fit(KNearestMeans{}, three, outer);
  CHECK(model.predict(three) == outer);
  CHECK(model.mean_classes() == Ints{0, 0, 1});
  CHECK((model.scores(column({35})) == MatrixXd{{-6, -14}}));
}

TEST_CASE("the number of means is one for all classes or one for each, up to the distinct rows") {
  CHECK(fit(KNearestMeans{.means = 2}, three, outer).mean_classes() == Ints{0, 0, 1, 1});
  CHECK(fit(KNearestMeans{.means = {3, 1}}, three, outer).mean_classes() == Ints{0, 0, 0, 1});
  CHECK(fit(KNearestMeans{.means = 4}, column({1, 1, 2, 7}), Ints{0, 0, 0, 1}).mean_classes() == Ints{0, 0, 1});
  CHECK_THROWS_WITH(fit(KNearestMeans{.means = 0}, three, outer), mentions("means = 0"));
  CHECK_THROWS_WITH(fit(KNearestMeans{.means = {1, 1, 1}}, three, outer),
                    mentions("3 counts") && mentions("2 classes"));
  CHECK_THROWS_WITH(fit(KNearestMeans{.max_means = 0}, three, outer), mentions("max_means = 0"));
}

TEST_CASE("the k nearest means learn a Mahalanobis metric within the modes") {
  const auto model = fit(KNearestMeans{.metric = Mahalanobis{}, .index = BruteForce{}}, three, outer);
  CHECK(model.scores(column({35}))(0, 0) == Approx(-6 / std::sqrt(2.0 / 3)));
}

}  // namespace k_nearest_means_test
