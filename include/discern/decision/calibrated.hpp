#pragma once

#include <cstdint>
#include <discern/core/archive.hpp>
#include <discern/core/fit.hpp>
#include <discern/decision/calibration.hpp>
#include <discern/decision/calibration_fit.hpp>
#include <discern/decision/held_out.hpp>
#include <discern/decision/wrapping_scorer.hpp>
#include <discern/simd/softmax.hpp>
#include <string_view>
#include <utility>

namespace discern {
namespace detail {

/// Its scores are the logarithms of its probabilities, up to a constant for each row.
template <class S>
class CalibratedScorer : public WrappingScorer<S> {
 public:
  using Scalar = typename S::Scalar;

  CalibratedScorer(S inner, Calibration calibration)
      : WrappingScorer<S>(std::move(inner)), calibration_(std::move(calibration)) {}

  /// That of the fit to all rows.
  Report report() const
    requires requires(const S& inner) { inner.report(); }
  {
    return this->wrapped().report();
  }

  template <class Block>
    requires Scorer<S, Block>
  void score_block(const Block& rows, OutputRows<Scalar> scores) const {
    this->wrapped().score_block(rows, scores);
    calibration_.scores_to_logits(scores);
  }

  template <class Block>
    requires Scorer<S, Block>
  void probability_block(const Block& rows, OutputRows<Scalar> probabilities) const {
    score_block(rows, probabilities);
    softmax_rows(probabilities);
  }

  static std::string_view kind() { return "calibrated"; }
  void write_to(Writer& out) const
    requires Savable<S>
  {
    out.record(this->wrapped());
    calibration_.write_to(out);
  }
  static CalibratedScorer read_from(Reader& in, Shape shape) {
    auto inner = in.record<S>(shape);
    return {std::move(inner), Calibration::read_from(in, shape.classes)};
  }

 private:
  Calibration calibration_;
};

}  // namespace detail

/// Gives any classifier probabilities, or mends those that it has, from the scores of rows that it has not seen.
///
/// The model is the trainer's on all rows, so it costs `folds` + 1 fits. It predicts the most probable class, which
/// near a boundary can differ from the trainer's own choice.
template <class T>
struct Calibrated {
  T trainer{};
  Index folds = 5;         ///< Each row is scored by a model of the other folds.
  std::uint64_t seed = 0;  ///< Deals the rows into folds.

  bool operator==(const Calibrated&) const = default;

  bool takes_missing() const { return detail::takes_missing(trainer); }

  template <Real Scalar, class Kind>
    requires Trainer<T, Scalar, Kind>
  auto train(const TrainingSet<Scalar, Kind>& data) const {
    using namespace detail;
    const TrainingSet<Scalar> seen = held_out_answers<HeldOut::scores>(trainer, data, folds, seed, "Calibrated");
    Calibration calibration =
        CalibrationFit<Precise<Scalar>>(seen.X.matrix().template cast<double>(), seen.y, seen.weights)
            .solve(data.monitor);
    return CalibratedScorer<decltype(trainer.train(data))>(trainer.train(data), std::move(calibration));
  }
};

}  // namespace discern
