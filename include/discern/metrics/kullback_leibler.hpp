#pragma once

#include <cmath>
#include <discern/metrics/pair.hpp>
#include <discern/simd/dispatch.hpp>
#include <string_view>

namespace discern {

/// The divergence of a query p from a reference q: the sum of p ln(p / q), in nats.
///
/// It is meant for distributions, and does not normalise them. It is not symmetric. An entry with p = 0 adds nothing,
/// and one with p > 0 and q = 0 makes it infinite.
struct KullbackLeibler {
  static std::string_view kind() { return "kullback-leibler"; }

  /// Why the metric cannot take a vector, or null if it can.
  template <Real T>
  static const char* objection(const Row<T>& x) {
    return (x.array() < 0).any() ? "KullbackLeibler: a distribution cannot have a negative entry" : nullptr;
  }

  /// Not inlined: inside a kernel the compiler would fuse its products, and give other bits than elsewhere.
  template <Real T>
  DISCERN_NOINLINE T distance(const Row<T>& query, const Row<T>& reference) const {
    double sum = 0;
    for (Index j = 0; j < query.size(); ++j) {
      const double p = query[j];
      const double q = reference[j];
      if (p > 0) {
        // The ratio keeps more digits, unless it leaves the range of double.
        sum += p * (std::isnormal(p / q) ? std::log(p / q) : std::log(p) - std::log(q));
      }
    }
    detail::require(!std::isnan(sum), "KullbackLeibler: the sum overflows; divide each row by its total");
    return static_cast<T>(sum);
  }

  template <SampleVector A, SampleVector B>
  auto operator()(const A& query, const B& reference) const {
    return detail::measure_pair(*this, query, reference);
  }
};

}  // namespace discern
