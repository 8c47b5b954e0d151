// The files in saved/ were written by earlier releases, and every later one must open them. See saved/README.md.
#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/features/pca.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/io/load_any.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <map>
#include <sstream>

#include "support/catch.hpp"
#include "support/model_bytes.hpp"
#include "support/temporary_file.hpp"

namespace saved_models_test {

using namespace discern;
using Eigen::MatrixXd;
namespace fs = std::filesystem;

const fs::path folder = fs::path(DISCERN_EXAMPLE_DATA) / "../../tests/io/saved/v1";

MatrixXd queries(Index features) {
  return MatrixXd::NullaryExpr(3, features,
                               [](Index i, Index j) { return 0.5 + static_cast<double>((3 * i + 5 * j) % 7) / 2; });
}

/// For each file, what its model answered when it was saved.
std::map<std::string, std::vector<double>> expected_answers() {
  std::map<std::string, std::vector<double>> answers;
  std::istringstream lines(detail::read_text(folder / "answers.txt"));
  for (std::string line, name; std::getline(lines, line);) {
    std::istringstream words(line);
    words >> name;
    answers[name].assign(std::istream_iterator<double>(words), {});
  }
  return answers;
}

void check_answers(const std::string& name, const RowMatrix<double>& found) {
  INFO(name);
  const std::vector<double> expected = expected_answers().at(name);
  REQUIRE(found.size() == std::ssize(expected));
  const double tolerance = name.ends_with("_float") ? 1e-4 : 1e-10;
  for (Index i = 0; i < found.size(); ++i) {
    CHECK(found(i) == Approx(expected[i]).epsilon(tolerance).margin(tolerance));
  }
}

TEST_CASE("every saved classifier opens whole, and gives the scores that it gave") {
  Index opened = 0;
  for (const auto& entry : fs::directory_iterator(folder / "classifiers")) {
    const fs::path& file = entry.path();
    const std::string name = file.stem().string();
    const AnyClassifier model = load_any(file);
    const MatrixXd Q = queries(model.features());
    check_answers(name, name.ends_with("_sequences") ? model.scores(std::vector{Q}) : model.scores(Q));
    // Files with another index than Auto come back with Auto.
    CHECK((name.starts_with("index_") || support::saved(model) == contents_of(file)));
    ++opened;
  }
  CHECK(opened == std::ssize(expected_answers()) - 4);
}

TEST_CASE("the saved clusterings and steps open, and give the answers that they gave") {
  const MatrixXd Q = queries(3);
  check_answers("k_means", load<KMeansModel<double>>(folder / "k_means.discern").centers());
  check_answers("mixture", load<GaussianMixtureModel<double>>(folder / "mixture.discern").log_density(Q));
  check_answers("pca", load<decltype(fit(Pca{}, Q))>(folder / "pca.discern").transform(Q));
  using ScaledMixture = decltype(fit(Pipeline{Standardize{}, GaussianMixture{}}, Q));
  check_answers("scaled_mixture", load<ScaledMixture>(folder / "scaled_mixture.discern").responsibilities(Q));
  CHECK_THROWS_WITH(load_any(folder / "k_means.discern"), mentions("'k-means', which is no classifier"));
}

TEST_CASE("a loaded pipeline keeps its columns, fills in gaps and declines strangers") {
  const AnyClassifier model = load_any(folder / "classifiers/table.discern");
  CHECK(model.description() == "impute, one hot, standardize, reject, calibrated, SVM: rbf");
  CHECK(model.classes() == std::vector<std::string>{"ash", "beech", "cedar"});
  CHECK(model.columns().feature_names == std::vector<std::string>{"height", "soil", "girth"});
  CHECK(model.columns().categories[1] == std::vector<std::string>{"clay", "sand"});
  CHECK((model.columns().takes_missing && model.has_probabilities()));
  const MatrixXd Q{{4, 0, 1}, {4, std::nan(""), 1}, {900, 0, 900}};
  CHECK(model.decide(Q) == std::vector<std::optional<std::string>>{"ash", "ash", std::nullopt});
  CHECK(model.predict_one(Q.row(1)) == "ash");
  CHECK_THROWS_WITH(model.predict(Q.array() / 0.0), mentions("infinite"));
}

TEST_CASE("a model of sparse rows answers sparse queries after load_any") {
  for (const char* name : {"svm_sparse", "linear_svm_sparse", "bayes_multinomial"}) {
    const AnyClassifier model = load_any(folder / "classifiers" / detail::concat(name, ".discern"));
    const MatrixXd Q = queries(model.features());
    CHECK(model.scores(SparseRowMatrix<double>(Q.sparseView())).isApprox(model.scores(Q)));
  }
}

TEST_CASE("content that makes no sense is refused, though its checksum is right") {
  const auto content_with = [](const auto&... record) {
    const detail::ModelHeader header{"double", 1, "text", {"a", "b"}};
    return std::istringstream(support::sealed(detail::bytes_of(header, record...)));
  };
  const MatrixXd means{{0}, {1}};
  CHECK(load_any(content_with("nearest mean: euclidean", means)).predict(means)[1] == "b");
  CHECK_THROWS_WITH(load_any(content_with("nearest mean: euclidean", means, 0)), mentions("more bytes follow"));
  CHECK_THROWS_WITH(load_any(content_with("nearest mean: euclidean", MatrixXd{{0}})), mentions("wrong size"));
  CHECK_THROWS_WITH(load_any(content_with("nearest mean: euclidean", MatrixXd(means / 0.0))), mentions("not finite"));
  CHECK_THROWS_WITH(load_any(content_with("nearest mean: euclidean", Index{1} << 40, Index{1} << 40)),
                    mentions("exceeds"));
  CHECK_THROWS_WITH(load_any(content_with("random forest")), mentions("'random forest'"));

  std::string nested = detail::bytes_of(detail::ModelHeader{"double", 1, "text", {"a", "b"}});
  for (int depth = 0; depth < 100'000; ++depth) nested += detail::bytes_of("self-training");
  CHECK_THROWS_WITH(load_any(std::istringstream(support::sealed(nested))), mentions("nested"));
}

}  // namespace saved_models_test
