#pragma once

#include <concepts>
#include <optional>
#include <utility>

namespace discern::detail {

/// Holds a user's callable so that the model around it can be assigned, which a lambda with captures cannot.
template <std::copy_constructible T>
class Assignable {
 public:
  explicit Assignable(T value) : value_(std::move(value)) {}
  Assignable(const Assignable&) = default;
  Assignable(Assignable&&) = default;  // NOLINT(performance-noexcept-move-constructor): it is if T's is.
  ~Assignable() = default;

  Assignable& operator=(Assignable other) {
    value_.emplace(std::move(*other.value_));
    return *this;
  }

  const T& get() const { return *value_; }

 private:
  std::optional<T> value_;
};

}  // namespace discern::detail
