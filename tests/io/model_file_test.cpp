#include <discern/decision/reject.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <discern/indexes/kd_tree.hpp>
#include <discern/io/any_classifier.hpp>
#include <discern/io/any_trainer.hpp>
#include <discern/io/libsvm_model.hpp>
#include <discern/io/model_file.hpp>
#include <discern/nearest/knn.hpp>
#include <discern/nearest/nearest_mean.hpp>
#include <discern/svm/svm.hpp>
#include <filesystem>
#include <future>
#include <locale>
#include <sstream>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/full_disk.hpp"
#include "support/model_bytes.hpp"
#include "support/temporary_file.hpp"

namespace model_file_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using support::loaded;
using support::saved;
namespace fs = std::filesystem;

using Means = Model<NearestMean<>>;

Means two_means(double second = 2) { return fit(NearestMean{}, column({1, second}), std::vector{3, 7}); }

TEST_CASE("the checksum is the CRC-32 of zip") {
  CHECK(detail::crc32("123456789") == 0xCBF43926);
  CHECK(detail::crc32("56789", detail::crc32("1234")) == 0xCBF43926);
  CHECK(detail::crc32("The quick brown fox jumps over the lazy dog") == 0x414FA339);
}

TEST_CASE("a model file has the documented bytes") {
  using namespace std::string_literals;
  const auto i64 = [](char low) { return low + "\0\0\0\0\0\0\0"s; };
  const std::string header = i64(6) + "double" + i64(1) + i64(7) + "integer" + i64(2) + i64(1) + "3" + i64(1) + "7";
  const std::string no_columns = i64(0) + i64(0) + i64(0) + i64(0) + "\1\0\0\0"s;
  const std::string means = i64(2) + i64(1) + "\0\0\0\0\0\0\xF0\x3F"s + "\0\0\0\0\0\0\0\x40"s;
  const std::string content = header + no_columns + i64(23) + "nearest mean: euclidean" + means;
  const std::string checked = "\211discern\1\0\0\0"s + i64(static_cast<char>(content.size())) + content;
  CHECK(saved(two_means()) == checked + detail::bytes_of(detail::crc32(checked)));
}

TEST_CASE("an RBF model comes back bit for bit") {
  const MatrixXd X = column({1.00000001, 1.00000003});
  const auto model = fit(Svm{.kernel = Rbf{.gamma = 1.0 / 3}}, X, std::vector{0, 1});
  const auto again = loaded<Model<Svm<>>>(saved(model));
  CHECK(again.kernel().gamma == 1.0 / 3);
  CHECK((again.support_vectors() == X && again.support() == model.support()));
  CHECK((again.scores(X) == model.scores(X) && again.report().objective == model.report().objective));
}

TEST_CASE("a model file does not depend on the locale") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto model = fit(NearestMean{}, column({1, 1234.5}), std::vector{1234.5, 5000.0});
  const std::string plain = saved(model);
  const std::locale german(std::locale::classic(), new German);
  const std::locale before = std::locale::global(german);
  const std::string local = saved(model);
  const auto again = loaded<Model<NearestMean<>, double, double>>(local);
  CHECK(std::locale::global(before) == german);
  CHECK((local == plain && again.means()(1, 0) == 1234.5 && again.classes()[0] == 1234.5));
}

enum class Animal : short { ant = -300, bee = 4 };

template <class Label>
void check_labels(const std::vector<Label>& y, const std::vector<std::string>& as_text) {
  const auto model = fit(NearestMean{}, column({1, 2}), y);
  CHECK(loaded<Model<NearestMean<>, double, Label>>(saved(model)).classes() == y);
  CHECK(AnyClassifier(model).classes() == as_text);
}

TEST_CASE("labels of every kind come back") {
  check_labels<bool>({false, true}, {"false", "true"});
  check_labels<char>({'a', 'b'}, {"a", "b"});
  check_labels<Animal>({Animal::ant, Animal::bee}, {"-300", "4"});
  check_labels<std::uint64_t>({2, ~0ULL}, {"2", "18446744073709551615"});
  check_labels<std::string>({"", std::string("猫\0\n", 5)}, {"", std::string("猫\0\n", 5)});
}

