#include <discern/discern.hpp>

#include "../harness/program.hpp"

using namespace discern;

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto X = program.data().X;
  const int components = program.integer("components");
  const GaussianMixture em{.components = components,
                           .covariance = program.is("covariance", "full") ? Covariance::full : Covariance::diagonal,
                           .start = X.topRows(components).cast<double>().eval(),
                           .max_iterations = program.integer("iterations"),
                           .tolerance = 0};
  const auto mixture = program.time([&] { return fit(em, X); });

  Eigen::MatrixXd covariances(components * X.cols(), X.cols());
  for (int component = 0; component < components; ++component) {
    covariances.middleRows(component * X.cols(), X.cols()) = mixture.covariance(component).cast<double>();
  }
  program.answer("weights", mixture.weights());
  program.answer("means", mixture.means());
  program.answer("covariances", covariances);
}
