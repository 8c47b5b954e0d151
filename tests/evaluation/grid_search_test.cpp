#include <atomic>
#include <discern/evaluation/cross_validate.hpp>
#include <discern/evaluation/grid_search.hpp>
#include <discern/features/standardize.hpp>
#include <discern/metrics/dtw.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/team.hpp"
#include "support/threads.hpp"

namespace grid_search_test {

using namespace discern;
using Eigen::MatrixXd;
using Ints = std::vector<int>;
using Scaled = Pipeline<Standardize, Knn<>>;

template <class T, class Input>
void check_equals_separate(const std::vector<T>& grid, const Input& X, const Ints& y,
                           const CrossValidationOptions& options, double margin = 0) {
  const auto tuned = grid_search(grid, X, y, options);
  REQUIRE(tuned.failures.empty());
  for (Index i = 0; i < std::ssize(grid); ++i) {
    CAPTURE(i, name_of(options.measure));
    const auto alone = cross_validate(grid[i], X, y, options);
    CHECK(std::abs(tuned.scores[i] - alone.mean) <= margin);
    CHECK(std::abs(tuned.deviations[i] - alone.deviation) <= margin);
    CHECK((i != tuned.best || tuned.predictions == alone.predictions));
  }
  CHECK(tuned.model.scores(X) == fit(grid[tuned.best], X, y, {.weights = options.weights}).scores(X));
}

Numbers uneven_weights(Index rows) {
  Numbers weights;
  for (Index row = 0; row < rows; ++row) {
    weights.push_back(static_cast<double>(row % 7) / 3);
  }
  return weights;
}

std::vector<Svm<>> svm_grid(std::initializer_list<Rbf> kernels) {
  std::vector<Svm<>> grid;
  for (const double c : {10.0, 0.05, 1.0}) {
    for (const Rbf& kernel : kernels) {
      grid.push_back({.kernel = kernel, .c = c, .tolerance = 1e-8});
    }
  }
  return grid;
}

/// Calls `work(team)` on each of `size` threads, and returns the results by rank.
template <class Work>
auto on_team(int size, const Work& work) {
  return support::fit_on_team(support::in_shares(MatrixXd::Zero(1, 1), {}, std::vector<Index>(size - 1)),
                              [&](const auto& stream) { return work(stream.team()); });
}

TEST_CASE("one neighbour search gives the scores of every k and vote, to the bit") {
  auto [X, y] = support::blobs(60, 2, 3, 1);
  X = X.array().round();  // Ties in distance.
  y[7] = -4;              // A class that one fold lacks.
  const std::vector<Knn<>> grid{
      {.k = 9}, {.k = 2, .vote = Vote::distance}, {.k = 1}, {.k = 30, .vote = Vote::distance}, {.k = 2}};
  for (const Measure measure : {Measure::accuracy, Measure::macro_f1, Measure::roc_auc, Measure::log_loss}) {
    check_equals_separate(grid, X, y, {.folds = 3, .seed = 2, .measure = measure, .weights = uneven_weights(60)});
  }
}

TEST_CASE("sequences are searched under each metric's own options") {
  const auto [X, y] = support::blobs(24, 9, 2, 0.5);
  std::vector<MatrixXd> sequences;
  for (Index row = 0; row < X.rows(); ++row) {
    sequences.emplace_back(X.row(row).transpose());
  }
  const std::vector<Knn<Dtw>> grid{{.k = 3, .metric = {.band = 0}}, {.k = 3}, {.k = 1}};
  check_equals_separate(grid, sequences, y, {.folds = 3, .measure = Measure::log_loss});
}

TEST_CASE("SVMs that start from one another score like separate ones") {
  const auto grid = svm_grid({Rbf{0.5}, Rbf{}});
  for (const int seed : {1, 2, 3}) {
    auto [X, y] = support::blobs(36, 2, 1 + seed, 1, seed);
    check_equals_separate(grid, X, y, {.folds = 3, .measure = Measure::roc_auc}, 1e-12);
    y[8] = 9;
    check_equals_separate(grid, X, y, {.folds = 3, .weights = uneven_weights(36)});
  }
}

TEST_CASE("linear SVMs score like separate ones, with or without a limit of iterations") {
  const auto [X, y] = support::blobs(30, 2, 3, 1);
  const std::vector<Svm<Linear>> grid{
      {.c = 2, .tolerance = 1e-8}, {.c = 0.1, .tolerance = 1e-8}, {.c = 1, .tolerance = 1e-8, .max_iterations = 2}};
  check_equals_separate(grid, MatrixXd(X.array() + 100), y, {.folds = 3, .measure = Measure::roc_auc}, 1e-12);
}

TEST_CASE("each C of a path ends at the optimum and the bias of a fresh start") {
  for (int seed = 0; seed < 12; ++seed) {
    const auto [X, y] = support::blobs(6 + 2 * (seed % 8), 2, 2, 0.7, seed);
    const TrainingSet<double> data{Samples<double>(X), y, 2};
    auto problem = detail::svm_problem(Svm{.tolerance = 1e-10}, data);
    problem.cs = {0.03, 0.1, 0.3, 0.3, 0.7, 1, 3, 100};
    const auto path = detail::solve_pairs(detail::FormulaGram<double>(Rbf{0.3}.formula(), data.X), problem);
    for (std::size_t step = 0; step < path.size(); ++step) {
      CAPTURE(seed, step);
      const auto fresh = Svm{.kernel = Rbf{0.3}, .c = problem.cs[step], .tolerance = 1e-10}.train(data);
      CHECK(path[step][0].report.objective == Approx(fresh.report().objective).epsilon(1e-9));
      CHECK(path[step][0].bias == Approx(fresh.bias()).margin(1e-6));
    }
  }
}

TEST_CASE("wide rows, dense or sparse, score from shared distances as they do alone") {
  auto [X, y] = support::blobs(24, 120, 3, 0.2);
  const auto grid = svm_grid({Rbf{0.004}, Rbf{0.016}});
  check_equals_separate(grid, X, y, {.folds = 2, .measure = Measure::roc_auc}, 1e-12);
  const SparseRowMatrix<double> sparse = X.sparseView();
  check_equals_separate(grid, sparse, y, {.folds = 2});
}

TEST_CASE("a table of distances gives the kernel of a smaller gamma") {
  MatrixXd X = support::noise(270, 40);
  if (GENERATE(false, true)) {
    X = (X.array() > 2).select(X, 0);
  }
  X.row(5) *= 1e5;
  std::vector<Index> order = detail::positions(X.rows());
  detail::Random(1).shuffle(std::span(order));
  const detail::DistanceTable table(detail::FormulaGram<double>(Rbf{0.1}.formula(), Samples<double>(X)), 0.1, order,
                                    {});
  const detail::TableGram gram(table, 0.02);
  std::vector<int> points;
  gram.pack(detail::positions(X.rows()), points);
  std::vector<double> values(points.size());
  double* const out = values.data();
  for (const Index row : {order[0], order[255], order[256], order[269], Index{5}}) {
    gram.fill({&row, 1}, points, &out);
    double worst = 0;
    for (Index column = 0; column < X.rows(); ++column) {
      worst = std::max(worst, std::abs(values[column] - Rbf{0.02}(X.row(row), X.row(column))));
    }
    CHECK(worst < 1e-12);
  }
}

/// Standardises, and counts how often.
struct Counted {
  std::atomic<int>* fits;
  int variant;

