// What AVX-512 does that the vector extensions cannot say. primitives_baseline.inl gives the contracts.
//
// The forms with a full mask compile to the plain instructions, and avoid a false warning from GCC 12's own header.

inline constexpr int vector_bytes = 64;
inline constexpr int vector_registers = 32;

template <class T>
using Vec = typename VectorType<T, vector_bytes / sizeof(T)>::Type;

DISCERN_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
DISCERN_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
DISCERN_INLINE Vec<float> fma(Vec<float> a, Vec<float> b, Vec<float> c) { return _mm512_fmadd_ps(a, b, c); }
DISCERN_INLINE Vec<double> fma(Vec<double> a, Vec<double> b, Vec<double> c) { return _mm512_fmadd_pd(a, b, c); }

DISCERN_INLINE Vec<float> min(Vec<float> a, Vec<float> b) { return _mm512_maskz_min_ps(0xffff, a, b); }
DISCERN_INLINE Vec<double> min(Vec<double> a, Vec<double> b) { return _mm512_maskz_min_pd(0xff, a, b); }
DISCERN_INLINE Vec<float> max(Vec<float> a, Vec<float> b) { return _mm512_maskz_max_ps(0xffff, a, b); }
DISCERN_INLINE Vec<double> max(Vec<double> a, Vec<double> b) { return _mm512_maskz_max_pd(0xff, a, b); }

DISCERN_INLINE Vec<float> sqrt(Vec<float> v) { return _mm512_maskz_sqrt_ps(0xffff, v); }
DISCERN_INLINE Vec<double> sqrt(Vec<double> v) { return _mm512_maskz_sqrt_pd(0xff, v); }

DISCERN_INLINE Vec<double> load_widened(const float* from) {
  return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from));
}

DISCERN_INLINE Vec<float> load_first(const float* from, Index count) {
  return _mm512_maskz_loadu_ps(static_cast<__mmask16>((1U << count) - 1), from);
}
DISCERN_INLINE Vec<double> load_first(const double* from, Index count) {
  return _mm512_maskz_loadu_pd(static_cast<__mmask8>((1U << count) - 1), from);
}

DISCERN_INLINE unsigned lane_bits(Vec<std::int32_t> mask) { return _mm512_movepi32_mask(__m512i(mask)); }
DISCERN_INLINE unsigned lane_bits(Vec<std::int64_t> mask) { return _mm512_movepi64_mask(__m512i(mask)); }

DISCERN_INLINE Vec<std::uint16_t> multiply_byte_pairs(Vec<std::uint16_t> small, Vec<std::uint16_t> signed_bytes) {
  return Vec<std::uint16_t>(_mm512_maddubs_epi16(__m512i(small), __m512i(signed_bytes)));
}

DISCERN_INLINE Vec<std::uint32_t> multiply_half_pairs(Vec<std::uint32_t> a, Vec<std::uint32_t> b) {
  return Vec<std::uint32_t>(_mm512_madd_epi16(__m512i(a), __m512i(b)));
}

DISCERN_INLINE Vec<std::uint64_t> sum_byte_gaps(Vec<std::uint64_t> a, Vec<std::uint64_t> b) {
  return Vec<std::uint64_t>(_mm512_sad_epu8(__m512i(a), __m512i(b)));
}
