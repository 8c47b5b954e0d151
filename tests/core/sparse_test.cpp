#include <discern/core/fit.hpp>
#include <discern/core/sparse.hpp>
#include <limits>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace sparse_test {

using namespace discern;

template <class T>
RowMatrix<T> dense_of(const SparseRows<T>& rows) {
  RowMatrix<T> X = RowMatrix<T>::Zero(rows.rows(), rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto [columns, values, size] = rows.row(i);
    for (Index k = 0; k < size; ++k) {
      X(i, columns[k]) = values[k];
    }
  }
  return X;
}

/// Scores class j by feature j, and remembers what it was trained on.
struct LargestFeature {
  template <class T>
  struct Scores {
    using Scalar = T;
    RowMatrix<T> seen;
    void score_block(const Rows<T>& rows, OutputRows<T> out) const { out = rows; }
    void score_block(const SparseRows<T>& rows, OutputRows<T> out) const {
      out.setZero();
      for (Index i = 0; i < rows.rows(); ++i) {
        for (Index k = 0; k < rows.row(i).size; ++k) {
          out(i, rows.row(i).columns[k]) = rows.row(i).values[k];
        }
      }
    }
  };
  template <class T>
  Scores<T> train(const SparseTrainingSet<T>& data) const {
    return {dense_of(data.X.all())};
  }
};

const Eigen::MatrixXd table{{1, 0, 0}, {0, 2, -1}, {0, 0, 3}, {0, 0, 0}};
const std::vector<int> labels{10, 11, 12, 10};

TEST_CASE("every sparse layout reaches a trainer as the same rows") {
  const auto seen = [](const auto& X) { return dense_of(SparseSamples<double>(X).all()); };
  const Eigen::SparseMatrix<double> by_column = table.sparseView();
  const SparseRowMatrix<double> by_row = by_column;
  SparseRowMatrix<double> uncompressed = by_row;
  uncompressed.reserve(Eigen::VectorXi::Constant(4, 2));
  REQUIRE(!uncompressed.isCompressed());
  CHECK(seen(by_column) == table);
  CHECK(seen(by_row) == table);
  CHECK(seen(uncompressed) == table);
  CHECK(seen(table.sparseView()) == table);
  CHECK(seen(by_row.middleRows(1, 2)) == table.middleRows(1, 2));
  CHECK(seen(by_column.transpose()) == table.transpose());
  CHECK(seen(Eigen::SparseMatrix<float, Eigen::RowMajor, Index>(table.cast<float>().sparseView())) == table);
  CHECK(SparseSamples<double>(by_row).all().values().data() == by_row.valuePtr());
}

#ifdef SUPPORT_COUNTS_ALLOCATIONS
TEST_CASE("a copy of uncompressed rows does not grow with the columns") {
  SparseRowMatrix<double> X(3, 100'000'000);
  X.reserve(Eigen::VectorXi::Constant(3, 2));
  X.insert(1, 99'999'999) = 4;
  CHECK(support::bytes_allocated_by([&] { CHECK(SparseSamples<double>(X).row(1).values[0] == 4); }) < 4096);
}
#endif

TEST_CASE("sparse rows of weight 0 are left out") {
  const auto model =
      fit(LargestFeature{}, SparseRowMatrix<double>(table.sparseView()), labels, {.weights = {0, 1, 1, 2}});
  CHECK(model.seen == table.bottomRows(3));
}

TEST_CASE("a model answers sparse and dense queries of either scalar alike") {
  const SparseRowMatrix<double> by_row = table.sparseView();
  const Eigen::SparseMatrix<float> by_column = by_row.cast<float>();
  const auto model = fit(LargestFeature{}, by_column, labels);
  CHECK(model.scores(by_row) == table.cast<float>());
  CHECK(model.predict(by_column) == labels);
  CHECK(model.predict(table) == labels);
  CHECK(model.predict(SparseRowMatrix<double>(0, 3)).empty());
  for (Index row = 0; row < table.rows(); ++row) {
    CHECK(model.predict_one(by_row.row(row)) == labels[row]);
    CHECK(model.predict_one(by_column.row(row)) == labels[row]);
    CHECK(model.predict_one(Eigen::SparseVector<double>(by_row.row(row).transpose())) == labels[row]);
    CHECK(model.predict_one(Eigen::SparseMatrix<double>(by_row.middleRows(row, 1))) == labels[row]);
  }
#ifdef SUPPORT_COUNTS_ALLOCATIONS
  CHECK(support::bytes_allocated_by([&] { model.predict_one(by_row.row(1)); }) == 0);
#endif
}

TEST_CASE("bad sparse input is named") {
  SparseRowMatrix<double> X = table.sparseView();
  const auto model = fit(LargestFeature{}, Eigen::SparseMatrix<float>(X.cast<float>()), labels);
  CHECK_THROWS_WITH(model.predict(SparseRowMatrix<double>(2, 4)), mentions("4 features"));
  CHECK_THROWS_WITH(model.predict_one(X), mentions("one sample"));
  X.coeffRef(1, 2) = 1e300;
  CHECK_THROWS_WITH(model.predict(X), mentions("row 1, column 2") && mentions("too large"));
  X.coeffRef(1, 2) = std::numeric_limits<double>::quiet_NaN();
  CHECK_THROWS_WITH(fit(LargestFeature{}, X, labels), mentions("row 1, column 2 is NaN"));
  CHECK_THROWS_WITH(model.predict_one(X.row(1)), mentions("column 2 is NaN"));
  X.innerIndexPtr()[2] = 0;
  CHECK_THROWS_WITH(fit(LargestFeature{}, X, labels), mentions("sparse row 1 must ascend"));
}

}  // namespace sparse_test
