// Rows without labels still show where the classes lie.
//
// Two rings have one labelled point each. From those two points alone, the border is a straight line through both
// rings. With the other points, each label spreads from neighbour to neighbour round its own ring.
#include <cmath>
#include <discern/discern.hpp>
#include <iostream>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  Eigen::MatrixXd X(200, 2);
  std::vector<std::string> rings;
  for (Index row = 0; row < X.rows(); ++row) {
    const bool inner = row % 2 == 0;
    const double angle = 2 * std::numbers::pi * static_cast<double>(row) / 200;
    X.row(row) = (inner ? 1 : 2) * Eigen::RowVector2d{std::cos(angle), std::sin(angle)};
    rings.emplace_back(inner ? "inner" : "outer");
  }
  std::vector<std::optional<std::string>> known(200);
  known[0] = "inner";
  known[1] = "outer";

  const auto alone = fit(NearestNeighbor{}, X.topRows(2), std::vector{"inner", "outer"});
  const auto spread = fit(LabelPropagation{}, X, known);
  std::cout << "Accuracy from the two labelled rows alone: " << accuracy(rings, alone.predict(X)) << '\n';
  std::cout << "With the unlabelled rows too: " << accuracy(rings, spread.predict(X)) << '\n';
}
