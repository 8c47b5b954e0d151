#include <discern/discern.hpp>
#include <vector>

#if defined(EXPECT_OPENMP) && !defined(_OPENMP)
#error "discern::discern must bring OpenMP where the compiler has it"
#endif

int main() {
  const Eigen::MatrixXd X{{0, 0}, {0, 1}, {5, 5}, {5, 6}};
  const std::vector<int> y{1, 1, 2, 2};
  return discern::fit(discern::NearestMean{}, X, y).predict(X) == y ? 0 : 1;
}
