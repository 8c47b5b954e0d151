// k-means ends in a local optimum, so its starts matter.
//
// The six points lie in two short rows. From two starts beside the first row, k-means cuts across both, and no step
// can mend that. Its own starts, which k-means++ draws, find the rows.
#include <discern/discern.hpp>
#include <iostream>

int main() {
  using namespace discern;
  const Eigen::MatrixXd points{{0, 2}, {1, 1}, {2, 0}, {3, 5}, {4, 4}, {5, 3}};

  const auto local = fit(KMeans{.k = 2, .start = Eigen::MatrixXd{{0, 1}, {1, 0}}}, points);
  std::cout << "From the given starts, the inertia is " << local.inertia() << " around\n" << local.centers() << "\n\n";

  const auto best = fit(KMeans{.k = 2}, points);
  std::cout << "From drawn starts, it is " << best.inertia() << " around\n" << best.centers() << '\n';
}
