#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/evaluation/text_width.hpp>
#include <iterator>
#include <numeric>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// The true labels and then the predicted ones, in one list.
template <Labels Truth, Labels Predicted>
auto join_labels(const Truth& truth, const Predicted& predicted) {
  require(std::ssize(truth) == std::ssize(predicted), "there are ", std::ssize(truth), " true labels, but ",
          std::ssize(predicted), " predictions");
  require(std::ssize(truth) > 0, "there are no labels to compare");
  std::vector<std::common_type_t<LabelOf<Truth>, LabelOf<Predicted>>> joined;
  joined.reserve(2 * std::size(truth));
  for_each_element(truth, [&](const auto& label) { joined.emplace_back(label); });
  for_each_element(predicted, [&](const auto& label) { joined.emplace_back(label); });
  if constexpr (std::is_floating_point_v<typename decltype(joined)::value_type>) {
    require(std::ranges::none_of(joined, [](auto label) { return std::isnan(label); }), "a label is NaN");
  }
  return joined;
}

inline double ratio_or_zero(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// Lines of cells in aligned columns, the first to the left and the others to the right.
template <class = void>
std::string aligned_table(const std::vector<std::vector<std::string>>& lines) {
  std::vector<Index> widths(lines.front().size());
  for (const auto& cells : lines) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      widths[column] = std::max(widths[column], text_width(cells[column]));
    }
  }
  std::string text;
  for (const auto& cells : lines) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string gap(widths[column] - text_width(cells[column]), ' ');
      text += column == 0 ? concat(cells[column], gap) : concat("  ", gap, cells[column]);
    }
    text += '\n';
  }
  return text;
}

/// A label as text that neither breaks the line nor steers the terminal.
template <Printable Label>
std::string label_cell(const Label& label) {
  std::string text = concat(label);
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  return text;
}

/// A number from 0 to 1, with three decimals.
inline std::string share_cell(double share) {
  std::string text = "0.000";
  std::to_chars(text.data(), text.data() + text.size(), share, std::chars_format::fixed, 3);
  return text;
}

}  // namespace detail

/// The share of predictions that are right.
template <Labels Truth, Labels Predicted>
double accuracy(const Truth& truth, const Predicted& predicted) {
  const auto joined = detail::join_labels(truth, predicted);
  const std::size_t rows = joined.size() / 2;
  double right = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    right += joined[row] < joined[rows + row] || joined[rows + row] < joined[row] ? 0 : 1;
  }
  return right / static_cast<double>(rows);
}

/// How often each class was taken for each other, and the measures that follow from that.
///
/// The measures of one class take its position in `classes`, not its label. A ratio of 0 to 0 is 0, so none is NaN.
template <class Label>
struct Confusion {
  std::vector<Label> classes{};  ///< The sorted labels that were true or predicted.
  Matrix<Index> counts{};        ///< Rows are the truth, and columns the prediction.

  /// Counts more predictions, such as a stream's next batch. They may bring new classes.
  template <Labels Truth, Labels Predicted>
  void add(const Truth& truth, const Predicted& predicted) {
    if (std::ssize(truth) == 0 && std::ssize(predicted) == 0) {
      return;
    }
    const auto [labels, codes] = detail::encode_labels(detail::join_labels(truth, predicted));
    const std::vector<Index> places = admit({labels.begin(), labels.end()});
    const std::size_t rows = codes.size() / 2;
    for (std::size_t row = 0; row < rows; ++row) {
      ++counts(places[codes[row]], places[codes[rows + row]]);
    }
  }

  Index position_of(const Label& label) const {
    const auto found = std::lower_bound(classes.begin(), classes.end(), label);
    detail::require(found != classes.end() && !(label < *found),
                    "the label is not among the confusion table's classes");
    return found - classes.begin();
  }

  /// The share of a class's predictions that are right.
  double precision(Index position) const {
    const Tally one = tally(position);
    return detail::ratio_or_zero(one.right, one.predicted);
  }
  /// The share of a class's rows that are found.
  double recall(Index position) const {
    const Tally one = tally(position);
    return detail::ratio_or_zero(one.right, one.actual);
  }
  /// The harmonic mean of precision and recall.
  double f1(Index position) const {
    const Tally one = tally(position);
    return detail::ratio_or_zero(2 * one.right, one.actual + one.predicted);
  }

  double accuracy() const { return detail::ratio_or_zero(right(), total()); }
  double macro_precision() const { return mean_of(&Confusion::precision); }
  double macro_recall() const { return mean_of(&Confusion::recall); }
  double macro_f1() const { return mean_of(&Confusion::f1); }

