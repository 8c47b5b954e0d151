#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/row_feed.hpp>
#include <discern/io/text_source.hpp>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

namespace discern {

/// A file's rows as a range of `Dataset`s, in memory that does not grow with the file. Each iteration reads the file
/// anew, so a pipe allows only one. A batch is never empty, and lasts until its iterator moves on.
template <Real Scalar = double, class Label = std::string>
class DataStream {
 public:
  using Batch = Dataset<Scalar, Label>;

  class Iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(detail::RowFeed<Scalar> feed, Index batch_rows)
        : rows_(std::make_shared<detail::RowGatherer<Scalar, Label>>(std::move(feed))), batch_rows_(batch_rows) {
      ++*this;
    }

    const Batch& operator*() const { return rows_->data(); }
    const Batch* operator->() const { return &rows_->data(); }
    Iterator& operator++() {
      rows_->gather(batch_rows_);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return rows_->data().X.rows() == 0; }

   private:
    std::shared_ptr<detail::RowGatherer<Scalar, Label>> rows_;
    Index batch_rows_ = 0;
  };

  using Start = std::function<detail::RowFeed<Scalar>(detail::TextSource&)>;

  /// Made by `stream_csv`, `stream_libsvm` and `stream_arff`. It starts the first pass, to learn the columns.
  DataStream(detail::TextSource source, Start start, Index batch_rows, int first_index = 1)
      : file_(std::make_shared<File>(std::move(source), std::move(start))),
        batch_rows_(batch_rows),
        first_index_(first_index) {
    detail::require(batch_rows >= 0, "batch_rows = ", batch_rows, ", but it must be positive, or 0 for the default");
    head_ = file_->first.emplace(file_->start(file_->source)).head;
    constexpr std::size_t default_bytes = std::size_t{4} << 20;
    const std::size_t row_bytes = head_.X.cols() * sizeof(Scalar) + sizeof(Label);
    if (batch_rows == 0) batch_rows_ = static_cast<Index>(std::max<std::size_t>(1, default_bytes / row_bytes));
  }

  /// The same for every batch and every pass, as `columns_of` gives them for the whole file.
  [[nodiscard]] Columns columns() const { return detail::columns_from(head_, first_index_); }

  [[nodiscard]] Iterator begin() const { return {file_->start_pass(), batch_rows_}; }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

 private:
  struct File {
    File(detail::TextSource text, Start starter) : source(std::move(text)), start(std::move(starter)) {}

    detail::RowFeed<Scalar> start_pass() {
      const std::lock_guard guard(lock);
      return first ? *std::exchange(first, std::nullopt) : start(source);
    }

    detail::TextSource source;
    Start start;
    std::optional<detail::RowFeed<Scalar>> first;
    std::mutex lock;
  };

  std::shared_ptr<File> file_;
  Index batch_rows_;
  int first_index_;
  Dataset<Scalar> head_;
};

}  // namespace discern
