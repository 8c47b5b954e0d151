#pragma once

#include <array>
#include <discern/svm/kernels.hpp>
#include <discern/svm/machines.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace discern::detail {

/// A file's names for the kernels, in the order of `KernelFormula::Kind`.
inline constexpr std::array<std::string_view, 4> libsvm_kernel_names{"linear", "polynomial", "rbf", "sigmoid"};

/// What a LIBSVM model file says beyond its `Machines`.
///
/// The file lists its classes in an order of its own, and its decisions are positive for the earlier of two. A place
/// is a position in that order, and a class is a position among the sorted labels, as everywhere else.
struct LibsvmHeader {
  std::optional<KernelFormula> formula;  ///< Unset for a precomputed kernel.
  std::vector<int> labels;               ///< At each place.
  std::vector<int> classes;              ///< At each place.
  std::vector<double> prob_a{};          ///< The slope of a sigmoid for each pair of places, if there are any.
  std::vector<double> prob_b{};

  int size() const { return static_cast<int>(labels.size()); }

  /// The machine of two places, in either order.
  Index machine(int one, int other) const { return pair_number(size(), classes[one], classes[other]); }
  /// The factor between that machine's numbers and the file's.
  double sign(int one, int other) const { return (one < other) == (classes[one] > classes[other]) ? 1 : -1; }
  /// The row of coefficients for a support vector at place `own`, in its machine with place `rival`.
  int coefficient_row(int own, int rival) const { return rival_number(classes[own], classes[rival]); }
};

}  // namespace discern::detail
