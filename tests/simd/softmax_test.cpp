#include <discern/simd/softmax.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace softmax_test {

using namespace discern;

template <Real T>
OutputRows<T> block_of(RowMatrix<T>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}

TEMPLATE_TEST_CASE("softmax equals the plain formula, with the same bits for a lone row", "", float, double) {
  using T = TestType;
  RowMatrix<T> logits = (5 * support::noise(37, 6).array() + 1000).cast<T>();
  logits(3, 0) = -detail::infinity<T>;
  RowMatrix<T> shares = logits;
  RowMatrix<T> logs = logits;
  Vector<T> log_sums(37);
  detail::softmax_rows(block_of(shares), 5);
  detail::log_softmax_rows(block_of(logs), 5, log_sums.data());
  CHECK((shares.col(5) == logits.col(5) && shares(3, 0) == 0 && logs(3, 0) == -detail::infinity<T>));
  const double tolerance = 50 * detail::epsilon<T>;
  for (Index row = 0; row < 37; ++row) {
    const auto power = [&](Index column) { return std::exp(logits(row, column) - 1000.0); };
    const double sum = power(0) + power(1) + power(2) + power(3) + power(4);
    CHECK(shares(row, 1) == Approx(power(1) / sum).epsilon(tolerance));
    CHECK(logs(row, 2) == Approx(std::log(power(2) / sum)).epsilon(tolerance).margin(tolerance));
    CHECK(log_sums(row) == Approx(1000 + std::log(sum)).epsilon(tolerance));
    RowMatrix<T> alone = logits.row(row).head(5);
    detail::softmax_rows(block_of(alone));
    CHECK((alone == shares.row(row).head(5)));
  }
}

TEST_CASE("softmax of a row with no finite logit, or with NaN, is NaN") {
  const double inf = detail::infinity<double>;
  RowMatrix<double> logs{{-inf, -inf}, {0, inf}, {std::nan(""), 0}, {0, std::nan("")}};
  RowMatrix<double> shares = logs;
  detail::log_softmax_rows(block_of(logs));
  detail::softmax_rows(block_of(shares));
  CHECK((logs.array().isNaN().all() && shares.array().isNaN().all()));
}

}  // namespace softmax_test
