#pragma once

#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/samples.hpp>
#include <ranges>
#include <utility>

/// \file
/// The door: where users' matrices become the few types that methods are compiled for.

namespace discern {
namespace detail {

/// Says what a kind of input becomes at the door: `Type` is constructed from it, and has the members of `Samples` that
/// `fit` and the models call. Other kinds of samples add a specialisation.
template <class Input>
struct Door {};

template <DenseMatrix Input>
struct Door<Input> {
  using Type = Samples<typename Input::Scalar>;
};

template <class Input>
using SamplesOf = typename Door<Input>::Type;

}  // namespace detail

/// What `fit` and `predict` take as X: one sample in each row, of float or double.
template <class Input>
concept SampleMatrix = requires { typename detail::SamplesOf<Input>; };

/// What `predict_one` takes: an Eigen row or column, or a contiguous range such as `std::vector<float>`.
template <class Input>
concept SampleVector =
    DenseMatrix<Input> || (std::ranges::contiguous_range<const Input> && Real<std::ranges::range_value_t<Input>>);

namespace detail {

/// Whether a trainer, a step or a scorer takes NaN as a missing value. It says so with a member `takes_missing()`.
template <class Taker>
bool takes_missing([[maybe_unused]] const Taker& taker) {
  if constexpr (requires { taker.takes_missing(); }) {
    return taker.takes_missing();
  } else {
    return false;
  }
}

/// The samples, set to admit the missing values that `taker` takes. Only dense rows can have any.
template <class Taker, Real T>
Samples<T> admitted_by(const Taker& taker, const Samples<T>& samples) {
  return samples.with_missing(takes_missing(taker));
}
template <class Taker, class Kind>
const Kind& admitted_by(const Taker& /*taker*/, const Kind& samples) {
  return samples;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it within the expression.
}

/// The rows `X` as `taker` takes them.
template <class T, class Input>
SamplesOf<Input> samples_for([[maybe_unused]] const T& taker, const Input& X) {
  if constexpr (DenseMatrix<Input>) {
    return admitted_by(taker, SamplesOf<Input>(X));
  } else {
    return SamplesOf<Input>(X);
  }
}

inline void check_width(Index found, Index expected) {
  require(found == expected, "the query has ", found, " features, but the model was fitted on ", expected);
}

/// A scorer's objection to one query of its block. On its way out it learns the query's row in the batch.
class QueryError : public Error {
 public:
  QueryError(const char* reason, Index query)
      : Error(concat(reason, " (query ", query, ")")), reason_(reason), query_(query) {}

  /// The same for a block that starts at row `first`.
  QueryError from(Index first) const { return {reason_, first + query_}; }

 private:
  const char* reason_;  ///< A literal.
  Index query_;
};

/// Checks queries, converts them to `Scalar` and calls `use(first, block)` on blocks of them, in parallel.
template <Real Scalar, class Queries, class Use>
void for_each_query_block(const Queries& queries, Index features, Blocks blocks, const Use& use) {
  if (queries.rows() > 0 || queries.cols() > 0) {  // An empty list of sequences has no width.
    check_width(queries.cols(), features);
  }
  parallel_blocks(queries.rows(), blocks, [&](Index first, Index count) {
    try {
      queries.template with_checked_rows<Scalar>(first, count, [&](const auto& block) { use(first, block); });
    } catch (const QueryError& error) {
      throw error.from(first);
    }
  });
}

/// A matrix with `columns` results for each query, of which `fill(block, OutputRows)` writes a block at a time.
template <Real Scalar, class Queries, class Fill>
Matrix<Scalar> map_queries(const Queries& queries, Index features, Blocks blocks, Index columns, const Fill& fill) {
  Matrix<Scalar> result(queries.rows(), columns);
  prefer_huge_pages(result.data(), result.size() * sizeof(Scalar));
  for_each_query_block<Scalar>(queries, features, blocks, [&](Index first, const auto& block) {
    const ScratchRows<Scalar> out(block.rows(), columns);
    fill(block, out.output());
    result.middleRows(first, block.rows()) = out.input();
  });
  return result;
}

/// One sample as a checked, contiguous row of `Scalar`. It starts no threads, and lives in scratch memory.
template <Real Scalar>
class OneRow {
 public:
  template <SampleVector Input>
  explicit OneRow(const Input& x, bool missing_allowed = false) : size_(std::ssize(x)), values_(size_) {
    if constexpr (DenseMatrix<Input>) {
      require(x.rows() == 1 || x.cols() == 1, "expected one sample, but got a ", x.rows(), " x ", x.cols(), " matrix");
      copy_checked(x, missing_allowed);
    } else {
      copy_checked(Row<std::ranges::range_value_t<Input>>(std::ranges::data(x), size_), missing_allowed);
    }
  }

  Index size() const { return size_; }
  const Scalar* data() const { return values_.data(); }
  Row<Scalar> row() const { return {data(), size_}; }
  Rows<Scalar> block() const { return {data(), 1, size_}; }

 private:
  template <class Input>
  void copy_checked(const Input& x, bool missing_allowed) {
    using Copy = Eigen::Matrix<Scalar, Input::RowsAtCompileTime, Input::ColsAtCompileTime>;
    Eigen::Map<Copy>(values_.data(), x.rows(), x.cols()) = x.template cast<Scalar>().matrix();
    if (!all_admitted(data(), size_, missing_allowed)) {
      const auto& original = x.eval();
      const auto refused = [&](Scalar value) { return !all_admitted(&value, 1, missing_allowed); };
      const Index column = std::ranges::find_if(values_.span(), refused) - values_.span().begin();
      fail_not_finite(original.data()[column], 0, column);
    }
  }

  Index size_;
  Scratch<Scalar> values_;
};

/// The door for one sample of the scorer `S`: `Type` is constructed from it, and has `size()` and `block()`.
template <class Input, Real Scalar, class S = void>
struct DoorForOne {};

template <SampleVector Input, Real Scalar, class S>
struct DoorForOne<Input, Scalar, S> {
  using Type = OneRow<Scalar>;
};

/// One sample, checked for the scorer `S`.
template <class S, class Input>
auto one_sample_for([[maybe_unused]] const S& scorer, const Input& x) {
  using Sample = typename DoorForOne<Input, typename S::Scalar, S>::Type;
  if constexpr (std::same_as<Sample, OneRow<typename S::Scalar>>) {
    return Sample(x, takes_missing(scorer));
  } else {
    return Sample(x);
  }
}

/// The blocks in which a scorer `S` receives a matrix of queries, and one query.
template <class Queries, class S>
using BlockOf = typename SamplesOf<Queries>::template Block<typename S::Scalar>;
template <class Query, class S>
using BlockOfOne = decltype(std::declval<typename DoorForOne<Query, typename S::Scalar, S>::Type>().block());

}  // namespace detail
}  // namespace discern
