#pragma once

#include <discern/core/archive.hpp>
#include <discern/core/concepts.hpp>
#include <discern/core/input.hpp>
#include <discern/core/model.hpp>
#include <utility>

namespace discern {

/// What a pipeline step supplies: `transform_block(rows, out)` writes `outputs()` new features for each row, under the
/// rules of a `Scorer`.
template <class T>
concept Transformer =
    requires(const T& step, const Rows<typename T::Scalar>& rows, OutputRows<typename T::Scalar> out) {
      { step.outputs() } -> std::convertible_to<Index>;
      step.transform_block(rows, out);
    };

namespace detail {

/// A step may have `row_work()`, as a scorer may.
Blocks step_blocks(const Transformer auto& step, Index features) {
  const Blocks copying = light_blocks(features + step.outputs());
  return {copying.largest, copying.item_work + row_work(step)};
}

}  // namespace detail

/// A fitted step as users see it: what its `learn` returns.
template <Transformer T>
class TransformModel : public T {
 public:
  using Scalar = typename T::Scalar;

  TransformModel(T transformer, Index features) : T(std::move(transformer)), features_(features) {}

  /// The features that it takes.
  Index features() const { return features_; }

  template <DenseMatrix Input>
  Matrix<Scalar> transform(const Input& X) const {
    return detail::map_queries<Scalar>(
        detail::samples_for(*this, X), features_, detail::step_blocks(*this, features_), this->outputs(),
        [&](const Rows<Scalar>& rows, OutputRows<Scalar> out) { checked_block(rows, out); });
  }

  /// `transform_block`, which throws if a result is not finite.
  void checked_block(const Rows<Scalar>& rows, OutputRows<Scalar> out) const {
    this->transform_block(rows, out);
    detail::require(detail::all_finite(out.data(), out.size()), "a transformed feature overflows: scale the data down");
  }

  /// The record is that of `T`.
  static TransformModel read_from(Reader& in, Shape shape) { return {T::read_from(in, shape), shape.features}; }

 private:
  Index features_;
};

}  // namespace discern
