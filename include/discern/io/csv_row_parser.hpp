// Turns the records of a CSV file into rows.
#pragma once

#include <concepts>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/category_index.hpp>
#include <discern/io/column_roles.hpp>
#include <discern/io/csv_amounts.hpp>
#include <discern/io/csv_cells.hpp>
#include <discern/io/csv_layout.hpp>
#include <discern/io/csv_options.hpp>
#include <discern/io/row_feed.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace discern::detail {

/// What is wrong at a place in the text. The reader, which knows the lines, makes an Error of it.
struct CsvFault {
  const char* place;
  Index column;
  std::string problem;
};

/// What the parser knows of the words in a file's features.
struct CsvWords {
  std::vector<std::vector<std::string>> categories{};  ///< As in a Dataset.
  /// Given in a survey, which collects words instead of coding or refusing them. For each feature, whether it collects
  /// the numbers too.
  std::vector<bool> surveyed{};
};

/// A cell that a survey has collected.
struct CsvFinding {
  Index feature;
  CsvCell cell;
};

template <Real Scalar>
class CsvRowParser {
 public:
  CsvRowParser(const CsvLayout& layout, const CsvOptions& options, const CsvWords& words)
      : columns_(layout.columns.size()),
        styles_(layout.styles),
        missing_(options.missing, options.like),
        features_(std::ssize(layout.chosen.features)),
        first_line_(layout.first_line),
        separator_(layout.separator),
        decimal_(layout.decimal),
        reads_amounts_(layout.reads_amounts),
        surveying_(!words.surveyed.empty()),
        for_model_(options.like.has_value()),
        text_(options.text) {
    for (const Index column : layout.margins) columns_[column].role = Role::margin;
    if (layout.chosen.label) columns_[*layout.chosen.label].role = Role::label;
    for (Index feature = 0; feature < features_; ++feature) {
      const bool coded = !words.categories.empty() && !words.categories[feature].empty();
      const bool collected = surveying_ && words.surveyed[feature];
      const Index column = layout.chosen.features[feature];
      const Role numeric = styles_[column].symbol.empty() ? Role::number : Role::amount;
      columns_[column] = {coded || collected ? Role::category : numeric, feature};
    }
    for (const std::vector<std::string>& list : words.categories) categories_.emplace_back(list);
  }

  /// Replaces `rows` and `findings` with those of the text, and returns the number of its lines. Throws a CsvFault.
  std::size_t parse(std::string_view text, ParsedRows<Scalar>& rows, std::vector<CsvFinding>& findings) const {
    rows.clear();
    findings.clear();
    CsvCursor cursor(text, separator_);
    while (!cursor.at_end()) {
      if (!cursor.skip_blank_record()) parse_row(cursor, rows, findings);
    }
    return cursor.lines_passed();
  }

 private:
  enum class Role { ignored, margin, label, number, amount, category };
  struct Column {
    Role role = Role::ignored;
    Index feature = 0;
  };

  void parse_row(CsvCursor& cursor, ParsedRows<Scalar>& rows, std::vector<CsvFinding>& findings) const {
    Scalar* const row = rows.next_row(features_);
    const Index width = std::ssize(columns_);
    // An unquoted cell cannot hold a decimal mark that is also the separator.
    const bool has_plain_numbers = decimal_ != separator_;
    bool kept = true;
    Index column = 0;
    do {
      const auto [role, feature] = column < width ? columns_[column] : Column{Role::margin};
      if (role != Role::number || !has_plain_numbers || !cursor.next_if_number(row[feature], decimal_)) {
        const CsvCell cell = cursor.next();
        check_cell(cell, role, column);
        if (role == Role::label) {
          kept = take_label(cell, column, rows.labels);
        } else if (role != Role::ignored && role != Role::margin) {
          row[feature] = value_of(cell, column, findings);
        }
      }
      ++column;
    } while (!cursor.record_ended());
    if (column < width) {
      throw CsvFault{cursor.last_character(), column,
                     concat("the row ends here, but line ", first_line_, " has ", width, " columns")};
    }
    ++(kept ? rows.count : rows.unlabelled);
  }

  [[noreturn]] static void refuse(const CsvCell& cell, Index column, std::string_view problem) {
    throw CsvFault{cell.text.data(), column, std::string(problem)};
  }

