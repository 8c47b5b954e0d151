#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <discern/nearest/knn.hpp>
#include <discern/nearest/nearest_mean.hpp>

#include "support/conformance.hpp"

namespace pipeline_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;

TEST_CASE("a pipeline conforms") {
  support::check_conformance(Pipeline{Standardize{}, NearestMean{}});
  support::check_conformance<float>(Pipeline{Standardize{}, Standardize{}, Knn{.k = 4}},
                                    {.repeated_row_tolerance = -1});
  static_assert(ProbabilisticClassifier<Model<Pipeline<Standardize, Knn<>>>>);
  static_assert(!ProbabilisticClassifier<Model<Pipeline<Standardize, NearestMean<>>>>);
}

TEMPLATE_TEST_CASE("standardising is safe on constant and on tiny columns", "", float, double) {
  const auto standardized = [](const MatrixXd& X) -> MatrixXd {
    return fit(Standardize{}, X.cast<TestType>().eval()).transform(X).template cast<double>();
  };
  CHECK(standardized(column({0.1, 0.1, 0.1})).isZero(0));
  CHECK(standardized(column({1e-20, 3e-20})).isApprox(column({-1, 1}), 1e-6));
  CHECK(standardized(column({1000000, 1000001.0625})).isApprox(column({-1, 1}), 1e-6));
  CHECK(standardized(column({0.3, 0.1 + 0.2, 0.3})).isZero(0));
  CHECK_THROWS_WITH(fit(Standardize{}, column({1e-170, 3e-170})), mentions("column 0 underflows"));
}

TEST_CASE("standardising follows the weights, and ignores a feature that never varied") {
  const auto scaling = fit(Standardize{}, MatrixXd{{1e9, 8}, {0, 7}, {4, 7}}, {.weights = {0, 3, 1}});
  CHECK((scaling.centers() == MatrixXd{{1, 7}} && scaling.scales().isApprox(MatrixXd{{std::sqrt(3.0), 0}})));
  CHECK(scaling.transform(MatrixXd{{1, 1e6}}).isZero(0));
}

TEST_CASE("a pipeline scales by its training rows alone") {
  const auto model = fit(Pipeline{Standardize{}, NearestNeighbor{}}, MatrixXd{{0, 0}, {4, 1}}, std::vector{0, 1});
  const MatrixXd query{{1, 30}};
  CHECK(model.predict(query) == std::vector{1});
  CHECK(model.step<1>().neighbors(model.step<0>().transform(query)).distances(0) == Approx(58.019).margin(1e-3));
}

}  // namespace pipeline_test
