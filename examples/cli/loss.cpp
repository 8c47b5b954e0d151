#include "loss.hpp"

#include <algorithm>
#include <discern/io/csv.hpp>
#include <optional>
#include <vector>

namespace tool {
namespace {

/// Where each class stands among the names. Those of a LIBSVM file may be spelt in other ways, such as +1 for 1.
std::vector<Index> places_of(const Strings& classes, const Strings& names, const std::string& file, const char* side) {
  std::vector<Index> places;
  for (const std::string& label : classes) {
    auto found = std::ranges::find(names, label);
    const auto number = number_in(label);
    if (found == names.end() && number) found = std::ranges::find(names, number, number_in);
    require(found != names.end(), file, " has no ", side, " for the class ", excerpt(label),
            ". Name the decisions in its first column and the true classes in its first row, or give ", classes.size(),
            " x ", classes.size(), " bare numbers");
    require(std::ranges::count(names, *found) == 1, file, " has more than one ", side, " for ", excerpt(label));
    places.push_back(found - names.begin());
  }
  return places;
}

/// Rows such as 0,1 could be one number each, but here the classes say that they are two.
std::optional<Eigen::MatrixXd> bare_numbers(const auto& read, Index classes) {
  for (const std::optional<char> separator : {std::optional<char>(), std::optional(',')}) {
    try {
      Points numbers = read({.label = discern::no_label, .header = false, .separator = separator}).X;
      if (numbers.rows() == classes && numbers.cols() == classes) return numbers;
    } catch (const discern::Error& /*not_only_numbers*/) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

Eigen::MatrixXd read_loss(const std::string& file, const Strings& classes) {
  const auto read = [&file, text = discern::detail::read_text(file)](const discern::CsvOptions& options) {
    return discern::detail::read_csv_from<double>({file, text}, options);
  };
  if (auto numbers = bare_numbers(read, std::ssize(classes))) return *numbers;
  const Data table = read({.label = Index{0}, .header = true});
  const std::vector<Index> rows = places_of(classes, table.y, file, "row");
  return table.X(rows, places_of(classes, table.feature_names, file, "column"));
}

}  // namespace tool
