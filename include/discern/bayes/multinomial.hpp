#pragma once

#include <algorithm>
#include <cmath>
#include <discern/core/row_source.hpp>
#include <discern/core/sparse.hpp>
#include <discern/simd/tile.hpp>
#include <span>
#include <string_view>
#include <vector>

#define DISCERN_KERNELS "discern/bayes/multinomial.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern {
namespace detail {

template <Real T>
void check_counts(const T* values, Index size) {
  const T least = size == 0 ? 0 : Row<T>(values, size).minCoeff();
  require(least >= 0, "Multinomial: a feature is ", least, ", but counts must not be negative");
}

/// Each class's weighted total of each feature, with one row for each class.
template <RowSource Data, class T = typename Data::Scalar>
RowMatrix<Precise<T>> class_counts(const Data& data) {
  const auto add = [](RowMatrix<Precise<T>>& counts, const Batch<T>& batch) {
    check_counts(batch.X.data(), batch.X.size());
    for (Index row = 0; row < batch.X.rows(); ++row) {
      counts.row(batch.y[row]) += batch.weight(row) * batch.X.row(row).template cast<double>();
    }
  };
  RowMatrix<Precise<T>> by_arrival(0, data.features());
  const std::vector<int> arrivals = data.discover_classes([&](const TrainingSet<T>& part, Index /*first*/) {
    const RowMatrix<Precise<T>> zero = RowMatrix<Precise<T>>::Zero(part.classes, data.features());
    by_arrival.conservativeResizeLike(zero);
    add_part(by_arrival, part, zero, add, std::max<Index>(1024, 32 * part.classes));
  });
  by_arrival.conservativeResizeLike(RowMatrix<Precise<T>>::Zero(std::ssize(arrivals), data.features()));
  RowMatrix<Precise<T>> counts = by_arrival(arrivals, Eigen::seqN(0, data.features()));
  merge_over_team(data, counts);
  return counts;
}

template <Real T>
RowMatrix<Precise<T>> class_counts(const SparseTrainingSet<T>& data) {
  check_counts(data.X.all().values().data(), data.X.all().entries());
  RowMatrix<Precise<T>> counts = RowMatrix<Precise<T>>::Zero(data.classes, data.features());
  for (Index row = 0; row < data.rows(); ++row) {
    const auto [columns, values, size] = data.X.row(row);
    const double weight = data.weight(row);
    double* totals = &counts(data.y[row], 0);
    for (Index i = 0; i < size; ++i) {
      totals[columns[i]] += weight * values[i];
    }
  }
  return counts;
}

template <Real T>
class MultinomialLikelihoods {
  using Double = Precise<T>;

 public:
  using Scalar = T;

  MultinomialLikelihoods(const RowMatrix<Double>& counts, double smoothing)
      : classes_(counts.rows()), table_(counts.size() + panel_width) {
    const Vector<Double> totals = counts.rowwise().sum().array() + smoothing * static_cast<double>(counts.cols());
    require(totals.allFinite(), "Multinomial: the sum of the counts overflows: scale them down");
    const Vector<Double> log_totals = totals.array().log();
    const auto log_share = [&](Index label, double count) { return std::log(count + smoothing) - log_totals(label); };
    Vector<Double> unseen(classes_);  // Most counts of sparse data are 0, so this saves most logarithms.
    for (Index label = 0; label < classes_; ++label) {
      unseen(label) = log_share(label, 0);
    }
    parallel_blocks(counts.cols(), {4096, 128 * classes_}, [&](Index first, Index count) {
      Vector<Double> line(classes_);
      for (Index j = first; j < first + count; ++j) {
        for (Index label = 0; label < classes_; ++label) {
          line(label) = counts(label, j) > 0 ? log_share(label, counts(label, j)) : unseen(label);
        }
        // What all classes share would only cost digits.
        Vector<T>::Map(&table_[j * classes_], classes_) = (line.array() - line.maxCoeff()).template cast<T>();
      }
    });
  }

  Index row_work() const { return std::ssize(table_); }

  void log_likelihood_block(Rows<T> rows, OutputRows<T> out) const {
    check_counts(rows.data(), rows.size());
    const Index panels = divide_up(classes_, panel_width);
    const ScratchRows<T> sums(rows.rows(), panels * panel_width);
    fill_tiles(Dot{}, row_operand(rows), {table_.data(), panels, rows.cols(), panel_width, classes_},
               {sums.data(), panels * panel_width});
    out = sums.input().leftCols(classes_);
  }

  void log_likelihood_block(const SparseRows<T>& rows, OutputRows<T> out) const {
    check_counts(rows.values().data(), rows.entries());
    const ScratchRows<T> sums(rows.rows(), round_up(classes_, panel_width));
    dispatch([&](auto target) {
      for (Index row = 0; row < rows.rows(); ++row) {
        sum_table_lines(target, rows.row(row), table_.data(), classes_, sums.row(row));
      }
    });
    out = sums.input().leftCols(classes_);
  }

  static std::string_view kind() { return "multinomial"; }
  void write_to(Writer& out) const {
    out.put(Rows<T>(table_.data(), (std::ssize(table_) - panel_width) / classes_, classes_));
  }
  static MultinomialLikelihoods read_from(Reader& in, Shape shape) {
    const auto table = in.matrix<RowMatrix<T>>(shape.features, shape.classes, "a log probability");
    in.expect((table.array() <= 0).all(), "a log probability is positive");
    return MultinomialLikelihoods(table);
  }

 private:
  explicit MultinomialLikelihoods(const RowMatrix<T>& table)
      : classes_(table.cols()), table_(table.size() + panel_width) {
    std::copy_n(table.data(), table.size(), table_.begin());
  }

  Index classes_;
  /// For each feature, its log probability in each class. Spare lanes read into the next line, or the final padding.
  std::vector<T> table_;
};

}  // namespace detail

/// A class density for `Bayes`: features are counts, such as of words, and each class has a probability for each.
///
/// It takes dense or sparse rows. Time grows with the stored entries, and memory with features x classes.
struct Multinomial {
  double smoothing = 1;  ///< Added to every count of every class, so that an unseen feature rules no class out.

  template <class Data>
    requires requires(const Data& data) { detail::class_counts(data); }
  detail::MultinomialLikelihoods<typename Data::Scalar> learn_classes(const Data& data) const {
    detail::require(smoothing > 0 && std::isfinite(smoothing), "Multinomial: smoothing = ", smoothing,
                    ", but it must be positive and finite");
    return {detail::class_counts(data), smoothing};
  }
};

}  // namespace discern
