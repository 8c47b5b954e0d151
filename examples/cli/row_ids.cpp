#include "row_ids.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <vector>

namespace tool {
namespace {

bool is_name_of_row_numbers(const std::string& name) {
  const std::string lower = discern::detail::lower_case(name);
  return lower == "id" || lower == "index" || lower == "row" || lower == "no" || lower == "#" ||
         lower.ends_with("_id") || lower.ends_with(" id") || name.ends_with("Id") || lower.starts_with("unnamed");
}

/// Whether a column only numbers the rows. In a file sorted by class, such a column gives the class away.
///
/// It holds distinct whole numbers. It also says so in its name, or is in order, or packs its range more tightly than
/// measurements could without repeating one.
bool numbers_the_rows(const Data& data, Index column) {
  const auto cells = data.X.col(column);
  if (!std::all_of(cells.begin(), cells.end(), [](double cell) { return cell == std::round(cell); })) return false;
  std::vector<double> values(cells.begin(), cells.end());
  const bool in_order = std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater{});
  std::ranges::sort(values);
  if (std::ranges::adjacent_find(values) != values.end()) return false;
  if (is_name_of_row_numbers(data.feature_names[column])) return true;

  // Among n random draws from a range of r, none repeats with a chance of about exp(-n^2 / 2r).
  const auto count = static_cast<double>(values.size());
  const double range = values.back() - values.front() + 1;
  return count >= 10 && (in_order || count * count / (2 * range) >= 5);
}

std::optional<std::string> why_no_categories(const Data& data, Index column) {
  std::set<double> used;
  for (const double cell : data.X.col(column)) {
    if (!std::isnan(cell)) used.insert(cell);
  }
  const Index rows = data.X.rows();
  const Index values = std::ssize(used);
  if ((values > 2 && 10 * values >= 9 * rows) || (values > 20 && 2 * values > rows))
    return "seems only to name the rows";
  // Each category costs a number in every row.
  if (values > std::clamp<Index>((Index{1} << 27) / rows, 100, 1000)) {
    return concat("has ", values, " different words, too many to be categories");
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_only_an_id(const Data& data, Index feature) {
  if (is_categorical(data.categories, feature)) return why_no_categories(data, feature);
  if (numbers_the_rows(data, feature)) return "seems only to number the rows";
  return std::nullopt;
}

}  // namespace tool
