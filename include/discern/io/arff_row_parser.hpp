// Turns the dense and sparse lines of an ARFF file into rows.
#pragma once

#include <algorithm>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/arff_header.hpp>
#include <discern/io/arff_line.hpp>
#include <discern/io/category_index.hpp>
#include <discern/io/column_roles.hpp>
#include <discern/io/line_pieces.hpp>
#include <discern/io/row_feed.hpp>
#include <discern/io/text.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern::detail {

template <Real Scalar>
class ArffRowParser {
 public:
  /// `categories` are the features', as in a Dataset.
  ArffRowParser(std::vector<ArffAttribute> attributes, const ChosenColumns& chosen,
                const std::vector<std::vector<std::string>>& categories, MissingRules missing)
      : missing_(missing), label_(chosen.label.value_or(none)), omitted_row_(chosen.features.size()) {
    for (ArffAttribute& attribute : attributes) {
      const CategoryIndex declared(attribute.values);
      columns_.push_back({.attribute = std::move(attribute), .declared = declared});
    }
    for (Index feature = 0; feature < std::ssize(chosen.features); ++feature) {
      Column& column = columns_[chosen.features[feature]];
      column.feature = feature;
      if (!categories.empty()) column.categories = CategoryIndex(categories[feature]);
      column.is_number = column.attribute.type == Type::numeric && column.categories.empty();
      for (const std::string& value : column.attribute.values) column.values.push_back(column.meaning_of(value));
      const std::optional<Scalar> omitted = column.meaning_of(column.omitted_value());
      omitted_row_[feature] = omitted.value_or(0);
      if (column.attribute.type == Type::string || !omitted) needed_.push_back(chosen.features[feature]);
    }
    if (label_ != none && columns_[label_].attribute.type > Type::nominal) needed_.push_back(label_);
    std::ranges::sort(needed_);
  }

  /// Replaces `rows` with those of the text, and returns how many values it spells out.
  Index parse(const TextPiece& piece, ParsedRows<Scalar>& rows) const {
    rows.clear();
    Index entries = 0;
    std::string label;
    for (std::string_view rest = piece.lines; !rest.empty();) {
      ArffLine line(piece, take_line(rest));
      if (line.at_end()) continue;
      Target target{rows.next_row(std::ssize(omitted_row_)), label};
      entries += line.take('{') ? take_sparse(line, target) : take_dense(line, target);
      const std::optional<double> weight = take_weight(line);
      if (!target.kept) {
        ++rows.unlabelled;
        continue;
      }
      if (label_ != none) rows.labels.append(label).push_back('\0');
      if (weight) {
        rows.weights.resize(rows.count, 1.0);
        rows.weights.push_back(*weight);
      }
      ++rows.count;
    }
    return entries;
  }

 private:
  using Type = ArffAttribute::Type;
  static constexpr Index none = -1;

  struct Column {
    ArffAttribute attribute;
    CategoryIndex declared;
    Index feature = none;
    bool is_number = false;                       ///< In the file and in the result.
    CategoryIndex categories{};                   ///< The result's, which may be a model's.
    std::vector<std::optional<Scalar>> values{};  ///< What each declared value is in the result.

    [[nodiscard]] std::optional<Scalar> meaning_of(std::string_view word) const {
      return categories.empty() ? parse_number<Scalar>(word) : static_cast<Scalar>(categories.position_of(word));
    }

    /// What a sparse row means by leaving this out.
    [[nodiscard]] std::string_view omitted_value() const {
      return attribute.values.empty() ? std::string_view("0") : attribute.values.front();
    }
  };

  /// The row that is being read.
  struct Target {
    Scalar* features;
    std::string& label;
    bool kept = true;
  };

  Index take_dense(ArffLine& line, Target& target) const {
    const Index width = std::ssize(columns_);
    for (Index column = 0; column < width; ++column) {
      if (!line.at_word()) {
        line.refuse("the row has ", column, " values, but there are ", width,
                    " attributes. Write ? for a missing value");
      }
      take_value(line, column, target);
    }
    if (line.at_word()) {
      line.refuse("the row has more values than the ", width,
                  " attributes. A value with a space or a comma goes in quotes");
    }
    return width;
  }

