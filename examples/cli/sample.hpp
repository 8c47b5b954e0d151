#pragma once

#include <cstdint>
#include <discern/core/random.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common.hpp"

namespace tool {

/// The listed rows, with their labels and weights.
Data rows_of(const Data& data, std::span<const Index> rows);

/// At most `rows` random rows, in the file's order. Each class has its share of them, and at least two rows if it can.
Data sample_of(const Data& data, Index rows, std::uint64_t seed);

/// Keeps an even sample of labelled batches, in bounded memory. A narrower batch is padded with zeros.
class Reservoir {
 public:
  explicit Reservoir(Index capacity) : capacity_(capacity) {}

  void add(const Data& batch);
  Data rows() const;

 private:
  Index capacity_;
  Index seen_ = 0;
  discern::detail::Random random_{0};
  std::vector<std::pair<Eigen::RowVectorXd, std::string>> kept_;
  std::vector<Strings> categories_;
  Index features_ = 0;
};

}  // namespace tool
