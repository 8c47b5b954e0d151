#include <discern/linear/least_squares.hpp>
#include <discern/linear/logistic.hpp>

#include "linear/support.hpp"
#include "support/records.hpp"

namespace linear_saving_test {

using namespace discern;
using support::check_record;

TEST_CASE("linear models come back from their records bit for bit") {
  auto [X, y] = support::blobs(60, 5, GENERATE(2, 3), 1);
  X.array() += 1000;
  const auto model = fit(Logistic{}, X, y);
  const auto read = check_record(model, X);
  CHECK(read.probabilities(X) == model.probabilities(X));
  CHECK((read.weights() == model.weights() && read.biases() == model.biases()));
  CHECK(detail::bytes_of(read.report()) == detail::bytes_of(model.report()));
  const auto plain = fit(LeastSquares{}, linear_support::sparse(X), y);
  check_record(plain, linear_support::sparse(X));
  check_record(fit(LeastSquares{}, Eigen::MatrixXf(X.cast<float>()), y), X);
  CHECK_THROWS_WITH(support::from_record(support::record_of(plain), model), mentions("different model"));
}

}  // namespace linear_saving_test