  void check_cell(const CsvCell& cell, Role role, Index column) const {
    if (cell.kind == CsvCell::Kind::unclosed_quote) refuse(cell, column, "the quote that opens here is never closed");
    if (cell.kind == CsvCell::Kind::text_after_quote) {
      refuse(cell, column, "text follows the closing quote. Within quotes, write a quote twice");
    }
    if (role == Role::margin && !cell.text.empty()) {
      refuse(cell, column, concat(excerpt(cell.text), " stands in a column that line ", first_line_, " does not have"));
    }
  }

  /// Returns whether the row is kept.
  bool take_label(const CsvCell& cell, Index column, std::string& labels) const {
    if (!cell.is_missing()) {
      cell.append_to(labels);
    } else if (!missing_.allow_label()) {
      refuse(cell, column,
             concat(MissingRules::label_problem,
                    cell.text.empty() ? "" : concat(". If ", excerpt(cell.text), " is a class, put it in quotes")));
    } else if (!missing_.keep_unlabelled()) {
      return false;
    }
    labels += '\0';
    return true;
  }

  Scalar value_of(const CsvCell& cell, Index column, std::vector<CsvFinding>& findings) const {
    const auto [role, feature] = columns_[column];
    // Among numbers, a mark means "no value" even in quotes.
    if (cell.is_missing() || (role != Role::category && is_missing_mark(cell.text))) {
      if (!missing_.allow_feature()) refuse(cell, column, missing_.feature_problem());
      return missing_value<Scalar>;
    }
    if (role != Role::category) {
      if (const std::optional<Scalar> number = number_in(cell, column)) return *number;
      if (!surveying_) refuse(cell, column, concat(excerpt(cell.text), " is not a finite number. ", way_out_of_text()));
    }
    if (surveying_) {
      findings.push_back({feature, cell});
      return 0;
    }
    const CategoryIndex& index = categories_[feature];
    return static_cast<Scalar>(cell.kind == CsvCell::Kind::plain ? index.position_of(cell.text)
                                                                 : index.position_of(cell.word()));
  }

  /// Nothing for a word. It refuses a number that it cannot be sure of.
  [[nodiscard]] std::optional<Scalar> number_in(const CsvCell& cell, Index column) const {
    const auto [text, symbol] = reads_amounts_ ? amount_in(cell.text) : Amount{std::string(cell.text)};
    const NumberStyle& style = styles_[column];
    const std::optional<Scalar> value = parse_cell_number<Scalar>(text, decimal_);
    if (value && symbol != style.symbol) {
      refuse(cell, column,
             concat(excerpt(cell.text), " differs in its unit from the column's first number, which has ",
                    style.symbol.empty() ? "none" : excerpt(style.symbol), ". Write them all alike"));
    }
    const char other = other_decimal_mark(decimal_);
    const bool fits_other = text.find(other) != std::string::npos && parse_cell_number<Scalar>(text, other).has_value();
    if (value && (!fits_other || style.groups_thousands)) return value;

    const std::string shown = excerpt(cell.text);
    if (value) {
      refuse(cell, column,
             concat("in ", shown, ", '", other, "' could mark decimals or thousands. Set the `decimal` option"));
    }
    if (fits_other) {
      refuse(cell, column,
             concat(shown, " has the decimal mark '", other, "', but the file's is taken to be '", decimal_,
                    "'. Use one mark throughout, and set the `decimal` option"));
    }
    if (parse_cell_number<double>(text, decimal_, TooLarge::infinity)) {
      refuse(cell, column, concat(shown, " is too large for a ", std::same_as<Scalar, float> ? "float" : "double"));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string_view way_out_of_text() const {
    if (for_model_) return "The model was trained on numbers in this column";
    if (text_ != Text::refuse) return "Correct it. If it is a category, read the rows from a file, not from a pipe";
    return "Correct it, make this column the `label`, `ignore` it, or set `text` to Text::categories";
  }

  std::vector<Column> columns_;
  std::vector<NumberStyle> styles_;        ///< By column.
  std::vector<CategoryIndex> categories_;  ///< By feature.
  MissingRules missing_;
  Index features_;
  std::size_t first_line_;
  char separator_;
  char decimal_;
  bool reads_amounts_;
  bool surveying_;
  bool for_model_;
  Text text_;
};

}  // namespace discern::detail