TEST_CASE("a file of another type is refused with the difference") {
  const std::string bytes = saved(two_means());
  CHECK_THROWS_WITH(loaded<Model<Svm<>>>(bytes), mentions("'nearest mean: euclidean'") && mentions("'SVM: rbf'"));
  CHECK_THROWS_WITH((loaded<Model<NearestMean<>, float>>(bytes)), mentions("a double model"));
  CHECK_THROWS_WITH((loaded<Model<NearestMean<>, double, std::string>>(bytes)), mentions("'integer' labels"));
  CHECK_THROWS_WITH(loaded<TransformModel<Scaling<double>>>(bytes), mentions("a classifier"));
  CHECK_THROWS_WITH(loaded<Means>(saved(fit(Standardize{}, column({1, 2})))), mentions("no classifier"));
  const std::string wide = saved(fit(NearestMean{}, column({1, 2}), std::vector<std::uint64_t>{2, ~0ULL}));
  CHECK_THROWS_WITH(loaded<Means>(wide), mentions("18446744073709551615"));
}

TEST_CASE("every cut and every changed byte of a file is noticed, in little memory") {
  const std::string bytes = saved(two_means());
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    CHECK_THROWS_WITH(loaded<Means>(bytes.substr(0, place)), mentions(place == 0 ? "empty" : "cut short"));
    std::string changed = bytes;
    changed[place] ^= 0x40;
    const auto refuse = [&] {
      CHECK_THROWS_WITH(loaded<Means>(changed), mentions(place < 8 ? "not a discern" : "damaged"));
    };
#ifdef SUPPORT_COUNTS_ALLOCATIONS
    CHECK(support::bytes_allocated_by(refuse) < 200'000);
#else
    refuse();
#endif
  }
}

TEST_CASE("a file that is no model of this version says what it is") {
  std::string newer = saved(two_means());
  newer[8] = 2;
  CHECK_THROWS_WITH(loaded<Means>(newer), mentions("format version 2") && mentions("newer"));
  CHECK_THROWS_WITH(loaded<Means>("svm_type c_svc\n"), mentions("read_libsvm_model"));
  const TemporaryFile longer(saved(two_means()) + "x");
  CHECK_THROWS_WITH(load<Means>(longer.path()), mentions("more bytes follow"));
  CHECK_THROWS_WITH(load<Means>(longer.path().string() + ".absent"), mentions("cannot open"));
  CHECK_THROWS_WITH(load<Means>(fs::temp_directory_path()), mentions(fs::temp_directory_path().string()));
}

TEST_CASE("a stream holds one model after another") {
  std::stringstream stream;
  save(two_means(5), stream);
  save(two_means(6), stream);
  CHECK(load<Means>(stream).means()(1, 0) == 5);
  CHECK(load<Means>(stream).means()(1, 0) == 6);
  CHECK_THROWS_WITH(save(two_means(), std::ofstream("")), mentions("cannot write"));
}

TEST_CASE("a save that fails leaves the old file whole, and nothing beside it") {
  const TemporaryFile name;
  const fs::path folder = name.path().string() + ".folder";
  fs::create_directory(folder);
  save(two_means(5), folder / "model");

  CHECK_THROWS_WITH((FullDisk(60), save(two_means(6), folder / "model")),
                    mentions("cannot write") && mentions("model"));
  CHECK(contents_of(folder / "model") == saved(two_means(5)));
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 1);
  CHECK_THROWS_WITH(save(two_means(), folder / "absent" / "model"), mentions("cannot write"));
  CHECK_THROWS_WITH(save(two_means(), folder), mentions("cannot write"));
  fs::remove_all(folder);
}

TEST_CASE("saving follows a link, and keeps the old file's permissions") {
  const TemporaryFile target;
  const TemporaryFile link;
  fs::remove(link.path());
  fs::create_symlink(target.path().filename(), link.path());
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target.path(), own);
  save(two_means(), link.path());
  CHECK((fs::is_symlink(link.path()) && fs::status(target.path()).permissions() == own));
  CHECK(contents_of(target.path()) == saved(two_means()));
}

