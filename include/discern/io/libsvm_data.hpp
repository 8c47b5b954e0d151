#pragma once

#include <algorithm>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/sparse.hpp>
#include <discern/io/data_stream.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/libsvm_rows.hpp>
#include <discern/io/line_pieces.hpp>
#include <discern/io/row_feed.hpp>
#include <discern/io/text_source.hpp>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discern {

/// Labelled sparse samples, as a reader returns them.
template <Real Scalar = double, class Label = std::string>
struct SparseDataset {
  SparseRowMatrix<Scalar> X;  ///< One row for each sample.
  std::vector<Label> y;       ///< One label for each row.
};

/// A dataset from a LIBSVM file. Pass a training file's `layout` on to read a test file like it.
template <class Data>
struct WithLibsvmLayout : Data {
  LibsvmLayout layout;
};

/// What a LIBSVM file's labels can be read as. They are numbers, so the string for `+1`, `1` and `1.0` is "1".
template <class Label>
concept LibsvmLabel = std::same_as<Label, std::string> || std::same_as<Label, int> || std::same_as<Label, double>;

namespace detail {

/// One pass that gives dense rows, in a layout that is complete.
template <Real T>
class LibsvmReader {
 public:
  using Scalar = T;

  LibsvmReader(TextReader text, LibsvmLayout layout, bool whole_labels)
      : lines_(std::move(text)), layout_(std::move(layout)), whole_labels_(whole_labels) {}

  [[nodiscard]] Dataset<Scalar> head() const { return {.X = RowMatrix<Scalar>(0, *layout_.features)}; }

  /// As a RowFeed gives them.
  std::span<const ParsedRows<Scalar>> next() {
    const std::vector<TextPiece> pieces = lines_.next(*layout_.features);
    rows_.resize(std::max(rows_.size(), pieces.size()));
    parallel_for(std::ssize(pieces),
                 [&](Index i) { spread(parse_libsvm_rows<Scalar>(pieces[i], layout_, whole_labels_), rows_[i]); });
    const std::span<const ParsedRows<Scalar>> rows(rows_.data(), pieces.size());
    has_rows_ = has_rows_ || std::ranges::any_of(rows, &ParsedRows<Scalar>::count);
    require(has_rows_ || !pieces.empty(), lines_.name(), " has no samples");
    return rows;
  }

 private:
  void spread(const LibsvmRows<Scalar>& sparse, ParsedRows<Scalar>& rows) const {
    rows.clear();
    for (; rows.count < sparse.extent.rows; ++rows.count) {
      Scalar* const row = rows.next_row(*layout_.features);
      std::fill_n(row, *layout_.features, Scalar{0});
      for (int k = sparse.starts[rows.count]; k < sparse.starts[rows.count + 1]; ++k) {
        row[sparse.indices[k] - *layout_.first_index] = sparse.values[k];
      }
      rows.labels += spelling_of_label(sparse.labels[rows.count]);
      rows.labels += '\0';
    }
  }

