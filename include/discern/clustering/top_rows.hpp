#pragma once

#include <algorithm>
#include <discern/core/memory.hpp>
#include <discern/core/training_set.hpp>
#include <functional>
#include <tuple>
#include <vector>

namespace discern::detail {

/// Copies of the rows with the largest positive keys, and of the earliest among equals. Which they are, and their
/// order, does not depend on how the rows are cut into parts and shares.
template <Real T>
class TopRows {
 public:
  struct Entry {
    double key;
    double weight;
    T squared;  ///< The row's squared distance to the nearest centre.

    static auto fields(auto& self) { return std::tie(self.key, self.weight, self.squared); }
  };

  TopRows(Index size, Index features) : size_(size), features_(features) {}

  /// Offers the rows of the next part, which `entry_of(row)` describes.
  template <class EntryOf>
  void offer(const TrainingSet<T>& part, const EntryOf& entry_of) {
    for (Index row = 0; row < part.rows(); ++row) {
      if (const Entry entry = entry_of(row); entry.key > threshold_) {
        entries_.push_back(entry);
        uncopied_.push_back(row);
        if (std::ssize(entries_) >= 2 * size_) {
          trim();
        }
      }
    }
    if (std::ssize(uncopied_) > size_) {
      trim();
    }
    const std::size_t end = values_.size();
    values_.resize(entries_.size() * features_);
    part.X.gather_rows(uncopied_, values_.data() + end);
    uncopied_.clear();
  }

  /// Ends the offers, and gives all members of the team the same rows.
  void finish(const Team& team) {
    trim();
    team.merge(*this);
    trim();
  }

  const std::vector<Entry>& entries() const { return entries_; }
  Rows<T> rows() const { return {values_.data(), std::ssize(entries_), features_}; }
  /// The least key that was kept, or 0 if there was room for more.
  double threshold() const { return threshold_; }

  TopRows& operator+=(const TopRows& later) {
    entries_.insert(entries_.end(), later.entries_.begin(), later.entries_.end());
    values_.insert(values_.end(), later.values_.begin(), later.values_.end());
    trim();
    return *this;
  }
  static auto fields(auto& self) { return std::tie(self.entries_, self.values_); }

 private:
  void trim() {
    const Index count = std::ssize(entries_);
    if (count < size_) {
      return;
    }
    const Scratch<double> keys(count);
    std::ranges::transform(entries_, keys.data(), &Entry::key);
    std::nth_element(keys.data(), &keys[size_ - 1], keys.data() + count, std::greater{});
    threshold_ = keys[size_ - 1];
    Index ties = std::count(keys.data(), keys.data() + size_, threshold_);
    const Index copied = count - std::ssize(uncopied_);
    Index waiting = 0;
    for (Index i = 0, kept = 0; i < count; ++i) {
      if (entries_[i].key > threshold_ || (entries_[i].key == threshold_ && ties-- > 0)) {
        if (i >= copied) {
          uncopied_[waiting++] = uncopied_[i - copied];
        } else if (kept < i) {
          std::copy_n(&values_[i * features_], features_, &values_[kept * features_]);
        }
        entries_[kept++] = entries_[i];
      }
    }
    entries_.resize(size_);
    uncopied_.resize(waiting);
    values_.resize((size_ - waiting) * features_);
  }

  Index size_;
  Index features_;
  double threshold_ = 0;
  std::vector<Entry> entries_;
  Buffer<T> values_;             ///< Of the first entries.
  std::vector<Index> uncopied_;  ///< The rows of the others in the current part. Most are displaced before its end.
};

}  // namespace discern::detail
