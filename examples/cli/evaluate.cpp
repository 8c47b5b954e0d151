// discern evaluate: tests a model on labelled rows.
#include <algorithm>
#include <discern/io/category_index.hpp>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "command.hpp"
#include "figures.hpp"
#include "open_model.hpp"
#include "options.hpp"
#include "output.hpp"
#include "queries.hpp"
#include "results.hpp"
#include "sample.hpp"

namespace tool {
namespace {

struct EvaluateOptions {
  std::string model;
  Source source;
  ResultOptions results;
};

/// Matches a file's labels to a model's classes, and notes those that it never saw.
class NewLabels {
 public:
  explicit NewLabels(const Strings& classes) : classes_(classes), known_(classes) {}

  /// Gives labels the model's spelling, since one program saves 1.0 and True where another saves 1 and TRUE. It throws
  /// before a column of measurements can blow up the confusion matrix.
  Strings respelt(Strings labels) {
    for (std::string& label : labels) {
      if (const Index position = known_.position_of(label); position < std::ssize(classes_)) {
        label = classes_[position];
        continue;
      }
      ++rows_;
      labels_.insert(label);
      require(labels_.size() <= 1000,
              "there are over 1000 labels that the model does not know. Choose the column of classes with --label");
    }
    return labels;
  }

  void note(Notes& notes) const {
    if (rows_ == 0) return;
    notes.add("the model does not know the label of ", counted(rows_, "row"), ", such as ", excerpt(*labels_.begin()),
              ", and so gets ", rows_ == 1 ? "it" : "them", " wrong");
  }

 private:
  Strings classes_;
  discern::detail::CategoryIndex known_;
  std::set<std::string> labels_;
  Index rows_ = 0;
};

std::vector<std::pair<discern::Measure, double>> measures_of(const Confusion& confusion) {
  using enum discern::Measure;
  return {{accuracy, confusion.accuracy()},
          {balanced_accuracy, confusion.balanced_accuracy()},
          {macro_f1, confusion.macro_f1()},
          {kappa, confusion.kappa()},
          {matthews, confusion.matthews()}};
}

Json evaluation_as_json(const Confusion& confusion, const Notes& notes) {
  Json json;
  for (const auto& [measure, value] : measures_of(confusion)) json[std::string(name_of(measure))] = value;
  json.update({{"rows", confusion.counts.sum()}, {"notes", notes.lines}});
  for (Index i = 0; i < confusion.counts.rows(); ++i) {
    json["classes"].push_back({{"label", confusion.classes[i]},
                               {"precision", confusion.precision(i)},
                               {"recall", confusion.recall(i)},
                               {"f1", confusion.f1(i)}});
  }
  json["confusion"] = json_of(confusion);
  return json;
}

void evaluate(const EvaluateOptions& options) {
  const std::string& report_file = options.results.report;
  check_outputs({report_file}, {options.model, options.source.file});
  const OpenModel model = open_model(options.model);
  Notes notes;
  NewLabels new_labels(model.classifier.classes());
  Confusion confusion;
  Reservoir drawn(10'000);
  for_each_batch(model, options.source, LabelUse::needed, notes, [&](Data batch) {
    batch.y = new_labels.respelt(std::move(batch.y));
    confusion.add(batch.y, model.classifier.predict(batch.X));
    if (!report_file.empty()) drawn.add(batch);
  });
  require(!confusion.classes.empty(), options.source.file, " has no row with a label");
  new_labels.note(notes);

  const Index rows = confusion.counts.sum();
  const std::string tally = concat(confusion.counts.trace(), " of ", counted(rows, "row"), " right");
  report::Summary summary;
  for (const auto& [measure, value] : measures_of(confusion)) {
    summary.facts.push_back({quantity_of(measure).name, score_text(value, measure)});
  }
  if (!report_file.empty()) {
    const Data sample = drawn.rows();
    if (sample.X.rows() < rows)
      notes.add("the report's curves and regions are from a sample of ", sample.X.rows(), " rows");
    report::Page page(concat(file_name(options.model), " on ", file_name(options.source.file)), tally);
    page.add(summary);
    page.add(report::Notes{notes.lines});
    page.add(matrix_of(confusion));
    add_test_figures(page, model.classifier, sample);
    write_page(page, report_file);
  }
  if (options.results.json) {
    print(evaluation_as_json(confusion, notes));
  } else {
    std::vector<Strings> lines;
    for (const auto& [name, value] : summary.facts) lines.push_back({name, value});
    print(concat(tally, "\n\n", aligned(lines), '\n', text_of(confusion)));
  }
}

void define_evaluate(CLI::App& command) {
  const auto options = std::make_shared<EvaluateOptions>();
  command.description("Test a model on labelled rows");
  command.add_option("MODEL", options->model, "A model that discern or LIBSVM saved")->required();
  add_source_options(command, options->source);
  command.get_option("--label")->description("The column of classes (default: the model's)");
  add_result_options(command, options->results);
  add_examples(command, {"evaluate iris.model test.csv --report test.html"});
  command.callback([options] { evaluate(*options); });
}

const Command evaluate_command("evaluate", define_evaluate);

}  // namespace
}  // namespace tool
