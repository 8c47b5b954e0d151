// Any callable on two vectors is a metric. This one knows that a compass wraps around: 359 degrees is next to 0.
#include <algorithm>
#include <cmath>
#include <discern/discern.hpp>
#include <iostream>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  const Eigen::MatrixXd bearings{{5.0}, {20.0}, {90.0}, {180.0}, {270.0}, {290.0}};
  const std::vector<std::string> winds{"north", "north", "east", "south", "west", "west"};
  const Eigen::VectorXd bearing{{355.0}};

  const auto around_the_compass = [](const auto& a, const auto& b) {
    const double turn = std::abs(a(0) - b(0));
    return std::min(turn, 360 - turn);
  };
  const auto on_a_line = fit(NearestNeighbor{}, bearings, winds);
  const auto on_a_circle = fit(NearestNeighbor{.metric = around_the_compass}, bearings, winds);

  std::cout << "On a line, 355 degrees is " << on_a_line.predict_one(bearing) << ".\n";
  std::cout << "On a circle, it is " << on_a_circle.predict_one(bearing) << ".\n";
}
