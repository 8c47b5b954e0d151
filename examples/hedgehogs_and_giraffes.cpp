// The nearest mean is not always the likeliest class.
//
// Hedgehogs are 25 cm tall, give or take 13, and giraffes 400 cm, give or take 62.5. An animal of 150 cm is nearer to
// the mean hedgehog, yet it is 9.6 deviations too tall for one, and only 4 too short for a giraffe. The Mahalanobis
// distance counts in deviations.
#include <discern/discern.hpp>
#include <iostream>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  const Eigen::MatrixXd heights{{12.0}, {25.0}, {38.0}, {337.5}, {400.0}, {462.5}};
  const std::vector<std::string> animals{"hedgehog", "hedgehog", "hedgehog", "giraffe", "giraffe", "giraffe"};
  const Eigen::VectorXd stranger{{150.0}};

  const auto in_centimetres = fit(NearestMean{}, heights, animals);
  const auto in_deviations = fit(NearestMean{.metric = Mahalanobis{}}, heights, animals);

  std::cout << "Measured in centimetres, it is a " << in_centimetres.predict_one(stranger) << ".\n";
  std::cout << "Measured in deviations, it is a " << in_deviations.predict_one(stranger) << ".\n";
}
