// The numbers behind the figures of a report.
#pragma once

#include <discern/evaluation/confusion.hpp>
#include <discern/io/any_classifier.hpp>
#include <string>
#include <vector>

#include "common.hpp"
#include "fitting.hpp"
#include "report/page.hpp"

namespace tool {

using Confusion = discern::Confusion<std::string>;

report::Quantity quantity_of(discern::Measure measure);

report::ConfusionMatrix matrix_of(const Confusion& confusion);

/// Adds the ROC curves and decision regions of a model, on rows that it has not seen.
void add_test_figures(report::Page& page, const discern::AnyClassifier& model, const Data& data);

/// Adds those and the confusion matrix for a recipe. Each row is scored by a model of the other folds.
void add_held_out_figures(report::Page& page, const Recipe& recipe, const Data& data, const Judging& judging);

void write_page(const report::Page& page, const std::string& file);

}  // namespace tool
