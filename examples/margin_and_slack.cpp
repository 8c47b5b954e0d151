// C is the price of a row inside the margin. As it falls, the margin widens and more rows get slack.
#include <discern/discern.hpp>
#include <iomanip>
#include <iostream>
#include <vector>

int main() {
  using namespace discern;
  // The fourth row is a stray that lies close to the other class.
  const Eigen::MatrixXd X{{0, 0}, {1, 0}, {0, 1}, {2.5, 2.5}, {3, 3}, {4, 3}, {3, 4}, {4, 4}};
  const std::vector<int> y{0, 0, 0, 0, 1, 1, 1, 1};

  std::cout << std::fixed << std::setprecision(2);
  for (const double c : {hard_margin, 1.0, 0.05}) {
    const auto svm = fit(Svm{.kernel = Linear{}, .c = c}, X, y);
    std::cout << "C = " << c << ": the margin is " << svm.margin() << " wide and rests on " << svm.support().size()
              << " rows.\n  slack: " << svm.slack(X, y).transpose() << '\n';
  }
}
