#pragma once

#include <discern/core/model.hpp>
#include <utility>

namespace discern::detail {

/// The base of a scorer that reworks the answers of another, and so takes rows as that one does.
template <class S>
class WrappingScorer {
 public:
  explicit WrappingScorer(S inner) : inner_(std::move(inner)) {}

  Index block_rows() const
    requires requires(const S& inner) { inner.block_rows(); }
  {
    return inner_.block_rows();
  }
  Index row_work() const { return detail::row_work(inner_); }
  bool takes_missing() const { return detail::takes_missing(inner_); }

 protected:
  const S& wrapped() const { return inner_; }

 private:
  S inner_;
};

}  // namespace discern::detail
