// error: SampleMatrix
#include <discern/nearest/nearest_mean.hpp>
#include <vector>

int main() { (void)discern::fit(discern::NearestMean{}, Eigen::MatrixXi(2, 2), std::vector{0, 1}); }
