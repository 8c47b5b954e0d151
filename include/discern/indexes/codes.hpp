#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <discern/core/parallel.hpp>
#include <discern/core/samples.hpp>
#include <discern/metrics/norms.hpp>
#include <span>
#include <type_traits>
#include <utility>

/// \file
/// The Euclidean screen for wide rows: dot products of 7-bit codes, made into lower bounds by the triangle inequality.
///
/// A row is a scale times small integers, plus an error whose length is kept. If a and b are the coded rows, the true
/// ones are at least |a - b| minus both errors apart. Their dot product is also off by no more than each error times
/// the other's length, which is the better bound where neighbours are further apart than they are long, as in noise.
///
/// Products add up in 16-bit lanes, which is twice as fast as widening each. A lane takes two of every four features
/// of a chunk. Its sum wraps on the way, but ends in range: scales are chosen so that the codes of one lane have a
/// length of at most 181, and by Cauchy and Schwarz a product of two such is below 2^15.

namespace discern::detail {

inline constexpr int largest_code = 63;    ///< Also added to a query's codes, as the multiplier wants them unsigned.
inline constexpr Index word_features = 4;  ///< One 32-bit lane of codes.
inline constexpr Index chunk_words = 32;

/// What is kept of a row beside its codes.
struct CodedRow {
  float scale;
  float error;   ///< No less than the distance between the row and its coded form.
  float square;  ///< No more than the squared length of the coded form, by a margin for the kernel's rounding.
  float length;  ///< Of the row itself, within `code_rounding`.
};

/// Panels of coded points. Each holds, for every chunk, a word that cancels the queries' offset and then the chunk's
/// words; and last the lines below, as floats.
struct CodePanels {
  enum Line { scale, error, square_less_error, length, lines };

  Index points;
  Index words;
  Buffer<std::uint32_t> values;

  Index panel_size() const { return (words + divide_up(words, chunk_words) + lines) * panel_width; }
  Index panels() const { return divide_up(points, panel_width); }
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/indexes/codes.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

class Codes {
 public:
  /// `read(first, count, out)` writes some of the points, one after another.
  Codes(Index points, Index features, FunctionRef<void(Index, Index, float*)> read)
      : panels_{points, divide_up(features, word_features), {}} {
    panels_.values.resize(panels_.panels() * panels_.panel_size());
    parallel_blocks(panels_.panels(), divide_up(cache_block_rows(features), panel_width),
                    [&](Index first, Index count) {
                      const Index rows = std::min(count * panel_width, points - first * panel_width);
                      const ScratchRows<float> block(rows, features);
                      read(first * panel_width, rows, block.data());
                      std::uint32_t* out = panels_.values.data() + first * panels_.panel_size();
                      std::fill_n(out, count * panels_.panel_size(), 0);
                      for (Index row = 0; row < rows; row += panel_width, out += panels_.panel_size()) {
                        const auto members = row_operand(block.input()).slice(row, std::min(panel_width, rows - row));
                        dispatch([&](auto target) { encode_panel(target, members, features, out); });
                      }
                    });
  }

  /// What the screen alone costs a query, in features of a float tile.
  static Index work(Index points, Index features) { return points * (features / 2 + 8); }

  template <class Judge>
  void search(SquaredDifference /*step*/, const Rows<float>& queries, std::span<Judge> judges) const {
    for (Judge& judge : judges) {
      judge.work += work(panels_.points, queries.cols());
    }
    dispatch([&](auto target) { search_codes(target, panels_, row_operand(queries), queries.cols(), judges.data()); });
  }

 private:
  CodePanels panels_;
};

}  // namespace discern::detail
