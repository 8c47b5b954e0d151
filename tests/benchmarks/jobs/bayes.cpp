#include <discern/discern.hpp>

#include "../harness/program.hpp"

using namespace discern;

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto data = program.data();
  const auto race = [&](const auto& trainer) {
    program.answer("labels", program.time([&] { return fit(trainer, data.X, data.y).predict(data.Q); }));
  };
  const Bayes naive{.density = Gaussian{.covariance = Covariance::diagonal}};
  if (program.is("method", "mean")) {
    race(NearestMean{});
  } else if (program.is("method", "calibrated")) {
    race(Calibrated{.trainer = naive});
  } else if (program.is("method", "median")) {
    race(Pipeline{Impute{}, naive});
  } else if (program.is("method", "pca")) {
    race(Pipeline{Pca{.components = 10}, naive});
  } else {
    const std::map<std::string, Covariance> forms{
        {"diagonal", Covariance::diagonal}, {"tied", Covariance::tied}, {"full", Covariance::full}};
    race(Bayes{.density = Gaussian{.covariance = forms.at(program.text("method"))}});
  }
}