  /// The mean recall of the classes that have rows.
  double balanced_accuracy() const {
    return detail::ratio_or_zero(sum_of([&](Index position) { return recall(position); }),
                                 sum_of([&](Index position) { return tally(position).actual > 0 ? 1 : 0; }));
  }

  /// Cohen's kappa: 1 if all predictions are right, and 0 if no more are than by chance.
  double kappa() const {
    return detail::ratio_or_zero(beyond_chance(), unlike_pairs(&Tally::actual, &Tally::predicted));
  }

  /// The Matthews correlation between truth and prediction, from -1 to 1, for any number of classes.
  double matthews() const {
    return detail::ratio_or_zero(beyond_chance(), std::sqrt(unlike_pairs(&Tally::actual, &Tally::actual) *
                                                            unlike_pairs(&Tally::predicted, &Tally::predicted)));
  }

 private:
  struct Tally {
    double right;
    double actual;
    double predicted;
  };

  Tally tally(Index position) const {
    detail::require(position >= 0 && position < counts.rows(), "there is no class at position ", position,
                    " of a confusion table with ", counts.rows(), " classes: position_of finds that of a label");
    Index actual = 0;
    Index predicted = 0;
    for (Index other = 0; other < counts.rows(); ++other) {
      actual += counts(position, other);
      predicted += counts(other, position);
    }
    return {static_cast<double>(counts(position, position)), static_cast<double>(actual),
            static_cast<double>(predicted)};
  }

  double total() const { return static_cast<double>(std::reduce(counts.data(), counts.data() + counts.size())); }
  double right() const {
    return sum_of([&](Index position) { return counts(position, position); });
  }

  double sum_of(const auto& term) const {
    double sum = 0;
    for (Index position = 0; position < counts.rows(); ++position) {
      sum += static_cast<double>(term(position));
    }
    return sum;
  }

  double mean_of(double (Confusion::*measure)(Index) const) const {
    return detail::ratio_or_zero(sum_of([&](Index position) { return (this->*measure)(position); }),
                                 static_cast<double>(counts.rows()));
  }

  /// The ordered pairs of rows in which the first's class, by `one`, is not the second's, by `other`.
  double unlike_pairs(double Tally::* one, double Tally::* other) const {
    const double rows = total();
    return sum_of([&](Index position) {
      const Tally counted = tally(position);
      return counted.*one * (rows - counted.*other);
    });
  }

  /// The errors that chance would make less those that were made, times the rows.
  double beyond_chance() const {
    return unlike_pairs(&Tally::actual, &Tally::predicted) - total() * (total() - right());
  }

  /// Makes room for sorted labels, and returns their positions.
  std::vector<Index> admit(const std::vector<Label>& labels) {
    std::vector<Label> known;
    std::set_union(classes.begin(), classes.end(), labels.begin(), labels.end(), std::back_inserter(known));
    if (known.size() > classes.size()) {
      classes.swap(known);
      const std::vector<Index> moved = positions_of(known);
      Matrix<Index> wider = Matrix<Index>::Zero(std::ssize(classes), std::ssize(classes));
      for (Index i = 0; i < counts.size(); ++i) {
        wider(moved[i % counts.rows()], moved[i / counts.rows()]) = counts(i);
      }
      counts = std::move(wider);
    }
    return positions_of(labels);
  }

  std::vector<Index> positions_of(const std::vector<Label>& labels) const {
    std::vector<Index> places(labels.size());
    std::ranges::transform(labels, places.begin(), [&](const Label& label) { return position_of(label); });
    return places;
  }
};

template <Labels Truth, Labels Predicted>
auto confusion(const Truth& truth, const Predicted& predicted) {
  Confusion<std::common_type_t<LabelOf<Truth>, LabelOf<Predicted>>> table;
  table.add(truth, predicted);
  detail::require(!table.classes.empty(), "there are no labels to compare");
  return table;
}

/// Prints a line for each true class: its counts, and then its precision, recall and F1.
template <detail::Printable Label>
std::ostream& operator<<(std::ostream& out, const Confusion<Label>& table) {
  std::vector<std::vector<std::string>> lines{{"true \\ predicted"}};
  for (Index row = 0; row < std::ssize(table.classes); ++row) {
    std::vector cells{detail::label_cell<Label>(table.classes[row])};
    lines.front().push_back(cells.front());
    for (const Index count : table.counts.row(row)) {
      cells.push_back(detail::concat(count));
    }
    cells.insert(cells.end(), {"|", detail::share_cell(table.precision(row)), detail::share_cell(table.recall(row)),
                               detail::share_cell(table.f1(row))});
    lines.push_back(std::move(cells));
  }
  lines.front().insert(lines.front().end(), {"|", "precision", "recall", "F1"});
  return out << detail::aligned_table(lines);
}

}  // namespace discern
