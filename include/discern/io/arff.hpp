#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/core/parallel.hpp>
#include <discern/io/arff_header.hpp>
#include <discern/io/arff_row_parser.hpp>
#include <discern/io/column_roles.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/data_stream.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/line_pieces.hpp>
#include <discern/io/row_feed.hpp>
#include <discern/io/text_source.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

struct ArffOptions {
  std::optional<CsvColumn> label = Index{-1};  ///< The attribute of labels, by name or position, or `no_label`.
  std::vector<CsvColumn> ignore{};             ///< Attributes to leave out, such as strings and dates.
  Missing missing = Missing::refuse;           ///< What becomes of a `?`.
  Text text = Text::refuse;                    ///< What becomes of a nominal feature.
  std::optional<Columns> like{};               ///< Reads the file for a model that was trained on these columns.
  Index batch_rows = 0;                        ///< Of a stream. With 0, a batch takes a few megabytes.
};

namespace detail {

/// Why an attribute cannot be a feature, or nothing.
inline std::string_view objection_to_feature(ArffAttribute::Type type, const ArffOptions& options) {
  using enum ArffAttribute::Type;
  if (type == relational) return "is relational, but a sample is one row of numbers. `ignore` it";
  if (type == date) return "is a date. Turn it into numbers, or `ignore` it";
  if (options.like) return "";
  if (type == string) return "is free text. Declare its values in braces, make it the `label`, or `ignore` it";
  if (type == nominal && options.text == Text::refuse) {
    return "is nominal. Set `text` to Text::categories, make it the `label`, or `ignore` it";
  }
  return "";
}

/// One pass over a file or a pipe.
template <Real T>
class ArffReader {
 public:
  using Scalar = T;

  ArffReader(TextReader text, const ArffOptions& options)
      : lines_(std::move(text)), for_model_(options.like.has_value()) {
    std::vector<ArffAttribute> attributes = read_arff_header(lines_);
    FileColumns columns{lines_.name(), {}};
    for (const ArffAttribute& attribute : attributes) columns.names.push_back(attribute.name);
    ChosenColumns chosen = choose_columns(columns, options);
    if (options.text == Text::categories_or_skip && !for_model_) {
      using enum ArffAttribute::Type;
      std::erase_if(chosen.features,
                    [&](Index i) { return attributes[i].type == string || attributes[i].type == date; });
      require(!chosen.features.empty(), columns.file, " has no feature but dates and free text");
    }
    head_ = head_of<Scalar>(columns, chosen, options.like);

    if (chosen.label && attributes[*chosen.label].type == ArffAttribute::Type::relational) {
      refuse(attributes[*chosen.label], "is relational, so it cannot be the `label`");
    }
    for (Index feature = 0; feature < head_.X.cols(); ++feature) {
      const ArffAttribute& attribute = attributes[chosen.features[feature]];
      if (const std::string_view objection = objection_to_feature(attribute.type, options); !objection.empty()) {
        refuse(attribute, objection);
      }
      if (for_model_ || attribute.values.empty()) continue;
      head_.categories.resize(head_.X.cols());
      head_.categories[feature] = attribute.values;
    }
    parser_.emplace(std::move(attributes), chosen, head_.categories, MissingRules(options.missing, options.like));
  }

  [[nodiscard]] const Dataset<Scalar>& head() const { return head_; }

  /// As a RowFeed gives them.
  std::span<const ParsedRows<Scalar>> next() {
    const std::vector<TextPiece> pieces = lines_.next(head_.X.cols());
    rows_.resize(std::max(rows_.size(), pieces.size()));
    parallel_reduce(
        std::ssize(pieces), [&](Index i) { return parser_->parse(pieces[i], rows_[i]); },
        [&](Index entries) { entries_ += entries; });
    const std::span<const ParsedRows<Scalar>> rows(rows_.data(), pieces.size());
    for (const ParsedRows<Scalar>& piece : rows) row_count_ += piece.count;
    require(row_count_ > 0 || !pieces.empty(), lines_.name(),
            entries_ > 0 ? " has no row with a label" : " has no rows");
    if (!for_model_) {
      check_density(lines_.name(), row_count_, head_.X.cols(), entries_,
                    "Save it in LIBSVM's format, for read_libsvm_sparse");
    }
    return rows;
  }

 private:
  [[noreturn]] void refuse(const ArffAttribute& attribute, std::string_view problem) const {
    fail(lines_.name(), ", line ", attribute.line, ": the attribute ", excerpt(attribute.name), " ", problem);
  }

  LinePieces lines_;
  bool for_model_;
  Dataset<Scalar> head_;
  std::optional<ArffRowParser<Scalar>> parser_;
  Index row_count_ = 0;
  Index entries_ = 0;
  std::vector<ParsedRows<Scalar>> rows_;
};

template <Real Scalar>
RowFeed<Scalar> arff_feed(TextSource& source, const ArffOptions& options) {
  return feed_from(std::make_shared<ArffReader<Scalar>>(source.start_pass(), options));
}

template <Real Scalar>
Dataset<Scalar> read_arff_from(TextSource source, const ArffOptions& options) {
  return read_all(arff_feed<Scalar>(source, options));
}

template <Real Scalar>
DataStream<Scalar> stream_arff_from(TextSource source, const ArffOptions& options) {
  return {std::move(source), [options](TextSource& text) { return arff_feed<Scalar>(text, options); },
          options.batch_rows};
}

}  // namespace detail

/// Reads a file in Weka's format, or a pipe. docs/arff.md lists the accepted forms.
///
/// A missing value or a nominal feature is an Error that names its line, unless the options allow it.
template <Real Scalar = double>
[[nodiscard]] Dataset<Scalar> read_arff(const std::filesystem::path& path, const ArffOptions& options = {}) {
  return detail::read_arff_from<Scalar>(detail::TextSource(path), options);
}

/// The same rows in batches.
template <Real Scalar = double>
[[nodiscard]] DataStream<Scalar> stream_arff(const std::filesystem::path& path, const ArffOptions& options = {}) {
  return detail::stream_arff_from<Scalar>(detail::TextSource(path), options);
}

}  // namespace discern
