// What AVX2 does that the vector extensions cannot say. primitives_baseline.inl gives the contracts.

inline constexpr int vector_bytes = 32;
inline constexpr int vector_registers = 16;

template <class T>
using Vec = typename VectorType<T, vector_bytes / sizeof(T)>::Type;

DISCERN_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
DISCERN_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
DISCERN_INLINE Vec<float> fma(Vec<float> a, Vec<float> b, Vec<float> c) { return _mm256_fmadd_ps(a, b, c); }
DISCERN_INLINE Vec<double> fma(Vec<double> a, Vec<double> b, Vec<double> c) { return _mm256_fmadd_pd(a, b, c); }

DISCERN_INLINE Vec<float> min(Vec<float> a, Vec<float> b) { return _mm256_min_ps(a, b); }
DISCERN_INLINE Vec<double> min(Vec<double> a, Vec<double> b) { return _mm256_min_pd(a, b); }
DISCERN_INLINE Vec<float> max(Vec<float> a, Vec<float> b) { return _mm256_max_ps(a, b); }
DISCERN_INLINE Vec<double> max(Vec<double> a, Vec<double> b) { return _mm256_max_pd(a, b); }

DISCERN_INLINE Vec<float> sqrt(Vec<float> v) { return _mm256_sqrt_ps(v); }
DISCERN_INLINE Vec<double> sqrt(Vec<double> v) { return _mm256_sqrt_pd(v); }

DISCERN_INLINE Vec<double> load_widened(const float* from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }

DISCERN_INLINE Vec<float> load_first(const float* from, Index count) {
  return _mm256_maskload_ps(from, __m256i(Vec<std::int32_t>{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int>(count)));
}
DISCERN_INLINE Vec<double> load_first(const double* from, Index count) {
  return _mm256_maskload_pd(from, __m256i(Vec<std::int64_t>{0, 1, 2, 3} < count));
}

DISCERN_INLINE unsigned lane_bits(Vec<std::int32_t> mask) { return _mm256_movemask_ps(__m256(mask)); }
DISCERN_INLINE unsigned lane_bits(Vec<std::int64_t> mask) { return _mm256_movemask_pd(__m256d(mask)); }

DISCERN_INLINE Vec<std::uint16_t> multiply_byte_pairs(Vec<std::uint16_t> small, Vec<std::uint16_t> signed_bytes) {
  return Vec<std::uint16_t>(_mm256_maddubs_epi16(__m256i(small), __m256i(signed_bytes)));
}

DISCERN_INLINE Vec<std::uint32_t> multiply_half_pairs(Vec<std::uint32_t> a, Vec<std::uint32_t> b) {
  return Vec<std::uint32_t>(_mm256_madd_epi16(__m256i(a), __m256i(b)));
}

DISCERN_INLINE Vec<std::uint64_t> sum_byte_gaps(Vec<std::uint64_t> a, Vec<std::uint64_t> b) {
  return Vec<std::uint64_t>(_mm256_sad_epu8(__m256i(a), __m256i(b)));
}
