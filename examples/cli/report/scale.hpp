// From values to places along an axis. A place runs from 0 to 1.
#pragma once

#include <string>
#include <vector>

namespace tool::report {

struct Tick {
  double place = 0;
  std::string label{};
};

class Scale {
 public:
  /// An empty range is widened around its value.
  Scale(double low, double high);

  /// The range of the finite values, plus `margin` times that range at each end.
  static Scale around(const std::vector<double>& values, double margin);

  [[nodiscard]] double place(double value) const { return (value - low_) / (high_ - low_); }

  /// Up to six round values.
  [[nodiscard]] std::vector<Tick> ticks(bool percent = false) const;

 private:
  double low_;
  double high_;
};

/// The middle of the band at `position`, among `count` equal ones.
double band_place(std::size_t position, std::size_t count);

/// A tick in the middle of each label's band, or of every few if there are more than `most`.
std::vector<Tick> band_ticks(const std::vector<std::string>& labels, std::size_t most);

/// The same ticks from the other end, for rows that read downwards.
std::vector<Tick> flipped(std::vector<Tick> ticks);

}  // namespace tool::report
