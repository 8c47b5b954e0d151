#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/sort.hpp>
#include <discern/evaluation/trials.hpp>
#include <discern/svm/distance_table.hpp>
#include <discern/svm/held_out_scores.hpp>
#include <discern/svm/svm.hpp>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace discern::detail {

/// SVMs that differ only in C are solved in one go, each from the solution before and with its kernel values. On wide
/// data, one table of distances serves every fold and gamma of the RBF kernel.
///
/// This needs problems with one optimum whatever the start, which the sigmoid kernel and a user's do not promise.
template <class Kernel>
  requires std::same_as<Kernel, Rbf> || std::same_as<Kernel, Linear> || std::same_as<Kernel, Polynomial>
struct SharedWork<Svm<Kernel>> {
  using Family = Candidates<Svm<Kernel>>;

  template <Real Scalar, class Kind>
  static void run(const Family& candidates, const Trials<Scalar, Kind>& trials) {
    const std::vector<Family> families = families_of(candidates, lie_on_one_path);
    const std::optional<DistanceTable<Scalar>> table = table_if_worthwhile(families, trials);
    trials.run(families, [&](Family family, const Fold<Scalar, Kind>& fold) {
      std::vector<Answers> answers;
      if (has_one_optimum(*family[0].trainer) && (family.size() > 1 || table)) {
        sort_stably(family, std::less{}, [](const auto& each) { return each.trainer->c; });
        try {
          answers = follow_path(family, trials.data(), fold, table);
        } catch (const Error&) {
          fold.train.monitor.check_stop();  // Otherwise separate fits will tell which of them fail.
        }
      }
      for (std::size_t i = 0; i < family.size(); ++i) {
        trials.attempt(Family{family[i]}, fold.number, [&] {
          trials.record(family[i].number, fold,
                        answers.empty() ? fold.answers_of(family[i].trainer->train(fold.train)) : answers[i]);
        });
      }
    });
  }

 private:
  /// Whether the fit runs until it reaches the optimum of a convex problem.
  static bool has_one_optimum(const Svm<Kernel>& svm) {
    if constexpr (std::same_as<Kernel, Polynomial>) {
      if (svm.kernel.offset < 0) {
        return false;
      }
    }
    return svm.c > 0 && std::isfinite(svm.c) && !svm.max_iterations;
  }

  static bool lie_on_one_path(const Svm<Kernel>& one, const Svm<Kernel>& other) {
    const auto settings = [](const Svm<Kernel>& svm) {
      return std::tie(svm.tolerance, svm.cache_bytes, svm.shrinking);
    };
    return has_one_optimum(one) && has_one_optimum(other) && known_equal(one.kernel, other.kernel) &&
           settings(one) == settings(other);
  }

  /// A table takes about as long as the kernel values of two fits, and up to a half of the cache.
  template <Real Scalar, class Kind>
  static std::optional<DistanceTable<Scalar>> table_if_worthwhile([[maybe_unused]] const std::vector<Family>& families,
                                                                  [[maybe_unused]] const Trials<Scalar, Kind>& trials) {
    if constexpr (std::same_as<Kernel, Rbf>) {
      constexpr Index fewest_uses = 3;
      const auto& data = trials.data();
      const double bytes = std::pow(static_cast<double>(data.rows()), 2) * sizeof(Scalar);
      const auto has_room = [&](const Family& family) {
        return 2 * bytes <= static_cast<double>(family[0].trainer->cache_bytes);
      };
      if (std::ssize(families) * trials.folds() < fewest_uses || !std::ranges::all_of(families, has_room)) {
        return std::nullopt;
      }
      const double usual = 1 / total_variance(data);
      double least = infinity<double>;
      double largest = 0;
      for (const Family& family : families) {
        least = std::min(least, family[0].trainer->kernel.gamma.value_or(usual));
        largest = std::max(largest, family[0].trainer->kernel.gamma.value_or(usual));
      }
      if (largest > 0 && std::isfinite(largest) && least / largest > 1e-20) {  // The ratios must fit a float.
        const FormulaGram<Scalar> gram(Rbf{largest}.formula(), data.X);
        if (gram.cost() >= 2 * TableGram<Scalar>::cost()) {
          std::vector<Index> order = positions(data.rows());
          sort_stably(order, std::less{}, [&](Index row) { return data.y[row]; });
          return DistanceTable<Scalar>(gram, largest, order, data.monitor);
        }
      }
    }
    return std::nullopt;
  }

  /// The answers of a family whose Cs ascend. The kernel's matrix spans all of `data`, the fold's test rows too.
  template <Real Scalar, class Kind>
  static std::vector<Answers> follow_path(const Family& family, const TrainingSet<Scalar, Kind>& data,
                                          const Fold<Scalar, Kind>& fold,
                                          [[maybe_unused]] const std::optional<DistanceTable<Scalar>>& table) {
    SvmProblem problem = svm_problem(*family[0].trainer, fold.train);
    for (std::size_t i = 1; i < family.size(); ++i) {
      problem.cs.push_back(svm_problem(*family[i].trainer, fold.train).cs[0]);
    }
    const std::vector<double> weights = std::exchange(problem.weights, std::vector<double>(data.rows()));
    for (std::vector<Index>& members : problem.members) {
      for (Index& row : members) {
        problem.weights[fold.train.source_row(row)] = weights[row];
        row = fold.train.source_row(row);
      }
    }
    const KernelFormula formula = completed(family[0].trainer->kernel, fold.train).formula();
    formula.check();
    if constexpr (std::same_as<Kernel, Rbf>) {
      if (table) {
        problem.cache_bytes /= 2;
        return answers_on_path<Scalar>(TableGram<Scalar>(*table, formula.gamma), problem, fold);
      }
    }
    return in_enough_precision<Kernel>(formula, fold.train.X, problem, [&]<Real Work, Real Decision>(Work, Decision) {
      return answers_on_path<Decision>(FormulaGram<Work>(formula, data.X), problem, fold);
    });
  }

  template <Real Decision, class Gram, Real Scalar, class Kind>
  static std::vector<Answers> answers_on_path(const Gram& gram, const SvmProblem& problem,
                                              const Fold<Scalar, Kind>& fold) {
    const PathSolutions path = solve_resolvable<Decision>(gram, problem);
    std::vector<Answers> all;
    for (const RowMatrix<Scalar>& scores : HeldOutScores(gram, problem, path).template of<Scalar>(fold.test_rows)) {
      Answers& answers = all.emplace_back();
      for (Index row = 0; row < scores.rows(); ++row) {
        answers.winners.push_back(argmax(&scores(row, 0), scores.cols()));
      }
      if (fold.needs == MeasureNeeds::ranking) {
        answers.scores = scores.template cast<double>();
      }
    }
    return all;
  }
};

}  // namespace discern::detail
