#include <discern/evaluation/vc_bound.hpp>

#include "support/catch.hpp"

namespace vc_bound_test {

using namespace discern;

TEST_CASE("the VC bound matches a worked value") {
  CHECK(vc_bound({.empirical_risk = 0.05, .vc_dimension = 3, .samples = 1000}) == Approx(0.21397).margin(1e-5));
}

TEST_CASE("the VC bound never falls as the family grows") {
  double last = 0;
  for (Index dimension = 1; dimension <= 200; ++dimension) {
    const double bound = vc_bound({.vc_dimension = dimension, .samples = 20});
    CHECK(bound >= last);
    last = bound;
  }
  CHECK(last > 1);
}

TEST_CASE("the VC bound names what is out of range") {
  CHECK_THROWS_WITH(vc_bound({.empirical_risk = 5, .vc_dimension = 3, .samples = 9}), mentions("empirical_risk = 5"));
  CHECK_THROWS_WITH(vc_bound({.samples = 9}), mentions("vc_dimension = 0"));
  CHECK_THROWS_WITH(vc_bound({.vc_dimension = 3}), mentions("samples = 0"));
  CHECK_THROWS_WITH(vc_bound({.vc_dimension = 3, .samples = 9, .eta = 0}), mentions("eta = 0"));
}

}  // namespace vc_bound_test
