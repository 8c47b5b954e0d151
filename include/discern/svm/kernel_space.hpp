#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <discern/core/function_ref.hpp>
#include <discern/core/memory.hpp>
#include <discern/svm/inverted_points.hpp>
#include <discern/svm/kernel_values.hpp>
#include <discern/svm/kernels.hpp>
#include <discern/svm/row_store.hpp>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// The most rows whose kernel values are computed in one call.
inline constexpr Index kernel_batch = 48;

/// Where each of at most `kernel_batch` rows starts.
template <Real T>
std::array<T*, kernel_batch> row_starts(const ScratchRows<T>& rows) {
  std::array<T*, kernel_batch> starts{};
  for (Index r = 0; r < rows.input().rows(); ++r) {
    starts[r] = rows.row(r);
  }
  return starts;
}

/// The few rows, evenly spread over `rows`, from which a `KernelSpace` learns what the data is like.
inline std::vector<Index> typical_rows(Index rows) {
  std::vector<Index> chosen(std::min<Index>(rows, 31));
  for (Index i = 0; i < std::ssize(chosen); ++i) {
    chosen[i] = (2 * i + 1) * rows / (2 * std::ssize(chosen));
  }
  return chosen;
}

/// A sample in the coordinates of a `KernelSpace`.
template <Real T>
struct PreparedRow {
  AnyRow<T> row;
  double squared_norm;
  double beyond;  ///< The squared norm of any further features that the space does not have.
};

/// Samples packed to meet many rows.
template <Real T>
struct KernelPoints {
  Index count = 0;
  Panels<T> panels;
  Buffer<T> shifts;  ///< What each point adds to the exponent of an RBF kernel.
  InvertedPoints<T> inverted;
};

enum class KernelOutput {
  values,
  exponents,  ///< Only for RBF: the values' logarithms to base 2, which are multiples of the squared distances.
};

/// Computes blocks of a built-in kernel's values, in the way that suits the data. Training and prediction share it.
///
/// Where the kernel allows, samples are moved to the features' medians. That keeps the digits of data far from the
/// origin, and turns a feature's prevailing value into a zero, which costs nothing. A value's bits depend on its two
/// samples alone.
template <Real T>
class KernelSpace {
 public:
  KernelSpace() = default;

  KernelSpace(const KernelFormula& formula, const RowStore<T>& rows, std::span<const Index> typical)
      : formula_(formula), features_(rows.features()) {
    for (const Index row : typical) {
      rows[row].for_each_entry([&](Index, T) { entries_ += 1 / static_cast<double>(typical.size()); });
    }
    if (entries_ * 16 <= static_cast<double>(features_)) {
      layout_ = Layout::inverted;
      return;
    }
    center_ = std::vector<T>(features_);
    if (formula.ignores_shifts()) {
      center_on(rows, typical);
    }
    layout_ = entries_ * 3 < static_cast<double>(features_) ? Layout::sparse_rows : Layout::dense;
    if (is_rbf()) {
      // A power of two rounds nothing, and keeps squares within range in any unit.
      scale_ = std::ldexp(T{1}, std::clamp(std::ilogb(formula.gamma) / 2, -120, 120));
      formula_.gamma = formula.gamma / scale_ / scale_;
    }
  }

  /// How prepared rows are best kept.
  Storage storage() const { return layout_ == Layout::dense ? Storage::dense : Storage::sparse; }
  /// What is subtracted from every sample. Empty if nothing is.
  const std::vector<T>& center() const { return center_; }
  /// The values and the columns for which `prepare` needs room.
  Index room() const { return std::ssize(center_); }
  /// The most points that are worth packing together.
  Index chunk_points() const { return layout_ == Layout::inverted ? 2048 : 512; }
  /// The time that one value takes, in that of a multiply-add in a dense tile.
  double cost() const {
    const double sums = layout_ == Layout::dense ? static_cast<double>(features_) : 2 * entries_;
    return sums + (layout_ == Layout::inverted ? 64 : 16);
  }
  /// A prepared row's kernel value with itself.
  double diagonal(const PreparedRow<T>& x) const { return formula_(is_rbf() ? 0 : x.squared_norm); }

