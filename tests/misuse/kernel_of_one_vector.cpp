// error: SvmKernel
#include <discern/svm/svm.hpp>
#include <vector>

int main() {
  const auto kernel = [](const auto& x) { return x.sum(); };
  (void)discern::fit(discern::Svm{.kernel = kernel}, Eigen::MatrixXd::Zero(2, 2), std::vector{0, 1});
}
