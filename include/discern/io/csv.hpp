#pragma once

#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/csv_layout.hpp>
#include <discern/io/csv_options.hpp>
#include <discern/io/csv_reader.hpp>
#include <discern/io/csv_survey.hpp>
#include <discern/io/data_stream.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/row_feed.hpp>
#include <discern/io/text_source.hpp>
#include <filesystem>
#include <memory>
#include <utility>

namespace discern {
namespace detail {

inline bool must_find_categories(const CsvOptions& options) {
  return !options.like && (options.text != Text::refuse || !options.categorical.empty());
}

inline CsvWords words_given_in(const CsvOptions& options) {
  return options.like ? CsvWords{.categories = options.like->categories} : CsvWords{};
}

template <Real Scalar>
Dataset<Scalar> read_csv_from(TextSource source, const CsvOptions& options) {
  CsvLayout layout = find_csv_layout(source.top(), options, source.name());
  CsvWords words = words_given_in(options);
  if (must_find_categories(options)) {
    source.make_repeatable();
    CsvSurvey<Scalar> survey(layout, options);
    if (survey.expects_words()) {
      survey.run_pass(source);
    } else if (Dataset<Scalar> data = read_all(survey.start_pass(source)); !survey.found_words()) {
      return data;
    }
    words.categories = survey.categories(source);
  }
  return read_all(feed_from(std::make_shared<CsvReader<Scalar>>(source, layout, options, words)));
}

template <Real Scalar>
DataStream<Scalar> stream_csv_from(TextSource source, const CsvOptions& options) {
  CsvLayout layout = find_csv_layout(source.top(), options, source.name());
  CsvWords words = words_given_in(options);
  if (must_find_categories(options)) {
    CsvSurvey<Scalar> survey(layout, options);
    if (source.can_repeat()) {
      survey.run_pass(source);
      words.categories = survey.categories(source);
    }
    require(source.can_repeat() || !survey.expects_words(), source.name(),
            " is a pipe, which can be read only once, but finding its categories takes a pass of its own. Save it as a "
            "file, or set `like`");
  }
  const auto start = [layout, options, words](TextSource& text) {
    return feed_from(std::make_shared<CsvReader<Scalar>>(text, layout, options, words));
  };
  return {std::move(source), start, options.batch_rows};
}

}  // namespace detail

/// Reads a table, with one column of labels or `no_label`, from a file or a pipe. docs/csv.md lists the accepted forms.
///
/// An ambiguous number is an Error that names the file, the line and the column. So is a missing cell or a text
/// feature, unless the options allow it.
template <Real Scalar = double>
[[nodiscard]] Dataset<Scalar> read_csv(const std::filesystem::path& path, const CsvOptions& options = {}) {
  return detail::read_csv_from<Scalar>(detail::TextSource(path), options);
}

/// The same rows in batches. If it has categories to find, it reads the whole file before it returns.
template <Real Scalar = double>
[[nodiscard]] DataStream<Scalar> stream_csv(const std::filesystem::path& path, const CsvOptions& options = {}) {
  return detail::stream_csv_from<Scalar>(detail::TextSource(path), options);
}

}  // namespace discern
