#include "plane.hpp"

#include <algorithm>
#include <cmath>
#include <discern/features/pca.hpp>
#include <utility>

#include "terminal.hpp"

namespace tool {
namespace {

/// Goes back from the plane to the file's columns, by least squares. For numbers that undoes the projection, and a
/// column of categories takes the likeliest.
class Lift {
 public:
  Lift(const Data& data, const Eigen::MatrixXd& positions) : categories_(data.categories), lines_(data.X.cols()) {
    for (Index feature = 0; feature < data.X.cols(); ++feature) {
      const auto values = data.X.col(feature).array();
      if (!is_categorical(categories_, feature)) {
        const auto known = static_cast<double>(std::max<Index>(values.isFinite().count(), 1));
        const double mean = values.isFinite().select(values, 0).sum() / known;
        lines_[feature].push_back(line_through(positions, values.isFinite().select(values, mean)));
        continue;
      }
      for (std::size_t category = 0; category < categories_[feature].size(); ++category) {
        lines_[feature].push_back(line_through(positions, (values == static_cast<double>(category)).cast<double>()));
      }
    }
  }

  Eigen::RowVectorXd row_at(double x, double y) const {
    const auto height = [&](const Eigen::Vector3d& line) { return line.dot(Eigen::Vector3d(x, y, 1)); };
    Eigen::RowVectorXd row(std::ssize(lines_));
    for (Index feature = 0; feature < row.size(); ++feature) {
      const auto highest = std::ranges::max_element(lines_[feature], {}, height);
      row(feature) = is_categorical(categories_, feature) ? static_cast<double>(highest - lines_[feature].begin())
                                                          : height(*highest);
    }
    return row;
  }

 private:
  /// Two slopes and an offset. The axes are centred and uncorrelated, so each slope is found alone.
  static Eigen::Vector3d line_through(const Eigen::MatrixXd& positions, const Eigen::VectorXd& values) {
    Eigen::Vector3d line(0, 0, values.mean());
    for (Index axis = 0; axis < positions.cols(); ++axis) {
      line(axis) = positions.col(axis).dot((values.array() - line(2)).matrix()) / positions.col(axis).squaredNorm();
    }
    return line;
  }

  const std::vector<Strings>& categories_;
  std::vector<std::vector<Eigen::Vector3d>> lines_;  ///< For each feature one, or one for each category.
};

/// It spans the positions with a margin, but lets no far outlier squeeze the rest.
report::Regions::Axis axis_of(std::string_view ordinal, Eigen::VectorXd positions, double variance_share) {
  std::sort(positions.begin(), positions.end());
  const Index last = positions.size() - 1;
  const double inner = positions(last - last / 100) - positions(last / 100);
  const double reach = inner > 0 ? inner / 2 : positions(last) - positions(0);
  const double low = std::max(positions(0), positions(last / 100) - reach);
  const double high = std::min(positions(last), positions(last - last / 100) + reach);
  return {concat(ordinal, " principal component (", std::lround(100 * variance_share), "% of the variance)"),
          low - (high - low) / 20, high + (high - low) / 20};
}

double middle_of_cell(const report::Regions::Axis& axis, Index cell, Index cells) {
  return std::lerp(axis.low, axis.high, (static_cast<double>(cell) + 0.5) / static_cast<double>(cells));
}

std::vector<std::vector<std::size_t>> cells_of(const report::Regions& regions, const Lift& lift, Index features,
                                               const Grouping& group_of) {
  constexpr Index columns = 160;
  const Index rows = regions.y ? 100 : 1;
  std::vector<std::vector<std::size_t>> cells;
  Points queries(columns, features);
  for (Index row = 0; row < rows; ++row) {
    const double y = regions.y ? middle_of_cell(*regions.y, row, rows) : 0;
    for (Index column = 0; column < columns; ++column) {
      queries.row(column) = lift.row_at(middle_of_cell(regions.x, column, columns), y);
    }
    cells.push_back(group_of(queries));
  }
  return cells;
}

}  // namespace

report::Regions regions_in_plane(const Data& data, const Points& prepared, const std::vector<std::size_t>& groups,
                                 const Grouping& group_of) {
  const auto pca =
      discern::fit(discern::Pca{.components = std::min<Index>({2, prepared.rows(), prepared.cols()})}, prepared);
  const Eigen::VectorXd shares = pca.variance_shares();
  const Eigen::MatrixXd positions = pca.transform(prepared).leftCols((shares.array() > 1e-12).count());
  if (positions.cols() == 0) return {};

  report::Regions regions{.x = axis_of("First", positions.col(0), shares(0))};
  if (positions.cols() > 1) regions.y = axis_of("Second", positions.col(1), shares(1));
  const auto within = [](const report::Regions::Axis& axis, double at) { return axis.low <= at && at <= axis.high; };
  for (Index row = 0; row < positions.rows(); ++row) {
    const report::Regions::Point point{positions(row, 0), regions.y ? positions(row, 1) : 0, groups[row]};
    if (within(regions.x, point.x) && (!regions.y || within(*regions.y, point.y))) regions.points.push_back(point);
  }
  try {
    regions.cells = cells_of(regions, Lift(data, positions), data.X.cols(), group_of);
  } catch (const discern::Error& error) {  // Such as a negative count, in a corner of the plane.
    tell(concat("the report shows no regions: ", error.what()));
  }
  return regions;
}

}  // namespace tool
