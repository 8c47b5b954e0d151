#pragma once

#include <algorithm>
#include <array>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/svm/gram.hpp>
#include <discern/svm/one_against_one.hpp>
#include <discern/svm/votes.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// Scores rows of a kernel's matrix that were held out of a problem, under each of its Cs. No model is built, and a
/// kernel value serves all Cs and machines.
template <class Gram>
class HeldOutScores {
 public:
  using T = typename Gram::Scalar;

  /// It borrows all three.
  HeldOutScores(const Gram& gram, const SvmProblem& problem, const PathSolutions& path)
      : gram_(gram), problem_(problem), path_(path), slots_(problem.rows(), unused) {
    for (const auto& solutions : path) {
      for (const PairSolution& solution : solutions) {
        for (const Index row : solution.rows) {
          if (slots_[row] == unused) {
            slots_[row] = std::ssize(vectors_);
            vectors_.push_back(row);
          }
        }
      }
    }
  }

  /// For each C, what the model's `scores` would be.
  template <Real Scalar>
  std::vector<RowMatrix<Scalar>> of(std::span<const Index> rows) const {
    std::vector scores(path_.size(), RowMatrix<Scalar>(rows.size(), problem_.classes()));
    parallel_for(divide_up(std::ssize(rows), block), [&](Index number) {
      problem_.monitor.check_stop();
      const Index first = number * block;
      const Index count = std::min(block, std::ssize(rows) - first);
      const ScratchRows<T> values(std::ssize(vectors_), block);
      fill(rows.subspan(first, count), values);
      const ScratchRows<double> decisions(count, std::ssize(path_[0]));
      for (std::size_t step = 0; step < path_.size(); ++step) {
        decide(path_[step], values, decisions.output());
        score_votes<Scalar>(decisions.input(), {&scores[step](first, 0), count, problem_.classes()});
      }
    });
    return scores;
  }

 private:
  static constexpr Index unused = -1;
  static constexpr Index block = 64;

  /// Writes each support vector's kernel values with `rows`.
  void fill(std::span<const Index> rows, const ScratchRows<T>& values) const {
    typename Gram::Points points;
    gram_.pack(rows, points);
    for (Index first = 0; first < std::ssize(vectors_); first += kernel_batch) {
      const Index count = std::min(kernel_batch, std::ssize(vectors_) - first);
      std::array<T*, kernel_batch> out{};
      for (Index r = 0; r < count; ++r) {
        out[r] = values.row(first + r);
      }
      gram_.fill(std::span(vectors_).subspan(first, count), points, out.data());
    }
  }

  void decide(const std::vector<PairSolution>& solutions, const ScratchRows<T>& values,
              OutputRows<double> decisions) const {
    for (Index pair = 0; pair < decisions.cols(); ++pair) {
      const PairSolution& solution = solutions[pair];
      std::array<double, block> totals{};
      totals.fill(solution.bias);
      for (Index first = 0; first < std::ssize(solution.rows); first += kernel_batch) {
        const Index count = std::min(kernel_batch, std::ssize(solution.rows) - first);
        std::array<const T*, kernel_batch> terms{};
        std::array<T, kernel_batch> weights{};
        for (Index i = 0; i < count; ++i) {
          terms[i] = values.row(slots_[solution.rows[first + i]]);
          weights[i] = static_cast<T>(solution.coefficients[first + i]);
        }
        dispatch([&](auto target) {
          add_weighted_rows<T>(target, std::span(terms).first(count), weights.data(),
                               round_up(decisions.rows(), panel_width), totals.data());
        });
      }
      require(all_finite(totals.data(), decisions.rows()), "a held-out row's decision overflows");
      for (Index row = 0; row < decisions.rows(); ++row) {
        decisions(row, pair) = totals[row];
      }
    }
  }

  const Gram& gram_;
  const SvmProblem& problem_;
  const PathSolutions& path_;
  std::vector<Index> vectors_;  ///< The rows that support any machine.
  std::vector<Index> slots_;    ///< Each row's position among those.
};

}  // namespace discern::detail
