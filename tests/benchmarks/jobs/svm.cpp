#include <discern/discern.hpp>

#include "../harness/program.hpp"

using namespace discern;

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto data = program.data();
  const Svm svm{.kernel = Rbf{.gamma = 1 / static_cast<double>(data.X.cols())},
                .c = program.number("c"),
                .tolerance = 1e-3,
                .cache_bytes = std::size_t{1} << 30};
  const auto model = program.time([&] { return fit(svm, data.X, data.y); }, "fit");
  program.answer("labels", program.time([&] { return model.predict(data.Q); }, "predict"));

  // Each training row's alpha in its machine against each other class.
  const int classes = static_cast<int>(model.classes().size());
  Eigen::MatrixXd alphas = Eigen::MatrixXd::Zero(data.X.rows(), classes);
  for (int one = 0; one < classes; ++one) {
    for (int other = one + 1; other < classes; ++other) {
      const auto machine = model.machine(one, other);
      const Eigen::VectorXd coefficients = machine.dual_coefficients();
      for (Eigen::Index vector = 0; vector < coefficients.size(); ++vector) {
        const Eigen::Index row = machine.support()[vector];
        alphas(row, data.y[row] == one ? other : one) = std::abs(coefficients(vector));
      }
    }
  }
  program.answer("alphas", alphas);
}
