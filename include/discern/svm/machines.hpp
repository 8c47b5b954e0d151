#pragma once

#include <algorithm>
#include <discern/core/matrix.hpp>
#include <discern/core/progress.hpp>
#include <discern/svm/row_store.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace discern::detail {

/// Two classes by position, `low` below `high`. Their machine's decision is positive for `high`.
struct ClassPair {
  int low;
  int high;
};

/// (0, 1), (0, 2), ..., (1, 2), ...
inline std::vector<ClassPair> class_pairs(int classes) {
  std::vector<ClassPair> pairs(classes * Index{classes - 1} / 2);
  auto next = pairs.begin();
  for (int low = 0; low < classes; ++low) {
    for (int high = low + 1; high < classes; ++high) {
      *next++ = {low, high};
    }
  }
  return pairs;
}

/// The position in `class_pairs` of two different classes, in either order.
constexpr Index pair_number(Index classes, Index one, Index other) {
  const Index low = std::min(one, other);
  return low * (2 * classes - low - 1) / 2 + std::max(one, other) - low - 1;
}

/// Numbers the rivals of a class from 0, in order.
constexpr int rival_number(int own, int rival) { return rival < own ? rival : rival - 1; }

/// The two-class machines of all pairs of classes, which share their support vectors.
template <Real T>
struct Machines {
  std::vector<Index> starts;           ///< Of each class's support vectors, and their end.
  std::vector<Index> rows;             ///< Each support vector's row in the user's training data, where that is known.
  RowStore<T> vectors;                 ///< Empty for a precomputed kernel.
  RowMatrix<Precise<T>> coefficients;  ///< y alpha, with a row for each `rival_number` and a column for each vector.
  std::vector<double> biases;          ///< For each pair.

  int classes() const { return static_cast<int>(starts.size()) - 1; }

  /// Calls `use(vector, coefficient)` on the support vectors of one machine.
  template <class Use>
  void for_each_term(ClassPair pair, const Use& use) const {
    for (const auto& [own, rival] : {std::pair{pair.low, pair.high}, std::pair{pair.high, pair.low}}) {
      for (Index vector = starts[own]; vector < starts[own + 1]; ++vector) {
        if (const double coefficient = coefficients(rival_number(own, rival), vector); coefficient != 0) {
          use(vector, coefficient);
        }
      }
    }
  }

  /// One machine alone, with only its own support vectors.
  Machines only(ClassPair pair) const {
    Machines one{{0, 0, 0}, {}, {vectors.storage(), vectors.features()}, {}, {}};
    std::vector<double> kept;
    for_each_term(pair, [&](Index vector, double coefficient) {
      one.starts[1] += vector < starts[pair.low + 1] ? 1 : 0;
      one.rows.push_back(rows[vector]);
      if (vectors.rows() > 0) {
        one.vectors.push(vectors[vector]);
      }
      kept.push_back(coefficient);
    });
    one.starts[2] = std::ssize(kept);
    one.coefficients = Row<Precise<T>>(kept.data(), std::ssize(kept));
    one.biases = {biases[pair_number(classes(), pair.low, pair.high)]};
    return one;
  }

  /// The normal of a machine's hyperplane, for the linear kernel.
  RowVector<Precise<T>> normal(ClassPair pair) const {
    RowVector<Precise<T>> sum = RowVector<Precise<T>>::Zero(vectors.features());
    for_each_term(pair, [&](Index vector, double coefficient) {
      vectors[vector].for_each_entry([&](Index column, double value) { sum(column) += coefficient * value; });
    });
    return sum;
  }
};

/// How the training of one machine ended.
struct MachineReport : Report {
  double squared_norm = 0;  ///< |w|^2 in the kernel's space.

  static auto fields(auto& self) { return std::tuple_cat(Report::fields(self), std::tie(self.squared_norm)); }
};

}  // namespace discern::detail
