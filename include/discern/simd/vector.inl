// Operations on vectors that every target derives from its primitives.

#include DISCERN_PRIMITIVES

template <class T>
inline constexpr int lanes = vector_bytes / sizeof(T);

template <class T>
DISCERN_INLINE Vec<T> load(const T* from) {
  Vec<T> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

/// Loads as many of `available` values as fit, and zeros for the rest.
template <Real T>
DISCERN_INLINE Vec<T> load_up_to(const T* from, Index available) {
  return available >= lanes<T> ? load(from) : load_first(from, available);
}

template <class T>
DISCERN_INLINE void store(T* to, Vec<T> v) {
  std::memcpy(to, &v, sizeof v);
}

template <class T>
DISCERN_INLINE Vec<T> splat(T value) {
  return value - Vec<T>{};  // Unlike adding zero, subtracting it keeps every value, so it compiles to a broadcast.
}

/// The same bits as a vector of To.
template <class To, class V>
DISCERN_INLINE Vec<To> bits_as(V v) {
  Vec<To> result;
  std::memcpy(&result, &v, sizeof result);
  return result;
}

/// Each lane converted to To, which is as wide.
template <class To, class V>
DISCERN_INLINE Vec<To> convert(V v) {
#ifdef DISCERN_PORTABLE_VECTORS
  Vec<To> result;
  for (int i = 0; i < lanes<To>; ++i) {
    result[i] = static_cast<To>(v[i]);
  }
  return result;
#else
  return __builtin_convertvector(v, Vec<To>);
#endif
}

/// Loads floats or doubles as doubles.
template <Real T>
DISCERN_INLINE Vec<double> load_doubles(const T* from) {
  if constexpr (std::same_as<T, float>) {
    return load_widened(from);
  } else {
    return load(from);
  }
}

/// 0, 1, 2 and so on.
template <class T>
DISCERN_INLINE Vec<T> lane_numbers() {
  Vec<T> v{};
  DISCERN_UNROLL
  for (int i = 0; i < lanes<T>; ++i) {
    v[i] = static_cast<T>(i);
  }
  return v;
}

template <class Mask, class V>
DISCERN_INLINE V select(Mask mask, V chosen, V otherwise) {
#ifdef DISCERN_PORTABLE_VECTORS
  for (int i = 0; i < lanes<LaneOf<V>>; ++i) {
    chosen[i] = mask[i] != 0 ? chosen[i] : otherwise[i];
  }
  return chosen;
#else
  return mask ? chosen : otherwise;
#endif
}

/// A comparison's result as a number, with bit i for lane i.
template <class Mask>
DISCERN_INLINE unsigned bits_of(Mask mask) {
  return lane_bits(bits_as<IntegerOf<LaneOf<Mask>>>(mask));
}

template <Real T>
DISCERN_INLINE T min(T a, T b) {
  return a < b ? a : b;
}
template <Real T>
DISCERN_INLINE T max(T a, T b) {
  return a > b ? a : b;
}

template <class V>
DISCERN_INLINE V abs(V v) {
  if constexpr (Real<V>) {
    return std::abs(v);
  } else {
    using Integer = IntegerOf<LaneOf<V>>;
    return bits_as<LaneOf<V>>(bits_as<Integer>(v) & std::numeric_limits<Integer>::max());
  }
}

/// Exchanges each lane with the one whose number differs in the bit `Distance`.
template <int Distance, class V, int... Lane>
DISCERN_INLINE V swap_lanes(V v, std::integer_sequence<int, Lane...> /*all*/) {
#ifdef DISCERN_PORTABLE_VECTORS
  return V{v[Lane ^ Distance]...};
#else
  return __builtin_shufflevector(v, v, (Lane ^ Distance)...);
#endif
}

/// Exchanges the lanes of `a` whose number has the bit `Distance` with the lanes of `b` whose number lacks it.
template <int Distance, class V, int... Lane>
DISCERN_INLINE void trade_lanes(V& a, V& b, std::integer_sequence<int, Lane...> /*all*/) {
#ifdef DISCERN_PORTABLE_VECTORS
  const V low{((Lane & Distance) != 0 ? b[Lane ^ Distance] : a[Lane])...};
  b = V{((Lane & Distance) != 0 ? b[Lane] : a[Lane ^ Distance])...};
#else
  constexpr int of_b = sizeof...(Lane);
  const V low = __builtin_shufflevector(a, b, ((Lane & Distance) != 0 ? of_b + (Lane ^ Distance) : Lane)...);
  b = __builtin_shufflevector(a, b, ((Lane & Distance) != 0 ? of_b + Lane : Lane ^ Distance)...);
#endif
  a = low;
}

/// Transposes a square of as many vectors as each has lanes.
template <int Distance = 1, class V, int Lanes>
DISCERN_INLINE void transpose_square(V (&square)[Lanes]) {
  if constexpr (Distance < Lanes) {
    DISCERN_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      if ((i & Distance) == 0) {
        trade_lanes<Distance>(square[i], square[i | Distance], std::make_integer_sequence<int, Lanes>{});
      }
    }
    transpose_square<2 * Distance>(square);
  }
}

enum class Fold { sum, min, max };

/// Folds the lanes in a fixed order, and leaves the result in every lane.
template <Fold How, class V, int Distance = lanes<LaneOf<V>> / 2>
DISCERN_INLINE V fold_lanes(V v) {
  if constexpr (Distance == 0) {
    return v;
  } else {
    const V other = swap_lanes<Distance>(v, std::make_integer_sequence<int, lanes<LaneOf<V>>>{});
    if constexpr (How == Fold::sum) {
      return fold_lanes<How, V, Distance / 2>(v + other);
    } else {
      return fold_lanes<How, V, Distance / 2>(How == Fold::min ? min(v, other) : max(v, other));
    }
  }
}

template <class V>
DISCERN_INLINE LaneOf<V> sum_of(V v) {
  return fold_lanes<Fold::sum>(v)[0];
}
template <class V>
DISCERN_INLINE LaneOf<V> min_of(V v) {
  return fold_lanes<Fold::min>(v)[0];
}
template <class V>
DISCERN_INLINE LaneOf<V> max_of(V v) {
  return fold_lanes<Fold::max>(v)[0];
}

/// Asks for the cache line at `address`, which need not be valid.
DISCERN_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

/// The same for the value that lies `ahead` of `from`, perhaps beyond its array.
template <class T>
DISCERN_INLINE void prefetch(const T* from, Index ahead) {
  prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(from) + ahead * sizeof(T)));
}
