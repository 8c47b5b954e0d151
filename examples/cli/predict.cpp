// discern predict: writes a model's label for each row, as CSV.
#include <discern/io/csv_cells.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "command.hpp"
#include "open_model.hpp"
#include "options.hpp"
#include "queries.hpp"
#include "results.hpp"

namespace tool {
namespace {

struct PredictOptions {
  std::string model;
  Source source;
  bool probabilities = false;
};

/// Text that stays text: an apostrophe keeps a spreadsheet from running it as a formula. Numbers such as -1 need none.
std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  const std::string_view start = discern::detail::trim(cell);
  if (start.find_first_of("=+-@") == 0 && !parse_number<double>(cell)) cell.insert(0, 1, '\'');
  if (!discern::detail::CsvCell{cell}.is_missing() && cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string header_for(const discern::AnyClassifier& model, bool probabilities) {
  const std::string& name = model.columns().label_name;
  std::string line = csv_cell(name.empty() ? "label" : name);
  if (probabilities) {
    for (const std::string& label : model.classes()) line += ',' + csv_cell(concat("P(", label, ")"));
  }
  return line + '\n';
}

/// A model that declines to decide gets an empty cell.
Strings labels_for(const OpenModel& model, const Points& X) {
  Strings labels;
  for (const auto& label : model.classifier.decide(X)) labels.push_back(label.value_or(""));
  return labels;
}

std::string lines_for(const OpenModel& model, const Points& X, bool probabilities) {
  const Strings labels = labels_for(model, X);
  const Eigen::MatrixXd shares = probabilities ? model.classifier.probabilities(X) : Eigen::MatrixXd(X.rows(), 0);
  std::string lines;
  for (Index row = 0; row < X.rows(); ++row) {
    lines += csv_cell(labels[row]);
    for (const double share : shares.row(row)) lines += concat(',', share);
    lines += '\n';
  }
  return lines;
}

void predict(const PredictOptions& options) {
  const OpenModel model = open_model(options.model);
  require(!options.probabilities || model.classifier.has_probabilities(), options.model, " gives no probabilities: ",
          model.any_width ? "train it with svm-train -b 1" : "train it without --loss, --no-calibration or --stream");
  std::string header = header_for(model.classifier, options.probabilities);
  Notes notes;
  for_each_batch(model, options.source, LabelUse::ignored, notes, [&](const Data& batch) {
    print(std::exchange(header, "") + lines_for(model, batch.X, options.probabilities));
  });
}

void define_predict(CLI::App& command) {
  const auto options = std::make_shared<PredictOptions>();
  command.description("Write a model's label for each row, as CSV");
  command.add_option("MODEL", options->model, "A model that discern or LIBSVM saved")->required();
  add_source_options(command, options->source);
  command.get_option("--label")->description("A column of classes, which is left out (default: the model's)");
  command.add_flag("--probabilities", options->probabilities, "Add a column for the probability of each class");
  add_examples(command, {"predict iris.model new.csv --probabilities > labels.csv"});
  command.callback([options] { predict(*options); });
}

const Command predict_command("predict", define_predict);

}  // namespace
}  // namespace tool
