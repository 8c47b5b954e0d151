// No line separates XOR. A hidden layer bends the space until one does.
#include <discern/discern.hpp>
#include <iostream>
#include <vector>

int main() {
  using namespace discern;
  const Eigen::MatrixXd square{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const std::vector<int> differ{0, 1, 1, 0};

  const auto line = fit(Mlp{.hidden = {}}, square, differ);
  const auto network = fit(Mlp{.hidden = {16}}, square, differ);
  std::cout << "P(1) with no hidden layer: " << line.probabilities(square).col(1).transpose() << '\n';
  std::cout << "P(1) with 16 hidden units: " << network.probabilities(square).col(1).transpose() << '\n';
}
