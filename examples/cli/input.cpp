#include "input.hpp"

#include <algorithm>
#include <discern/io/data_file.hpp>
#include <filesystem>
#include <utility>

namespace tool {
namespace {

discern::CsvOptions options_of(const Source& source, LabelUse labels) {
  discern::CsvOptions options = source.csv;
  if (source.label || labels == LabelUse::ignored) options.label = source.label;
  return options;
}

discern::CsvOptions lenient(discern::CsvOptions options) {
  options.missing = discern::Missing::nan;
  options.text = discern::Text::categories_or_skip;
  return options;
}

/// The format does not say where its indices start, and a shift by one would feed each value to another feature.
void check_first_index(const std::string& file, const discern::detail::LibsvmExtent& extent,
                       const discern::Columns& columns) {
  const bool starts_lower = extent.least_index < columns.first_index;
  const bool lies_one_higher = extent.rows >= 10 && extent.least_index > columns.first_index &&
                               extent.largest_index == std::ssize(columns.feature_names);
  require(!starts_lower && !lies_one_higher, file, " counts its features from ", extent.least_index,
          ", but the training file counted from ", columns.first_index, ". Save both in the same way");
}

}  // namespace

Contents read_contents(const Source& source, LabelUse labels) {
  discern::DataFile file(source.file);
  const bool by_index = file.format() == discern::Format::libsvm;
  auto data = std::move(file).read(lenient(options_of(source, labels)));
  discern::Columns columns = discern::columns_of(data);
  data.feature_names = columns.feature_names;
  return {std::move(data), std::move(columns), by_index};
}

Batches stream_contents(const Source& source) {
  require(!std::filesystem::is_other(source.file), source.file,
          " is a pipe, but --stream reads its input several times. Save it as a file");
  return discern::DataFile(source.file).stream(lenient(options_of(source, LabelUse::needed)));
}

Batches stream_like(const Source& source, const discern::Columns& columns, LabelUse labels) {
  discern::CsvOptions options = options_of(source, labels);
  options.like = columns;
  discern::DataFile file(source.file);
  const bool has_own_width = file.format() == discern::Format::libsvm && std::filesystem::is_regular_file(source.file);
  Batches batches = std::move(file).stream(options);  // It checks that the file suits the options and the model.
  if (!has_own_width) return batches;

  constexpr Index most_features = Index{1} << 21;
  const auto extent = discern::detail::skim_libsvm_file(discern::detail::TextReader(source.file));
  check_first_index(source.file, extent, columns);
  const Index largest = extent.largest_index;
  require(largest <= most_features, source.file, " has the index ", largest, ", but the tool takes up to ",
          most_features);
  const Index features = std::max(largest + 1 - columns.first_index, std::ssize(columns.feature_names));
  return discern::stream_libsvm(source.file, {.first_index = columns.first_index, .features = features});
}

}  // namespace tool
