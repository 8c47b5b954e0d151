#pragma once

#include <algorithm>
#include <deque>
#include <discern/linear/descent.hpp>
#include <utility>
#include <vector>

namespace discern::detail {

/// The latest steps and the changes of the gradient along them, which correct an inverse Hessian by L-BFGS.
template <Real T>
class Secants {
 public:
  using Weights = RowMatrix<T>;

  explicit Secants(Index most_kept) : most_kept_(most_kept) {}

  bool empty() const { return latest_first_.empty(); }

  void add(Weights step, Weights change) {
    if (const double product = dot_weights(step, change); product > 0) {
      latest_first_.push_front({std::move(step), std::move(change), product, 0});
    }
    latest_first_.resize(std::min<Index>(std::ssize(latest_first_), most_kept_));
  }

  /// Notes that the scores have moved by up to `reach`, and forgets the steps that they have left `most_drift` behind.
  void age(double reach, double most_drift) {
    for (Secant& secant : latest_first_) {
      secant.drift += reach;
    }
    while (!empty() && latest_first_.back().drift > most_drift) {
      latest_first_.pop_back();
    }
  }

  template <class Solve>
  Weights solve(Weights right, const Solve& solve_roughly) const {
    std::vector<double> shares;
    for (const auto& [step, change, product, drift] : latest_first_) {
      right -= shares.emplace_back(dot_weights(step, right) / product) * change;
    }
    Weights solution = solve_roughly(right);
    for (Index i = std::ssize(shares) - 1; i >= 0; --i) {
      const auto& [step, change, product, drift] = latest_first_[i];
      solution += (shares[i] - dot_weights(change, solution) / product) * step;
    }
    return solution;
  }

 private:
  struct Secant {
    Weights step;
    Weights change;
    double product;
    double drift;
  };

  Index most_kept_;
  std::deque<Secant> latest_first_;
};

}  // namespace discern::detail
