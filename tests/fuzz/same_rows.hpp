// What the fuzzers of the data readers check, besides the sanitizers' findings.
#pragma once

#include <cstdlib>
#include <discern/io/data_stream.hpp>
#include <optional>

/// Aborts unless a whole file and its stream are both refused, or hold the same rows. Returns the file's columns.
template <class Read, class Stream>
std::optional<discern::Columns> check_same_rows(const Read& read, const Stream& stream) {
  const auto insist = [](bool condition) {
    if (!condition) std::abort();
  };
  std::optional<decltype(read())> whole;
  try {
    whole.emplace(read());
  } catch (const discern::Error&) {
    whole.reset();
  }
  try {
    discern::Index row = 0;
    for (const auto& batch : stream()) {
      if (!whole) continue;
      insist(batch.X.cols() == whole->X.cols() && row + batch.X.rows() <= whole->X.rows());
      const auto same = whole->X.middleRows(row, batch.X.rows()).array();
      insist((batch.X.array() == same || (batch.X.array().isNaN() && same.isNaN())).all());
      for (std::size_t i = 0; i < batch.y.size(); ++i) insist(batch.y[i] == whole->y.at(row + i));
      row += batch.X.rows();
    }
    insist(whole && row == whole->X.rows());
    return columns_of(*whole);
  } catch (const discern::Error&) {
    insist(!whole);
    return std::nullopt;
  }
}
