// The input is a model file's content. It gets a right checksum, so that the records' own checks are what is tested.
#include <cstddef>
#include <cstdint>
#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/io/load_any.hpp>
#include <sstream>
#include <string>

#include "attempt.hpp"
#include "support/model_bytes.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace discern;
  const std::string content(data, data + size);
  const std::string file = support::sealed(content);
  attempt([&] {
    Reader header(content, "input");
    // A sparse model may rightly have billions of features, which the queries below could not.
    const Index features = detail::ModelHeader::read(header).features;
    if (features > 64) return;
    const Eigen::MatrixXd Q = Eigen::VectorXd::LinSpaced(3 * features, 0.5, 4).reshaped(3, features);
    attempt([&] { (void)support::loaded<KMeansModel<double>>(file).predict(Q); });
    attempt([&] { (void)support::loaded<GaussianMixtureModel<double>>(file).log_density(Q); });
    const AnyClassifier model = load_any(std::istringstream(file));
    attempt([&] { (void)model.scores(Q); });
    attempt([&] { (void)model.probabilities(Q); });
    attempt([&] { (void)model.decide(Q); });
    attempt([&] { (void)model.predict(std::vector{Q}); });
    attempt([&] { (void)model.predict(SparseRowMatrix<double>(Q.sparseView())); });
    (void)support::saved(model);
  });
  std::istringstream unsealed(content);
  attempt([&] { (void)detail::read_model_file(unsealed); });
  return 0;
}
