#include <discern/evaluation/grid_search.hpp>
#include <iterator>
#include <sstream>

#include "../harness/program.hpp"

using namespace discern;

namespace {

std::vector<double> numbers_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto data = program.data();
  const auto search = [&](const auto& grid) {
    const auto tuned =
        program.time([&] { return grid_search(grid, data.X, data.y, {.folds = program.integer("folds")}); });
    program.answer("scores", tuned.scores);
    program.answer("deviations", tuned.deviations);
  };
  if (program.has("max_k")) {
    std::vector<Knn<>> grid;
    for (Index k = 1; k <= program.integer("max_k"); ++k) {
      grid.push_back({.k = k});
    }
    search(grid);
  } else {
    std::vector<Svm<>> grid;
    for (const double c : numbers_in(program.text("cs"))) {
      for (const double gamma : numbers_in(program.text("gammas"))) {
        grid.push_back({.kernel = Rbf{.gamma = gamma / static_cast<double>(data.X.cols())}, .c = c});
      }
    }
    search(grid);
  }
}
