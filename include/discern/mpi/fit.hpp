#pragma once

#include <discern/core/batches.hpp>
#include <discern/mpi/job.hpp>
#include <discern/mpi/shares.hpp>
#include <utility>

namespace discern::mpi {

/// Fits a classifier to the rows of all ranks. Each passes its own, which may be none, and each gets the same model.
///
/// Every rank of the communicator must call it, with the same trainer. If anything fails on one rank, all throw the
/// same `Error`. The `weights` are those of the rank's own rows.
template <class T, DenseMatrix Input, Labels List>
  requires StreamTrainer<T, typename Input::Scalar> && SavableLabel<LabelOf<List>>
[[nodiscard]] auto fit(MPI_Comm communicator, const T& trainer, const Input& X, const List& y,
                       const FitOptions& options = {}) {
  return detail::MpiJob(communicator).run([&](const Team& team) {
    auto share =
        detail::checked_part(detail::samples_for(trainer, X), options.weights, {options.progress, options.stop}, 0);
    auto labels = detail::label_part(share, y, 0);
    const auto data = detail::join_shares(team, std::move(share), labels);
    auto scorer = detail::with_progress(data.monitor, [&] { return trainer.train(data); });
    detail::require_same_model(team, scorer);
    return detail::make_model(std::move(scorer), std::move(labels), data.features());
  });
}

/// The same for a method that needs no labels, such as a clustering.
template <class T, DenseMatrix Input>
  requires StreamLearner<T, typename Input::Scalar>
[[nodiscard]] auto fit(MPI_Comm communicator, const T& learner, const Input& X, const FitOptions& options = {}) {
  return detail::MpiJob(communicator).run([&](const Team& team) {
    const auto data = detail::join_shares(team, detail::checked_part(detail::samples_for(learner, X), options.weights,
                                                                     {options.progress, options.stop}, 0));
    auto model = detail::with_progress(data.monitor, [&] { return learner.learn(data); });
    detail::require_same_model(team, model);
    return model;
  });
}

}  // namespace discern::mpi
