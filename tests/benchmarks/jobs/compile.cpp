#include <discern/discern.hpp>
#include <vector>

int main() {
  const Eigen::MatrixXd X{{0, 0}, {0, 1}, {3, 3}, {3, 4}};
  const std::vector y{0, 0, 1, 1};
  return discern::fit(discern::Svm{}, X, y).predict(X) == y ? 0 : 1;
}
