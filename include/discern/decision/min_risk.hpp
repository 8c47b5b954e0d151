#pragma once

#include <discern/core/fit.hpp>
#include <discern/simd/tile.hpp>
#include <string_view>
#include <utility>

namespace discern {
namespace detail {

template <class = void>
void check_loss(const Eigen::MatrixXd& loss, int classes, std::string_view caller) {
  require(loss.rows() == classes && loss.cols() == classes, caller, ": the loss matrix is ", loss.rows(), " x ",
          loss.cols(), ", but must have a row and a column for each of the ", classes, " classes");
  require(loss.allFinite(), caller, ": every loss must be finite");
}

/// A loss matrix, packed to turn probabilities into negated risks.
template <Real T>
class NegatedRisks {
 public:
  explicit NegatedRisks(const Eigen::MatrixXd& loss) : gains_(-loss) {
    require(loss.cast<T>().allFinite(), "a loss of ", loss.cwiseAbs().maxCoeff(), " is too large for a float model");
  }

  void compute(const Rows<T>& probabilities, OutputRows<T> out) const {
    const ScratchRows<T> padded(out.rows(), gains_.padded_points());
    fill_tiles(Dot{}, row_operand(probabilities), gains_.operand(),
               TileOutput<T>{padded.data(), gains_.padded_points()});
    out = padded.input().leftCols(out.cols());
  }

 private:
  Panels<T> gains_;
};

/// Scores each decision by its negated risk under the probabilities of `S`.
template <class S>
class LeastRiskScorer {
 public:
  using Scalar = typename S::Scalar;

  LeastRiskScorer(S inner, const Eigen::MatrixXd& loss) : inner_(std::move(inner)), risks_(loss) {}

  Index block_rows() const
    requires requires(const S& inner) { inner.block_rows(); }
  {
    return inner_.block_rows();
  }

  template <class Block>
    requires ProbabilisticScorer<S, Block>
  void score_block(const Block& rows, OutputRows<Scalar> scores) const {
    const ScratchRows<Scalar> probabilities(scores.rows(), scores.cols());
    inner_.probability_block(rows, probabilities.output());
    risks_.compute(probabilities.input(), scores);
  }

 private:
  S inner_;
  NegatedRisks<Scalar> risks_;
};

}  // namespace detail

/// Decides the class with the least expected loss under a trainer's probabilities. Its scores are the negated risks.
template <class T>
struct MinRisk {
  T trainer{};  ///< Any trainer with probabilities.
  /// `loss(i, j)` is the cost of deciding class i when the truth is class j, with the classes in sorted order.
  Eigen::MatrixXd loss{};

  template <Real Scalar, class Kind>
    requires Trainer<T, Scalar, Kind>
  auto train(const TrainingSet<Scalar, Kind>& data) const {
    static_assert(ProbabilisticTrainer<T, Scalar, Kind>, "MinRisk needs a trainer that gives probabilities");
    detail::check_loss(loss, data.classes, "MinRisk");
    return detail::LeastRiskScorer(trainer.train(data), loss);
  }
};

}  // namespace discern
