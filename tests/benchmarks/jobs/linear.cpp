#include <Eigen/SparseCore>
#include <discern/discern.hpp>
#include <utility>

#include "../harness/program.hpp"
#include "../harness/walks.hpp"

using namespace discern;

/// A row of weights for each class, or one for two classes, with the bias last.
template <class Fitted>
Eigen::MatrixXd planes(const Fitted& model) {
  Eigen::MatrixXf all(model.biases().size(), model.features() + 1);
  all << model.weights(), model.biases();
  return all.cast<double>();
}

template <class Input>
void race_linear(const bench::Program& program, const Input& X, const bench::Labels& y, const Input& Q) {
  const auto race = [&](const auto& trainer) {
    const auto [labels, model] = program.time([&] {
      auto fitted = fit(trainer, X, y);
      auto predicted = fitted.predict(Q);
      return std::pair(std::move(predicted), std::move(fitted));
    });
    program.answer("labels", labels);
    program.answer("planes", planes(model));
  };
  if (program.is("method", "least squares")) {
    race(LeastSquares{});
  } else if (program.is("method", "linear SVM")) {
    race(LinearSvm{.c = 1});
  } else if (program.is("method", "perceptron")) {
    race(Perceptron{});
  } else {
    race(Logistic{.c = 1});
  }
}

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  if (program.is("method", "dtw")) {
    const bench::Walks walks(program);
    const NearestNeighbor nearest{.metric = Dtw{.band = program.integer("band")}};
    const auto search = [&] { return fit(nearest, walks.references, walks.labels).predict(walks.queries); };
    program.answer("labels", program.time(search));
    return 0;
  }
  const auto data = program.data();
  if (program.is("method", "mlp")) {
    const Mlp mlp{.hidden = {program.integer("hidden")}, .batch_size = program.integer("batch"), .max_epochs = 1};
    program.answer("labels", program.time([&] { return fit(mlp, data.X, data.y).predict(data.Q); }));
  } else if (program.is("storage", "sparse")) {
    using Sparse = Eigen::SparseMatrix<float, Eigen::RowMajor>;
    race_linear<Sparse>(program, data.X.sparseView(), data.y, data.Q.sparseView());
  } else {
    race_linear(program, data.X, data.y, data.Q);
  }
}
