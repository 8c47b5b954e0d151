// The operations that each target supplies, here for any processor: SSE2, NEON or the plain array type.

#ifdef DISCERN_PORTABLE_VECTORS
// The shape of AVX-512, so that its tile sizes can be tested on any processor.
inline constexpr int vector_bytes = 64;
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_bytes = 16;
inline constexpr int vector_registers = 16;
#endif

/// As many T as fill a register, with the arithmetic operators. A comparison gives a mask: lanes of -1 and 0.
template <class T>
using Vec = typename VectorType<T, vector_bytes / sizeof(T)>::Type;

template <class V>
concept RealVec = std::same_as<V, Vec<float>> || std::same_as<V, Vec<double>>;

/// a * b + c, on numbers or vectors. It is fused always or never, so that every call site gives the same bits.
template <class V>
  requires Real<V> || RealVec<V>
DISCERN_INLINE V fma(V a, V b, V c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
  if constexpr (Real<V>) {
    return std::fma(a, b, c);
  } else {
    DISCERN_UNROLL
    for (std::size_t i = 0; i < sizeof(V) / sizeof(a[0]); ++i) {
      c[i] = std::fma(a[i], b[i], c[i]);
    }
    return c;
  }
#else
  return a * b + c;
#endif
}

template <class Mask, class V>
DISCERN_INLINE V select(Mask mask, V chosen, V otherwise);

/// `min` and `max` give `b` where either is NaN.
template <RealVec V>
DISCERN_INLINE V min(V a, V b) {
  return select(a < b, a, b);
}
template <RealVec V>
DISCERN_INLINE V max(V a, V b) {
  return select(a > b, a, b);
}

template <RealVec V>
DISCERN_INLINE V sqrt(V v) {
  for (std::size_t i = 0; i < sizeof(V) / sizeof(v[0]); ++i) {
    v[i] = std::sqrt(v[i]);
  }
  return v;
}

/// Loads as many floats as a vector holds doubles.
DISCERN_INLINE Vec<double> load_widened(const float* from) {
  Vec<double> v{};
  DISCERN_UNROLL
  for (std::size_t i = 0; i < vector_bytes / sizeof(double); ++i) {
    v[i] = from[i];
  }
  return v;
}

/// Loads `count` values, fewer than fill a vector, and zeros for the rest. It reads nothing beyond them.
template <Real T>
DISCERN_INLINE Vec<T> load_first(const T* from, Index count) {
  Vec<T> v{};
  DISCERN_UNROLL
  for (Index i = 0; i < Index{vector_bytes / sizeof(T)}; ++i) {
    v[i] = i < count ? from[i] : T{0};
  }
  return v;
}

/// A mask as a number, with bit i for lane i.
template <class Mask>
DISCERN_INLINE unsigned lane_bits(Mask mask) {
#ifdef DISCERN_X86_TARGETS
  return sizeof(mask[0]) == 4 ? _mm_movemask_ps(__m128(mask)) : _mm_movemask_pd(__m128d(mask));
#else
  unsigned bits = 0;
  DISCERN_UNROLL
  for (std::size_t i = 0; i < sizeof(Mask) / sizeof(mask[0]); ++i) {
    bits |= static_cast<unsigned>(mask[i] & 1) << i;
  }
  return bits;
#endif
}

/// Multiplies unsigned bytes by signed ones, and adds the two products in each 16-bit lane, where the sum must fit.
DISCERN_INLINE Vec<std::uint16_t> multiply_byte_pairs(Vec<std::uint16_t> small, Vec<std::uint16_t> signed_bytes) {
  const auto low = ((signed_bytes & 0xff) ^ 0x80) - 0x80;  // Extends the sign, modulo 2^16.
  const auto high = ((signed_bytes >> 8) ^ 0x80) - 0x80;
  return (small & 0xff) * low + (small >> 8) * high;
}

/// Multiplies the signed 16-bit halves of each lane, and adds the two products modulo 2^32.
DISCERN_INLINE Vec<std::uint32_t> multiply_half_pairs(Vec<std::uint32_t> a, Vec<std::uint32_t> b) {
#ifdef DISCERN_X86_TARGETS
  return Vec<std::uint32_t>(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
  const auto widened = [](Vec<std::uint32_t> half) { return (half ^ 0x8000U) - 0x8000U; };
  return widened(a & 0xffffU) * widened(b & 0xffffU) + widened(a >> 16U) * widened(b >> 16U);
#endif
}

/// Adds up the absolute differences of the eight unsigned bytes in each lane.
DISCERN_INLINE Vec<std::uint64_t> sum_byte_gaps(Vec<std::uint64_t> a, Vec<std::uint64_t> b) {
#ifdef DISCERN_X86_TARGETS
  return Vec<std::uint64_t>(_mm_sad_epu8(__m128i(a), __m128i(b)));
#else
  // Every other byte gets a 16-bit field, whose bit 8 then says whether a's byte is at least b's.
  constexpr std::uint64_t ones = 0x0001000100010001;
  const auto gaps = [](Vec<std::uint64_t> x, Vec<std::uint64_t> y) {
    const auto difference = ((x & (0xff * ones)) | (ones << 8U)) - (y & (0xff * ones));
    const auto negative = (~difference >> 8U) & ones;
    return ((difference ^ ((negative << 8U) - negative)) & (0xff * ones)) + negative;
  };
  auto sums = gaps(a, b) + gaps(a >> 8U, b >> 8U);
  sums += sums >> 32U;
  return (sums + (sums >> 16U)) & 0xffffU;
#endif
}
