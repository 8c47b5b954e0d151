#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <string_view>
#include <utility>

#include "row_ids.hpp"

namespace tool {
namespace {

void drop_feature(Table& table, Index feature) {
  Data& data = table.data;
  for (auto row : data.X.rowwise()) std::shift_left(row.begin() + feature, row.end(), 1);
  data.X.conservativeResize(data.X.rows(), data.X.cols() - 1);
  data.feature_names.erase(data.feature_names.begin() + feature);
  if (!data.categories.empty()) data.categories.erase(data.categories.begin() + feature);
  table.columns.feature_names = data.feature_names;
  table.columns.categories = data.categories;
}

void leave_out_ids(Table& table, const std::string& file, bool by_index) {
  Data& data = table.data;
  for (Index feature = 0; feature < data.X.cols(); ++feature) {
    const auto reason = why_only_an_id(data, feature);
    if (!reason) continue;
    const std::string name = excerpt(data.feature_names[feature]);
    require(data.X.cols() > 1, file, " has no feature but ", name, ", which ", *reason, ". To use it, pass --keep-ids");
    table.notes.add("left out ", name, ", which ", *reason, " (see --keep-ids)");
    if (by_index) {
      data.X.col(feature).setZero();  // It keeps its place, and the scaling makes a model ignore it.
    } else {
      drop_feature(table, feature--);
    }
  }
}

/// Such as "'a' and 'b'", or "7 columns, such as 'a'".
std::string some_columns(const Table& table, const std::vector<Index>& features) {
  Strings names;
  for (const Index feature : features) names.push_back(excerpt(table.columns.feature_names[feature]));
  return names.size() <= 4 ? listed(names) : concat(names.size(), " columns, such as ", names.front());
}

/// `gaps` counts each feature's missing cells.
void note_preparation(Table& table, const Eigen::RowVectorX<Index>& gaps, std::string_view filling) {
  const auto note_gaps = [&](bool categorical, std::string_view verb, std::string_view how) {
    std::vector<Index> features;
    for (Index feature = 0; feature < gaps.size(); ++feature) {
      if (gaps(feature) > 0 && is_categorical(table.columns.categories, feature) == categorical)
        features.push_back(feature);
    }
    if (features.empty()) return;
    table.notes.add(verb, counted(gaps(features).sum(), "missing cell"), " of ", some_columns(table, features), how);
  };
  note_gaps(false, "imputed ", concat(", with the ", filling, " of the training rows"));
  note_gaps(true, "took ", ", for a category of its own");
  if (const auto features = categorical_features(table.columns.categories); !features.empty()) {
    table.notes.add("one-hot encoded ", some_columns(table, features), ", with the categories of the training rows");
  }
}

Eigen::RowVectorX<Index> gaps_in(const Points& X) {
  Eigen::RowVectorX<Index> gaps = Eigen::RowVectorX<Index>::Zero(X.cols());
  for (const auto row : X.rowwise()) gaps += row.array().isNaN().cast<Index>().matrix();
  return gaps;
}

void check_classes(const Table& table, const std::string& file) {
  std::string advice = ". Choose the column of classes with --label";
  if (const auto words = categorical_features(table.columns.categories); !words.empty()) {
    advice += concat(". There are words in ", some_columns(table, words));
  }
  const std::string label = excerpt(table.columns.label_name);
  const Index classes = std::ssize(table.class_sizes);
  require(classes >= 2, file, ": every row has the label ", excerpt(table.class_sizes.begin()->first), " in ", label,
          advice);

  const auto is_fraction = [](const auto& entry) {
    const auto number = parse_number<double>(entry.first);
    return number && *number != std::round(*number);
  };
  const bool measured = classes > 20 && std::ranges::any_of(table.class_sizes, is_fraction);
  require(!measured && 2 * classes <= table.rows, file, ": ", label, " has ", classes, " different values in ",
          table.rows, " rows, too many to be classes", advice);
}

/// Points out labels such as "Cat" and "cat", or "1" and "1.0".
void note_similar_labels(Table& table) {
  std::map<std::string, std::string_view> first_spellings;
  for (const auto& [label, size] : table.class_sizes) {
    const auto number = parse_number<double>(label);
    const auto [first, is_new] =
        first_spellings.emplace(number ? concat(*number) : discern::detail::lower_case(label), label);
    if (!is_new) table.notes.add(excerpt(first->second), " and ", excerpt(label), " are separate classes");
  }
}

/// A last column of text is taken for classes, and one of numbers that may be is pointed out.
void leave_out_classes(Table& table) {
  const Data& data = table.data;
  const Index last = data.X.cols() - 1;
  if (last == 0 || table.columns.file_columns.empty() || data.feature_names[last] != table.columns.file_columns.back())
    return;
  const std::string name = excerpt(data.feature_names[last]);
  if (is_categorical(data.categories, last)) {
    table.notes.add("left out ", name, ", which holds text");
    drop_feature(table, last);
  } else if (const auto cells = data.X.col(last); cells.allFinite()) {
    const Index values = std::ssize(std::set<double>(cells.begin(), cells.end()));
    if (values <= 10 && 10 * values <= cells.size()) {
      table.notes.add(name, " has few different values. If they are classes, leave it out with --label");
    }
  }
}

/// The reader itself skips dates, free text, and a nameless column such as the index that pandas and R save.
void note_skipped_columns(Table& table, const Source& source) {
  const Strings& all = table.columns.file_columns;
  const auto is_chosen = [&](const discern::CsvColumn& column) {
    return source.label == column || std::ranges::count(source.csv.ignore, column) > 0;
  };
  std::multiset<std::string> read(table.columns.feature_names.begin(), table.columns.feature_names.end());
  read.insert(table.columns.label_name);
  for (Index i = 0; i < std::ssize(all); ++i) {
    if (is_chosen(all[i]) || is_chosen(i) || is_chosen(i - std::ssize(all)) || read.extract(all[i])) continue;
    const bool nameless = all[i] == concat("column ", i + 1) || all[i].starts_with("Unnamed: 0");
    table.notes.add("left out ", excerpt(all[i]), ", which holds ", nameless ? "nothing but row names, " : "",
                    "dates or free text");
  }
}

Table table_of(Contents contents, const Source& source) {
  Table table{.data = std::move(contents.data), .columns = std::move(contents.columns)};
  note_skipped_columns(table, source);
  table.columns.takes_missing = true;
  if (table.columns.label_name.empty()) table.columns.label_name = table.data.label_name = "label";
  return table;
}

void count_rows(Table& table, const Data& rows) {
  table.rows += rows.X.rows();
  for (const std::string& label : rows.y) ++table.class_sizes[label];
}

void note_unlabelled(Table& table, Index rows) {
  if (rows > 0) table.notes.add("left out ", counted(rows, "row"), " without a label. A class called NA needs quotes");
}

}  // namespace

Table read_table(const Source& source) {
  show_progress("reading " + source.file);
  Contents contents = read_contents(source, LabelUse::needed);
  const bool by_index = contents.by_index;
  Table table = table_of(std::move(contents), source);
  count_rows(table, table.data);
  check_classes(table, source.file);
  note_unlabelled(table, table.data.unlabelled_rows);
  note_similar_labels(table);
  if (!source.keep_ids) leave_out_ids(table, source.file, by_index);
  note_preparation(table, gaps_in(table.data.X), "median");
  return table;
}

Table read_samples(const Source& source) {
  Table table = table_of(read_contents(source, LabelUse::ignored), source);
  table.rows = table.data.X.rows();
  if (!source.label) leave_out_classes(table);
  if (!source.keep_ids) leave_out_ids(table, source.file, false);
  note_preparation(table, gaps_in(table.data.X), "median");
  return table;
}

std::pair<Table, Batches> stream_table(Source source) {
  Batches batches = stream_contents(source);
  Table table = table_of({*batches.begin(), batches.columns()}, source);
  const Strings all_features = table.columns.feature_names;
  if (!source.keep_ids && !table.columns.file_columns.empty()) leave_out_ids(table, source.file, false);
  if (table.columns.feature_names != all_features) {
    for (const std::string& name : all_features) {
      if (std::ranges::count(table.columns.feature_names, name) == 0) source.csv.ignore.emplace_back(name);
    }
    batches = stream_contents(source);
  }

  Eigen::RowVectorX<Index> gaps = Eigen::RowVectorX<Index>::Zero(table.data.X.cols());
  Index unlabelled = 0;
  for (const Data& batch : batches) {
    count_rows(table, batch);
    if (table.class_sizes.size() > 10'000) check_classes(table, source.file);  // before they fill the memory
    gaps += gaps_in(batch.X);
    unlabelled += batch.unlabelled_rows;
    show_progress(concat("reading: ", table.rows, " rows"));
  }
  check_classes(table, source.file);
  note_unlabelled(table, unlabelled);
  note_similar_labels(table);
  note_preparation(table, gaps, "mean");
  return {std::move(table), std::move(batches)};
}

void note_small_classes(Table& table, int folds) {
  const auto is_small = [&](const auto& entry) { return entry.second < folds; };
  const auto small = std::ranges::count_if(table.class_sizes, is_small);
  if (small == 0 || folds > table.rows) return;
  const std::string first = excerpt(std::ranges::find_if(table.class_sizes, is_small)->first);
  table.notes.add(small == 1 ? concat("class ", first, " has") : concat(small, " classes, such as ", first, ", have"),
                  " fewer rows than the ", folds, " folds, too few to be judged well");
}

std::string size_of(const Table& table) {
  return concat(counted(table.rows, "row"), ", ", counted(std::ssize(table.columns.feature_names), "feature"), ", ",
                table.class_sizes.size(), " classes of '", table.columns.label_name, "'");
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename().string(); }

}  // namespace tool
