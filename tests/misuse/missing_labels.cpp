// error: SemiSupervisedTrainer
#include <discern/neural/mlp.hpp>
#include <optional>
#include <vector>

int main() {
  const std::vector<std::optional<int>> y{0, std::nullopt, 1};
  (void)discern::fit(discern::Mlp{}, Eigen::MatrixXd::Zero(3, 2), y);
}
