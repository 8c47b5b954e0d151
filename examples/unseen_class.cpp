// A classifier names one of its classes for any sample, and may be sure of it. Reject lets it say "I don't know".
//
// The model learns two species of iris, and then meets the third.
#include <algorithm>
#include <discern/discern.hpp>
#include <iostream>
#include <optional>
#include <span>

int main() {
  using namespace discern;
  const auto iris = read_csv("iris.csv");
  const auto setosa = iris.X.topRows(50);
  const auto model = fit(Reject{.trainer = Bayes{}}, iris.X.bottomRows(100), std::span(iris.y).last(100));

  const auto answers = model.decide(setosa);
  std::cout << "predict calls the first setosa " << model.predict_one(setosa.row(0)) << ", with probability "
            << model.probabilities(setosa.row(0)).maxCoeff() << ".\n";
  std::cout << "decide declines " << std::count(answers.begin(), answers.end(), std::nullopt) << " of the 50.\n";
}
