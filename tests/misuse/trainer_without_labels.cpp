// error: a Trainer needs labels
#include <discern/nearest/nearest_mean.hpp>
int main() { (void)discern::fit(discern::NearestMean{}, Eigen::MatrixXd::Zero(2, 2)); }
