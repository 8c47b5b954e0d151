// exp, log and tanh on vectors of float or double.

template <Real T>
struct Layout {
  using Bits = std::make_unsigned_t<IntegerOf<T>>;
  static constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  /// Adding this rounds a small number to an integer, which then sits in the low bits.
  static constexpr T rounder = T(3) * T(Bits{1} << (mantissa_bits - 1));
  // ln 2 in two parts, the first so short that its multiples are exact.
  static constexpr T ln2_high = T(0.693145751953125);
  static constexpr T ln2_low = T(1.42860682030941723212e-6);
};

/// The sum of x^(n - First) / n! for n from First to Last.
template <int First, int Last, class V>
DISCERN_INLINE V exponential_series(V x, double coefficient = 1) {
  const V term = splat(static_cast<LaneOf<V>>(coefficient));
  if constexpr (First == Last) {
    return term;
  } else {
    return fma(exponential_series<First + 1, Last>(x, coefficient / (First + 1)), x, term);
  }
}

/// e^x within 3 units in the last place. Results near or below the least normal number are 0, and those within a
/// factor of 1.5 of the largest are infinite. NaN stays NaN.
template <class V>
DISCERN_INLINE V exp(V x) {
  using T = LaneOf<V>;
  using L = Layout<T>;
  constexpr T ln2 = std::numbers::ln2_v<T>;
  // At these ends the exponent field of 2^n is all zeros or all ones, which gives 0 or infinity with no branch.
  x = min(splat((L::bias + 1) * ln2), max(splat(-L::bias * ln2), x));
  const V shifted = fma(x, splat(std::numbers::log2e_v<T>), splat(L::rounder + L::bias));
  const V n = shifted - (L::rounder + L::bias);
  const V rest = fma(n, splat(-L::ln2_low), fma(n, splat(-L::ln2_high), x));
  const V power = bits_as<T>(bits_as<typename L::Bits>(shifted) << L::mantissa_bits);
  return exponential_series<0, std::same_as<T, float> ? 6 : 12>(rest) * power;
}

/// ln x within 3 units in the last place, for normal positive x. Smaller x give the logarithm of the least of those.
template <class V>
DISCERN_INLINE V log(V x) {
  using T = LaneOf<V>;
  using L = Layout<T>;
  using Bits = typename L::Bits;
  // Splits x into 2^n m, with m between the roots of 1/2 and 2.
  constexpr Bits low_end = std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2);
  const auto moved =
      bits_as<Bits>(max(x, splat(std::numeric_limits<T>::min()))) + (std::bit_cast<Bits>(T{1}) - low_end);
  const V n = bits_as<T>((moved >> L::mantissa_bits) + std::bit_cast<Bits>(L::rounder)) - (L::rounder + L::bias);
  const V m = bits_as<T>((moved & ((Bits{1} << L::mantissa_bits) - 1)) + low_end);
  // ln m = 2 atanh s.
  const V s = (m - T{1}) / (m + T{1});
  V series{};
  DISCERN_UNROLL
  for (int power = std::same_as<T, float> ? 9 : 21; power >= 1; power -= 2) {
    series = fma(series, s * s, splat(T{2} / static_cast<T>(power)));
  }
  return fma(n, splat(L::ln2_high), fma(n, splat(L::ln2_low), series * s));
}

/// tanh x within 8 units in the last place.
template <class V>
DISCERN_INLINE V tanh(V x) {
  using T = LaneOf<V>;
  const V twice = min(splat(T{40}), x + x);
  // e^2x - 1 cancels near 0, where its series does not.
  const V series = twice * exponential_series<1, std::same_as<T, float> ? 8 : 14>(twice);
  const V grown = select(abs(twice) < T(0.5), series, exp(twice) - T{1});
  return grown / (grown + T{2});
}
