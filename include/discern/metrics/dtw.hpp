#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/core/error.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/sequences.hpp>
#include <discern/simd/tile.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace discern::detail {

/// The values of a sequence, step after step.
template <Real T>
struct StepSpan {
  const T* values;
  Index count;
};

/// The steps of a query that step j of a reference may be matched with: from j - `behind` to j + `ahead`.
struct WarpWindow {
  Index behind;
  Index ahead;

  /// The band widens by the difference of the lengths, so that the two ends can always meet.
  static WarpWindow between(Index query_steps, Index reference_steps, Index band) {
    band = std::min(band, std::max(query_steps, reference_steps));
    return {band + std::max<Index>(0, reference_steps - query_steps),
            band + std::max<Index>(0, query_steps - reference_steps)};
  }

  Index first(Index j) const { return std::max<Index>(0, j - behind); }
  Index end(Index j, Index query_steps) const { return std::min(query_steps, j + ahead + 1); }
};

inline void check_warp_range(bool finite) { require(finite, "Dtw: a distance overflows: scale the sequences down"); }

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/metrics/dtw.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {

/// Dynamic time warping: the distance between two sequences once their steps are matched as well as can be.
///
/// A warping path matches the first steps and the last steps, and between them advances in one sequence or both. The
/// distance is the root of the least sum of squared differences along a path. It takes O(n m) for n and m steps, or
/// O(n band) with a band, and does not keep the triangle inequality.
struct Dtw {
  /// The most steps by which a match may run early or late, beyond the difference of the lengths. By default, any.
  std::optional<Index> band{};

  static std::string_view kind() { return "dtw"; }
  static auto fields(auto& self) { return std::tie(self.band); }

  /// Each sequence has one row for each step and one column for each channel. A vector is one channel.
  template <DenseMatrix A, DenseMatrix B>
  auto operator()(const A& a, const B& b) const {
    using Scalar = std::common_type_t<typename A::Scalar, typename B::Scalar>;
    const detail::OneSequence<Scalar> first(a);
    const detail::OneSequence<Scalar> second(b);
    detail::require(first.size() == second.size(), "Dtw: the sequences have ", first.size(), " and ", second.size(),
                    " channels: each step is a row, and each channel a column");
    return distance(first.steps(), second.steps());
  }

  /// The band as a number of steps.
  Index checked_band() const {
    detail::require(band.value_or(0) >= 0, "Dtw: band = ", band.value_or(0), ", but it must not be negative");
    return band.value_or(std::numeric_limits<Index>::max());
  }

 private:
  template <Real T>
  T distance(const Rows<T>& a, const Rows<T>& b) const {
    const detail::StepSpan<T> reference[]{{b.data(), b.rows()}};
    T sum = 0;
    detail::dispatch([&](auto target) {
      warp(target, detail::StepSpan<T>{a.data(), a.rows()}, std::span<const detail::StepSpan<T>>(reference), a.cols(),
           checked_band(), detail::infinity<T>, &sum);
    });
    detail::check_warp_range(std::isfinite(sum));
    return std::sqrt(sum);
  }
};

}  // namespace discern
