#include <discern/discern.hpp>

#include "../harness/program.hpp"

using namespace discern;

template <class Scalar, class Distance>
void race(const bench::Program& program, Distance metric) {
  const auto data = program.data<Scalar>();
  const Knn knn{.k = program.integer("k"),
                .metric = metric,
                .vote = program.is("vote", "distance") ? Vote::distance : Vote::uniform};
  program.answer("labels", program.time([&] { return fit(knn, data.X, data.y).predict(data.Q); }));

  const auto index = make_index(Auto{}, data.X, metric);
  program.answer("neighbors", index.search(data.Q.topRows(program.integer("checked")), knn.k).indices);
}

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  if (program.is("metric", "manhattan")) {
    race<float>(program, Manhattan{});
  } else if (program.is("scalar", "double")) {
    race<double>(program, Euclidean{});
  } else {
    race<float>(program, Euclidean{});
  }
}
