// Reads a table, fits a classifier to some of its rows, and tests it on the rest.
#include <discern/discern.hpp>
#include <iostream>

int main() {
  using namespace discern;
  const auto iris = read_csv(DISCERN_EXAMPLE_DATA "/iris.csv");
  const auto split = train_test_split(iris.X, iris.y, {.test_fraction = 0.3});

  const auto model = fit(Pipeline{Standardize{}, Knn{.k = 5}}, split.X_train, split.y_train);

  const auto predicted = model.predict(split.X_test);
  std::cout << "Accuracy: " << accuracy(split.y_test, predicted) << "\n\n" << confusion(split.y_test, predicted);
  std::cout << "\nA new flower: " << model.predict_one(Eigen::RowVector4d{5.0, 3.4, 1.5, 0.2}) << '\n';
}
