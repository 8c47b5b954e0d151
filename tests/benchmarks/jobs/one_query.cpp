#include <discern/discern.hpp>

#include "../harness/program.hpp"

using namespace discern;

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto data = program.data();
  const auto race = [&](const auto& trainer) {
    auto model = fit(trainer, data.X, data.y);
    program.time_each(data.Q.rows(), [&](Eigen::Index row) { return model.predict_one(data.Q.row(row)); });
    program.answer("batch", model.predict(data.Q));
    return model;
  };
  const auto gaussian = [](Covariance form) { return Bayes{.density = Gaussian{.covariance = form}}; };

  const std::map<std::string, std::function<void()>> methods{
      {"k-NN", [&] { race(Knn{.k = program.integer("k")}); }},
      {"SVM", [&] { write_libsvm_model(race(Svm{.c = 10}), program.text("scratch") + "/model"); }},
      {"nearest mean", [&] { race(NearestMean{}); }},
      {"8 nearest means", [&] { race(KNearestMeans{.means = 8}); }},
      {"diagonal Bayes", [&] { race(gaussian(Covariance::diagonal)); }},
      {"tied Bayes", [&] { race(gaussian(Covariance::tied)); }},
      {"full Bayes", [&] { race(gaussian(Covariance::full)); }},
      {"linear", [&] { race(LeastSquares{}); }},
      {"MLP", [&] { race(Mlp{.hidden = {128}, .max_epochs = 1}); }},
  };
  methods.at(program.text("method"))();
}