  /// The result borrows from `row`, `values` and `columns`.
  PreparedRow<T> prepare(AnyRow<T> row, T* values, int* columns) const {
    if (layout_ == Layout::inverted) {
      return {row, row.squared_norm(), 0};
    }
    const double beyond = row.expand(features_, values).squared_norm() * scale_ * scale_;
    std::transform(center_.begin(), center_.end(), values, values,
                   [scale = scale_](T center, T value) { return (value - center) * scale; });
    row = {values, nullptr, features_};
    if (layout_ == Layout::sparse_rows) {
      row = {values, columns, 0};
      for (int column = 0; column < features_; ++column) {
        const T value = values[column];
        columns[row.size] = column;
        values[row.size] = value;
        row.size += value != 0 ? 1 : 0;
      }
    }
    return {row, row.squared_norm(), beyond};
  }

  /// Packs `row_at(i)`, a prepared row, for each i below `count`. It reuses the memory of `points`.
  void pack(Index count, FunctionRef<PreparedRow<T>(Index)> row_at, KernelPoints<T>& points) const {
    points.count = count;
    if (layout_ == Layout::inverted) {
      RowStore<T> rows(Storage::sparse, features_);
      for (Index i = 0; i < count; ++i) {
        rows.push(row_at(i).row);
      }
      points.inverted = InvertedPoints<T>(std::move(rows));
      return;
    }
    points.panels.resize(count, round_up(features_, panel_width));
    points.shifts.resize(points.panels.padded_points());
    std::fill(points.shifts.begin() + count, points.shifts.end(), -infinity<T>);
    const ScratchRows<T> dense(2 * panel_width, features_);  // Whole vectors are read from it, past a panel's rows.
    for (Index first = 0; first < count; first += panel_width) {
      const Index size = std::min(panel_width, count - first);
      for (Index i = 0; i < size; ++i) {
        const PreparedRow<T> x = row_at(first + i);
        x.row.expand(features_, dense.row(i));
        points.shifts[first + i] = static_cast<T>(-rate() * x.squared_norm);
      }
      T* const panel = points.panels.panel(first / panel_width);
      dispatch([&](auto target) { pack_kernel_panel(target, dense.input(), size, panel); });
    }
  }

  /// Writes the values of at most `kernel_batch` rows with all points: row r's from `out[r]` on, in whole panels.
  void fill(std::span<const PreparedRow<T>> rows, const KernelPoints<T>& points, T* const* out,
            KernelOutput output = KernelOutput::values) const {
    if (layout_ == Layout::inverted) {
      fill_inverted(rows, points, out, output);
    } else {
      fill_from_panels(rows, points, out, output);
    }
  }

 private:
  enum class Layout {
    dense,        ///< Dense rows meet panels.
    sparse_rows,  ///< Sparse rows meet panels.
    inverted,     ///< Sparse rows meet points that are listed by feature.
  };

  bool is_rbf() const { return formula_.kind == KernelFormula::Kind::rbf; }

  /// The factor of the dot product, or for RBF that of the squared distance in a power of two.
  double rate() const { return is_rbf() ? formula_.gamma * std::numbers::log2e : formula_.gamma; }

  /// Whether |x|^2 + |z|^2 - 2 x . z would lose too many digits, so that the row needs differences. The other rows
  /// are safe with any point: where that lies far out, the value is too small for its error to matter.
  bool is_far(const PreparedRow<T>& x) const {
    const double limit = layout_ == Layout::inverted ? 1e6 : std::same_as<T, float> ? 32 : 1024;
    return is_rbf() && formula_.gamma * x.squared_norm > limit;
  }

  void center_on(const RowStore<T>& all, std::span<const Index> typical) {
    const Index count = std::ssize(typical);
    std::vector<T> rows(count * features_);
    for (Index i = 0; i < count; ++i) {
      all[typical[i]].expand(features_, rows.data() + i * features_);
    }
    std::vector<T> values(count);
    Index others = 0;
    for (Index feature = 0; feature < features_; ++feature) {
      for (Index i = 0; i < count; ++i) {
        values[i] = rows[i * features_ + feature];
      }
      std::nth_element(values.begin(), values.begin() + count / 2, values.end());
      center_[feature] = values[count / 2];
      others += count - std::count(values.begin(), values.end(), center_[feature]);
    }
    entries_ = static_cast<double>(others) / static_cast<double>(count);
  }