  auto learn(const TrainingSet<double>& data) const {
    ++*fits;
    detail::require(variant >= 0, "no such variant");
    return Standardize{}.learn(data);
  }
  bool operator==(const Counted&) const = default;
};

TEST_CASE("equal steps are fitted once for each fold, and a step's failure is that of its pipelines") {
  const auto [X, y] = support::blobs(30, 2, 2, 1);
  std::atomic<int> fits = 0;
  std::vector<Pipeline<Counted, Knn<>>> grid;
  for (const Index k : {1, 3}) {
    for (const int variant : {-1, 0, 1}) {
      grid.emplace_back(Counted{&fits, variant}, Knn{.k = k});
    }
  }
  const auto tuned = grid_search(grid, X, y, {.folds = 4});
  CHECK(fits == 3 * 4 + 1);
  REQUIRE(tuned.failures.size() == 2);
  CHECK((tuned.failures[1].trainer == 3 && tuned.failures[1].message == "no such variant"));
  CHECK(!detail::known_equal(grid[0], grid[0]));
}

TEST_CASE("a shared step learns from a fold's training rows alone") {
  // Scaled by the first two rows, the third is nearer to the second. Scaled by all, it is nearer to the first.
  const MatrixXd X{{0, 0}, {4, 1}, {1, 30}};
  const std::vector grid(2, Scaled{Standardize{}, Knn{.k = 1}});
  CHECK(grid_search(grid, X, Ints{0, 1, 0}, {.folds = 3}).predictions[2] == 1);
  CHECK(cross_validate(grid[0], X, Ints{0, 1, 0}, {.folds = 3}).predictions[2] == 1);
}

TEST_CASE("the best is the first of equals, and for log loss the least") {
  const auto [X, y] = support::blobs(40, 2, 2, 20);
  const std::vector<Knn<>> grid{{.k = 31}, {.k = 3}, {.k = 1}};
  CHECK(grid_search(grid, X, y).scores == std::vector{1.0, 1.0, 1.0});
  CHECK(grid_search(grid, X, y).best == 0);
  CHECK(grid_search(grid, X, y, {.measure = Measure::log_loss}).best == 1);
}

TEST_CASE("a trainer that fails is listed, and the others keep their scores") {
  const auto [X, y] = support::blobs(20, 2, 2, 1);
  const auto neighbors = grid_search(std::vector<Knn<>>{{.k = 17}, {.k = 3}}, X, y);
  REQUIRE(neighbors.failures.size() == 1);
  CHECK_THAT(neighbors.failures[0].message, mentions("k = 17") && mentions("16 training rows"));
  CHECK((std::isnan(neighbors.scores[0]) && neighbors.best == 1));
  CHECK_THROWS_WITH(grid_search(std::vector<Knn<>>{{.k = 17}}, X, y), mentions("every trainer") && mentions("k = 17"));

  const MatrixXd contradictory = X.topRows(1).replicate(20, 1);
  const auto svms = grid_search(std::vector<Svm<>>{{.c = 1e18}, {.c = -1}, {.c = 1}}, contradictory, y);
  REQUIRE(svms.failures.size() == 2);
  CHECK_THAT(svms.failures[0].message, mentions("a smaller C"));
  CHECK_THAT(svms.failures[1].message, mentions("c = -1"));
  CHECK((svms.best == 2 && svms.scores[2] == 0.5));
}

TEST_CASE("a search refuses what no trainer could do") {
  const auto [X, y] = support::blobs(8, 2, 2, 1);
  CHECK_THROWS_WITH(grid_search(std::vector<Knn<>>{}, X, y), mentions("no trainers"));
  CHECK_THROWS_WITH(grid_search(std::vector{Svm{}}, X, y, {.measure = Measure::log_loss}), mentions("Calibrated"));
  CHECK_THROWS_WITH(grid_search(std::vector{Svm{}}, X, y, {.folds = 8, .measure = Measure::roc_auc}),
                    mentions("two classes in every fold"));
}

TEST_CASE("a search reports its progress, and stops without calling that a failure") {
  const auto [X, y] = support::blobs(30, 2, 2, 1);
  const std::vector grid{Scaled{Standardize{}, Knn{.k = 1}}, Scaled{Standardize{}, Knn{.k = 99}}};
  std::vector<Index> done;
  const auto note = [&](const Progress& progress) {
    if (progress.stage == "folds") {
      CHECK(progress.total == 10);
      done.push_back(progress.done);
    }
  };
  (void)grid_search(grid, X, y, {.progress = note});
  CHECK((std::ranges::is_sorted(done) && done.front() == 0 && done.back() == 10));

  std::stop_source source;
  const auto stop_midway = [&](const Progress& progress) { return progress.done > 0 && source.request_stop(); };
  CHECK_THROWS_WITH(grid_search(grid, X, y, {.progress = stop_midway, .stop = source.get_token()}),
                    "stopped on request");
  const auto refuse = [](const Progress& progress) { detail::require(progress.done == 0, "from the callback"); };
  CHECK_THROWS_WITH(grid_search(grid, X, y, {.progress = refuse}), "from the callback");
}

TEST_CASE("any number of threads or of a team's members gives the same search") {
  const auto data = support::blobs(45, 2, 3, 1);
  std::vector<Pipeline<Standardize, Svm<>>> grid{Pipeline{Standardize{}, Svm{.c = -1}}};
  for (const Svm<>& svm : svm_grid({Rbf{0.2}, Rbf{2}})) {
    grid.emplace_back(Standardize{}, svm);
  }
  const auto search = [&](const Team& team) {
    auto tuned = detail::grid_search_by(team, grid, data.X, data.y, {.folds = 3, .measure = Measure::roc_auc});
    tuned.scores.erase(tuned.scores.begin());
    return std::tuple(tuned.scores, tuned.best, tuned.predictions, tuned.failures.at(0).message);
  };
  const auto alone = support::with_threads(1, [&] { return search({}); });
  CHECK(support::with_threads(3, [&] { return search({}); }) == alone);
  for (const int size : {2, 11}) {
    CHECK(on_team(size, search) == std::vector(size, alone));
  }
}

TEST_CASE("a team that shares out the pairs of classes gets the SVM of one member") {
  const auto [X, y] = support::blobs(40, 2, 4, 1);
  const TrainingSet<double> data{Samples<double>(X), y, 4};
  const auto train = [&](const Team& team) {
    Writer out;
    Svm{}.train(data, team).write_to(out);
    return std::move(out).bytes();
  };
  for (const int size : {2, 7}) {
    CHECK((on_team(size, train) == std::vector(size, train({}))));
  }
}

TEST_CASE("a group's rows stay in one fold, and the folds stay stratified") {
  Ints y;
  Ints groups;
  for (int group = 0; group < 24; ++group) {
    y.insert(y.end(), 1 + group % 4, group < 16 ? 0 : 1);
    groups.resize(y.size(), group);
  }
  for (const int seed : {0, 1, 2}) {
    const Ints fold_of = detail::grouped_folds(y, 2, groups, 2, seed);
    CHECK(((confusion(groups, fold_of).counts.array() > 0).rowwise().count() == 1).all());
    CHECK((confusion(y, fold_of).counts == Matrix<Index>{{20, 20}, {10, 10}}));
  }
  CHECK(detail::grouped_folds(y, 2, groups, 2, 0) != detail::grouped_folds(y, 2, groups, 2, 1));
  CHECK(detail::encode_labels(detail::grouped_folds(y, 2, groups, 24, 0)).classes.size() == 24);
}

TEST_CASE("groups keep a subject's twin row from giving its label away") {
  const MatrixXd X = support::column({0, 0, 1, 1, 2, 2, 3, 3});
  const Ints y{0, 0, 1, 1, 0, 0, 1, 1};
  const std::vector<std::string> subjects{"a", "a", "b", "b", "c", "c", "d", "d"};
  const Knn nearest{.k = 1};
  CHECK(cross_validate(nearest, X, y, {.folds = 8}).mean == 1);
  CHECK(cross_validate(nearest, X, y, {.folds = 4, .groups = subjects}).mean == 0);
  CHECK(grid_search(std::vector{nearest}, X, y, {.folds = 4, .groups = subjects}).scores[0] == 0);
  CHECK_THROWS_WITH(cross_validate(nearest, X, y, {.groups = subjects}), mentions("folds = 5") && mentions("4 groups"));
  CHECK_THROWS_WITH(cross_validate(nearest, X, y, {.groups = {1, 2}}), mentions("2 group labels for 8 rows"));
}

}  // namespace grid_search_test
