#pragma once

#include <algorithm>
#include <discern/core/archive.hpp>
#include <discern/core/model.hpp>
#include <functional>
#include <vector>

namespace discern::detail {

/// Replaces scores by how far each lies below the best of them. They may be infinite.
inline void scores_to_gaps(double* scores, Index classes) {
  const double best = scores[argmax(scores, classes)];
  std::transform(scores, scores + classes, scores, [&](double score) { return score == best ? 0 : best - score; });
}

/// Where a gap lies on a curve: this share of the way from height `piece` to the next.
struct CurvePlace {
  int piece;
  double share;

  double height(const double* heights) const { return heights[piece] + share * (heights[piece + 1] - heights[piece]); }
};

/// Turns scores into logits: a class's bias, less the height of a rising curve at the class's gap.
///
/// The curve is straight between its knots. After the last knot t it nears its last height as 1 - t / gap nears 1.
/// Since only gaps count, it serves margins, votes, distances and log densities alike.
struct Calibration {
  std::vector<double> knots;    ///< Ascending from 0. There are at least two.
  std::vector<double> heights;  ///< One for each knot, and then the one at infinity.
  std::vector<double> biases;   ///< One for each class.

  CurvePlace place_of(double gap) const {
    const auto piece =
        static_cast<int>(std::count_if(knots.begin(), knots.end(), [&](double knot) { return knot <= gap; })) - 1;
    const double start = knots[piece];
    return {piece, piece + 1 == std::ssize(knots) ? 1 - start / gap : (gap - start) / (knots[piece + 1] - start)};
  }

  template <Real T>
  void scores_to_logits(OutputRows<T> block) const {
    const Scratch<double> gaps(block.cols());
    for (Index row = 0; row < block.rows(); ++row) {
      std::copy_n(&block(row, 0), block.cols(), gaps.data());
      scores_to_gaps(gaps.data(), block.cols());
      for (Index column = 0; column < block.cols(); ++column) {
        block(row, column) = static_cast<T>(biases[column] - place_of(gaps[column]).height(heights.data()));
      }
    }
  }

  void write_to(Writer& out) const { out.put(knots, heights, biases); }

  template <class = void>
  static Calibration read_from(Reader& in, Index classes) {
    constexpr double largest_logit = 1e30;
    Calibration read;
    read.knots = in.list(Reader::any, 0.0, std::numeric_limits<double>::max(), "the knots of a calibration");
    in.expect(read.knots.size() >= 2 && read.knots.front() == 0 &&
                  std::adjacent_find(read.knots.begin(), read.knots.end(), std::greater_equal{}) == read.knots.end(),
              "the knots of a calibration do not ascend from 0");
    read.heights = in.list(std::ssize(read.knots) + 1, -largest_logit, largest_logit, "the curve of a calibration");
    read.biases = in.list(classes, -largest_logit, largest_logit, "the bias of a calibration");
    return read;
  }
};

}  // namespace discern::detail
