#pragma once

#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/arff.hpp>
#include <discern/io/csv.hpp>
#include <discern/io/libsvm_data.hpp>
#include <discern/io/text_source.hpp>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace discern {

enum class Format { csv, libsvm, arff };

namespace detail {

/// Whether the first line that is not a comment starts with one of ARFF's keywords.
inline bool starts_as_arff(std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = trim(take_line(lines));
    if (line.empty() || line.starts_with('%')) continue;
    const std::string keyword = lower_case(line.substr(0, line.find_first_of(" \t")));
    return keyword == "@relation" || keyword == "@attribute";
  }
  return false;
}

/// Whether the first line with two words has a number and then `index:`, as no table of numbers does.
inline bool starts_as_libsvm(std::string_view lines) {
  const TextPiece top{.file = {}, .lines = lines};
  while (!lines.empty()) {
    LibsvmLine line(top, take_line(lines));
    const std::string_view label = line.word();
    if (!label.empty() && !parse_number<double>(label)) return false;
    if (line.at_end()) continue;
    const std::string_view entry = line.word();
    const std::string_view index = entry.substr(0, entry.find(':'));
    return index != entry && (index == "qid" || parse_number<Index>(index));
  }
  return false;
}

}  // namespace detail

/// A file or a pipe in any of the three formats, which it tells from the content. Open one for each reading:
///
///     const auto data = DataFile(path).read({.missing = Missing::nan});
///
/// An option that the format has no use for is an Error.
class DataFile {
 public:
  explicit DataFile(const std::filesystem::path& path) : source_(path) {
    const std::string_view top = source_.top();
    format_ = detail::starts_as_arff(top) ? Format::arff : detail::starts_as_libsvm(top) ? Format::libsvm : Format::csv;
  }

  [[nodiscard]] Format format() const { return format_; }

  /// The result's `layout` is set only for a LIBSVM file.
  template <Real Scalar = double>
  [[nodiscard]] WithLibsvmLayout<Dataset<Scalar>> read(const CsvOptions& options = {}) && {
    if (format_ == Format::csv) return {detail::read_csv_from<Scalar>(std::move(source_), options), {}};
    check(options);
    if (format_ == Format::arff) return {detail::read_arff_from<Scalar>(std::move(source_), for_arff(options)), {}};
    return detail::read_libsvm_from<Scalar, std::string>(std::move(source_), {.like = options.like});
  }

  template <Real Scalar = double>
  [[nodiscard]] DataStream<Scalar> stream(const CsvOptions& options = {}) && {
    if (format_ == Format::csv) return detail::stream_csv_from<Scalar>(std::move(source_), options);
    check(options);
    if (format_ == Format::arff) return detail::stream_arff_from<Scalar>(std::move(source_), for_arff(options));
    return detail::stream_libsvm_from<Scalar, std::string>(std::move(source_),
                                                           {.like = options.like, .batch_rows = options.batch_rows});
  }

 private:
  static ArffOptions for_arff(const CsvOptions& options) {
    return {options.label, options.ignore, options.missing, options.text, options.like, options.batch_rows};
  }

  void check(const CsvOptions& options) const {
    const bool is_arff = format_ == Format::arff;
    detail::require(!options.header && !options.separator && !options.decimal && options.categorical.empty(),
                    source_.name(), is_arff ? " is an ARFF" : " is a LIBSVM",
                    " file, so `header`, `separator`, `decimal` and `categorical` do not apply");
    const bool chooses_label = options.label && *options.label != CsvColumn(Index{-1});
    detail::require(is_arff || (!chooses_label && options.ignore.empty()), source_.name(),
                    " is a LIBSVM file, so `label` and `ignore` do not apply");
  }

  detail::TextSource source_;
  Format format_ = Format::csv;
};

/// Tells a file's format from its first lines. That would use up the start of a pipe, for which there is `DataFile`.
[[nodiscard]] inline Format format_of(const std::filesystem::path& path) { return DataFile(path).format(); }

}  // namespace discern
