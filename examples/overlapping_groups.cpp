// A mixture finds groups without labels, chooses their number, and says how sure it is of each flower.
#include <discern/discern.hpp>
#include <iostream>

int main() {
  using namespace discern;
  const auto iris = read_csv("iris.csv");
  const auto mixture = fit(GaussianMixture{}, iris.X);

  std::cout << "BIC chooses " << mixture.components() << " components.\n";
  for (Index component = 0; component < mixture.components(); ++component) {
    std::cout << "  weight " << mixture.weights()(component) << ", mean " << mixture.means().row(component) << "\n";
  }

  const auto three = fit(GaussianMixture{.components = 3}, iris.X);
  Index row = 0;
  const double share = three.responsibilities(iris.X).rowwise().maxCoeff().minCoeff(&row);
  std::cout << "With three, the least certain flower is row " << row << ", a " << iris.y[row] << ", at " << share
            << ".\n";
}
