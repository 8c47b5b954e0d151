#include <algorithm>
#include <cmath>

#include "cells.hpp"
#include "numbers.hpp"
#include "page.hpp"
#include "palette.hpp"
#include "plot.hpp"

namespace tool::report {
namespace {

constexpr std::size_t most_classes_with_counts = 30;
constexpr std::size_t most_classes_pictured = 150;

/// A confusion matrix with its totals.
class Tally {
 public:
  explicit Tally(const ConfusionMatrix& matrix) : matrix_(matrix), actual_(size()), predicted_(size()) {
    for (std::size_t truth = 0; truth < size(); ++truth) {
      for (std::size_t guess = 0; guess < size(); ++guess) {
        actual_[truth] += count(truth, guess);
        predicted_[guess] += count(truth, guess);
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return matrix_.classes.size(); }
  [[nodiscard]] const std::vector<std::string>& names() const { return matrix_.classes; }
  [[nodiscard]] double count(std::size_t truth, std::size_t guess) const { return matrix_.counts.at(truth).at(guess); }
  [[nodiscard]] double rows(std::size_t truth) const { return actual_[truth]; }
  [[nodiscard]] double recall(std::size_t c) const { return count(c, c) / actual_[c]; }
  [[nodiscard]] double precision(std::size_t c) const { return count(c, c) / predicted_[c]; }

  /// By the cell's share of its true class. The root keeps rare mistakes visible.
  [[nodiscard]] Shade shade(std::size_t truth, std::size_t guess) const {
    const double share = count(truth, guess) / actual_[truth];
    return truth == guess ? shade_of(Hue::blue, share) : shade_of(Hue::orange, std::sqrt(share));
  }

 private:
  const ConfusionMatrix& matrix_;
  std::vector<double> actual_;
  std::vector<double> predicted_;
};

/// Weighted rows give counts with fractions.
std::string count_text(double count) { return with_decimals(count, count == std::round(count) ? 0 : 1); }

Html count_cell(const Tally& tally, std::size_t truth, std::size_t guess) {
  if (tally.count(truth, guess) == 0) return {"td", {{"class", "none"}}, "0"};
  const auto [fill, ink] = tally.shade(truth, guess);
  return {"td", {{"style", "background:" + fill + ";color:" + ink}}, count_text(tally.count(truth, guess))};
}

Html count_table(const Tally& tally) {
  const bool dense = tally.size() > 10;
  const std::size_t room = dense ? 2 : 60 / tally.size();
  const bool upright =
      tally.size() > 4 && std::ranges::any_of(tally.names(), [&](const auto& name) { return length_of(name) > room; });
  const auto rate = [](double share) { return Html("td", {{"class", "rate"}}, Html("span", {}, percentage(share))); };

  Html headings("th", {{"class", "corner"}}, Html("div", {}, "Predicted →") + Html("div", {}, "True class ↓"));
  Html rows;
  Html precisions("th", {}, "Precision");
  for (std::size_t c = 0; c < tally.size(); ++c) {
    const Html name = name_tag(tally.names()[c]);
    headings += Html("th", {{"class", upright ? "upright" : ""}}, name);
    Html row("th", {}, name);
    for (std::size_t guess = 0; guess < tally.size(); ++guess) row += count_cell(tally, c, guess);
    rows += Html("tr", {}, row + rate(tally.recall(c)));
    precisions += rate(tally.precision(c));
  }
  return table_of(dense ? "confusion dense" : "confusion", headings + Html("th", {{"class", "rate"}}, "Recall"),
                  rows + Html("tr", {{"class", "precision"}}, precisions));
}

Html count_picture(const Tally& tally) {
  std::vector<std::vector<std::string>> fills(tally.size());
  for (std::size_t truth = 0; truth < tally.size(); ++truth) {
    for (std::size_t guess = 0; guess < tally.size(); ++guess) {
      fills[truth].push_back(tally.count(truth, guess) == 0 ? "#fafbfc" : tally.shade(truth, guess).fill);
    }
  }
  Html areas;
  for (const auto& [fill, path] : areas_of(fills)) areas += Html("path", {{"fill", fill}, {"d", path}});
  return plot({.x_name = "Predicted class",
               .x_ticks = band_ticks(tally.names(), 5),
               .y_name = "True class",
               .y_ticks = flipped(band_ticks(tally.names(), 25)),
               .height = 600,
               .grid = false},
              stretched(tally.size(), tally.size(), areas));
}

std::string commonest_mistake(const Tally& tally, std::size_t truth) {
  std::string mistake = "–";
  double most = 0;
  for (std::size_t guess = 0; guess < tally.size(); ++guess) {
    if (guess == truth || tally.count(truth, guess) <= most) continue;
    most = tally.count(truth, guess);
    mistake = shortened(tally.names()[guess], 30) + " (" + count_text(most) + ")";
  }
  return mistake;
}

TextTable class_table(const Tally& tally, const std::string& guide) {
  TextTable table{"Each class", guide, {"Class", "Rows", "Recall", "Precision", "Most often taken for"}};
  for (std::size_t c = 0; c < tally.size(); ++c) {
    table.rows.push_back({tally.names()[c], count_text(tally.rows(c)), percentage(tally.recall(c)),
                          percentage(tally.precision(c)), commonest_mistake(tally, c)});
  }
  return table;
}

}  // namespace

void Page::add(const ConfusionMatrix& matrix) {
  if (matrix.classes.empty()) return;
  const Tally tally(matrix);
  const std::string cells = "Each line shows what one class's rows were taken for: blue is right, and orange is wrong.";
  const std::string rates =
      "Recall is how much of a class was found, and precision is how often a prediction of it was right.";
  if (tally.size() <= most_classes_with_counts) {
    add_section("Confusion matrix", cells + " " + rates, count_table(tally));
    return;
  }
  if (tally.size() <= most_classes_pictured) add_section("Confusion matrix", cells, count_picture(tally));
  add(class_table(tally, rates));
}

}  // namespace tool::report
