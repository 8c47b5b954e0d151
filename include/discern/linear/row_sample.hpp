#pragma once

#include <algorithm>
#include <discern/core/random.hpp>
#include <discern/core/samples.hpp>
#include <discern/core/training_stream.hpp>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// The values that a row takes in a sample and in a `Newton` on it.
constexpr Index values_for_sampled_row(Index features, Index classes) { return 2 * features + 5 * classes + 8; }

/// A bounded random sample of the rows that pass by. A row's chance is in proportion to its importance, up to 1, and
/// its weight is divided by that chance, so that a sum over the sample estimates the sum over all rows.
template <Real T>
class RowSampler {
 public:
  /// `room` is the number of values that the sample may take.
  RowSampler(Index features, Index room) : features_(features), room_(room) {}

  void offer(const TrainingSet<T>& part, std::span<const double> importances) {
    const Index most_rows = std::max<Index>(room_ / values_for_sampled_row(features_, part.classes), 16);
    for (Index row = 0; row < part.rows(); ++row) {
      const double importance = std::max(importances[row], 1e-200);
      if (const double key = random_.uniform() / importance; key < threshold_) {
        kept_.push_back({key, importance, part.weight(row), part.y[row]});
        values_.resize(values_.size() + features_);
        part.X.copy_rows(row, 1, &*(values_.end() - features_));
        if (std::ssize(kept_) > most_rows) {
          thin_to(most_rows * 3 / 4);
        }
      }
    }
  }

  bool has_all_rows() const { return threshold_ == infinity<double>; }

  /// `arrivals` has the number under which each class was offered.
  TrainingSet<T> sample(std::span<const int> arrivals, const Monitor& monitor) && {
    const auto fill = [&](OutputRows<T> out) { std::ranges::copy(std::exchange(values_, {}), out.data()); };
    TrainingSet<T> rows{.X = Samples<T>::filled(std::ssize(kept_), features_, fill),
                        .classes = static_cast<int>(arrivals.size()),
                        .monitor = monitor};
    std::vector<int> class_of(arrivals.size());
    for (int label = 0; label < rows.classes; ++label) {
      class_of[arrivals[label]] = label;
    }
    for (const Kept& row : kept_) {
      rows.y.push_back(class_of[row.label]);
      rows.weights.push_back(row.weight / std::min(row.importance * threshold_, 1.0));
    }
    return rows;
  }

 private:
  struct Kept {
    double key;
    double importance;
    double weight;
    int label;
  };

  void thin_to(Index count) {
    std::vector<Precise<T>> keys(kept_.size());
    std::ranges::transform(kept_, keys.begin(), &Kept::key);
    std::nth_element(keys.begin(), keys.begin() + count, keys.end());
    threshold_ = keys[count];
    Index size = 0;
    for (Index row = 0; row < std::ssize(kept_); ++row) {
      if (kept_[row].key < threshold_) {
        std::copy_n(&values_[row * features_], size < row ? features_ : 0, &values_[size * features_]);
        kept_[size++] = kept_[row];
      }
    }
    kept_.resize(size);
    values_.resize(size * features_);
  }

  Index features_;
  Index room_;
  Random random_{0};
  double threshold_ = infinity<double>;  ///< A row is kept while its key is below this.
  std::vector<Kept> kept_;
  std::vector<T> values_;
};

/// Offers a stream's rows by their weight, and each class's first rows in any case. It finds the classes on the way.
template <Real T>
std::vector<int> offer_by_weight(const TrainingStream<T>& data, RowSampler<T>& sampler) {
  constexpr Index sure_rows = 32;
  std::vector<Index> seen;
  return data.discover_classes([&](const TrainingSet<T>& part, Index /*first*/) {
    seen.resize(part.classes);
    std::vector<double> importances(part.rows());
    for (Index row = 0; row < part.rows(); ++row) {
      importances[row] = part.weight(row) * (seen[part.y[row]]++ < sure_rows ? 1e20 : 1);
    }
    sampler.offer(part, importances);
  });
}

}  // namespace discern::detail
