#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <discern/core/archive.hpp>
#include <discern/core/concepts.hpp>
#include <discern/core/error.hpp>
#include <discern/core/input.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/samples.hpp>
#include <ranges>
#include <span>
#include <vector>

/// \file
/// Samples that are sequences: one row for each step, of any length, and one column for each channel. The channels
/// count as the features.

namespace discern {

/// A list of sequences, such as `std::vector<Eigen::MatrixXd>`.
template <class List>
concept SequenceList =
    !DenseMatrix<List> && std::ranges::sized_range<const List> && DenseMatrix<std::ranges::range_value_t<const List>>;

/// A block of sequences, as methods receive it. It borrows its memory.
template <Real T>
class SequenceBlock {
 public:
  /// Sequence i has the steps from `starts[i]` up to `starts[i + 1]`. `values` begins with step `starts[0]`.
  SequenceBlock(const T* values, std::span<const Index> starts, Index channels)
      : values_(values), starts_(starts), channels_(channels) {}

  Index rows() const { return std::ssize(starts_) - 1; }
  Index cols() const { return channels_; }
  Rows<T> row(Index i) const {
    return {values_ + (starts_[i] - starts_[0]) * channels_, starts_[i + 1] - starts_[i], channels_};
  }

 private:
  const T* values_;
  std::span<const Index> starts_;
  Index channels_;
};

namespace detail {

/// The steps of a sequence. A type that can only be a row, such as `X.row(i)`, is one channel laid on its side.
template <DenseMatrix Input>
decltype(auto) steps_of(const Input& sequence) {
  if constexpr (Input::RowsAtCompileTime == 1) {
    return sequence.transpose();
  } else {
    return (sequence);
  }
}

/// Throws unless the sequence has a step, and all its values are finite as an `As`.
template <Real As, Real T>
void check_sequence(const Rows<T>& steps, Index number) {
  require(steps.size() > 0, "sequence ", number, " is empty");
  if (sizeof(As) >= sizeof(T) && all_finite(steps.data(), steps.size())) {
    return;
  }
  for (Index i = 0; i < steps.size(); ++i) {
    require(std::isfinite(static_cast<As>(steps.data()[i])), "sequence ", number, ", step ", i / steps.cols(),
            ", channel ", i % steps.cols(), " is ", steps.data()[i], ", but every value must be a finite ",
            std::same_as<As, float> ? "float" : "double");
  }
}

}  // namespace detail

/// Sequences with the same channels, one after another in memory: what `Samples` is to rows. It owns its values.
template <Real T>
class Sequences {
 public:
  using Scalar = T;
  template <Real As>
  using Block = SequenceBlock<As>;

  Sequences() = default;

  template <SequenceList List>
  explicit Sequences(const List& sequences) {
    for (const auto& sequence : sequences) {
      append(detail::steps_of(sequence));
    }
  }

  /// Each row as a sequence with one channel.
  explicit Sequences(const Samples<T>& X) : values_(X.rows() * X.cols()), channels_(1) {
    X.copy_rows(0, X.rows(), values_.data());
    for (Index row = 1; row <= X.rows(); ++row) {
      starts_.push_back(row * X.cols());
    }
  }

  /// The number of sequences.
  Index rows() const { return std::ssize(starts_) - 1; }
  /// The number of channels.
  Index cols() const { return channels_; }
  Rows<T> row(Index i) const { return SequenceBlock<T>(values_.data(), starts_, channels_).row(i); }

  /// Calls `use(SequenceBlock<As>)` on `count` sequences from `first`, which are checked on the way.
  template <Real As, class Use>
  void with_checked_rows(Index first, Index count, const Use& use) const {
    for (Index i = first; i < first + count; ++i) {
      detail::check_sequence<As>(row(i), i);
    }
    const auto starts = std::span(starts_).subspan(first, count + 1);
    const detail::ScratchRows<As> steps(starts.back() - starts.front(), channels_);
    steps.output() = Rows<T>(row(first).data(), steps.input().rows(), channels_).template cast<As>();
    use(SequenceBlock<As>(steps.data(), starts, channels_));
  }

  /// A copy of the listed sequences.
  Sequences subset(std::span<const Index> rows) const {
    Sequences picked;
    for (const Index i : rows) {
      picked.append(row(i));
    }
    return picked;
  }

  /// Throws, naming the first sequence that is empty or value that is not finite.
  void check_finite() const {
    for (Index i = 0; i < rows(); ++i) {
      detail::check_sequence<T>(row(i), i);
    }
  }

  void write_to(Writer& out) const {
    out.put(rows());
    for (Index i = 0; i < rows(); ++i) {
      out.put(row(i));
    }
  }
  /// At least one sequence.
  static Sequences read_from(Reader& in, Shape shape) {
    Sequences sequences;
    for (auto left = in.between<Index>(1, in.remaining(), "the number of sequences"); left > 0; --left) {
      sequences.append(in.matrix<RowMatrix<T>>(Reader::any, shape.features, "a sequence"));
    }
    return sequences;
  }

 private:
  template <class Steps>
  void append(const Steps& steps) {
    detail::require(steps.size() > 0, "sequence ", rows(), " is empty");
    detail::require(rows() == 0 || steps.cols() == channels_, "sequence ", rows(), " has ", steps.cols(),
                    " channels, but sequence 0 has ", channels_, ": each step is a row, and each channel a column");
    channels_ = steps.cols();
    values_.resize(values_.size() + steps.size());
    OutputRows<T>(&values_[starts_.back() * channels_], steps.rows(), channels_) = steps.template cast<T>().matrix();
    starts_.push_back(starts_.back() + steps.rows());
  }

  detail::Buffer<T> values_;
  std::vector<Index> starts_{0};
  Index channels_ = 0;
};

namespace detail {

/// One sequence, checked and converted to `Scalar`. It starts no threads, and lives in scratch memory.
template <Real Scalar>
class OneSequence {
 public:
  template <DenseMatrix Input>
  explicit OneSequence(const Input& sequence)
      : starts_{0, steps_of(sequence).rows()}, steps_(starts_[1], steps_of(sequence).cols()) {
    steps_.output() = steps_of(sequence).template cast<Scalar>().matrix();
    check_sequence<Scalar>(steps(), 0);
  }

  /// The number of channels.
  Index size() const { return steps().cols(); }
  Rows<Scalar> steps() const { return steps_.input(); }
  SequenceBlock<Scalar> block() const { return {steps_.data(), starts_, size()}; }

 private:
  Index starts_[2];
  ScratchRows<Scalar> steps_;
};

template <SequenceList List>
struct Door<List> {
  using Type = Sequences<typename std::ranges::range_value_t<const List>::Scalar>;
};

/// To a scorer of sequences, a matrix is one sample.
template <DenseMatrix Input, Real Scalar, class S>
  requires(Scorer<S, SequenceBlock<Scalar>> && !Scorer<S, Rows<Scalar>>)
struct DoorForOne<Input, Scalar, S> {
  using Type = OneSequence<Scalar>;
};

}  // namespace detail
}  // namespace discern
