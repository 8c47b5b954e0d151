// Decides what each column of a table is for: from the options, or from the columns that a model was trained on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <discern/io/category_index.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/dataset.hpp>
#include <discern/io/text.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace discern {

/// A column, by its name or by its position. The first position is 0, and -1 is the last.
using CsvColumn = std::variant<Index, std::string>;

/// The `label` of a file that has none, such as one of queries or of rows to cluster.
inline constexpr std::nullopt_t no_label = std::nullopt;

namespace detail {

/// The columns that a file has.
struct FileColumns {
  std::string file;
  std::vector<std::string> names;  ///< Empty strings where the file gives none.

  [[nodiscard]] Index size() const { return std::ssize(names); }

  template <class = void>
  [[nodiscard]] bool has(const std::string& name) const {
    return std::ranges::count(names, name) > 0;
  }

  /// A column without a name is called by its place in the file, as "column 1".
  [[nodiscard]] std::string name_of(Index column) const {
    return names[column].empty() ? concat("column ", column + 1) : names[column];
  }

  [[nodiscard]] std::string listed() const {
    constexpr Index most_shown = 20;
    std::string list;
    for (Index i = 0; i < std::min(size(), most_shown); ++i) list += concat(i == 0 ? "" : ", ", excerpt(names[i]));
    return size() > most_shown ? list + " and more" : list;
  }

