#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/io/csv_layout.hpp>
#include <discern/io/csv_reader.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

template <Real Scalar>
Dataset<Scalar> read_all(CsvReader<Scalar>& reader) {
  Dataset<Scalar> data{.feature_names = reader.names_of(CsvLayout::Role::feature)};
  const Index features = std::ssize(data.feature_names);
  std::vector<std::pair<Index, std::string>> labels;  // each piece's first row, and its packed labels
  Index rows = 0;
  for (auto pieces = reader.next(); !pieces.empty(); pieces = reader.next()) {
    const std::size_t first = labels.size();
    for (const CsvRows<Scalar>& piece : pieces) {
      labels.emplace_back(rows, piece.labels);
      rows += piece.count;
    }
    // A row-major matrix grows by realloc, which moves pages instead of copying them and leaves spare rows untouched.
    if (rows > data.X.rows()) data.X.conservativeResize(rows + rows / 2, features);
    parallel_for(std::ssize(pieces), [&](Index i) {
      std::ranges::copy(pieces[i].values, data.X.data() + labels[first + i].first * features);
    });
  }
  data.X.conservativeResize(rows, features);

  const std::vector<std::string> label_names = reader.names_of(CsvLayout::Role::label);
  if (label_names.empty()) return data;
  data.label_name = label_names.front();
  data.y.resize(rows);
  parallel_for(std::ssize(labels), [&](Index i) {
    Index row = labels[i].first;
    for (std::string_view packed = labels[i].second; !packed.empty(); ++row) {
      data.y[row] = packed.substr(0, packed.find('\0'));
      packed.remove_prefix(data.y[row].size() + 1);
    }
  });
  return data;
}

/// Whether the first row may be a header of numbers, such as years, wavelengths or the positions 0, 1, 2: it counts the
/// columns, or it has a class to itself where the others share a few.
template <Real Scalar>
bool first_row_may_be_header(const Dataset<Scalar>& data) {
  constexpr Index enough_rows = 10;
  if (data.X.rows() < enough_rows) return false;
  bool counts_columns = data.X.cols() >= 3;
  for (Index column = 0; column < data.X.cols(); ++column) {
    counts_columns = counts_columns && data.X(0, column) == static_cast<Scalar>(column);
  }
  if (counts_columns) return true;
  if (data.y.empty()) return false;
  if (std::find(data.y.begin() + 1, data.y.end(), data.y.front()) != data.y.end()) return false;
  return 2 * std::unordered_set<std::string_view>(data.y.begin(), data.y.end()).size() <= data.y.size();
}

template <Real Scalar>
Dataset<Scalar> read_csv_text(TextReader text, const CsvOptions& options) {
  const std::string name = text.name();
  CsvReader<Scalar> reader(std::move(text), options);
  Dataset<Scalar> data = read_all(reader);
  const CsvLayout& layout = reader.layout();
  require(data.X.rows() > 0, name, " has a header at line ", layout.first_line, ", but no rows");
  if (layout.header_guessed_absent && first_row_may_be_header(data)) {
    fail(name, ", line ", layout.first_line,
         ": this could be a sample, or a header whose names are numbers. Set the `header` option");
  }
  return data;
}

}  // namespace detail

/// Reads a table of numbers, with one column of labels or `no_label`, from a file or a pipe. docs/csv.md lists the
/// accepted forms.
///
/// A missing cell, a text feature or an ambiguous number is an Error that names the file, the line and the column.
template <Real Scalar = double>
[[nodiscard]] Dataset<Scalar> read_csv(const std::filesystem::path& path, const CsvOptions& options = {}) {
  return detail::read_csv_text<Scalar>(detail::TextReader(path), options);
}

}  // namespace discern
