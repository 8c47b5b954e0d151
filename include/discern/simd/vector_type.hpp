#pragma once

#include <cstdint>
#include <discern/simd/dispatch.hpp>
#include <type_traits>

namespace discern::detail {

/// The signed integer as wide as T: the lanes of a comparison's result.
template <class T>
using IntegerOf =
    std::conditional_t<sizeof(T) == 8, std::int64_t, std::conditional_t<sizeof(T) == 4, std::int32_t, std::int16_t>>;

#ifndef DISCERN_PORTABLE_VECTORS

template <class T, int Lanes>
struct VectorType {
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));  // NOLINT(modernize-use-using): GCC needs a typedef.
};

#else

/// A plain array with the operators of the compilers' vector extensions.
template <class T, int Lanes>
struct LaneArray {
  T lane[Lanes];

  T& operator[](long long i) { return lane[i]; }
  T operator[](long long i) const { return lane[i]; }
  LaneArray operator-() const { return T(-1) * *this; }
  LaneArray operator~() const { return *this ^ T(-1); }

  static LaneArray filled(T value) {
    LaneArray result;
    for (T& each : result.lane) {
      each = value;
    }
    return result;
  }

#define DISCERN_LANEWISE(op, Lane, sign)                                                         \
  friend LaneArray<Lane, Lanes> operator op(const LaneArray & a, const LaneArray & b) {          \
    LaneArray<Lane, Lanes> result;                                                               \
    for (int i = 0; i < Lanes; ++i) {                                                            \
      result.lane[i] = static_cast<Lane>(sign(a.lane[i] op b.lane[i]));                          \
    }                                                                                            \
    return result;                                                                               \
  }                                                                                              \
  friend LaneArray<Lane, Lanes> operator op(const LaneArray & a, T b) { return a op filled(b); } \
  friend LaneArray<Lane, Lanes> operator op(T a, const LaneArray & b) { return filled(a) op b; }
#define DISCERN_ARITHMETIC(op)                     \
  DISCERN_LANEWISE(op, T, +)                       \
  template <class Other>                           \
  LaneArray& operator op##=(const Other & other) { \
    return *this = *this op other;                 \
  }
#define DISCERN_COMPARISON(op) DISCERN_LANEWISE(op, IntegerOf<T>, -)

  // clang-format off
  DISCERN_ARITHMETIC(+) DISCERN_ARITHMETIC(-) DISCERN_ARITHMETIC(*) DISCERN_ARITHMETIC(/)
  DISCERN_ARITHMETIC(&) DISCERN_ARITHMETIC(|) DISCERN_ARITHMETIC(^) DISCERN_ARITHMETIC(<<) DISCERN_ARITHMETIC(>>)
  DISCERN_COMPARISON(<) DISCERN_COMPARISON(<=) DISCERN_COMPARISON(>) DISCERN_COMPARISON(>=)
  DISCERN_COMPARISON(==) DISCERN_COMPARISON(!=)
  // clang-format on

#undef DISCERN_COMPARISON
#undef DISCERN_ARITHMETIC
#undef DISCERN_LANEWISE
};

template <class T, int Lanes>
struct VectorType {
  using Type = LaneArray<T, Lanes>;
};

#endif

/// The type of a vector's lanes.
template <class V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V&>()[0])>;

}  // namespace discern::detail
