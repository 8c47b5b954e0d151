#pragma once

#include <Eigen/Core>
#include <concepts>
#include <limits>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(_M_FP_FAST) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "discern needs IEEE arithmetic for its checks and exact answers: compile without -ffast-math and its parts"
#elif defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
// Clang has no macro for -funsafe-math-optimizations, but refuses the second pragma under it.
#pragma float_control(push)
#pragma float_control(except, on)  // discern needs IEEE arithmetic: compile without -ffast-math and its parts
#pragma float_control(pop)
#endif

namespace discern {

using Index = Eigen::Index;

/// The scalars that a model computes in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// Any dense Eigen matrix, array or expression of float or double.
template <class T>
concept DenseMatrix = Real<typename T::Scalar> && requires(const T& matrix) {
  { matrix.derived() } -> std::convertible_to<const Eigen::DenseBase<std::remove_cvref_t<decltype(matrix.derived())>>&>;
};

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using RowMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <class T>
using RowVector = Eigen::Matrix<T, 1, Eigen::Dynamic>;

/// One sample, as user-written metrics and kernels receive it.
template <class T>
using Row = Eigen::Map<const RowVector<T>>;
/// A block of samples, one after another in memory, as methods receive it.
template <class T>
using Rows = Eigen::Map<const RowMatrix<T>>;
/// A block of results to fill, with one row for each sample.
template <class T>
using OutputRows = Eigen::Map<RowMatrix<T>>;

/// A matrix for an option, such as starting centres: any dense Eigen expression of float or double.
class NumberMatrix : public Eigen::MatrixXd {
 public:
  NumberMatrix() = default;
  template <DenseMatrix Input>
  NumberMatrix(const Input& values) : Eigen::MatrixXd(values.template cast<double>().matrix()) {}
};

namespace detail {

template <class T>
struct PreciseOf {
  using Type = double;
};

/// The scalar of sums and solves, for data of any type T: always double.
///
/// A compiler builds Eigen's expressions on a plain `double` as it parses them, in every program. Those on `Precise<T>`
/// wait until their template is used.
template <class T>
using Precise = typename PreciseOf<T>::Type;

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T most_of = std::numeric_limits<T>::max();
template <class T>
inline constexpr T least_positive = std::numeric_limits<T>::denorm_min();
template <class T>
inline constexpr T epsilon = std::numeric_limits<T>::epsilon();

constexpr Index divide_up(Index count, Index divisor) { return (count + divisor - 1) / divisor; }
constexpr Index round_up(Index count, Index multiple) { return divide_up(count, multiple) * multiple; }

template <class T>
Row<T> row_of(const Rows<T>& rows, Index row) {
  return {rows.data() + row * rows.cols(), rows.cols()};
}

}  // namespace detail
}  // namespace discern
