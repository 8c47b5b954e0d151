// The rows of a LIBSVM data file, and the columns that their indices stand for.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/sparse.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/libsvm_line.hpp>
#include <discern/io/line_pieces.hpp>
#include <discern/io/text.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// How a LIBSVM file's indices become columns. The format does not say, so what is left unset comes from the file.
struct LibsvmLayout {
  std::optional<int> first_index{};  ///< The index of column 0. Unset, it is 0 if the file has an index 0, or else 1.
  std::optional<Index> features{};   ///< The number of columns. Unset, the largest index is the last column.
  std::optional<Columns> like{};     ///< Sets those two, for a model that was trained on these columns.
  Index batch_rows = 0;              ///< Of a stream. With 0, a batch takes a few megabytes.
};

namespace detail {

/// The first index and the width that the user has fixed, directly or through `like`.
template <class = void>
LibsvmLayout checked_layout(const LibsvmLayout& given, std::string_view file) {
  LibsvmLayout layout{given.first_index, given.features};
  if (given.like) {
    const Columns& like = *given.like;
    require(!given.first_index && !given.features,
            "LibsvmLayout: `like` sets first_index and features, so leave them unset");
    require(std::ranges::all_of(like.categories, &std::vector<std::string>::empty), file,
            " is a LIBSVM file, which holds only numbers, but the model has features that are categories");
    layout = {like.first_index, std::ssize(like.feature_names)};
  }
  require(layout.first_index.value_or(0) == 0 || layout.first_index == 1,
          "LibsvmLayout: first_index = ", layout.first_index.value_or(0), ", but it must be 0 or 1");
  require(layout.features.value_or(0) >= 0 && layout.features.value_or(0) <= most_of<int>,
          "LibsvmLayout: features = ", layout.features.value_or(0), ", but it must be an int that is not negative");
  return layout;
}

/// How far some rows reach.
struct LibsvmExtent {
  Index rows = 0;
  Index entries = 0;
  int least_index = 1;
  int largest_index = -1;

  void include(int index) {
    least_index = std::min(least_index, index);
    largest_index = std::max(largest_index, index);
  }

  void include(const LibsvmExtent& more) {
    rows += more.rows;
    entries += more.entries;
    least_index = std::min(least_index, more.least_index);
    largest_index = std::max(largest_index, more.largest_index);
  }

  /// Fills in what is unset.
  [[nodiscard]] LibsvmLayout complete(const LibsvmLayout& given, std::string_view file) const {
    require(rows > 0, file, " has no samples");
    const int first_index = given.first_index.value_or(least_index);
    const Index needed = std::max(largest_index + 1 - first_index, 0);
    // A row that is too wide whatever the first index is gets a message with its line.
    require(given.first_index || given.features != needed - 1 || first_index == 1, file, " has the indices 0 to ",
            largest_index, ", more than the layout's ", needed - 1, " features");
    return {first_index, given.features.value_or(needed)};
  }
};

/// Some consecutive rows of a LIBSVM file, with the file's own indices.
template <Real Scalar>
struct LibsvmRows {
  std::vector<double> labels;
  std::vector<int> starts{0};  ///< Of each row's entries, and their end.
  std::vector<int> indices;
  std::vector<Scalar> values;
  LibsvmExtent extent;
};

inline double take_libsvm_label(LibsvmLine& line, bool whole) {
  const std::string_view word = line.word();
  if (word.find(':') != std::string_view::npos) line.refuse("the label is missing before ", excerpt(word));
  if (word.find_first_of(",;") != std::string_view::npos) {
    line.refuse("the label ", excerpt(word), " is not one number. Several labels for a row are not supported, and a ",
                "table is read by read_csv");
  }
  const double label = line.number_in<double>(word, "the label");
  if (whole && (label != std::trunc(label) || std::abs(label) > most_of<int>)) {
    line.refuse("the label ", excerpt(word), " is not an int. Read the labels as double or as strings");
  }
  return label + 0.0;  // -0 becomes 0.
}

template <Real Scalar>
LibsvmRows<Scalar> parse_libsvm_rows(const TextPiece& piece, const LibsvmLayout& layout, bool whole_labels) {
  LibsvmRows<Scalar> rows;
  LibsvmExtent& extent = rows.extent;
  for (std::string_view rest = piece.lines; !rest.empty();) {
    LibsvmLine line(piece, take_line(rest));
    if (line.at_end()) continue;
    rows.labels.push_back(take_libsvm_label(line, whole_labels));
    if (line.starts_with("qid:")) line.word();
    line.for_each_entry<Scalar>([&](int index, Scalar value) {
      extent.include(index);
      if (value != 0) {
        rows.indices.push_back(index);
        rows.values.push_back(value);
      }
    });
    check_sparse_size(std::ssize(rows.indices), "entries");
    rows.starts.push_back(static_cast<int>(rows.indices.size()));
    if (extent.least_index < layout.first_index.value_or(0)) {
      line.refuse("there is an index 0, but the layout starts at 1. Set `first_index` to 0 for all files of the set");
    }
    if (layout.features && extent.largest_index - layout.first_index.value_or(1) >= *layout.features) {
      line.refuse("index ", extent.largest_index, " lies beyond the layout's ", *layout.features,
                  " features. Read the training file with `features` large enough for all files of the set");
    }
  }
  extent.rows = std::ssize(rows.labels);
  extent.entries = std::ssize(rows.values);
  return rows;
}

/// Looks only at each row's first and last index, since indices increase. It leaves faults to `parse_libsvm_rows`.
template <class = void>
LibsvmExtent skim_libsvm_rows(const TextPiece& piece) {
  LibsvmExtent extent;
  for (std::string_view rest = piece.lines; !rest.empty();) {
    LibsvmLine line(piece, take_line(rest));
    if (line.at_end()) continue;
    ++extent.rows;
    line.word();
    if (line.starts_with("qid:")) line.word();
    const std::string_view entries = line.rest();
    const std::string_view to_last_index = entries.substr(0, entries.rfind(':'));
    for (const std::string_view spelling :
         {entries.substr(0, entries.find(':')), to_last_index.substr(to_last_index.find_last_of(" \t") + 1)}) {
      const int index = parse_number<int>(spelling).value_or(-1);
      if (index >= 0 && index <= LibsvmLine::largest_index) extent.include(index);
    }
    extent.entries += std::ranges::count(entries, ':');
  }
  return extent;
}

template <class = void>
LibsvmExtent skim_libsvm_file(TextReader text) {
  LibsvmExtent extent;
  LinePieces lines(std::move(text));
  for (auto pieces = lines.next(); !pieces.empty(); pieces = lines.next()) {
    parallel_reduce(
        std::ssize(pieces), [&](Index i) { return skim_libsvm_rows(pieces[i]); },
        [&](const LibsvmExtent& more) { extent.include(more); });
  }
  return extent;
}

}  // namespace detail
}  // namespace discern