  LinePieces lines_;
  LibsvmLayout layout_;
  bool whole_labels_;
  bool has_rows_ = false;
  std::vector<ParsedRows<Scalar>> rows_;
};

/// Completes a layout from a quick pass, before a dense matrix is allocated.
template <class = void>
LibsvmLayout dense_layout(TextSource& source, const LibsvmLayout& given) {
  const LibsvmExtent extent = skim_libsvm_file(source.start_pass());
  LibsvmLayout layout = extent.complete(given, source.name());
  check_density(source.name(), extent.rows, *layout.features, extent.entries,
                "Use read_libsvm_sparse, or correct the largest index");
  return layout;
}

template <Real Scalar, LibsvmLabel Label>
RowFeed<Scalar> libsvm_feed(TextSource& source, const LibsvmLayout& layout) {
  return feed_from(std::make_shared<LibsvmReader<Scalar>>(source.start_pass(), layout, std::same_as<Label, int>));
}

template <Real Scalar, LibsvmLabel Label>
WithLibsvmLayout<Dataset<Scalar, Label>> read_libsvm_from(TextSource source, const LibsvmLayout& given) {
  source.make_repeatable();
  const LibsvmLayout layout = dense_layout(source, checked_layout(given, source.name()));
  return {read_all<Label>(libsvm_feed<Scalar, Label>(source, layout)), layout};
}

template <Real Scalar, LibsvmLabel Label>
DataStream<Scalar, Label> stream_libsvm_from(TextSource source, const LibsvmLayout& given) {
  LibsvmLayout layout = checked_layout(given, source.name());
  if (!layout.first_index || !layout.features) {
    require(source.can_repeat(), source.name(), " is a pipe, which can be read only once, but finding its width takes ",
            "a pass of its own. Save it as a file, or set `first_index` and `features`, or `like`");
    layout = dense_layout(source, layout);
  }
  const auto start = [layout](TextSource& text) { return libsvm_feed<Scalar, Label>(text, layout); };
  return {std::move(source), start, given.batch_rows, *layout.first_index};
}

template <Real Scalar, LibsvmLabel Label>
WithLibsvmLayout<SparseDataset<Scalar, Label>> read_libsvm_sparse_from(TextSource source, const LibsvmLayout& given) {
  const LibsvmLayout fixed = checked_layout(given, source.name());
  std::vector<LibsvmRows<Scalar>> parts;
  LinePieces lines(source.start_pass());
  for (auto pieces = lines.next(); !pieces.empty(); pieces = lines.next()) {
    const Index first = std::ssize(parts);
    parts.resize(parts.size() + pieces.size());
    parallel_for(std::ssize(pieces), [&](Index i) {
      parts[first + i] = parse_libsvm_rows<Scalar>(pieces[i], fixed, std::same_as<Label, int>);
    });
  }
  LibsvmExtent extent;
  std::vector<LibsvmExtent> above;
  for (const LibsvmRows<Scalar>& part : parts) {
    above.push_back(extent);
    extent.include(part.extent);
  }
  check_sparse_size(extent.entries, "entries");

  // It is filled in place, since Eigen 3.4 copies a sparse matrix that is moved.
  WithLibsvmLayout<SparseDataset<Scalar, Label>> data{{}, extent.complete(fixed, source.name())};
  data.X.resize(extent.rows, *data.layout.features);
  data.X.resizeNonZeros(extent.entries);
  data.y.resize(extent.rows);
  parallel_for(std::ssize(parts), [&](Index i) {
    const LibsvmRows<Scalar> part = std::move(parts[i]);
    std::ranges::copy(part.values, data.X.valuePtr() + above[i].entries);
    std::ranges::transform(part.indices, data.X.innerIndexPtr() + above[i].entries,
                           [&](int index) { return index - *data.layout.first_index; });
    std::transform(part.starts.begin() + 1, part.starts.end(), data.X.outerIndexPtr() + above[i].rows + 1,
                   [&](int end) { return static_cast<int>(above[i].entries + end); });
    std::ranges::transform(part.labels, data.y.begin() + above[i].rows, [](double label) {
      if constexpr (std::same_as<Label, std::string>) {
        return spelling_of_label(label);
      } else {
        return static_cast<Label>(label);
      }
    });
  });
  return data;
}

}  // namespace detail

/// Reads lines of `label index:value ...` from a file or a pipe. docs/libsvm-files.md lists the accepted forms.
///
/// A file that would make a huge matrix of zeros is refused: see `read_libsvm_sparse`.
template <Real Scalar = double, LibsvmLabel Label = std::string>
[[nodiscard]] WithLibsvmLayout<Dataset<Scalar, Label>> read_libsvm(const std::filesystem::path& path,
                                                                   const LibsvmLayout& layout = {}) {
  return detail::read_libsvm_from<Scalar, Label>(detail::TextSource(path), layout);
}

/// The same into a sparse matrix, which stores only the values that are not 0.
template <Real Scalar = double, LibsvmLabel Label = std::string>
[[nodiscard]] WithLibsvmLayout<SparseDataset<Scalar, Label>> read_libsvm_sparse(const std::filesystem::path& path,
                                                                                const LibsvmLayout& layout = {}) {
  return detail::read_libsvm_sparse_from<Scalar, Label>(detail::TextSource(path), layout);
}

/// The same rows in dense batches. Unless the layout is complete, it skims the whole file before it returns.
template <Real Scalar = double, LibsvmLabel Label = std::string>
[[nodiscard]] DataStream<Scalar, Label> stream_libsvm(const std::filesystem::path& path,
                                                      const LibsvmLayout& layout = {}) {
  return detail::stream_libsvm_from<Scalar, Label>(detail::TextSource(path), layout);
}

}  // namespace discern
