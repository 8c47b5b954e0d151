#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/model.hpp>
#include <discern/core/sparse.hpp>
#include <discern/linear/hyperplane.hpp>
#include <discern/svm/deciders.hpp>
#include <discern/svm/kernels.hpp>
#include <discern/svm/machines.hpp>
#include <discern/svm/machines_record.hpp>
#include <discern/svm/votes.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace discern {

template <Real T, class Kernel, class Label>
class SvmModel;

/// The part of a fitted SVM that needs no labels.
///
/// With two classes the scores are minus and plus the decision. With more, each machine votes, and a class's score is
/// its votes plus a fraction, within a third of 0, that grows with the sum of its machines' decisions.
template <Real T, class Kernel>
class SvmScorer {
 public:
  using Scalar = T;
  template <class Label>
  using Model = SvmModel<T, Kernel, Label>;

  SvmScorer(Kernel kernel, detail::Machines<T> machines, std::vector<detail::MachineReport> reports)
      : kernel_(std::move(kernel)),
        machines_(std::move(machines)),
        reports_(std::move(reports)),
        decider_(described(kernel_), machines_) {}

  /// The kernel, with the gamma that was chosen if none was given.
  const Kernel& kernel() const { return kernel_; }

  /// The training rows that are support vectors of some machine: class by class, and ascending within a class.
  const std::vector<Index>& support() const { return machines_.rows; }

  /// A dense copy of those rows.
  RowMatrix<T> support_vectors() const
    requires(!std::same_as<Kernel, Precomputed>)
  {
    return machines_.vectors.dense();
  }

  /// The steps of SMO and the minimised dual, a'Qa / 2 - sum(a), both summed over the machines.
  Report report() const {
    Report total{.converged = true};
    for (const Report& one : reports_) {
      total = {total.iterations + one.iterations, total.objective + one.objective, total.converged && one.converged};
    }
    return total;
  }

  /// For two classes: y alpha for each row of `support()`, where y is 1 for `classes()[1]` and otherwise -1.
  Eigen::VectorXd dual_coefficients() const {
    require_two_classes("dual_coefficients");
    return machines_.coefficients.row(0).transpose();
  }

  /// For two classes: what the decision adds to the sum of coefficients times kernel values.
  double bias() const {
    require_two_classes("bias");
    return machines_.biases[0];
  }

  /// For two classes: the width 2 / |w| of the band between the decisions -1 and 1, in the kernel's space.
  double margin() const {
    require_two_classes("margin");
    return 2 / std::sqrt(std::max(reports_[0].squared_norm, 0.0));
  }

  /// For two classes: the decision as a hyperplane.
  Hyperplane<T> hyperplane() const
    requires std::same_as<Kernel, Linear>
  {
    require_two_classes("hyperplane");
    return {decider_.normals().row(0).transpose().template cast<T>(), static_cast<T>(bias())};
  }

  // What the library's own code calls.
  const detail::Machines<T>& machines() const { return machines_; }
  Index block_rows() const { return detail::decision_block_rows(pairs()); }
  Index row_work() const {
    const Index vectors = std::same_as<Kernel, Linear> ? pairs() : std::ssize(machines_.rows);
    return BuiltInKernel<Kernel> ? vectors * (machines_.vectors.features() + 32) + 64 * pairs() : detail::unknown_work;
  }

  void score_block(const Rows<T>& rows, OutputRows<T> scores) const { score(rows, scores); }
  void score_block(const SparseRows<T>& rows, OutputRows<T> scores) const
    requires BuiltInKernel<Kernel>
  {
    score(rows, scores);
  }

  static std::string kind() { return detail::concat("SVM: ", Kernel::kind()); }
  void write_to(Writer& out) const
    requires BuiltInKernel<Kernel> || std::same_as<Kernel, Precomputed>
  {
    out.put(kernel_);
    detail::write_machines(out, machines_, BuiltInKernel<Kernel>);
    out.put(reports_);
  }
  static SvmScorer read_from(Reader& in, Shape shape) {
    auto kernel = in.get<Kernel>();
    if constexpr (BuiltInKernel<Kernel>) {
      kernel.formula().check();
    }
    auto machines = detail::read_machines<T>(in, shape, BuiltInKernel<Kernel>);
    auto reports = in.get<std::vector<detail::MachineReport>>();
    in.expect(shape.classes >= 2 && reports.size() == machines.biases.size(), "it lacks a machine's report");
    in.expect(std::ssize(machines.rows) == machines.starts.back(), "it lacks the rows of its support vectors");
    return {std::move(kernel), std::move(machines), std::move(reports)};
  }

