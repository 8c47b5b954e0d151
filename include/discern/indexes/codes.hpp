#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <discern/indexes/sieve.hpp>
#include <discern/metrics/norms.hpp>
#include <discern/simd/gather.hpp>
#include <memory>
#include <span>

/// \file
/// The Euclidean screen for all but narrow rows: dot products of 7-bit codes, made into lower bounds.
///
/// Each chunk of a row p is a scale times small integers, plus an error u. The scale makes u orthogonal to p, so for a
/// query q at a distance of at most r, u.q = u.(q - p) is no more than |u| min(|q|, r). With v for the query's error,
/// p.q exceeds the product of the coded rows by at most
///
///     |u| min(|q|, r) + |v| min(|p|, r) + |u| |v|.
///
/// The products follow Winograd's identity: a1 b1 + a2 b2 = (a1 + b2)(a2 + b1) - a1 a2 - b1 b2. The last two terms
/// belong to one row each, so an addition replaces every other multiplication. The multiplier takes its first factor
/// unsigned, and so that is raised by 126.
///
/// Products add up in 16-bit lanes, each of which takes four of every eight features of a chunk. Two limits on the
/// codes keep them in range. The four have a length of at most 74, so that one step cannot saturate. All of a lane's
/// have a length of at most 181, so that by Cauchy and Schwarz its sum, which wraps on the way, ends below 2^15.

namespace discern::detail {

/// Each step has two words of codes: a query's first four features and then its last four, and a point's the other way
/// round. The first word is raised by the largest code.
enum class CodedSide { point, query };

/// A panel of coded rows is made of lines, with a word for each row. It begins with the lines of `RowLine`. Each chunk
/// then has those of `ChunkLine`, and its steps.
struct CodeLayout {
  enum RowLine { square, error, row_lines };
  enum ChunkLine { scale, own_terms, chunk_lines };

  static constexpr int largest_code = 63;
  static constexpr Index step_features = 8;
  static constexpr Index chunk_features = 128;

  Index features;

  constexpr Index steps() const { return divide_up(features, step_features); }
  constexpr Index chunks_size() const {
    return (chunk_lines * divide_up(features, chunk_features) + 2 * steps()) * panel_width;
  }
  Index panel_size() const { return row_lines * panel_width + chunks_size(); }
  /// Where a row's first word lies.
  Index offset(Index row) const { return row / panel_width * panel_size() + row % panel_width; }
  Index size(Index rows) const { return divide_up(rows, panel_width) * panel_size(); }

  static float read(const std::uint32_t* lines, Index line) { return std::bit_cast<float>(lines[line * panel_width]); }
};

/// Stands between the tiles and a query's judge. The terms of the bound that are the same for all points are left out
/// of the keys, and come off this limit instead.
template <class Judge>
class CodedJudge {
 public:
  static constexpr Index most_at_once = Judge::most_at_once;

  float limit = 0;
  float per_error = 0;  ///< What a point's error adds to its key.
  Index places;

  CodedJudge(Judge& judge, const std::uint32_t* query, float longest_point)
      : places(judge.places),
        judge_(&judge),
        square_(CodeLayout::read(query, CodeLayout::square)),
        error_(CodeLayout::read(query, CodeLayout::error)),
        longest_point_(longest_point) {
    follow_judge();
  }

  void consider(std::span<const Index> rows) {
    judge_->consider(rows);
    follow_judge();
  }

 private:
  void follow_judge() {
    const float radius = std::sqrt(judge_->limit);
    per_error = -2 * (std::min(std::sqrt(square_), radius) + error_);
    limit = judge_->limit;
    if (limit < most_of<float>) {
      limit += 2 * error_ * std::min(longest_point_, radius) - square_;
    }
  }

  Judge* judge_;
  float square_;
  float error_;
  float longest_point_;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/indexes/codes.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

class Codes {
 public:
  /// `read(first, count, out)` writes some of the points, one after another.
  Codes(Index points, Index features, const auto& read)
      : points_(points), layout_{features}, panels_(layout_.size(points)) {
    read_panel_blocks(points, features, read, [&](Index first, const RowOperand<float>& rows) {
      std::uint32_t* out = &panels_[layout_.offset(first)];
      dispatch([&](auto target) { encode_rows(target, rows, layout_, CodedSide::point, out); });
    });
    for (Index point = 0; point < points; ++point) {
      largest_square_ =
          std::max(largest_square_, CodeLayout::read(&panels_[layout_.offset(point)], CodeLayout::square));
    }
  }

  /// What the screen alone costs a query, in features of a float tile.
  static Index work(Index points, Index features) { return points * (features / 3 + 4); }

  template <Real T, class Judge>
  void search(SquaredDifference /*step*/, const Rows<T>& queries, std::span<Judge> judges) const {
    const Scratch<std::uint32_t> coded(layout_.size(queries.rows()));
    dispatch([&](auto target) { encode_rows(target, row_operand(queries), layout_, CodedSide::query, coded.data()); });
    const Scratch<CodedJudge<Judge>> coded_judges(queries.rows());
    for (Index query = 0; query < queries.rows(); ++query) {
      std::construct_at(&coded_judges[query], judges[query], &coded[layout_.offset(query)], std::sqrt(largest_square_));
      judges[query].work += work(points_, layout_.features);
    }
    sift(points_, layout_.features, coded_judges.span(), [&](const KeyBlock& block) {
      dispatch([&](auto target) {
        fill_code_keys(target, layout_, panels_.data(), coded.data(), coded_judges.data(), block);
      });
    });
  }

 private:
  Index points_;
  CodeLayout layout_;
  Buffer<std::uint32_t> panels_;
  float largest_square_ = 0;
};

}  // namespace discern::detail
