// Multinomial Bayes sorts messages by how often they use each word. The counts stay sparse.
#include <discern/discern.hpp>
#include <iostream>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  // The columns count "prize", "free", "meeting" and "agenda".
  const Eigen::SparseMatrix<double> counts =
      Eigen::MatrixXd{{2, 1, 0, 0}, {1, 3, 0, 0}, {0, 1, 2, 1}, {0, 0, 1, 2}}.sparseView();
  const std::vector<std::string> kinds{"spam", "spam", "work", "work"};
  const auto filter = fit(Bayes{.density = Multinomial{}}, counts, kinds);

  const Eigen::RowVector4d message{0, 1, 1, 0};
  std::cout << "\"Free for a meeting?\" is " << filter.predict_one(message) << ", with probability "
            << filter.probabilities(message).maxCoeff() << ".\n";
}
