#include <discern/discern.hpp>

#include "../harness/program.hpp"

using namespace discern;

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto X = program.data().X;
  KMeans means{.k = program.integer("k")};
  if (program.has("iterations")) {
    means.start = X.topRows(means.k);
    means.max_iterations = program.integer("iterations");
    means.tolerance = 0;
  }
  program.answer("centers", program.time([&] { return fit(means, X); }).centers());
}