  Index take_sparse(ArffLine& line, Target& target) const {
    std::ranges::copy(omitted_row_, target.features);
    if (label_ != none) target.label = columns_[label_].omitted_value();
    Index entries = 0;
    auto needed = needed_.begin();
    for (Index previous = -1; line.at_word(); ++entries) {
      const std::string_view spelling = line.word("an index").text;
      const Index column = parse_number<Index>(spelling).value_or(-1);
      if (column < 0 || column >= std::ssize(columns_)) {
        line.refuse("the index ", excerpt(spelling), " is not a whole number from 0 to ", columns_.size() - 1);
      }
      if (column <= previous) line.refuse("index ", column, " follows index ", previous, ", but indices must increase");
      take_value(line, column, target);
      if (needed != needed_.end() && *needed == column) ++needed;
      previous = column;
    }
    if (!line.take('}')) line.refuse("the sparse row does not end in '}'");
    if (needed != needed_.end())
      refuse(line, *needed, "the sparse row leaves it out, but it has no value that stands for 0");
    return entries;
  }

  static std::optional<double> take_weight(ArffLine& line) {
    std::optional<double> weight;
    if (line.take('{')) {
      weight = parse_number<double>(line.word("the weight").text);
      if (!weight || *weight < 0 || !line.take('}'))
        line.refuse("the weight must be one number that is not negative, as in {2}");
    }
    if (!line.at_end()) line.refuse(excerpt(line.rest()), " follows the end of the row");
    return weight;
  }

  void take_value(ArffLine& line, Index index, Target& target) const {
    const Column& column = columns_[index];
    if (column.is_number && line.take_if_number(target.features[column.feature])) return;
    const ArffWord word = line.word("a value");
    if (index == label_) {
      take_label(line, word, target);
    } else if (column.feature != none) {
      target.features[column.feature] = value_of(line, word, index);
    }
  }

  void take_label(const ArffLine& line, const ArffWord& word, Target& target) const {
    const Type type = columns_[label_].attribute.type;
    if (word.is_missing()) {
      if (!missing_.allow_label()) refuse(line, label_, MissingRules::label_problem);
      target.kept = missing_.keep_unlabelled();
      target.label.clear();
    } else if (type == Type::numeric) {
      const std::optional<double> number = parse_number<double>(word.text);
      if (!number) refuse(line, label_, concat(excerpt(word.text), " is not a finite number"));
      target.label = spelling_of_label(*number);
    } else {
      if (type == Type::nominal) declared_position(line, word, label_);
      target.label = word.text;
    }
  }

  [[nodiscard]] Scalar value_of(const ArffLine& line, const ArffWord& word, Index index) const {
    if (word.is_missing()) {
      if (!missing_.allow_feature()) refuse(line, index, missing_.feature_problem());
      return missing_value<Scalar>;
    }
    const Column& column = columns_[index];
    const std::optional<Scalar> value =
        column.values.empty() ? column.meaning_of(word.text) : column.values[declared_position(line, word, index)];
    if (!value) {
      refuse(line, index,
             concat(excerpt(word.text), " is not a finite number that fits a ",
                    std::same_as<Scalar, float> ? "float" : "double"));
    }
    return *value;
  }

  Index declared_position(const ArffLine& line, const ArffWord& word, Index index) const {
    const Column& column = columns_[index];
    const std::optional<Index> position = column.declared.find(word.text);
    if (!position)
      refuse(line, index,
             concat(excerpt(word.text), " is not among the values that line ", column.attribute.line, " declares"));
    return *position;
  }

  [[noreturn]] void refuse(const ArffLine& line, Index column, std::string_view problem) const {
    line.refuse("attribute ", column + 1, " (", excerpt(columns_[column].attribute.name), "): ", problem);
  }

  std::vector<Column> columns_;
  MissingRules missing_;
  Index label_;
  std::vector<Scalar> omitted_row_;  ///< What the sparse row {} stands for.
  std::vector<Index> needed_;        ///< The attributes that a sparse row cannot leave out, in order.
};

}  // namespace discern::detail
