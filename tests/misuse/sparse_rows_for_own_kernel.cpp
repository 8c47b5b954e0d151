// error: BuiltInKernel
#include <discern/svm/svm.hpp>
#include <vector>

int main() {
  const auto kernel = [](const auto& a, const auto& b) { return a.dot(b); };
  (void)discern::fit(discern::Svm{.kernel = kernel}, Eigen::SparseMatrix<double>(2, 2), std::vector{0, 1});
}
