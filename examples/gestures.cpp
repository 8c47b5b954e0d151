// The same gesture, made faster or slower, is a sequence of another length. Dynamic time warping lines the steps up.
#include <discern/discern.hpp>
#include <iostream>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  // One row for each step: the x and y of a pen.
  const std::vector<Eigen::MatrixXd> strokes{
      Eigen::MatrixXd{{0, 2}, {0, 1}, {0, 0}, {1, 0}, {2, 0}},
      Eigen::MatrixXd{{0, 2}, {1, 0}, {2, 2}},
      Eigen::MatrixXd{{0, 2}, {2, 2}, {1, 1}, {0, 0}, {2, 0}},
  };
  const std::vector<std::string> letters{"L", "V", "Z"};
  const Eigen::MatrixXd hesitant{{0, 2}, {0, 2}, {0.1, 1.9}, {1.8, 2}, {2, 2}, {0.9, 1}, {0, 0.1}, {1.9, 0}};

  const auto model = fit(NearestNeighbor{.metric = Dtw{}}, strokes, letters);
  std::cout << "The stroke is a " << model.predict_one(hesitant) << ", at a distance of " << Dtw{}(hesitant, strokes[2])
            << ".\n";
}
