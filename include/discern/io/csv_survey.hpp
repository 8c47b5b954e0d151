#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/csv_layout.hpp>
#include <discern/io/csv_options.hpp>
#include <discern/io/csv_reader.hpp>
#include <discern/io/row_feed.hpp>
#include <discern/io/text_source.hpp>
#include <discern/io/word_tally.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace discern::detail {

/// Finds the categories of a CSV file, which must all be known before the first gets its position.
///
/// A pass counts every cell of the columns that have words at the top. If another column turns out to have one further
/// down, a second pass counts that column too.
template <Real Scalar>
class CsvSurvey {
 public:
  CsvSurvey(CsvLayout& layout, const CsvOptions& options)
      : layout_(layout),
        options_(options),
        listed_(layout.has_words.size()),
        skipped_(listed_),
        tallies_(listed_.size()) {
    for (const CsvColumn& column : options.categorical) {
      const auto feature = std::ranges::find(layout.chosen.features, layout.columns.find(column));
      require(feature != layout.chosen.features.end(), layout.columns.file, ": ",
              excerpt(layout.columns.name_of(layout.columns.find(column))),
              " is listed as `categorical`, but is not a feature");
      listed_[feature - layout.chosen.features.begin()] = true;
    }
    counted_ = listed_;
    for (std::size_t feature = 0; feature < counted_.size(); ++feature) {
      if (options.text != Text::refuse && layout.has_words[feature]) counted_[feature] = true;
    }
  }

  /// Whether the top of the file, or the options, already show a column of words.
  [[nodiscard]] bool expects_words() const { return std::ranges::count(counted_, true) > 0; }
  [[nodiscard]] bool found_words() const { return !std::ranges::all_of(tallies_, &WordTally::empty); }

  /// A pass, whose rows are right if it finds no words. It refers to this survey.
  RowFeed<Scalar> start_pass(TextSource& source) {
    const auto reader = std::make_shared<CsvReader<Scalar>>(source, layout_, options_, CsvWords{.surveyed = counted_});
    return {reader->head(), [this, reader] {
              const std::span<const ParsedRows<Scalar>> rows = reader->next();
              reader->for_each_finding([&](const CsvFinding& finding, const auto& line) { count(finding, line); });
              return rows;
            }};
  }

  void run_pass(TextSource& source) {
    for (const RowFeed<Scalar> feed = start_pass(source); !feed.next().empty();) {
    }
  }

  /// After one pass: each feature's categories, or none if there are no words. Skipped features leave the layout.
  std::vector<std::vector<std::string>> categories(TextSource& source) {
    if (!found_words()) return {};
    const std::vector<bool> counted_before = counted_;
    for (std::size_t feature = 0; feature < counted_.size(); ++feature) {
      if (!tallies_[feature].empty()) counted_[feature] = true;
    }
    if (counted_ != counted_before) {
      std::ranges::for_each(tallies_, &WordTally::restart);
      run_pass(source);
    }
    std::vector<std::vector<std::string>> lists;
    std::vector<Index> kept;
    for (Index feature = 0; feature < std::ssize(tallies_); ++feature) {
      check(feature);
      if (skipped_[feature]) continue;
      lists.push_back(tallies_[feature].sorted());
      kept.push_back(layout_.chosen.features[feature]);
    }
    require(!kept.empty(), layout_.columns.file, " has no feature but dates and free text");
    layout_.chosen.features = kept;
    if (std::ranges::all_of(lists, &std::vector<std::string>::empty)) lists.clear();
    return lists;
  }

 private:
  template <class Line>
  void count(const CsvFinding& finding, const Line& line) {
    const auto& [feature, cell] = finding;
    if (skipped_[feature]) return;
    const Index column = layout_.chosen.features[feature];
    if (options_.text == Text::refuse && !listed_[feature]) {
      refuse_cell(layout_, line(), column,
                  concat(excerpt(cell.text),
                         " is not a finite number. Correct it, or `ignore` the column, or list it as `categorical`"));
    }
    WordTally& tally = tallies_[feature];
    if (cell.kind == CsvCell::Kind::plain ? tally.add(cell.text, line) : tally.add(cell.word(), line)) return;
    check(feature);
    skipped_[feature] = may_skip(feature);
    if (skipped_[feature]) return;
    refuse_cell(layout_, line(), column,
                concat("the column has more than ", most_categories,
                       " different texts, or 16 MiB of them, which is too many for categories. If they are names or "
                       "notes, `ignore` it"));
  }

  [[nodiscard]] bool may_skip(Index feature) const {
    return options_.text == Text::categories_or_skip && !listed_[feature];
  }

  /// Refuses or skips a feature whose cells are no categories.
  void check(Index feature) {
    if (listed_[feature] || skipped_[feature]) return;
    const std::optional<WordProblem> problem = tallies_[feature].doubt();
    if (!problem) return;
    skipped_[feature] = problem->about_dates && may_skip(feature);
    if (!skipped_[feature]) refuse_cell(layout_, problem->line, layout_.chosen.features[feature], problem->text);
  }

  CsvLayout& layout_;
  const CsvOptions& options_;
  std::vector<bool> listed_;   ///< For each feature, whether the option `categorical` has it.
  std::vector<bool> counted_;  ///< Whether a pass counts its numbers too.
  std::vector<bool> skipped_;
  std::vector<WordTally> tallies_;
};

}  // namespace discern::detail
