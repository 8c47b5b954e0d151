#pragma once

#include <concepts>
#include <discern/core/archive.hpp>
#include <discern/core/model.hpp>
#include <discern/core/sequences.hpp>
#include <discern/core/sparse.hpp>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>

namespace discern::detail {

/// Any scorer of `T`, behind one virtual call for each block. What the scorer cannot do is an error when it is asked.
template <Real T>
class AnyScorer {
 public:
  using Scalar = T;
  using AnyWidth = void;  ///< Only the held scorer knows whether the width matters, so it is checked here.
  using Block = std::variant<Rows<T>, SparseRows<T>, SequenceBlock<T>>;

  template <class S>
    requires std::same_as<typename S::Scalar, T>
  AnyScorer(S scorer, Shape shape) : held_(std::make_shared<const Held<S>>(std::move(scorer), shape)) {}

  void score_block(const Block& rows, OutputRows<T> scores) const { held_->score(rows, scores); }
  void probability_block(const Block& rows, OutputRows<T> out) const { held_->probabilities(rows, out); }
  void predict_block(const Block& rows, std::span<int> winners) const { held_->predict(rows, winners); }
  void decide_block(const Rows<T>& rows, Index /*classes*/, std::span<int> out) const { held_->decide(rows, out); }

  Index block_rows() const { return held_->block_rows; }
  Index row_work() const { return held_->row_work; }
  bool has_probabilities() const { return held_->has_probabilities; }
  bool takes_missing() const { return held_->takes_missing; }

  /// Its record is that of the held scorer.
  std::string kind() const { return held_->kind(); }
  void write_to(Writer& out) const { held_->write_to(out); }

 private:
  struct Interface {
    Index block_rows = 0;
    Index row_work = 0;
    bool has_probabilities = false;
    bool takes_missing = false;

    virtual ~Interface() = default;
    virtual void score(const Block& rows, OutputRows<T> scores) const = 0;
    virtual void probabilities(const Block& rows, OutputRows<T> out) const = 0;
    virtual void predict(const Block& rows, std::span<int> winners) const = 0;
    virtual void decide(const Rows<T>& rows, std::span<int> decisions) const = 0;
    virtual std::string kind() const = 0;
    virtual void write_to(Writer& out) const = 0;
  };

  template <class S>
  class Held final : public Interface {
   public:
    Held(S scorer, Shape shape) : scorer_(std::move(scorer)), shape_(shape) {
      this->block_rows = detail::block_rows(scorer_, shape.features, shape.classes);
      this->row_work = detail::row_work(scorer_);
      this->has_probabilities =
          detail::has_probabilities<Rows<T>>(scorer_) || detail::has_probabilities<SequenceBlock<T>>(scorer_);
      this->takes_missing = detail::takes_missing(scorer_);
    }

    void score(const Block& rows, OutputRows<T> scores) const override {
      with_block(rows, [&](const auto& block) { scorer_.score_block(block, scores); });
    }

    void probabilities(const Block& rows, OutputRows<T> out) const override {
      if constexpr (ProbabilisticScorer<S, Rows<T>> || ProbabilisticScorer<S, SequenceBlock<T>>) {
        with_block(rows, [&](const auto& block) { scorer_.probability_block(block, out); });
      } else {
        fail("this model gives no probabilities: train it inside Calibrated");
      }
    }

    void predict(const Block& rows, std::span<int> winners) const override {
      with_block(rows, [&](const auto& block) { detail::predict_block(scorer_, block, shape_.classes, winners); });
    }

    void decide(const Rows<T>& rows, std::span<int> decisions) const override {
      if constexpr (Declines<S>) {
        check_width(rows.cols(), shape_.features);
        scorer_.decide_block(rows, shape_.classes, decisions);
      } else {
        predict(rows, decisions);
      }
    }

    std::string kind() const override {
      if constexpr (Savable<S>) {
        return std::string(scorer_.kind());
      } else {
        fail("this model cannot be saved: it has a metric, kernel, density or method that is not built in");
      }
    }

    void write_to([[maybe_unused]] Writer& out) const override {
      if constexpr (Savable<S>) scorer_.write_to(out);
    }

   private:
    template <class Use>
    void with_block(const Block& rows, const Use& use) const {
      const auto checked = [&]<class Kind>(const Kind& block) {
        if constexpr (!Scorer<S, Kind>) {
          fail("this model takes ", Scorer<S, SequenceBlock<T>> ? "a list of sequences" : "dense rows");
        } else {
          if constexpr (!requires { typename S::AnyWidth; }) check_width(block.cols(), shape_.features);
          use(block);
        }
      };
      std::visit(checked, rows);
    }

    S scorer_;
    Shape shape_;
  };

  std::shared_ptr<const Interface> held_;
};

}  // namespace discern::detail
