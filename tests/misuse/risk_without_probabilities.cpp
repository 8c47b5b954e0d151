// error: ProbabilisticTrainer
#include <discern/decision/min_risk.hpp>
#include <discern/linear/perceptron.hpp>
#include <vector>

int main() {
  (void)discern::fit(discern::MinRisk<discern::Perceptron>{}, Eigen::MatrixXd::Zero(2, 2), std::vector{0, 1});
}
