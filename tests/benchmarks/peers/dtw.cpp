// The nearest sequence by the textbook's banded loop, on all cores, with no bounds and no early abandoning.
#include <limits>

#include "../harness/walks.hpp"

using bench::Index;

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The least sum of squared differences along a warping path, for sequences of one length.
float warped_cost(const Eigen::MatrixXf& a, const Eigen::MatrixXf& b, Index band) {
  const Index steps = a.rows();
  std::vector<float> above(steps + 1, infinity);
  std::vector<float> here(steps + 1, infinity);
  above[0] = 0;
  for (Index i = 0; i < steps; ++i) {
    const Index first = std::max<Index>(0, i - band);
    float left = here[first] = infinity;
    for (Index j = first; j < std::min(steps, i + band + 1); ++j) {
      here[j + 1] = left = (a.row(i) - b.row(j)).squaredNorm() + std::min(left, std::min(above[j], above[j + 1]));
    }
    std::swap(above, here);
  }
  return above[steps];
}

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const bench::Walks walks(program);
  const Index band = program.integer("band");
  program.answer("labels", program.time([&] {
    bench::Labels nearest(walks.queries.size());
#pragma omp parallel for schedule(dynamic)
    for (std::size_t query = 0; query < nearest.size(); ++query) {
      std::vector<float> costs;
      for (const auto& reference : walks.references)
        costs.push_back(warped_cost(walks.queries[query], reference, band));
      nearest[query] = walks.labels[std::ranges::min_element(costs) - costs.begin()];
    }
    return nearest;
  }));
}
