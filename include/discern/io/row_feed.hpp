// What the readers of all formats hand over, and how it is gathered into a whole dataset or into batches.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/text.hpp>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

template <Real Scalar>
inline constexpr Scalar missing_value = std::numeric_limits<Scalar>::quiet_NaN();

/// Some consecutive rows of a file. Each thread fills one, so they share no cache line.
template <Real Scalar>
struct alignas(64) ParsedRows {
  Index count = 0;
  Index unlabelled = 0;         ///< Rows that were left out.
  std::vector<Scalar> values;   ///< Row after row. It may be longer than they are.
  std::string labels;           ///< Each ends in '\0', which no text holds.
  std::vector<double> weights;  ///< Up to the last row that has one.

  /// Keeps the memory.
  void clear() {
    count = 0;
    unlabelled = 0;
    labels.clear();
    weights.clear();
  }

  /// Room for the row after the counted ones.
  Scalar* next_row(Index width) {
    const auto needed = static_cast<std::size_t>((count + 1) * width);
    if (values.size() < needed) values.resize(needed + static_cast<std::size_t>(count / 4 * width));
    return values.data() + count * width;
  }
};

/// One pass over a file.
template <Real Scalar>
struct RowFeed {
  Dataset<Scalar> head;  ///< The names and the width, without rows.
  /// The next rows, in pieces that last until the next call. After the last row there are no pieces.
  std::function<std::span<const ParsedRows<Scalar>>()> next;
};

template <class Reader>
auto feed_from(std::shared_ptr<Reader> reader) {
  return RowFeed<typename Reader::Scalar>{reader->head(), [reader] { return reader->next(); }};
}

/// Refuses a dense matrix that is both large and nearly all zeros, which a small file could ask for.
inline void check_density(std::string_view file, Index rows, Index features, Index entries, std::string_view way_out) {
  constexpr Index always_allowed = Index{1} << 25;
  constexpr Index most_cells_for_an_entry = 200;
  require(rows == 0 || features <= std::max(always_allowed, most_cells_for_an_entry * entries) / rows, file,
          " would be a ", rows, " x ", features, " matrix for only ", entries, " values. ", way_out);
}

/// Fills datasets with a feed's rows.
template <Real Scalar, class Label>
class RowGatherer {
 public:
  explicit RowGatherer(RowFeed<Scalar> feed)
      : next_(std::move(feed.next)),
        data_{.X = std::move(feed.head.X),
              .feature_names = std::move(feed.head.feature_names),
              .label_name = std::move(feed.head.label_name),
              .categories = std::move(feed.head.categories),
              .file_columns = std::move(feed.head.file_columns)} {}

  Dataset<Scalar, Label>& data() { return data_; }

  /// Replaces the rows of `data()` with the next ones. There are none at the end of the file.
  void gather(Index most_rows) {
    const Index features = data_.X.cols();
    std::vector<std::pair<Index, std::string>> labels;  // each slice's first row, and its packed labels
    Index rows = 0;
    data_.weights.clear();
    data_.unlabelled_rows = 0;
    while (rows < most_rows && has_pieces()) {
      std::vector<Slice> slices;
      while (rows < most_rows && !pieces_.empty()) {
        const Slice& slice = slices.emplace_back(take_slice(rows, most_rows - rows));
        if (!slice.labels.empty()) labels.emplace_back(rows, slice.labels);
        rows += slice.count;
      }
      // A row-major matrix grows by realloc, which moves pages instead of copying them and leaves spare rows untouched.
      if (rows > data_.X.rows()) data_.X.conservativeResize(std::min(most_rows, rows + rows / 2), features);
      parallel_for(std::ssize(slices), [&](Index i) {
        std::copy_n(slices[i].values, slices[i].count * features, data_.X.data() + slices[i].target * features);
      });
    }
    data_.X.conservativeResize(rows, features);
    if (!data_.weights.empty()) data_.weights.resize(rows, 1.0);
    data_.y.resize(labels.empty() ? 0 : rows);
    parallel_for(std::ssize(labels), [&](Index i) { unpack(labels[i].second, labels[i].first); });
  }

 private:
  struct Slice {
    Index target;  ///< The row of the dataset that it starts at.
    Index count;
    const Scalar* values;
    std::string_view labels;
  };

  bool has_pieces() {
    if (pieces_.empty()) pieces_ = next_();
    return !pieces_.empty();
  }

  /// Takes rows from the first piece, and copies their weights.
  Slice take_slice(Index target, Index most_rows) {
    const ParsedRows<Scalar>& piece = pieces_.front();
    Slice slice{target, std::min(most_rows, piece.count - rows_used_),
                piece.values.data() + rows_used_ * data_.X.cols(),
                std::string_view(piece.labels).substr(label_bytes_used_)};
    for (Index row = rows_used_; row < std::min(rows_used_ + slice.count, std::ssize(piece.weights)); ++row) {
      data_.weights.resize(target + row - rows_used_, 1.0);
      data_.weights.push_back(piece.weights[row]);
    }
    rows_used_ += slice.count;
    if (rows_used_ == piece.count) {
      data_.unlabelled_rows += piece.unlabelled;
      pieces_ = pieces_.subspan(1);
      rows_used_ = 0;
      label_bytes_used_ = 0;
    } else if (!slice.labels.empty()) {
      std::size_t length = 0;
      for (Index row = 0; row < slice.count; ++row) length = slice.labels.find('\0', length) + 1;
      slice.labels = slice.labels.substr(0, length);
      label_bytes_used_ += length;
    }
    return slice;
  }

  void unpack(std::string_view packed, Index row) {
    for (; !packed.empty(); ++row) {
      const std::string_view label = packed.substr(0, packed.find('\0'));
      if constexpr (std::same_as<Label, std::string>) {
        data_.y[row] = label;
      } else {
        data_.y[row] = *parse_number<Label>(label);
      }
      packed.remove_prefix(label.size() + 1);
    }
  }

  decltype(RowFeed<Scalar>::next) next_;
  Dataset<Scalar, Label> data_;
  std::span<const ParsedRows<Scalar>> pieces_;
  Index rows_used_ = 0;  ///< Of the first piece.
  std::size_t label_bytes_used_ = 0;
};

template <class Label = std::string, Real Scalar>
Dataset<Scalar, Label> read_all(RowFeed<Scalar> feed) {
  RowGatherer<Scalar, Label> gatherer(std::move(feed));
  gatherer.gather(most_of<Index>);
  return std::move(gatherer.data());
}

/// The spelling of a label that is a number. 100000 is not spelt 1e+05, nor 0 as -0.
inline std::string spelling_of_label(double label) {
  const bool whole = label == std::trunc(label) && std::abs(label) < 0x1p53;
  return whole ? concat(static_cast<std::int64_t>(label)) : concat(label);
}

}  // namespace discern::detail
