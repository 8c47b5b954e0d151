// Uses a model of LIBSVM's svm-train from C++, with the answers of svm-predict.
#include <discern/discern.hpp>
#include <iostream>

int main() {
  using namespace discern;
  // Made by `svm-train -b 1 -c 10` from the petals of iris.csv. The labels number the species from 1.
  const LibsvmModel<> model = read_libsvm_model(DISCERN_EXAMPLE_DATA "/iris_petals.model");

  const Eigen::MatrixXd petals{{1.4, 0.2}, {4.9, 1.7}, {6.0, 2.3}};
  const Eigen::MatrixXd probabilities = model.probabilities(petals);
  for (Eigen::Index row = 0; row < petals.rows(); ++row) {
    std::cout << "A petal of " << petals(row, 0) << " x " << petals(row, 1) << " cm is species "
              << model.predict_one(petals.row(row)) << ", with probability " << probabilities.row(row).maxCoeff()
              << ".\n";
  }
}