TEST_CASE("two threads fit, save and load at once") {
  const auto data = support::blobs(200, 3, 3, 1);
  const auto round_trip = [&] {
    const TemporaryFile file;
    save(fit(Svm{}, data.X, data.y), file.path());
    return saved(load<Model<Svm<>>>(file.path()));
  };
  const std::string alone = round_trip();
  auto beside = std::async(std::launch::async, round_trip);
  CHECK((round_trip() == alone && beside.get() == alone));
}

TEST_CASE("a saved index opens under any policy") {
  const auto [X, y] = support::blobs(300, 3, 3, 1);
  const auto tree = fit(Knn{.index = KdTree{.leaf_size = 4}}, X, y);
  const auto automatic = loaded<Model<Knn<>>>(saved(tree));
  CHECK((automatic.neighbors(X).indices == tree.neighbors(X).indices && automatic.scores(X) == tree.scores(X)));
}

TEST_CASE("an AnyTrainer's model is saved as that of the trainer that it holds") {
  const auto [X, y] = support::blobs(60, 3, 3, 1);
  const auto erased = fit(Pipeline{Standardize{}, AnyTrainer<>(Svm{})}, X, y);
  const auto typed = fit(Pipeline{Standardize{}, Svm{}}, X, y);
  CHECK((saved(erased) == saved(typed) && erased.predict(X) == typed.predict(X)));
  CHECK_THROWS_WITH(erased.probabilities(X), mentions("Calibrated"));
  CHECK_THROWS_WITH(fit(AnyTrainer<>(Svm{}), X, y).predict(X.leftCols(2)), mentions("2 features"));
}

TEST_CASE("an AnyClassifier answers as the model that it holds") {
  const auto [X, y] = support::blobs(60, 3, 3, 1);
  const auto model = fit(Knn{}, X.cast<float>(), y);
  const Columns columns{.feature_names = {"a", "b", "c"}, .label_name = "kind"};
  const AnyClassifier any(model, columns);
  static_assert(ProbabilisticClassifier<AnyClassifier>);
  CHECK((any.scores(X) == model.scores(X).cast<double>() && any.has_probabilities()));
  CHECK(any.predict_one(X.row(4)) == std::to_string(model.predict_one(X.row(4))));
  CHECK(any.decide(X)[4] == any.predict(X)[4]);
  CHECK((any.columns() == columns && any.description() == "k-NN: euclidean"));
  CHECK_THROWS_WITH(any.predict(X.leftCols(2)), mentions("2 features"));
  CHECK_THROWS_WITH(any.predict(std::vector{X}), mentions("dense rows"));
  CHECK_THROWS_WITH(AnyClassifier(model, {.feature_names = {"a"}}), mentions("1 names"));
}

TEST_CASE("a type-erased model checks the width of a query as the model that it holds would") {
  const auto [X, y] = support::blobs(60, 3, 3, 1);
  CHECK_THROWS_WITH(fit(Reject{.trainer = AnyTrainer<>(Svm{})}, X, y).decide(X.leftCols(2)), mentions("2 features"));
  const AnyClassifier any_width = read_libsvm_model(DISCERN_EXAMPLE_DATA "/iris_petals.model");
  CHECK(any_width.decide(X)[0] == any_width.predict(X)[0]);
}

TEST_CASE("a model with a metric of the user's own cannot be saved") {
  const auto gap = [](const auto& a, const auto& b) { return std::abs(a(0) - b(0)); };
  const auto model = fit(NearestMean{.metric = gap}, column({1, 2}), std::vector{3, 7});
  static_assert(!SavableModel<decltype(model)>);
  CHECK(AnyClassifier(model).predict(column({5})) == std::vector<std::string>{"7"});
  CHECK_THROWS_WITH(saved(AnyClassifier(model)), mentions("not built in"));
}

}  // namespace model_file_test