  template <class = void>
  [[nodiscard]] Index find(const CsvColumn& column) const {
    if (const Index* position = std::get_if<Index>(&column)) {
      require(*position >= -size() && *position < size(), file, " has only ", size(),
              " columns, so there is no column ",
              *position < 0 ? concat(*position, " from the end") : concat(static_cast<std::size_t>(*position) + 1));
      return (*position + size()) % size();
    }
    const auto& name = std::get<std::string>(column);
    const auto matches = std::ranges::count(names, name);
    require(matches <= 1, file, " has ", matches, " columns named ", excerpt(name), ": give the column's position");
    if (matches == 0) fail(file, " has no column named ", excerpt(name), ": it has ", listed());
    return std::ranges::find(names, name) - names.begin();
  }
};

/// The columns of a file that are read.
struct ChosenColumns {
  std::vector<Index> features{};  ///< In the order of the result's.
  std::optional<Index> label{};
};

/// The columns that are neither ignored nor the label.
template <class = void>
std::vector<Index> remaining_columns(const FileColumns& columns, const std::vector<CsvColumn>& ignore,
                                     std::optional<Index> label) {
  std::vector<Index> remaining(columns.size());
  std::iota(remaining.begin(), remaining.end(), 0);
  for (const CsvColumn& column : ignore) remaining[columns.find(column)] = -1;
  if (label) remaining[*label] = -1;
  std::erase(remaining, -1);
  return remaining;
}

/// Whether the training file named the features. If not, a reader has called them "column 3" or "feature 3".
template <class = void>
bool has_real_names(const Columns& like) {
  return std::ranges::any_of(like.feature_names, [](std::string_view name) {
    const bool stock = name.starts_with("column ") || name.starts_with("feature ");
    return !stock || !parse_number<Index>(name.substr(name.find(' ') + 1));
  });
}

/// Finds a model's features and label among some of a file's columns. Equal names are paired in order.
template <class = void>
ChosenColumns match_names(const FileColumns& columns, const std::vector<Index>& candidates, const Columns& like) {
  WordMap<std::vector<Index>> places;
  for (const Index column : candidates) places[columns.name_of(column)].push_back(column);
  for (auto& [name, left] : places) std::ranges::reverse(left);  // They are taken from the back.
  ChosenColumns chosen;
  for (const std::string& name : like.feature_names) {
    std::vector<Index>& left = places[name];
    if (left.empty()) {
      fail(columns.file, " lacks the column ", excerpt(name), ", which the model needs. It has ", columns.listed());
    }
    chosen.features.push_back(left.back());
    left.pop_back();
  }
  if (std::vector<Index>& left = places[like.label_name]; !left.empty()) {
    chosen.label = left.back();
    left.pop_back();
  }
  for (const std::string& name : like.feature_names) {
    require(places[name].empty(), columns.file, " has several columns named ", excerpt(name),
            ": `ignore` all but the one that the model needs");
  }
  return chosen;
}

/// Where a model's features and label stood in its training file, and how wide that was.
template <class = void>
std::pair<ChosenColumns, Index> training_places(const Columns& like) {
  FileColumns training{"the model's training file", like.file_columns};
  if (!training.names.empty())
    return {match_names(training, remaining_columns(training, {}, {}), like), training.size()};
  const Index features = std::ssize(like.feature_names);
  ChosenColumns places{std::vector<Index>(features), features};
  std::iota(places.features.begin(), places.features.end(), 0);
  return {places, features + 1};
}

/// Finds a model's columns by their number and order. A file may have all the columns of the training file or only the
/// ones that were used, and either with or without the label.
template <class = void>
ChosenColumns match_positions(const FileColumns& columns, const std::vector<Index>& candidates, const Columns& like) {
  const auto [trained, width] = training_places(like);
  std::vector<Index> used = trained.features;
  if (trained.label) used.push_back(*trained.label);
  std::ranges::sort(used);
  std::vector<Index> all(width);
  std::iota(all.begin(), all.end(), 0);

  const auto without_label = [label = trained.label](std::vector<Index> form) {
    std::erase(form, label);
    return form;
  };
  const Index count = std::ssize(candidates);
  const bool whole_file = count == columns.size();
  require(!whole_file || !trained.label || std::ssize(used) + 1 != width || count != width - 1, columns.file, " has ",
          count,
          " columns, one fewer than the training file, so it could lack the label or the column that was not used. ",
          "Give both files a header, or `ignore` the column that is not a feature");
  for (const std::vector<Index>& form : {used, without_label(used), all, without_label(all)}) {
    if (std::ssize(form) != count) continue;
    const auto here = [&](Index place) { return candidates[std::ranges::lower_bound(form, place) - form.begin()]; };
    ChosenColumns chosen;
    for (const Index place : trained.features) chosen.features.push_back(here(place));
    if (trained.label && std::ranges::binary_search(form, *trained.label)) chosen.label = here(*trained.label);
    return chosen;
  }
  fail(columns.file, " has ", count, " columns to read, but the model has ", trained.features.size(),
       " features. Without a header in both this file and the training file, columns are matched by position");
}

template <class Options>
ChosenColumns choose_columns_for_model(const FileColumns& columns, const Options& options) {
  const Columns& like = *options.like;
  require(
      !like.feature_names.empty() && (like.categories.empty() || like.categories.size() == like.feature_names.size()),
      "`like` must name each feature, and have no categories or a list for each: make it with columns_of");
  // The options may be those of the training file, and name columns that only it has.
  const auto is_only_in_training = [&](const CsvColumn& column) {
    const std::string* name = std::get_if<std::string>(&column);
    return name != nullptr && std::ranges::count(like.file_columns, *name) > 0 && !columns.has(*name);
  };
  std::vector<CsvColumn> ignore = options.ignore;
  std::erase_if(ignore, is_only_in_training);
  const bool label_given =
      options.label && *options.label != CsvColumn(Index{-1}) && !is_only_in_training(*options.label);
  const std::optional<Index> label = label_given ? std::optional(columns.find(*options.label)) : std::nullopt;
  const std::vector<Index> candidates = remaining_columns(columns, ignore, label);

  const bool has_header = !std::ranges::all_of(columns.names, &std::string::empty);
  const bool by_name = has_header && (has_real_names(like) || columns.has(like.feature_names.front()));
  ChosenColumns chosen = by_name ? match_names(columns, candidates, like) : match_positions(columns, candidates, like);
  if (label_given || !options.label) chosen.label = label;
  return chosen;
}

/// `Options` has `label`, `ignore` and `like`. With `like`, the default label is the model's, if the file has it.
template <class Options>
ChosenColumns choose_columns(const FileColumns& columns, const Options& options) {
  if (options.like) return choose_columns_for_model(columns, options);
  const std::optional<Index> label = options.label ? std::optional(columns.find(*options.label)) : std::nullopt;
  ChosenColumns chosen{remaining_columns(columns, options.ignore, label), label};
  require(!chosen.features.empty(), columns.file, " has no column left for features");
  return chosen;
}

/// A dataset without rows that describes the chosen columns.
template <Real Scalar>
Dataset<Scalar> head_of(const FileColumns& columns, const ChosenColumns& chosen, const std::optional<Columns>& like) {
  Dataset<Scalar> head{.X = RowMatrix<Scalar>(0, std::ssize(chosen.features))};
  for (Index column = 0; column < columns.size(); ++column) head.file_columns.push_back(columns.name_of(column));
  for (const Index column : chosen.features) head.feature_names.push_back(head.file_columns[column]);
  if (chosen.label) head.label_name = head.file_columns[*chosen.label];
  if (like) head.categories = like->categories;
  return head;
}

/// What to do about cells without a value, and what to say if they are refused.
class MissingRules {
 public:
  MissingRules(Missing option, const std::optional<Columns>& like)
      : allowed_(option == Missing::nan || (like && like->takes_missing)), for_model_(like.has_value()) {}

  [[nodiscard]] bool allow_feature() const { return allowed_; }
  /// Each row that is read for a model gets an answer, so none is left out: its label is empty.
  [[nodiscard]] bool keep_unlabelled() const { return for_model_; }
  [[nodiscard]] bool allow_label() const { return allowed_ || for_model_; }

  [[nodiscard]] std::string_view feature_problem() const {
    return for_model_ ? "the value is missing, and the model cannot fill it in. Fill it in, or remove the row"
                      : "the value is missing. Fill it in, `ignore` the column, or set `missing` to Missing::nan";
  }
  static constexpr std::string_view label_problem =
      "the label is missing. Fill it in, or set `missing` to Missing::nan to leave such rows out";

 private:
  bool allowed_;
  bool for_model_;
};

}  // namespace detail
}  // namespace discern
