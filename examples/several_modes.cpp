// One mean cannot stand for a class with several modes.
//
// A part is rejected when it is too short or too long, so the mean reject is as long as a good part. The k nearest
// means find the two kinds of reject, and keep a mean for each.
#include <discern/discern.hpp>
#include <iostream>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  const Eigen::VectorXd lengths{{80, 81, 82, 100, 101, 102, 120, 121, 122}};
  const std::vector<std::string> verdicts{"reject", "reject", "reject", "good",  "good",
                                          "good",   "reject", "reject", "reject"};

  const auto one_mean = fit(NearestMean{}, lengths, verdicts);
  const auto modes = fit(KNearestMeans{}, lengths, verdicts);

  for (Index mode = 0; mode < modes.means().rows(); ++mode) {
    std::cout << modes.classes()[modes.mean_classes()[mode]] << " has a mode at " << modes.means().row(mode) << '\n';
  }
  std::cout << "Accuracy of the nearest mean: " << accuracy(verdicts, one_mean.predict(lengths)) << '\n';
  std::cout << "Accuracy of the k nearest means: " << accuracy(verdicts, modes.predict(lengths)) << '\n';
}
