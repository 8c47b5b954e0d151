#pragma once

#include <algorithm>
#include <array>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/svm/gram.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// The squared distances of all pairs of rows, from which the RBF kernel of any gamma takes a look-up and a power.
///
/// They are kept as the exponents of two that give the kernel of one gamma, which should be the largest: the digits
/// that suffice for it do so for a smaller one.
template <Real T>
class DistanceTable {
 public:
  /// `order` lists all rows, with those that are asked for together side by side.
  DistanceTable(const FormulaGram<T>& gram, double gamma, std::span<const Index> order, const Monitor& monitor)
      : gamma_(gamma),
        places_(order.size()),
        width_(round_up(std::ssize(order), panel_width)),
        exponents_(order.size() * width_) {
    for (int place = 0; place < std::ssize(order); ++place) {
      places_[order[place]] = place;
    }
    parallel_for(divide_up(std::ssize(order), strip), [&](Index number) {
      monitor.check_stop();
      fill_strip(gram, order, number * strip);
    });
  }

  double gamma() const { return gamma_; }
  int place_of(Index row) const { return places_[row]; }
  /// A row's exponents with all rows, by their places.
  const T* exponents_of(Index row) const { return exponents_.data() + places_[row] * width_; }

 private:
  static constexpr Index strip = 256;

  /// Computes a strip of columns from the diagonal down, and mirrors it into the strip of rows.
  void fill_strip(const FormulaGram<T>& gram, std::span<const Index> order, Index first) {
    const Index count = std::min(strip, std::ssize(order) - first);
    KernelPoints<T> points;
    gram.pack(order.subspan(first, count), points);
    for (Index top = first; top < std::ssize(order); top += kernel_batch) {
      const Index rows = std::min(kernel_batch, std::ssize(order) - top);
      std::array<T*, kernel_batch> out{};
      for (Index r = 0; r < rows; ++r) {
        out[r] = exponents_.data() + (top + r) * width_ + first;
      }
      gram.fill(order.subspan(top, rows), points, out.data(), KernelOutput::exponents);
      for (Index column = 0; column < count; ++column) {
        T* const mirror = exponents_.data() + (first + column) * width_ + top;
        for (Index r = std::max<Index>(first + count - top, 0); r < rows; ++r) {
          mirror[r] = out[r][column];
        }
      }
    }
  }

  double gamma_;
  std::vector<int> places_;
  Index width_;
  Buffer<T> exponents_;
};

/// The matrix of an RBF kernel, read from a table that must outlive it. See gram.hpp.
template <Real T>
class TableGram {
 public:
  using Scalar = T;
  using Points = std::vector<int>;

  /// The time that one value takes, as in `KernelSpace`.
  static constexpr double cost() { return 56; }

  TableGram(const DistanceTable<T>& table, double gamma)
      : table_(table), ratio_(static_cast<T>(gamma / table.gamma())) {}

  Index chunk_points() const { return 1024; }
  double diagonal(Index /*row*/) const { return 1; }

  void pack(std::span<const Index> columns, Points& points) const {
    points.assign(round_up(std::ssize(columns), panel_width), 0);
    std::ranges::transform(columns, points.begin(), [&](Index row) { return table_.place_of(row); });
  }

  void fill(std::span<const Index> rows, const Points& points, T* const* out) const {
    const Index width = std::ssize(points);
    const Scratch<T> zeros(width);
    std::ranges::fill(zeros.span(), T{0});
    dispatch([&](auto target) {
      for (Index r = 0; r < std::ssize(rows); ++r) {
        const T* const exponents = table_.exponents_of(rows[r]);
        std::ranges::transform(points, out[r], [exponents](int place) { return exponents[place]; });
        finish_kernel_row<T>(target, {KernelFormula::Kind::rbf}, {out[r], ratio_, 0, zeros.data()}, width, out[r]);
      }
    });
  }

 private:
  const DistanceTable<T>& table_;
  T ratio_;
};

}  // namespace discern::detail
