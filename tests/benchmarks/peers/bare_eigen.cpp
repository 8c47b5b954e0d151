// One product and one Cholesky solve.
#include <Eigen/Dense>

int main() {
  const Eigen::MatrixXd X = Eigen::MatrixXd::Random(50, 5);
  const Eigen::MatrixXd gram = X.transpose() * X;
  const Eigen::VectorXd solution = gram.llt().solve(Eigen::VectorXd::Ones(5));
  return solution.allFinite() ? 0 : 1;
}
