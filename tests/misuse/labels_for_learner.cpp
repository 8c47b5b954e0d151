// error: a Learner takes no labels
#include <discern/features/standardize.hpp>
#include <vector>
int main() { (void)discern::fit(discern::Standardize{}, Eigen::MatrixXd::Zero(2, 2), std::vector{0, 1}); }