  void fill_from_panels(std::span<const PreparedRow<T>> rows, const KernelPoints<T>& points, T* const* out,
                        KernelOutput output) const {
    const Index count = std::ssize(rows);
    const Index width = points.panels.padded_points();
    const ScratchRows<T> dense(count, features_);
    const Index stride = width + panel_width;  // Not a power of two, which would crowd a few sets of the cache.
    const ScratchRows<T> sums(count, stride);
    std::array<AnyRow<T>, kernel_batch> sparse;
    std::array<Index, kernel_batch> places;  // The near rows come first, and the far ones last.
    Index near = 0;
    for (Index r = 0, far = count; r < count; ++r) {
      places[r] = is_far(rows[r]) ? --far : near++;
      sparse[places[r]] = rows[r].row;
      if (layout_ == Layout::dense || places[r] >= near) {
        rows[r].row.expand(features_, dense.row(places[r]));
      }
    }
    const RowOperand<T> all = row_operand(dense.input());
    PanelOperand<T> panels = points.panels.operand();
    panels.features = features_;
    const Scratch<T> zeros(near < count ? width : 0);
    std::fill_n(zeros.data(), near < count ? width : 0, T{0});
    if (layout_ == Layout::dense) {
      fill_tiles(Dot{}, all.slice(0, near), panels, {sums.data(), stride});
    } else {
      dispatch([&](auto target) {
        fill_sparse_tiles<T>(target, std::span(sparse).first(near), panels, {sums.data(), stride});
      });
    }
    fill_tiles(SquaredDifference{}, all.slice(near, count - near), panels, {sums.row(near), stride});
    std::array<KernelArguments<T>, kernel_batch> arguments;
    for (Index r = 0; r < count; ++r) {
      const T* const own = sums.row(places[r]);
      if (!is_rbf()) {
        arguments[r] = {own, T(rate()), T(formula_.offset), nullptr};
      } else if (places[r] < near) {
        arguments[r] = {own, T(2 * rate()), T(-rate() * (rows[r].squared_norm + rows[r].beyond)), points.shifts.data()};
      } else {
        arguments[r] = {own, T(-rate()), T(-rate() * rows[r].beyond), zeros.data()};
      }
    }
    dispatch([&](auto target) {
      for (Index r = 0; r < count; ++r) {
        if (output == KernelOutput::values) {
          finish_kernel_row<T>(target, formula_, arguments[r], width, out[r]);
        } else {
          write_rbf_exponents(target, arguments[r], width, out[r]);
        }
      }
    });
  }

  /// These samples are not centred, so the sums are kept in double.
  void fill_inverted(std::span<const PreparedRow<T>> rows, const KernelPoints<T>& points, T* const* out,
                     KernelOutput output) const {
    const Index width = round_up(points.count, panel_width);
    const Scratch<double> sums(width);
    const Scratch<T> zeros(width);
    std::fill_n(zeros.data(), width, T{0});
    const double* const norms = points.inverted.squared_norms().data();
    const double factor = rate();
    for (Index r = 0; r < std::ssize(rows); ++r) {
      std::fill_n(sums.data(), width, 0.0);
      if (is_far(rows[r])) {
        for (Index i = 0; i < points.count; ++i) {
          sums[i] = -points.inverted.squared_distance(rows[r].row, i);
        }
      } else {
        points.inverted.add_dots(rows[r].row, sums.data());
        for (Index i = 0; is_rbf() && i < points.count; ++i) {
          sums[i] = std::min(2 * sums[i] - (norms[i] + rows[r].squared_norm), 0.0);
        }
      }
      std::transform(sums.data(), sums.data() + width, out[r],
                     [factor](double sum) { return static_cast<T>(factor * sum); });
      if (output == KernelOutput::values) {
        dispatch([&](auto target) {
          finish_kernel_row<T>(target, formula_, {out[r], 1, T(formula_.offset), zeros.data()}, width, out[r]);
        });
      }
    }
  }

  KernelFormula formula_;  ///< For the scaled samples.
  Index features_ = 0;
  double entries_ = 0;  ///< That are not 0, in a typical prepared row.
  Layout layout_ = Layout::inverted;
  std::vector<T> center_;
  T scale_ = 1;
};

}  // namespace discern::detail
