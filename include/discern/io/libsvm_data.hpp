#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/sparse.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/libsvm_line.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// Labelled sparse samples, as a reader returns them.
template <Real Scalar = double, class Label = std::string>
struct SparseDataset {
  SparseRowMatrix<Scalar> X;  ///< One row for each sample.
  std::vector<Label> y;       ///< One label for each row.
};

/// How a LIBSVM file's indices become columns. The format does not say, so what is left unset comes from the file.
struct LibsvmLayout {
  std::optional<int> first_index{};  ///< The index of column 0. Unset, it is 0 if the file has an index 0, or else 1.
  std::optional<Index> features{};   ///< The number of columns. Unset, the largest index is the last column.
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

/// Some consecutive rows of a LIBSVM file, with the file's own indices.
template <Real Scalar>
struct LibsvmRows {
  std::vector<double> labels;
  std::vector<int> starts{0};  ///< Of each row's entries, and their end.
  std::vector<int> indices;
  std::vector<Scalar> values;
  int least_index = LibsvmLine::largest_index;
  int largest_index = -1;
  std::size_t lines = 0;  ///< Of the file, blank ones too.
  Index first_row = 0;
  Index first_entry = 0;
};

inline double take_libsvm_label(LibsvmLine& line, bool whole) {
  const std::string_view word = line.word();
  if (word.find(':') != std::string_view::npos) line.refuse("the label is missing before ", excerpt(word));
  if (word.find_first_of(",;") != std::string_view::npos) {
    line.refuse("the label ", excerpt(word), " is not one number. Several labels for a row are not supported, and a ",
                "table is read by read_csv");
  }
  const double label = line.number_in<double>(word, "the label");
  if (whole && (label != std::trunc(label) || std::abs(label) > std::numeric_limits<int>::max())) {
    line.refuse("the label ", excerpt(word), " is not an int. Read the labels as double or as strings");
  }
  return label + 0.0;  // -0 becomes 0.
}

template <Real Scalar>
LibsvmRows<Scalar> parse_libsvm_rows(const LibsvmText& text, std::string_view piece, const LibsvmLayout& layout,
                                     bool whole_labels) {
  LibsvmRows<Scalar> rows;
  for (; !piece.empty(); ++rows.lines) {
    LibsvmLine line(text, take_line(piece));
    if (line.at_end()) continue;
    rows.labels.push_back(take_libsvm_label(line, whole_labels));
    if (line.starts_with("qid:")) line.word();
    line.for_each_entry<Scalar>([&](int index, Scalar value) {
      rows.least_index = std::min(rows.least_index, index);
      rows.largest_index = std::max(rows.largest_index, index);
      if (value != 0) {
        rows.indices.push_back(index);
        rows.values.push_back(value);
      }
    });
    check_sparse_size(std::ssize(rows.indices), "entries");
    rows.starts.push_back(static_cast<int>(rows.indices.size()));
    if (rows.least_index < layout.first_index.value_or(0)) {
      line.refuse("there is an index 0, but the layout starts at 1. Set `first_index` to 0 for all files of the set");
    }
    if (layout.features && rows.largest_index - layout.first_index.value_or(1) >= *layout.features) {
      line.refuse("index ", rows.largest_index, " lies beyond the layout's ", *layout.features,
                  " features. Set `features` to a width that holds all files of the set");
    }
  }
  return rows;
}

/// A parsed LIBSVM data file.
template <Real Scalar>
class LibsvmFile {
 public:
  LibsvmFile(TextReader text, const LibsvmLayout& given, bool whole_labels) : name_(text.name()) {
    require(given.first_index.value_or(0) == 0 || given.first_index == 1,
            "LibsvmLayout: first_index = ", given.first_index.value_or(0), ", but it must be 0 or 1");
    require(given.features.value_or(0) >= 0 && given.features.value_or(0) <= std::numeric_limits<int>::max(),
            "LibsvmLayout: features = ", given.features.value_or(0), ", but it must be an int that is not negative");
    parse(text, given, whole_labels);
    int least = 1;
    int largest = -1;
    for (LibsvmRows<Scalar>& piece : pieces_) {
      piece.first_row = std::exchange(rows_, rows_ + std::ssize(piece.labels));
      piece.first_entry = std::exchange(entries_, entries_ + std::ssize(piece.values));
      least = std::min(least, piece.least_index);
      largest = std::max(largest, piece.largest_index);
    }
    require(rows_ > 0, name_, " has no samples");
    first_index_ = given.first_index.value_or(least);
    const Index needed = std::max(largest + 1 - first_index_, 0);
    features_ = given.features.value_or(needed);
    require(needed <= features_, name_, " has the indices 0 to ", largest, ", more than the layout's ", features_,
            " features");
  }

  [[nodiscard]] LibsvmLayout layout() const { return {first_index_, features_}; }

