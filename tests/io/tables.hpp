// What the tests of the data readers share.
#pragma once

#include <discern/io/data_file.hpp>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "support/temporary_file.hpp"

namespace tables {

using Strings = std::vector<std::string>;
using Table = discern::RowMatrix<double>;

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// Reads text in any format.
inline discern::Dataset<> read_any(std::string_view text, const discern::CsvOptions& options = {}) {
  return discern::DataFile(TemporaryFile(text).path()).read(options);
}

/// A gap equals a gap.
inline bool same(const Table& a, const Table& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() &&
         (a.array() == b.array() || (a.array().isNaN() && b.array().isNaN())).all();
}

inline bool has_rows(const discern::Dataset<>& data, const Table& X, const Strings& y) {
  return same(data.X, X) && data.y == y;
}

inline std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace tables
