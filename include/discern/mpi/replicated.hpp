#pragma once

#include <discern/evaluation/grid_search.hpp>
#include <discern/mpi/job.hpp>
#include <discern/svm/svm.hpp>
#include <vector>

/// \file
/// Jobs in which every rank holds all the rows, and the ranks share out the work.

namespace discern {
namespace detail {

/// Compares the labels and weights, and all the values of dense rows.
template <SampleMatrix Input, Labels List>
void require_same_data(const Team& team, const Input& X, const List& y, const Numbers& weights) {
  Writer data;
  data.put(encode_labels(y).codes, weights);
  if constexpr (DenseMatrix<Input>) {
    const SamplesOf<Input> rows(X);
    for (Index first = 0; first < rows.rows(); first += cache_block_rows(rows.cols())) {
      rows.with_rows(first, std::min(cache_block_rows(rows.cols()), rows.rows() - first),
                     [&](const auto& block) { data.put(std::hash<std::string>{}(bytes_of(block))); });
    }
  }
  require_same(team, std::move(data).bytes(), "have different data, but this call needs all rows on every rank");
}

template <class Kernel>
struct SvmByTeam {
  const Svm<Kernel>& svm;
  const Team& team;

  auto train(const auto& data) const { return svm.train(data, team); }
};

}  // namespace detail

namespace mpi {

/// `grid_search`, with the fits shared out among the ranks. Every rank passes the same arguments, and gets the result
/// that one process would.
template <class T, SampleMatrix Input, Labels List>
  requires Trainer<T, detail::ScalarOf<Input>, detail::SamplesOf<Input>> && (!PartialLabels<List>)
[[nodiscard]] auto grid_search(MPI_Comm communicator, const std::vector<T>& grid, const Input& X, const List& y,
                               const CrossValidationOptions& options = {}) {
  return detail::MpiJob(communicator).run([&](const Team& team) {
    detail::require_same_data(team, X, y, options.weights);
    detail::require_same(
        team, detail::bytes_of(grid.size(), options.folds, options.seed, options.measure, options.groups.numbers()),
        "have different grids or options");
    return detail::grid_search_by(team, grid, X, y, options);
  });
}

/// Fits an SVM, with its pairs of classes shared out among the ranks. Every rank passes the same arguments, and gets
/// the model that one process would. Two classes are one pair, and so gain nothing.
template <class Kernel, SampleMatrix Input, Labels List>
  requires Trainer<Svm<Kernel>, detail::ScalarOf<Input>, detail::SamplesOf<Input>> && (!PartialLabels<List>)
[[nodiscard]] auto fit_pairs(MPI_Comm communicator, const Svm<Kernel>& svm, const Input& X, const List& y,
                             const FitOptions& options = {}) {
  return detail::MpiJob(communicator).run([&](const Team& team) {
    detail::require_same_data(team, X, y, options.weights);
    detail::require_same(team, detail::bytes_of(svm.c, svm.tolerance), "have different options");
    auto model = discern::fit(detail::SvmByTeam<Kernel>{svm, team}, X, y, options);
    detail::require_same_model(team, model);
    return model;
  });
}

}  // namespace mpi
}  // namespace discern
