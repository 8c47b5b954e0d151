#include <discern/features/pipeline.hpp>
#include <discern/features/polynomial.hpp>
#include <discern/linear/least_squares.hpp>
#include <set>
#include <vector>

#include "support/conformance.hpp"

namespace polynomial_test {

using namespace discern;
using Eigen::MatrixXd;

MatrixXd expand(const MatrixXd& X, int degree) { return fit(PolynomialFeatures{.degree = degree}, X).transform(X); }

TEST_CASE("polynomial terms come by degree and then in dictionary order") {
  CHECK((expand(MatrixXd{{2, 3}, {-1, 5}}, 1) == MatrixXd{{2, 3}, {-1, 5}}));
  CHECK((expand(MatrixXd{{2, 3}, {-1, 5}}, 3) ==
         MatrixXd{{2, 3, 4, 6, 9, 8, 12, 18, 27}, {-1, 5, 1, -5, 25, -1, 5, -25, 125}}));
  CHECK((expand(MatrixXd{{2, 3, 5}}, 2) == MatrixXd{{2, 3, 5, 4, 6, 10, 9, 15, 25}}));
}

TEST_CASE("each polynomial term comes once") {
  const MatrixXd terms = expand(MatrixXd{{2, 3, 5, 7}}, 6);  // Distinct products of primes differ.
  CHECK(terms.size() == 209);                                // 10 choose 6, less the constant.
  CHECK(std::set(terms.data(), terms.data() + terms.size()).size() == 209);
}

TEST_CASE("a quadratic surface separates XOR") {
  const MatrixXd square{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const std::vector exclusive_or{0, 1, 1, 0};
  const Pipeline quadratic{PolynomialFeatures{}, LeastSquares{}};
  CHECK(fit(quadratic, square, exclusive_or).predict(square) == exclusive_or);
  support::check_conformance(quadratic);
}

TEST_CASE("polynomial features that cannot be had are refused") {
  CHECK_THROWS_WITH(expand(MatrixXd::Ones(1, 2), 0), mentions("degree = 0"));
  CHECK_THROWS_WITH(expand(MatrixXd::Ones(1, 784), 50), mentions("degree = 50") && mentions("784 features"));
  CHECK_THROWS_WITH(expand(MatrixXd{{1e200}}, 2), mentions("overflows"));
}

}  // namespace polynomial_test
