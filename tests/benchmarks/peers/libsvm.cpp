// LIBSVM's prediction, one query at a time, with the model that discern has written. A tied vote gives -1.
#include <svm.h>

#include <memory>

#include "../harness/program.hpp"
#include "nodes.hpp"

bool is_tied(const std::vector<double>& decisions, int classes) {
  std::vector<int> votes(classes);
  auto decision = decisions.begin();
  for (int one = 0; one < classes; ++one) {
    for (int other = one + 1; other < classes; ++other) ++votes[*decision++ > 0 ? one : other];
  }
  return std::ranges::count(votes, std::ranges::max(votes)) > 1;
}

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const auto Q = bench::nodes<svm_node>(program.data().Q, {{-1, 0}});
  const std::shared_ptr<svm_model> model(svm_load_model((program.text("scratch") + "/model").c_str()),
                                         [](svm_model* old) { svm_free_and_destroy_model(&old); });
  if (!model) return 1;

  const int classes = model->nr_class;
  std::vector<double> decisions(classes * (classes - 1) / 2);
  program.time_each(std::ssize(Q), [&](bench::Index row) {
    const auto label = static_cast<int>(svm_predict_values(model.get(), Q[row].data(), decisions.data()));
    return is_tied(decisions, classes) ? -1 : label;
  });
}
