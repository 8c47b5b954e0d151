// The likeliest answer is not always the wisest.
//
// Nine cells in ten are normal. A reading that is twice as likely from an abnormal cell still leaves the cell probably
// normal, so the rule of least error says "normal". But if a missed abnormal cell costs six false alarms, the rule of
// least risk says "abnormal".
#include <discern/discern.hpp>
#include <iostream>
#include <string>
#include <vector>

int main() {
  using namespace discern;
  const std::vector<std::string> names{"abnormal", "normal"};  // Sorted, as a model's classes are.
  const Numbers priors{0.1, 0.9};
  const Eigen::MatrixXd loss{{0, 1}, {6, 0}};  // A row for each decision, and a column for each truth.

  // From known likelihoods.
  const Eigen::VectorXd posterior = posteriors(priors, {0.4, 0.2});
  const Eigen::VectorXd risk = conditional_risks(loss, posterior);
  for (Index i = 0; i < 2; ++i) {
    std::cout << names[i] << ": probability " << posterior(i) << ", risk of saying so " << risk(i) << '\n';
  }

  // From measured cells, whose likelihoods at 12.17 stand in the same ratio.
  const Eigen::MatrixXd sizes{{13.0}, {15.0}, {9.0}, {11.0}};
  const std::vector<std::string> kinds{"abnormal", "abnormal", "normal", "normal"};
  const Eigen::VectorXd cell{{12.17}};
  const Bayes least_error{.priors = priors};
  const MinRisk least_risk{.trainer = least_error, .loss = loss};
  std::cout << "Least error says " << fit(least_error, sizes, kinds).predict_one(cell) << ".\n";
  std::cout << "Least risk says " << fit(least_risk, sizes, kinds).predict_one(cell) << ".\n";
}
