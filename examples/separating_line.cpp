// Least squares cares about every row; the linear SVM and logistic regression only about those near the border.
//
// Two groups lie on either side of 0. A few more rows lie far out on the right side, where they should change nothing.
// Least squares wants their scores to be 1 too, so it flattens its line and misplaces the border.
#include <discern/discern.hpp>
#include <iostream>
#include <vector>

int main() {
  using namespace discern;
  const Eigen::VectorXd x{{-3, -2, -1, 1, 2, 3, 30, 31, 32}};
  const std::vector<int> y{0, 0, 0, 1, 1, 1, 1, 1, 1};

  const auto show = [&](const char* name, const auto& model) {
    const auto [weights, bias] = model.hyperplane();
    std::cout << name << ": the border is at " << -bias / weights(0) << ", and the accuracy is "
              << accuracy(y, model.predict(x)) << ".\n";
  };
  show("Least squares", fit(LeastSquares{}, x, y));
  show("The perceptron", fit(Perceptron{}, x, y));
  show("Logistic regression", fit(Logistic{}, x, y));
  show("The linear SVM", fit(LinearSvm{}, x, y));
}
