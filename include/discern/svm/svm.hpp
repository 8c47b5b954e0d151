#pragma once

#include <cstddef>
#include <discern/core/fit.hpp>
#include <discern/core/sparse.hpp>
#include <discern/core/team.hpp>
#include <discern/svm/kernels.hpp>
#include <discern/svm/model.hpp>
#include <discern/svm/train.hpp>
#include <optional>
#include <utility>

namespace discern {

/// The value of `Svm::c` that allows no slack. `fit` throws if the kernel cannot separate the classes.
inline constexpr double hard_margin = detail::infinity<double>;

/// The support vector machine: the widest margin in a kernel's space, with a machine for each pair of classes.
///
/// Each machine minimises |w|^2 / 2 + c sum(weight x slack), as LIBSVM's C-SVC does. Fitting takes about
/// O(rows x support vectors x features), and a prediction O(support vectors x features).
template <class Kernel = Rbf>
struct Svm {
  Kernel kernel{};          ///< `Linear`, `Polynomial`, `Rbf`, `Sigmoid`, `Precomputed` or a callable on two vectors.
  double c = 1;             ///< The price of slack. Larger fits the training rows more closely, and takes longer.
  double tolerance = 1e-3;  ///< How far the optimality conditions may be missed, in the unit of the decision.
  std::optional<Index>
      max_iterations{};  ///< Steps of SMO for each machine. Unset, `fit` throws if it finds no optimum.
  std::size_t cache_bytes = std::size_t{1} << 30;  ///< The most memory for kernel values, for all threads together.
  bool shrinking = true;                           ///< Sets settled rows aside for a while. Changes only the speed.

  /// A `Team` is the entry point for MPI. Its members all pass the same data, share out the pairs of classes, and each
  /// get the model that one would have made alone.
  template <Real T, class Kind, std::same_as<Team>... OptionalTeam>
    requires std::same_as<Kind, Samples<T>> || (std::same_as<Kind, SparseSamples<T>> && BuiltInKernel<Kernel>)
  SvmScorer<T, Kernel> train(const TrainingSet<T, Kind>& data, const OptionalTeam&... team) const {
    static_assert(SvmKernel<Kernel, T>, "an SvmKernel is a callable on two vectors that gives a number");
    detail::SvmProblem problem = detail::svm_problem(*this, data);
    problem.team = Team(team...);
    Kernel complete = detail::completed(kernel, data);
    detail::SvmSolutions solutions = detail::solve_svm(complete, data, problem);
    if constexpr (sizeof...(team) > 0) {
      detail::share_solutions(problem, solutions.pairs);
    }
    return detail::svm_model_of(std::move(complete), data, problem, solutions);
  }
};

}  // namespace discern
