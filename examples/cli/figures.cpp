#include "figures.hpp"

#include <algorithm>
#include <array>
#include <discern/evaluation/folds.hpp>
#include <discern/evaluation/measure.hpp>
#include <discern/evaluation/roc.hpp>
#include <discern/io/replace_file.hpp>
#include <limits>
#include <utility>

#include "output.hpp"
#include "plane.hpp"
#include "sample.hpp"
#include "terminal.hpp"

namespace tool {
namespace {

/// A column for each of the model's classes, which ranks the rows by how likely they are to be of it.
Eigen::MatrixXd confidence_of(const discern::AnyClassifier& model, const Points& X) {
  return model.has_probabilities() ? model.probabilities(X) : discern::detail::leads_over_rivals(model.scores(X));
}

std::size_t position_in(const Strings& labels, const std::string& label) {
  return std::ranges::find(labels, label) - labels.begin();
}

report::RocCurves roc_curves(const Strings& classes, const Strings& truth, const Eigen::MatrixXd& confidence) {
  report::RocCurves roc;
  for (Index column = 0; column < confidence.cols(); ++column) {
    const auto members = std::ranges::count(truth, classes[column]);
    if (members == 0 || members == std::ssize(truth)) continue;
    auto curve = discern::roc_curve(truth, confidence.col(column), classes[column]);
    roc.curves.push_back(
        {classes[column], std::move(curve.false_positive_rates), std::move(curve.true_positive_rates), curve.area});
  }
  return roc;
}

report::Regions decision_regions(const discern::AnyClassifier& model, const Data& data) {
  show_progress("drawing the decision regions");
  Strings names = model.classes();
  const auto positions_of = [&](const Strings& labels) {
    std::vector<std::size_t> positions;
    for (const std::string& label : labels) {
      if (positions.emplace_back(position_in(names, label)) == names.size()) names.push_back(label);
    }
    return positions;
  };
  const Data shown = sample_of(data, 4000, 0);
  report::Regions regions = regions_in_plane(shown, prepared_features(shown), positions_of(shown.y),
                                             [&](const Points& X) { return positions_of(model.predict(X)); });
  regions.groups = names;
  return regions;
}

}  // namespace

report::Quantity quantity_of(discern::Measure measure) {
  constexpr std::array names{"Accuracy", "Balanced accuracy", "Macro F1", "Kappa", "Matthews", "ROC area", "Log loss"};
  static_assert(names.size() == discern::measure_names.size());
  return {names.at(static_cast<std::size_t>(measure)), measure <= discern::Measure::balanced_accuracy,
          discern::larger_is_better(measure)};
}

report::ConfusionMatrix matrix_of(const Confusion& confusion) {
  report::ConfusionMatrix matrix{.classes = confusion.classes};
  for (const auto& counts : confusion.counts.rowwise()) matrix.counts.emplace_back(counts.begin(), counts.end());
  return matrix;
}

void add_test_figures(report::Page& page, const discern::AnyClassifier& model, const Data& data) {
  page.add(decision_regions(model, data));
  page.add(roc_curves(model.classes(), data.y, confidence_of(model, data.X)));
}

void add_held_out_figures(report::Page& page, const Recipe& recipe, const Data& data, const Judging& judging) {
  const auto [classes, codes] = discern::detail::encode_labels(data.y);
  const auto fold_of = discern::detail::stratified_folds(codes, std::ssize(classes), judging.folds, judging.seed);
  Confusion confusion;
  // A class that a fold's model never saw ranks last.
  Eigen::MatrixXd confidence =
      Eigen::MatrixXd::Constant(data.X.rows(), std::ssize(classes), -std::numeric_limits<double>::infinity());
  for (Index fold = 0; fold < judging.folds; ++fold) {
    const auto rows = discern::detail::hold_out(fold_of, fold);
    const Data test = rows_of(data, rows.test);
    const discern::AnyClassifier model = fit_model(recipe, rows_of(data, rows.train));
    confusion.add(test.y, model.predict(test.X));
    const Eigen::MatrixXd part = confidence_of(model, test.X);
    for (Index column = 0; column < part.cols(); ++column) {
      confidence.col(position_in(classes, model.classes()[column]))(rows.test) = part.col(column);
    }
  }
  page.add(decision_regions(fit_model(recipe, data), data));
  page.add(roc_curves(classes, data.y, confidence));
  page.add(matrix_of(confusion));
}

void write_page(const report::Page& page, const std::string& file) {
  const std::string html = page.html();
  uninterrupted([&] { discern::detail::replace_file(file, {html}); });
}

}  // namespace tool
