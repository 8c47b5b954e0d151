// k-NN on FAISS's flat index, one query at a time.
#include <faiss/IndexFlat.h>

#include "../harness/program.hpp"
#include "vote.hpp"

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto data = program.data();
  faiss::IndexFlatL2 index(data.X.cols());
  index.add(data.X.rows(), data.X.data());

  const int k = program.integer("k");
  std::vector<faiss::idx_t> neighbors(k);
  std::vector<float> distances(k);
  program.time_each(data.Q.rows(), [&](bench::Index row) {
    index.search(1, data.Q.row(row).data(), k, distances.data(), neighbors.data());
    return bench::vote(neighbors, data.y);
  });
}
