#include <algorithm>
#include <cstdlib>
#include <discern/io/libsvm_model.hpp>
#include <discern/svm/svm.hpp>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/temporary_file.hpp"

namespace libsvm_model_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Ints = std::vector<int>;

const std::string three_classes =
    "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 4\nrho 0 -1 -0.20000000000000007\nlabel 7 2 5\n"
    "nr_sv 2 1 1\nSV\n0.25 1 1:-1 2:1 \n1 0 2:-2 \n-1.25 0.20000000000000001 1:1 2:-1 \n-1 -0.20000000000000001 2:2 \n";

LibsvmModel<> model_of(const std::string& text, const LibsvmModelOptions& options = {}) {
  return read_libsvm_model(TemporaryFile(text).path(), options);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

template <class Model>
std::string text_of(const Model& model) {
  const TemporaryFile file;
  write_libsvm_model(model, file.path());
  return detail::read_text(file.path());
}

TEST_CASE("a LIBSVM model gives LIBSVM's decisions, also at 0 and with tied votes") {
  const auto model = model_of(three_classes);
  const MatrixXd Q{{-2, 0}, {3, -1}, {0, 3}, {0, 0.5}, {0, 0}};
  const MatrixXd values{{3, 3, -0.2}, {-4, -1, 1.4}, {-1.5, -2, -1.6}, {-0.25, 0.5, -0.1}, {0, 1, 0.2}};
  CHECK((model.classes() == Ints{2, 5, 7} && model.file_labels() == Ints{7, 2, 5} && model.features() == 2));
  CHECK((model.decision_values(Q) - values).cwiseAbs().maxCoeff() < 1e-12);
  CHECK(model.predict(Q) == Ints{7, 2, 5, 7, 2});
  CHECK(model.predict(SparseRowMatrix<double>(Q.sparseView())) == Ints{7, 2, 5, 7, 2});
  CHECK(model.predict_one(Q.row(3)) == 7);
  CHECK((model.scores(Q).topRows(1) == MatrixXd{{0, 1, 2}}));
  CHECK_THROWS_WITH(model.probabilities(Q), mentions("-b 1"));
}

TEST_CASE("a LIBSVM model gives a tie to the first label of its file") {
  const std::string head = "svm_type nu_svc\nkernel_type rbf\ngamma 1\n";
  CHECK(model_of(head + "nr_class 3\ntotal_sv 3\nrho -1 1 -1\nlabel 5 2 9\nnr_sv 1 1 1\nSV\n0 0 1:1\n0 0\n0 0 1:2")
            .predict(column({1})) == Ints{5});
  CHECK(model_of(head + "nr_class 1\ntotal_sv 0\nrho\nlabel 4\nnr_sv 0\nSV\n").predict(column({1})) == Ints{4});
}

TEST_CASE("a LIBSVM model takes narrower and wider queries, and any indices") {
  const std::string head = "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 1\nrho 0\nlabel 1 -1\n";
  const auto model = model_of(head + "nr_sv 1 0\nSV\n1 1:1 2:2\n");
  CHECK(model.decision_values(MatrixXd{{1}})(0) == Approx(std::exp(-2)));
  CHECK(model.decision_values(MatrixXd{{1, 2, 3}})(0) == Approx(std::exp(-4.5)));
  CHECK(model_of(head + "nr_sv 1 0\nSV\n1 0:1 1:2\n").decision_values(MatrixXd{{1, 2}})(0) == Approx(1));
  CHECK(model_of(head + "nr_sv 1 0\nSV\n1 1:2\n", {.first_index = 0}).decision_values(MatrixXd{{0, 2}})(0) ==
        Approx(1));
  const std::string hashed = replaced(head, "rbf", "linear") + "nr_sv 1 0\nSV\n1 1:3 2000000000:1\n";
  CHECK(model_of(hashed).decision_values(MatrixXd{{2}})(0) == 6);
}

TEST_CASE("a faulty LIBSVM model file gets a message that names the cause") {
  const auto refused = [](const std::string& from, const std::string& to, const std::string& message) {
    CHECK_THROWS_WITH(model_of(replaced(three_classes, from, to)), mentions(message));
  };
  for (const std::string type : {"one_class", "epsilon_svr", "nu_svr"}) refused("c_svc", type, "'" + type + "'");
  refused("svm_type c_svc", "solver_type L2R_LR", "LIBLINEAR");
  refused("linear", "cubic", "line 2: the kernel 'cubic'");
  refused("linear", "rbf", "no line 'gamma'");
  refused("nr_class", "classes", "line 3: 'classes' is no key");
  refused("nr_class 3", "nr_class 2000000000", "label has 3 values");
  refused("nr_class 3", "nr_class 3\nnr_class 3", "twice");
  refused("rho 0 ", "rho ", "line 5: rho has 2 values");
  refused("rho 0 ", "rho nan ", "line 5");
  refused("7 2 5", "7 2 7", "label is given twice");
  refused("nr_sv 2 1 1", "nr_sv 5 -1 0", "line 7");
  refused("SV\n", "probA 1 1 1\nSV\n", "no line 'probB'");
  refused("1 0 2:-2 \n", "", "3 of its 4 support vectors");
  refused("1 0 2:-2", "1 0\n1 0", "line 13: there are more");
  refused("1 0 2:-2", "1 2:-2", "line 10: the coefficient '2:-2'");
  refused("linear", "precomputed", "line 9: expected 0:ROW");
  CHECK_THROWS_WITH(model_of(""), mentions("no line 'SV'"));
}

TEST_CASE("a written LIBSVM model has the sign of its first label") {
  const Svm svm{.kernel = Linear{}, .c = 10};
  const std::string text =
      "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 1\nlabel 7 3\nnr_sv 1 1\nSV\n0.5 1:2 \n-0.5 \n";
  CHECK(text_of(fit(svm, column({0, 2}), Ints{3, 7})) == text);
  CHECK(text_of(fit(svm, column({2, 0}), std::vector<std::string>{"7", "+3"})) == text);
  CHECK(model_of(text).predict(column({3, 0.9})) == Ints{7, 3});
  CHECK_THROWS_WITH(text_of(fit(svm, column({2, 0}), std::vector<std::string>{"7", "cat"})), mentions("'cat'"));
  CHECK_THROWS_WITH(text_of(fit(svm, column({2, 0}), std::vector<std::string>{"7", "7.0"})), mentions("same int"));
  CHECK_THROWS_WITH(write_libsvm_model(fit(svm, column({0, 2}), Ints{3, 7}), "no/such/folder"), mentions("no/such"));
}

TEST_CASE("a LIBSVM model file keeps every bit") {
  const MatrixXd X = column({1.00000001, 1.00000003, 1.00000002});
  const auto model = fit(Svm{.kernel = Rbf{.gamma = 1.0 / 3}}, X, Ints{0, 1, 1});
  const auto back = model_of(text_of(model));
  CHECK(back.header().formula->gamma == 1.0 / 3);
  CHECK((back.machines().vectors.dense() == model.support_vectors()));
  CHECK((back.scores(column({0, 1, 7})) == model.scores(column({0, 1, 7}))));
}

TEST_CASE("a LIBSVM model file ignores the locale") {
  struct Continental : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto model = fit(Svm{}, column({1234.5, 0}), Ints{5000, 1});
  const std::string plain = text_of(model);
  const std::locale continental(std::locale::classic(), new Continental);
  const std::locale former = std::locale::global(continental);
  CHECK(text_of(model) == plain);
  CHECK(model_of(plain).machines().vectors.dense()(1, 0) == 1234.5);
  CHECK(std::locale::global(former) == continental);
}

// The tests below run LIBSVM's own programs.

/// Four overlapping classes whose labels do not appear in sorted order.
struct Trial {
  explicit Trial(int classes) {
    const support::Labelled data = support::blobs(260, 4, classes, 0.6);
    X = data.X.topRows(60);
    Q = data.X.bottomRows(200);
    for (Index row = 0; row < 60; ++row) y.push_back(Ints{7, -2, 11, 5}[data.y[row]]);
  }

  /// Rows of kernel values, with the leading row numbers that LIBSVM wants.
  MatrixXd precomputed(const MatrixXd& rows) const {
    MatrixXd K(rows.rows(), 61);
    K << Eigen::VectorXd::LinSpaced(rows.rows(), 1, static_cast<double>(rows.rows())), rows * X.transpose();
    return K;
  }

  MatrixXd X;
  MatrixXd Q;
  Ints y;
};

std::string data_text(const MatrixXd& X, const Ints& y, int first_index) {
  std::string text;
  for (Index row = 0; row < X.rows(); ++row, text += '\n') {
    text += detail::concat(y.empty() ? 0 : y[row]);
    for (Index j = 0; j < X.cols(); ++j) text += detail::concat(' ', j + first_index, ':', X(row, j));
  }
  return text;
}

void run(std::string command, std::initializer_list<const TemporaryFile*> files) {
  for (const TemporaryFile* file : files) command += " '" + file->path().string() + "'";
  INFO(command << " needs LIBSVM's programs, which Debian has in libsvm-tools");
  REQUIRE(std::system(command.c_str()) == 0);
}

/// What svm-predict prints: a label for each query, and with `-b 1` its probabilities in the file's order.
MatrixXd svm_predict(const TemporaryFile& model, const MatrixXd& Q, int first_index, Index probabilities = 0) {
  const TemporaryFile queries(data_text(Q, {}, first_index));
  const TemporaryFile output;
  run(probabilities > 0 ? "svm-predict -q -b 1" : "svm-predict -q", {&queries, &model, &output});
  std::istringstream printed(detail::read_text(output.path()));
  if (probabilities > 0) printed.ignore(1000, '\n');
  RowMatrix<double> table(Q.rows(), 1 + probabilities);
  for (Index i = 0; i < table.size(); ++i) printed >> table.data()[i];
  REQUIRE(printed.good());
  return table;
}

Ints labels_in(const MatrixXd& table) { return {table.data(), table.data() + table.rows()}; }

TEST_CASE("a model of svm-train predicts what svm-predict does") {
  const int classes = GENERATE(2, 4);
  const std::string flags = GENERATE("-t 0", "-t 1 -d 2 -r 1", "-t 2 -s 1", "-t 3 -r -1", "-t 4");
  CAPTURE(classes, flags);
  const Trial trial(classes);
  const int first_index = flags == "-t 4" ? 0 : 1;
  const MatrixXd Q = first_index == 0 ? trial.precomputed(trial.Q) : trial.Q;
  const TemporaryFile data(data_text(first_index == 0 ? trial.precomputed(trial.X) : trial.X, trial.y, first_index));
  const TemporaryFile file;
  run("svm-train -q -b 1 " + flags, {&data, &file});

  const auto by_vote = read_libsvm_model(file.path(), {.probabilities = false});
  CHECK(by_vote.predict(Q) == labels_in(svm_predict(file, Q, first_index)));

  const auto model = read_libsvm_model(file.path());
  const MatrixXd printed = svm_predict(file, Q, first_index, classes);
  const MatrixXd probabilities = model.probabilities(Q);
  CHECK(model.predict(Q) == labels_in(printed));
  for (int place = 0; place < classes; ++place) {
    const Index sorted = std::ranges::find(model.classes(), model.file_labels()[place]) - model.classes().begin();
    CHECK((probabilities.col(sorted) - printed.col(1 + place)).cwiseAbs().maxCoeff() < 1e-6);
  }
#ifdef SUPPORT_COUNTS_ALLOCATIONS
  model.predict_one(Q.row(0));
  CHECK(support::bytes_allocated_by([&] { model.predict_one(Q.row(1)); }) == 0);
#endif
}

template <class Model>
void check_in_svm_predict(const Model& model, const MatrixXd& Q, const MatrixXd& in_file, int first_index) {
  const TemporaryFile file;
  write_libsvm_model(model, file.path());
  const Ints theirs = labels_in(svm_predict(file, in_file, first_index));
  const MatrixXd votes = model.scores(Q).array().round();
  for (Index row = 0; row < Q.rows(); ++row) {
    const bool tied = (votes.row(row).array() == votes.row(row).maxCoeff()).count() > 1;
    CHECK((tied || theirs[row] == model.predict_one(Q.row(row))));
  }
}

TEST_CASE("a model written here runs in svm-predict") {
  const Trial trial(GENERATE(2, 4));
  const auto check = [&](const auto& svm) { check_in_svm_predict(fit(svm, trial.X, trial.y), trial.Q, trial.Q, 1); };
  check(Svm{});
  check(Svm{.kernel = Linear{}});
  check(Svm{.kernel = Polynomial{.degree = 2, .gamma = 0.3, .offset = 2}});
  check(Svm{.kernel = Sigmoid{.gamma = 0.1, .offset = -1}});
  const MatrixXd K = trial.precomputed(trial.X).rightCols(60);
  const MatrixXd queries = trial.precomputed(trial.Q);
  check_in_svm_predict(fit(Svm{.kernel = Precomputed{}}, K, trial.y), queries.rightCols(60), queries, 0);
}

TEST_CASE("an SVM finds the optimum that svm-train does") {
  const Trial trial(4);
  const TemporaryFile data(data_text(trial.X, trial.y, 1));
  const TemporaryFile file;
  run("svm-train -q -c 3 -g 0.4 -e 1e-7 -w7 2", {&data, &file});
  std::vector<double> weights;
  for (const int label : trial.y) weights.push_back(label == 7 ? 2 : 1);
  const auto ours =
      fit(Svm{.kernel = Rbf{.gamma = 0.4}, .c = 3, .tolerance = 1e-7}, trial.X, trial.y, {.weights = weights});
  // The file's first pair is 7 against -2, which is our second.
  const MatrixXd theirs = read_libsvm_model(file.path()).decision_values(trial.Q);
  CHECK((ours.decisions(trial.Q).col(1) - theirs.col(0)).cwiseAbs().maxCoeff() < 1e-5);
}

}  // namespace libsvm_model_test