 protected:
  Index pairs() const { return std::ssize(machines_.biases); }

  void require_two_classes(std::string_view member) const {
    detail::require(pairs() == 1, "Svm: ", member, "() needs two classes, but there are ", machines_.classes(),
                    ". Ask the machine() of a pair");
  }

  template <class Block>
  void decision_block(const Block& rows, OutputRows<double> decisions) const {
    static_assert(BuiltInKernel<Kernel> || std::same_as<Block, Rows<T>>, "only the built-in kernels take sparse rows");
    detail::decide(decider_, machines_, rows, decisions);
  }

  SvmScorer only(detail::ClassPair pair) const {
    return {kernel_, machines_.only(pair), {reports_[detail::pair_number(machines_.classes(), pair.low, pair.high)]}};
  }

 private:
  using Decider = std::conditional_t<
      std::same_as<Kernel, Linear>, detail::LinearDecider<T>,
      std::conditional_t<BuiltInKernel<Kernel>, detail::FormulaDecider<T>, detail::EntryDecider<T, Kernel>>>;

  static auto described(const Kernel& kernel) {
    if constexpr (BuiltInKernel<Kernel>) {
      return kernel.formula();
    } else {
      return kernel;
    }
  }

  template <class Block>
  void score(const Block& rows, OutputRows<T> scores) const {
    const detail::ScratchRows<double> decisions(rows.rows(), pairs());
    decision_block(rows, decisions.output());
    detail::score_votes(decisions.input(), scores);
  }

  Kernel kernel_;
  detail::Machines<T> machines_;
  std::vector<detail::MachineReport> reports_;
  Decider decider_;
};

/// A fitted `Svm`.
template <Real T, class Kernel, class Label>
class SvmModel : public ClassifierModel<SvmScorer<T, Kernel>, Label> {
 public:
  using ClassifierModel<SvmScorer<T, Kernel>, Label>::ClassifierModel;

  /// One row for each query, and a column for each pair of `classes()` in the order (0, 1), (0, 2), ..., (1, 2), ...
  /// A positive decision means the later class.
  template <SampleMatrix Queries>
  Matrix<T> decisions(const Queries& Q) const {
    const auto fill = [&](const auto& block, OutputRows<T> out) {
      const detail::ScratchRows<double> wide(out.rows(), out.cols());
      this->decision_block(block, wide.output());
      out = wide.input().template cast<T>();
    };
    return detail::map_queries<T>(detail::SamplesOf<Queries>(Q), this->features(), this->block_rows(), this->pairs(),
                                  fill);
  }

  /// For two classes: each query's decision, which is positive for `classes()[1]` and 1 or -1 on the margin.
  template <SampleMatrix Queries>
  Vector<T> decision(const Queries& Q) const {
    this->require_two_classes("decision");
    return decisions(Q).col(0);
  }

  /// For two classes: max(0, 1 - y decision) for each row. Above 0 it lies inside the margin, above 1 it is misjudged.
  template <SampleMatrix Input, Labels List>
  Vector<T> slack(const Input& X, const List& y) const {
    this->require_two_classes("slack");
    detail::require(std::ssize(y) == X.rows(), "there are ", std::size(y), " labels for ", X.rows(), " rows");
    Vector<T> slacks = decision(X);
    Index row = 0;
    detail::for_each_element(y, [&](const auto& label) {
      slacks(row) = std::max<T>(0, position_of(Label(label)) == 1 ? 1 - slacks(row) : 1 + slacks(row));
      ++row;
    });
    return slacks;
  }

  /// The machine of two labels, in either order, as a two-class model of its own.
  SvmModel machine(const Label& one, const Label& other) const {
    const int low = std::min(position_of(one), position_of(other));
    const int high = std::max(position_of(one), position_of(other));
    detail::require(low != high, "Svm: machine() needs two different labels");
    return {this->only({low, high}), {this->classes()[low], this->classes()[high]}, this->features()};
  }

 private:
  int position_of(const Label& label) const {
    const std::vector<Label>& known = this->classes();
    const auto found = std::lower_bound(known.begin(), known.end(), label);
    if (found == known.end() || label < *found) {
      if constexpr (detail::Printable<Label>) {
        detail::fail("Svm: the label ", label, " is not among the model's classes");
      }
      detail::fail("Svm: a label is not among the model's classes");
    }
    return static_cast<int>(found - known.begin());
  }
};

}  // namespace discern
