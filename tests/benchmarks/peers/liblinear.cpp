// LIBLINEAR with C = 1, a bias and its default tolerances, given rows that are already in its own form.
#include <linear.h>

#include <memory>

#include "../harness/program.hpp"
#include "nodes.hpp"

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto data = program.data();
  const int columns = static_cast<int>(data.X.cols()) + 1;
  auto X = bench::nodes<feature_node>(data.X, {{columns, 1}, {-1, 0}});
  const auto Q = bench::nodes<feature_node>(data.Q, {{columns, 1}, {-1, 0}});
  std::vector<feature_node*> rows;
  for (auto& row : X) rows.push_back(row.data());
  std::vector<double> y(data.y.begin(), data.y.end());
  const problem task{.l = static_cast<int>(y.size()), .n = columns, .y = y.data(), .x = rows.data(), .bias = 1};

  const std::map<std::string, int> solvers{
      {"primal", L2R_L2LOSS_SVC}, {"dual", L2R_L2LOSS_SVC_DUAL}, {"logistic", L2R_LR}};
  parameter settings{};
  settings.solver_type = solvers.at(program.text("solver"));
  settings.eps = program.is("solver", "dual") ? 0.1 : 0.01;
  settings.C = 1;
  set_print_string_function([](const char*) {});

  std::shared_ptr<model> fitted;
  program.answer("labels", program.time([&] {
    fitted.reset(train(&task, &settings), [](model* old) { free_and_destroy_model(&old); });
    std::vector<double> labels;
    for (const auto& query : Q) labels.push_back(predict(fitted.get(), query.data()));
    return labels;
  }));

  // LIBLINEAR orders the classes as it meets them, and the first of two is its positive one.
  const int count = fitted->nr_class == 2 ? 1 : fitted->nr_class;
  const auto weights = Eigen::MatrixXd::Map(fitted->w, count, columns);
  Eigen::MatrixXd planes = fitted->label[0] == 1 ? weights.eval() : (-weights).eval();
  for (int plane = 0; count > 1 && plane < count; ++plane) planes.row(fitted->label[plane]) = weights.row(plane);
  program.answer("planes", planes);
}
