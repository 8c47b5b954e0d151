#include <discern/discern.hpp>

#include "../harness/program.hpp"

using namespace discern;

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto data = program.data();
  const auto race = [&](const auto& trainer) {
    program.answer("labels", program.time([&] { return fit(trainer, data.X, data.y).predict(data.Q); }));
  };
  if (program.is("method", "mean")) {
    race(NearestMean{});
  } else {
    const std::map<std::string, Covariance> forms{
        {"diagonal", Covariance::diagonal}, {"tied", Covariance::tied}, {"full", Covariance::full}};
    race(Bayes{.density = Gaussian{.covariance = forms.at(program.text("method"))}});
  }
}
