#include "scale.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "html.hpp"
#include "numbers.hpp"

namespace tool::report {
namespace {

/// The least of 1, 2 or 5 times a power of ten that is not below `least`.
double round_step(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Scale::Scale(double low, double high) : low_(low), high_(high) {
  if (!std::isfinite(high - low)) low_ = high_ = 0;
  if (high_ - low_ > 1e-12 * std::abs(low_)) return;
  const double reach = low_ == 0 ? 1 : std::abs(low_) / 100;
  high_ = low_ + reach;
  low_ -= reach;
}

Scale Scale::around(const std::vector<double>& values, double margin) {
  std::vector<double> finite;
  std::ranges::copy_if(values, std::back_inserter(finite), [](double value) { return std::isfinite(value); });
  if (finite.empty()) return {0, 1};
  const auto [low, high] = std::ranges::minmax(finite);
  return {low - margin * (high - low), high + margin * (high - low)};
}

std::vector<Tick> Scale::ticks(bool percent) const {
  constexpr int most = 6;
  constexpr double rounding = 1e-9;
  const double step = round_step((high_ - low_) / (most - 0.1));
  const double first = std::ceil(low_ / step - rounding);
  std::vector<Tick> found;
  for (int i = 0; i < most; ++i) {
    const double value = (first + i) * step;
    if (!(place(value) <= 1 + rounding)) break;
    found.push_back({place(value), percent ? plain_number(100 * value) + "%" : plain_number(value)});
  }
  return found;
}

double band_place(std::size_t position, std::size_t count) {
  return (static_cast<double>(position) + 0.5) / static_cast<double>(count);
}

std::vector<Tick> band_ticks(const std::vector<std::string>& labels, std::size_t most) {
  const std::size_t stride = (labels.size() + most - 1) / most;
  std::vector<Tick> ticks;
  for (std::size_t i = 0; i < labels.size(); i += stride) {
    ticks.push_back({band_place(i, labels.size()), shortened(labels[i], 14)});
  }
  return ticks;
}

std::vector<Tick> flipped(std::vector<Tick> ticks) {
  for (Tick& tick : ticks) tick.place = 1 - tick.place;
  return ticks;
}

}  // namespace tool::report
