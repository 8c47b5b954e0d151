// error: Trainer
#include <discern/core/sparse.hpp>
#include <discern/nearest/nearest_mean.hpp>
#include <vector>

int main() { (void)discern::fit(discern::NearestMean{}, Eigen::SparseMatrix<double>(2, 2), std::vector{0, 1}); }
