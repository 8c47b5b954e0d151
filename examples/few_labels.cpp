// Rows without labels still show where the classes lie.
//
// Only two wines of each cultivar are labelled. The labels spread from neighbour to neighbour through the rest.
#include <discern/discern.hpp>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  const auto wine = read_csv("wine.csv");
  const Eigen::MatrixXd X = fit(Standardize{}, wine.X).transform(wine.X);
  std::vector<std::optional<std::string>> known(wine.y.size());
  std::vector<double> is_known(wine.y.size());
  for (const int row : {0, 30, 60, 90, 140, 170}) {
    known[row] = wine.y[row];
    is_known[row] = 1;
  }

  const auto alone = fit(NearestNeighbor{}, X, wine.y, {.weights = is_known});
  const auto spread = fit(LabelPropagation{}, X, known);
  std::cout << "From the six labelled rows alone: " << accuracy(wine.y, alone.predict(X)) << '\n';
  std::cout << "With the unlabelled rows too:     " << accuracy(wine.y, spread.predict(X)) << '\n';
}
