#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/sparse.hpp>
#include <discern/io/libsvm_machines.hpp>
#include <discern/io/libsvm_probabilities.hpp>
#include <discern/svm/deciders.hpp>
#include <discern/svm/machines_record.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

namespace discern::detail {

template <class Block, class T>
concept DenseOrSparseRows = std::same_as<Block, Rows<T>> || std::same_as<Block, SparseRows<T>>;

/// Decides as `svm-predict` does: by probability if the header has sigmoids, and else by vote. Of equals, the one at
/// the first place wins.
template <Real T>
class LibsvmScorer {
 public:
  using Scalar = T;
  using AnyWidth = void;  ///< The file does not say how many features there are, and LIBSVM takes any number.

  LibsvmScorer(LibsvmHeader header, Machines<T> machines)
      : header_(std::move(header)), machines_(std::move(machines)), decider_(choose_decider()) {}

  /// Whether `probabilities` works, and decides the prediction.
  bool has_probabilities() const { return !header_.prob_a.empty(); }

  const LibsvmHeader& header() const { return header_; }
  const Machines<T>& machines() const { return machines_; }
  Index block_rows() const { return decision_block_rows(pairs()); }

  void score_block(const DenseOrSparseRows<T> auto& rows, OutputRows<T> scores) const {
    judge(rows, [&](Index row, const double* decisions, std::span<const double> merits) {
      const bool by_margin = pairs() == 1 && !has_probabilities();
      for (int place = 0; place < header_.size(); ++place) {
        const double score = !by_margin ? merits[place] : place == 0 ? decisions[0] : -decisions[0];
        scores(row, header_.classes[place]) = static_cast<T>(score);
      }
    });
  }

  void probability_block(const DenseOrSparseRows<T> auto& rows, OutputRows<T> probabilities) const {
    require(has_probabilities() || pairs() == 0,
            "this LIBSVM model has no probabilities: it must be trained with -b 1, and read with them");
    score_block(rows, probabilities);
    if (pairs() == 0) probabilities.setOnes();
  }

  void predict_block(const DenseOrSparseRows<T> auto& rows, std::span<int> winners) const {
    judge(rows, [&](Index row, const double* /*decisions*/, std::span<const double> merits) {
      winners[row] = header_.classes[std::ranges::max_element(merits) - merits.begin()];
    });
  }

  static std::string_view kind() { return "LIBSVM model"; }
  void write_to(Writer& out) const {
    out.put(header_.formula, header_.labels, header_.prob_a, header_.prob_b);
    write_machines(out, machines_, header_.formula.has_value());
  }
  static LibsvmScorer read_from(Reader& in, Shape shape) {
    LibsvmHeader header{in.get<std::optional<KernelFormula>>(), in.get<std::vector<int>>(), {}};
    if (header.formula) {
      in.expect(header.formula->kind <= KernelFormula::Kind::sigmoid, "its kernel is unknown");
    }
    auto [distinct, classes] = encode_labels(header.labels);
    in.expect(std::ssize(distinct) == shape.classes && header.size() == shape.classes, "its labels do not match");
    header.classes = std::move(classes);
    const Index pairs = shape.classes * (shape.classes - 1) / 2;
    header.prob_a = in.list_or_none(pairs, -most_of<double>, most_of<double>, "a sigmoid");
    header.prob_b = in.list(std::ssize(header.prob_a), -most_of<double>, most_of<double>, "a sigmoid");
    auto machines = read_machines<T>(in, shape, header.formula.has_value());
    return {std::move(header), std::move(machines)};
  }

 protected:
  Index pairs() const { return std::ssize(machines_.biases); }

  /// Writes the decisions with the file's order and signs.
  template <class Block>
  void decision_block(const Block& rows, OutputRows<Precise<T>> decisions) const {
    const ScratchRows<Precise<T>> sorted(rows.rows(), pairs());
    std::visit([&](const auto& decider) { decide(decider, machines_, rows, sorted.output()); }, decider_);
    for (int one = 0, pair = 0; one < header_.size(); ++one) {
      for (int other = one + 1; other < header_.size(); ++other, ++pair) {
        decisions.col(pair) = header_.sign(one, other) * sorted.input().col(header_.machine(one, other));
      }
    }
  }

 private:
  using Decider = std::variant<FormulaDecider<T>, LinearDecider<T>, EntryDecider<T, Precomputed>>;

  Decider choose_decider() const {
    if (!header_.formula) return EntryDecider<T, Precomputed>({}, machines_);
    // A few huge indices, as from feature hashing, must not become a dense hyperplane.
    const bool dense_enough = machines_.vectors.features() <= 16 * machines_.vectors.entries();
    if (header_.formula->kind == KernelFormula::Kind::linear && dense_enough) {
      return LinearDecider<T>(*header_.formula, machines_);
    }
    return FormulaDecider<T>(*header_.formula, machines_);
  }

  /// Calls `use(row, decisions, merits)` with each query's probabilities or votes, by place.
  template <class Block, class Use>
  void judge(const Block& rows, const Use& use) const {
    const ScratchRows<Precise<T>> decisions(rows.rows(), pairs());
    decision_block(rows, decisions.output());
    const Scratch<Precise<T>> merits(header_.size());
    for (Index row = 0; row < rows.rows(); ++row) {
      if (has_probabilities()) {
        libsvm_probabilities(header_, decisions.row(row), merits.data());
      } else {
        count_votes(decisions.row(row), merits.span());
      }
      use(row, decisions.row(row), merits.span());
    }
  }

  static void count_votes(const double* decisions, std::span<double> votes) {
    std::ranges::fill(votes, 0);
    for (Index one = 0; one < std::ssize(votes); ++one) {
      for (Index other = one + 1; other < std::ssize(votes); ++other) {
        ++votes[*decisions++ > 0 ? one : other];
      }
    }
  }

  LibsvmHeader header_;
  Machines<T> machines_;
  Decider decider_;
};

}  // namespace discern::detail
