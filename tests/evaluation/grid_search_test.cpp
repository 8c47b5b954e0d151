#include <discern/evaluation/cross_validate.hpp>
#include <discern/evaluation/grid_search.hpp>
#include <discern/nearest/knn.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace grid_search_test {

using namespace discern;

TEST_CASE("a search equals separate cross-validations") {
  const auto [X, y] = support::blobs(90, 3, 3, 1);
  const std::vector<Knn<>> grid{{.k = 1}, {.k = 80}, {.k = 7}};
  const auto tuned = grid_search(grid, X, y, {.measure = Measure::log_loss});
  CHECK(tuned.scores[2] == cross_validate(grid[2], X, y, {.measure = Measure::log_loss}).mean);
  CHECK(tuned.predictions == cross_validate(grid[tuned.best], X, y).predictions);
  CHECK(tuned.failures.size() == 1);
}

}  // namespace grid_search_test
