// Choosing an SVM's C and gamma by cross-validation.
//
// The scaling is part of each trainer, so it never sees the rows that it is tested on. The final figure comes from rows
// that took no part in the choice.
#include <discern/discern.hpp>
#include <iostream>
#include <vector>

int main() {
  using namespace discern;
  const auto wine = read_csv("wine.csv");
  const auto split = train_test_split(wine.X, wine.y, {.seed = 1});

  std::vector<Pipeline<Standardize, Svm<>>> grid;
  for (const double c : {0.1, 1.0, 10.0}) {
    for (const double gamma : {0.01, 0.1, 1.0}) {
      grid.emplace_back(Standardize{}, Svm{.kernel = Rbf{.gamma = gamma}, .c = c});
    }
  }
  const auto tuned = grid_search(grid, split.X_train, split.y_train);

  const Svm<>& best = std::get<1>(grid[tuned.best].steps);
  std::cout << "C = " << best.c << " and gamma = " << best.kernel.gamma.value_or(0) << '\n'
            << "cross-validated accuracy " << tuned.scores[tuned.best] << " +- " << tuned.deviations[tuned.best] << '\n'
            << "test accuracy " << accuracy(split.y_test, tuned.model.predict(split.X_test)) << '\n';
}
