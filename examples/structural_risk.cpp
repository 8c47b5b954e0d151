// A richer model fits its training rows better, and new rows only up to a point.
//
// The true border is a cubic, and one label in ten is wrong. As the degree grows, the training error tends to fall,
// while the VC bound adds a price for the richer family. Structural risk minimisation takes the degree with the least
// bound, and needs no test rows to do so.
#include <discern/discern.hpp>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

struct Points {
  Eigen::MatrixXd X;
  std::vector<bool> above;
};

Points draw(int count, std::mt19937_64& random) {
  const auto uniform = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  Points points{Eigen::MatrixXd(count, 2), {}};
  for (auto point : points.X.rowwise()) {
    const double u = point(0) = uniform();
    const double v = point(1) = uniform();
    const bool mislabelled = random() % 10 == 0;
    points.above.push_back((v > 5 * u * u * u - 3.5 * u) != mislabelled);
  }
  return points;
}

int main() {
  using namespace discern;
  std::mt19937_64 random(1);
  const Points train = draw(400, random);
  const Points test = draw(2000, random);

  std::cout << "degree   h  training   test  bound\n" << std::fixed << std::setprecision(3);
  for (int degree = 1; degree <= 8; ++degree) {
    const auto model = fit(Pipeline{PolynomialFeatures{.degree = degree}, LeastSquares{}}, train.X, train.above);
    const auto error = [&](const Points& points) { return 1 - accuracy(points.above, model.predict(points.X)); };
    const Index h = model.step<0>().outputs() + 1;  // Of a hyperplane among the terms.
    const double bound = vc_bound({.empirical_risk = error(train), .vc_dimension = h, .samples = train.X.rows()});
    std::cout << std::setw(6) << degree << std::setw(4) << h << std::setw(10) << error(train) << std::setw(7)
              << error(test) << std::setw(7) << bound << '\n';
  }
}
