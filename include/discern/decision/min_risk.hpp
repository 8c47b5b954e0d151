#pragma once

#include <discern/core/fit.hpp>
#include <discern/decision/wrapping_scorer.hpp>
#include <discern/simd/tile.hpp>
#include <string_view>
#include <type_traits>
#include <utility>

namespace discern {
namespace detail {

template <Real T>
void check_loss(const Matrix<T>& loss, Index classes, std::string_view caller) {
  require(loss.rows() == classes && loss.cols() == classes, caller, ": the loss matrix is ", loss.rows(), " x ",
          loss.cols(), ", but must have a row and a column for each of the ", classes, " classes");
  require(loss.allFinite(), caller, ": every loss must be finite");
}

/// A loss matrix, packed to turn probabilities into negated risks.
template <Real T>
class NegatedRisks {
 public:
  explicit NegatedRisks(const Matrix<Precise<T>>& loss) : gains_(-loss) {
    require(loss.template cast<T>().allFinite(), "a loss of ", loss.cwiseAbs().maxCoeff(),
            " is too large for a float model");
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
class LeastRiskScorer : public WrappingScorer<S> {
 public:
  using Scalar = typename S::Scalar;

  LeastRiskScorer(S inner, Eigen::MatrixXd loss)
      : WrappingScorer<S>(std::move(inner)), loss_(std::move(loss)), risks_(loss_) {
    if constexpr (requires(const S& own) { own.has_probabilities(); }) {
      require(this->wrapped().has_probabilities(),
              "a risk needs probabilities, but the trainer gives none: use Calibrated");
    }
  }

  template <class Block>
    requires ProbabilisticScorer<S, Block>
  void score_block(const Block& rows, OutputRows<Scalar> scores) const {
    const ScratchRows<Scalar> probabilities(scores.rows(), scores.cols());
    this->wrapped().probability_block(rows, probabilities.output());
    risks_.compute(probabilities.input(), scores);
  }

  static std::string_view kind() { return "least risk"; }
  void write_to(Writer& out) const
    requires Savable<S>
  {
    out.record(this->wrapped());
    out.put(loss_);
  }
  static LeastRiskScorer read_from(Reader& in, Shape shape) {
    return {in.record<S>(shape), in.matrix<Eigen::MatrixXd>(shape.classes, shape.classes, "the loss")};
  }

 private:
  Eigen::MatrixXd loss_;
  NegatedRisks<Scalar> risks_;
};

}  // namespace detail

/// Decides the class with the least expected loss under a trainer's probabilities. Its scores are the negated risks.
template <class T>
struct MinRisk {
  T trainer{};  ///< Any trainer with probabilities.
  /// `loss(i, j)` is the cost of deciding class i when the truth is class j, with the classes in sorted order.
  Eigen::MatrixXd loss{};

  bool takes_missing() const { return detail::takes_missing(trainer); }

  template <class Data>
    requires detail::Trains<T, Data>
  auto train(const Data& data) const {
    using Block = typename std::remove_cvref_t<decltype(data.resident()->X)>::template Block<typename Data::Scalar>;
    static_assert(ProbabilisticScorer<decltype(trainer.train(data)), Block>,
                  "MinRisk needs a ProbabilisticTrainer: wrap any other in Calibrated");
    detail::check_loss(loss, class_count(data), "MinRisk");
    return detail::LeastRiskScorer(trainer.train(data), loss);
  }
};

}  // namespace discern
