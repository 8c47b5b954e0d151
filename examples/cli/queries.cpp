#include "queries.hpp"

#include <vector>

#include "sample.hpp"

namespace tool {
namespace {

/// A model that was saved without its columns takes them by position.
discern::Columns columns_for(const discern::AnyClassifier& model) {
  discern::Columns columns = model.columns();
  for (Index feature = std::ssize(columns.feature_names); feature < model.features(); ++feature) {
    columns.feature_names.push_back(concat("feature ", feature + columns.first_index));
  }
  return columns;
}

/// Counts the cells that the model cannot take at their face value.
struct OddCells {
  Index missing = 0;
  Index new_words = 0;
  Index unlabelled = 0;

  void count_in(const Data& batch) {
    missing += batch.X.array().isNaN().count();
    for (const Index feature : categorical_features(batch.categories)) {
      new_words += (batch.X.col(feature).array() >= static_cast<double>(batch.categories[feature].size())).count();
    }
  }

  void note(Notes& notes) const {
    if (missing > 0) notes.add("imputed ", counted(missing, "missing cell"), " from the training rows");
    if (new_words > 0)
      notes.add("ignored ", counted(new_words, "cell"), " with a category that the training rows lack");
    if (unlabelled > 0) notes.add("left out ", counted(unlabelled, "row"), " without a label");
  }
};

Data labelled_rows(const Data& batch) {
  std::vector<Index> rows;
  for (Index row = 0; row < batch.X.rows(); ++row) {
    if (!batch.y[row].empty()) rows.push_back(row);
  }
  return rows_of(batch, rows);
}

}  // namespace

void for_each_batch(const OpenModel& model, const Source& source, LabelUse labels, Notes& notes,
                    const std::function<void(const Data&)>& use) {
  const discern::Columns columns = columns_for(model.classifier);
  const Batches batches = stream_like(source, columns, labels);
  const Index features = model.classifier.features();
  const Index surplus = model.any_width ? 0 : std::ssize(batches.columns().feature_names) - features;
  if (surplus > 0) notes.add("ignored ", counted(surplus, "feature"), " beyond those of the training rows");
  OddCells odd;
  for (const Data& read : batches) {
    require(labels == LabelUse::ignored || !read.y.empty(), source.file, " has no column of classes",
            columns.label_name.empty() ? "" : " named " + excerpt(columns.label_name), ". Choose one with --label");
    Data batch = labels == LabelUse::needed ? labelled_rows(read) : read;
    odd.unlabelled += read.X.rows() - batch.X.rows();
    if (surplus > 0) batch.X.conservativeResize(batch.X.rows(), features);
    odd.count_in(batch);
    if (batch.X.rows() > 0) use(batch);
  }
  odd.note(notes);
}

}  // namespace tool