  template <LibsvmLabel Label>
  [[nodiscard]] std::vector<Label> labels() const {
    std::vector<Label> y(rows_);
    for_each_piece([&](const LibsvmRows<Scalar>& piece) {
      std::ranges::transform(piece.labels, y.begin() + piece.first_row, [](double label) {
        if constexpr (std::same_as<Label, std::string>) {
          const bool whole = label == std::trunc(label) && std::abs(label) < 0x1p53;  // 100000 is not spelt 1e+05.
          return whole ? concat(static_cast<std::int64_t>(label)) : concat(label);
        } else {
          return static_cast<Label>(label);
        }
      });
    });
    return y;
  }

  /// Refuses, before it allocates, a matrix that is both large and nearly all zeros.
  [[nodiscard]] RowMatrix<Scalar> dense() const {
    constexpr Index always_allowed = Index{1} << 25;
    constexpr Index most_cells_for_an_entry = 200;
    require(features_ <= std::max(always_allowed, most_cells_for_an_entry * entries_) / rows_, name_, " would be a ",
            rows_, " x ", features_, " matrix for only ", entries_,
            " values that are not 0. Use read_libsvm_sparse, or correct the largest index");
    RowMatrix<Scalar> X(rows_, features_);
    for_each_piece([&](const LibsvmRows<Scalar>& piece) {
      for (Index row = 0; row < std::ssize(piece.labels); ++row) {
        auto sample = X.row(piece.first_row + row);
        sample.setZero();
        for (int k = piece.starts[row]; k < piece.starts[row + 1]; ++k) {
          sample(piece.indices[k] - first_index_) = piece.values[k];
        }
      }
    });
    return X;
  }

  /// Fills `X` in place, since Eigen 3.4 copies a sparse matrix that is moved.
  void fill_sparse(SparseRowMatrix<Scalar>& X) const {
    check_sparse_size(entries_, "entries");
    X.resize(rows_, features_);
    X.resizeNonZeros(entries_);
    for_each_piece([&](const LibsvmRows<Scalar>& piece) {
      std::ranges::copy(piece.values, X.valuePtr() + piece.first_entry);
      std::ranges::transform(piece.indices, X.innerIndexPtr() + piece.first_entry,
                             [&](int index) { return index - first_index_; });
      std::transform(piece.starts.begin() + 1, piece.starts.end(), X.outerIndexPtr() + piece.first_row + 1,
                     [&](int end) { return static_cast<int>(piece.first_entry + end); });
    });
  }

 private:
  void parse(TextReader& reader, const LibsvmLayout& given, bool whole_labels) {
    constexpr std::size_t piece_size = TextReader::default_block_size / 16;
    for (std::size_t line = 1;; reader.advance(reader.lines().size())) {
      const LibsvmText text{reader.name(), reader.lines(), line};
      std::vector<std::string_view> parts;
      for (std::string_view rest = text.lines; !rest.empty(); rest.remove_prefix(parts.back().size())) {
        parts.push_back(rest.substr(0, rest.find('\n', std::min(piece_size, rest.size() - 1)) + 1));
      }
      const std::size_t first = pieces_.size();
      pieces_.resize(first + parts.size());
      parallel_for(std::ssize(parts), [&](Index i) {
        pieces_[first + i] = parse_libsvm_rows<Scalar>(text, parts[i], given, whole_labels);
      });
      for (std::size_t i = first; i < pieces_.size(); ++i) line += pieces_[i].lines;
      if (reader.at_end()) return;
    }
  }

  template <class Use>
  void for_each_piece(const Use& use) const {
    parallel_for(std::ssize(pieces_), [&](Index i) { use(pieces_[i]); });
  }

  std::string name_;
  std::vector<LibsvmRows<Scalar>> pieces_;
  Index rows_ = 0;
  Index entries_ = 0;
  Index features_ = 0;
  int first_index_ = 1;
};

}  // namespace detail

/// Reads lines of `label index:value ...` from a file or a pipe. docs/libsvm-files.md lists the accepted forms.
///
/// A file that would make a huge matrix of zeros is refused: see `read_libsvm_sparse`.
template <Real Scalar = double, LibsvmLabel Label = std::string>
[[nodiscard]] WithLibsvmLayout<Dataset<Scalar, Label>> read_libsvm(const std::filesystem::path& path,
                                                                   const LibsvmLayout& layout = {}) {
  const detail::LibsvmFile<Scalar> file(detail::TextReader(path), layout, std::same_as<Label, int>);
  return {{.X = file.dense(), .y = file.template labels<Label>()}, file.layout()};
}

/// The same into a sparse matrix, which stores only the values that are not 0.
template <Real Scalar = double, LibsvmLabel Label = std::string>
[[nodiscard]] WithLibsvmLayout<SparseDataset<Scalar, Label>> read_libsvm_sparse(const std::filesystem::path& path,
                                                                                const LibsvmLayout& layout = {}) {
  const detail::LibsvmFile<Scalar> file(detail::TextReader(path), layout, std::same_as<Label, int>);
  WithLibsvmLayout<SparseDataset<Scalar, Label>> data{{.X = {}, .y = file.template labels<Label>()}, file.layout()};
  file.fill_sparse(data.X);
  return data;
}

}  // namespace discern
